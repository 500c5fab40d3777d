"""The lore for one prompt."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

from ...agent import lore
from ...agent.lore import LoreEntry, LoreHit
from ...agent.recall import matching
from ...engine.threads import on_reactor
from ...models import Memory
from ...search import knowledge
from .. import visibility
from ..context import ConversationContext
from .index import LoreIndex, index_for, version_of
from .owners import Owner, books_of

MOST_FOR_A_QUESTION, MOST_FOR_A_REMARK = 6, 4
MOST_TO_RANK = 12
MOST_PINNED = 50


def owners_for(memory: Memory, npc: Any) -> list[Owner]:
    return [*([memory] if memory.pk else []), *books_of(npc)]


def _indexes(owners: Sequence[Owner]) -> list[LoreIndex]:
    return [index_for(version) for version in map(version_of, owners) if version]


def embed_all(memory: Memory, npc: Any) -> None:
    for index in _indexes(owners_for(memory, npc)):
        index.embed(wait=True)


def for_prompt(
    ctx: ConversationContext,
    owners: Sequence[Owner],
    asked: Sequence[matching.Asked],
    *,
    wide: bool = False,
) -> dict[str, Any]:
    """Fields of a `Snapshot`. For a worker. `wide` gives more, for the finder to rank."""
    indexes = _indexes(owners)
    for index in indexes:
        index.embed()

    def entry(pk: int) -> LoreEntry:
        return next(index.entries[pk] for index in indexes if pk in index.entries)

    pinned = [entry(pk) for index in indexes for pk in index.pinned[:MOST_PINNED]]
    found = [knowledge.find(each, indexes) for each in asked]
    held = (*pinned, *(entry(hit.id) for hits in found for hit in hits))
    locked = [each for each in held if each.lock]
    shut = on_reactor(visibility.lore_shut_to, ctx, locked) if locked else set()
    close = (matching.close_to_best([x for x in hits if entry(x.id) not in shut]) for hits in found)
    best = {hit.id: hit for hit in sorted(chain.from_iterable(close), key=lambda hit: hit.score)}
    most = MOST_FOR_A_QUESTION if any(each.is_question for each in asked) else MOST_FOR_A_REMARK
    hits = sorted(best.values(), key=lambda x: (-x.score, x.id))[: MOST_TO_RANK if wide else most]
    always = [LoreHit(each) for each in pinned if each not in shut]
    return {
        "pinned_lore": partial(lore.write, always),
        # A pinned entry that is asked about comes again, since the pinned ones may not all fit.
        "lore": [
            LoreHit(entry(pk), passages, score, score >= matching.KEYWORD_SCORE)
            for pk, score, passages in hits
        ],
    }
