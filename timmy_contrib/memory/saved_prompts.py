"""The prompts behind the latest replies, for staff. Each part names what it drew on.

A part is `{"name", "text", "tokens"}`, with the ids of its `lines` and `entries`. The turns have
the id of each of their `rows`, so that one player's erasure leaves the others' there.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .. import conf
from ..agent.prompt import HEARSAY_PARTS, Part
from ..agent.reply import Reply
from ..engine.threads import on_reactor
from ..models import ArchivedLine, Entry, Erasure, SavedPrompt
from ..models.batches import pages

NOT_KEPT = "(Hearsay is not kept here, since its source may forget it.)"
ERASED = "(erased)"
SCRUBBED_AT_ONCE = 10

Parts = list[dict[str, Any]]


def save(row: ArchivedLine, reply: Reply, *, as_sent: Callable[[Part], Part]) -> None:
    """Upkeep deletes the `surplus`."""
    if conf.get("SAVED_PROMPTS") and reply.prompt and reply.completion:
        SavedPrompt(
            conversation_id=row.conversation_id,
            reply=row,
            parts=[_stored(as_sent(part), reply) for part in reply.prompt.parts],
            tokens=reply.prompt.tokens,
            allowance=reply.prompt.allowance,
            endpoint=reply.completion.endpoint,
            seconds=reply.completion.seconds,
        ).save()


def _stored(part: Part, reply: Reply) -> dict[str, Any]:
    assert reply.prompt and reply.snapshot
    if part.name in HEARSAY_PARTS:
        return vars(part) | {"text": NOT_KEPT}
    sources = reply.snapshot.sources.get(part.name, ())
    ids = {
        "lines": [source.line for source in sources if source.line],
        "entries": [source.entry for source in sources if source.entry],
        "rows": [line.id for line in reply.prompt.turns] if part.name == "turns" else [],
    }
    return vars(part) | {name: each for name, each in ids.items() if each}


def surplus(conversation_id: int) -> list[int]:
    prompts = SavedPrompt.objects.filter(conversation=conversation_id).order_by("-pk")
    return list(prompts.values_list("pk", flat=True)[conf.get("SAVED_PROMPTS") :][:100])


def parts_of(prompt: SavedPrompt) -> tuple[Part, ...]:
    """Without what has been erased, even if `scrub` has yet to come to it."""
    parts = prompt.parts
    if Erasure.objects.filter(memory=prompt.conversation.memory_id).exists():
        [parts] = _scrubbed([parts])
    return tuple(Part(part["name"], part["text"], part["tokens"]) for part in parts)


def scrub(memory_id: int) -> Iterator[None]:
    """For a worker, once lines or entries of this memory have been deleted or redacted."""
    for page in pages(SavedPrompt.objects.filter(conversation__memory=memory_id), SCRUBBED_AT_ONCE):
        for row, parts in zip(page, _scrubbed([each.parts for each in page]), strict=True):
            if parts != row.parts:
                on_reactor(SavedPrompt.objects.filter(pk=row.pk).update, parts=parts)
                yield


def _scrubbed(prompts: Sequence[Parts]) -> list[Parts]:
    def left(rows: Any, *names: str) -> set[int]:
        ids = {pk for parts in prompts for part in parts for n in names for pk in part.get(n, ())}
        return set(rows.filter(pk__in=ids).values_list("pk", flat=True))

    lines = left(ArchivedLine.objects.filter(redacted=False), "lines", "rows")
    entries = left(Entry.objects, "entries")

    def scrubbed(part: dict[str, Any]) -> dict[str, Any]:
        if not (lines >= set(part.get("lines", ())) and entries >= set(part.get("entries", ()))):
            return part | {"text": ERASED}
        rows = zip(part.get("rows", ()), part["text"].split("\n"), strict=False)
        text = "\n".join(row if pk in lines else ERASED for pk, row in rows)
        return part | {"text": text or part["text"]}

    return [list(map(scrubbed, parts)) for parts in prompts]
