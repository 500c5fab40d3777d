"""The lore for one prompt."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ...agent import lore_text
from ...agent.lore import LoreEntry
from ...agent.recall import matching
from ...engine.threads import on_reactor
from ...models import Memory
from ...search import knowledge
from .. import visibility
from ..context import ConversationContext
from .index import LoreVersion, index_for, version_of
from .owners import Owner, books_of

MOST_FOR_A_QUESTION, MOST_FOR_A_REMARK = 6, 4
MOST_PINNED = 50


def editions(memory: Memory, npc: Any) -> list[LoreVersion]:
    owners: list[Owner] = [*([memory] if memory.pk else []), *books_of(npc)]
    return list(filter(None, map(version_of, owners)))


def embed_all(memory: Memory, npc: Any) -> None:
    for edition in editions(memory, npc):
        index_for(edition).embed(wait=True)


def for_prompt(
    ctx: ConversationContext, sources: Sequence[LoreVersion], asked: matching.Asked | None
) -> dict[str, Any]:
    """Fields of a `Snapshot`. For a worker."""
    shelves = list(map(index_for, sources))
    for shelf in shelves:
        shelf.embed()

    def entry(pk: int) -> LoreEntry:
        return next(shelf.entries[pk] for shelf in shelves if pk in shelf.entries)

    pinned = [entry(pk) for shelf in shelves for pk in shelf.pinned[:MOST_PINNED]]
    hits = knowledge.find(asked, shelves) if asked else []
    locked = [each for each in (*pinned, *(entry(hit.id) for hit in hits)) if each.lock]
    shut = on_reactor(visibility.lore_shut_to, ctx, locked) if locked else set()
    hits = matching.close_to_best([hit for hit in hits if entry(hit.id) not in shut])
    most = MOST_FOR_A_QUESTION if asked and asked.is_question else MOST_FOR_A_REMARK
    # A pinned entry that is asked about comes again, since the pinned ones may not all fit.
    found = [(entry(hit.id), hit.passages) for hit in hits[:most]]
    always = [(each, ()) for each in pinned if each not in shut]
    return {
        "pinned_lore": partial(lore_text.write, always),
        "lore": partial(lore_text.write, found),
    }
