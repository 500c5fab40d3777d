"""Deleting the lines that `erasure` has hidden, a batch at a time.

An `Erasure` row stays until its work is done, so after a crash the next sweep finishes it.
"""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.db.models.functions import Length

from .. import search
from ..engine.threads import on_reactor
from ..models import ArchivedLine, Conversation, Erasure, Fact, Memory, Speaker
from ..models.purging import purge, purge_ids
from ..text import caching

BATCH_LINES = 250
BATCH_CHARS = 40_000
BATCH_SPEAKERS = 100


def sweep() -> Iterator[None]:
    """A job for `housekeeping`."""
    while pending := on_reactor(_pending):
        for erasure_id in pending:
            while on_reactor(_delete_some_lines, erasure_id):
                yield
        yield from search.scrub_in_steps(on_reactor=on_reactor)
        for erasure_id in pending:
            yield on_reactor(_close, erasure_id)
        # Work that was under way at the erasure may have filled them again.
        caching.clear()
    while on_reactor(_drop_unused):
        yield


def _pending() -> list[int]:
    return list(Erasure.objects.order_by("pk").values_list("pk", flat=True))


def _delete_some_lines(erasure_id: int) -> bool:
    """The newest first, since those are the ones that a prompt's queries have to step over."""
    erasure = Erasure.objects.filter(pk=erasure_id).first()
    if erasure is None:  # another process has finished it
        return False
    lines = ArchivedLine.with_hidden.filter(erasure.covers()).order_by("-number")
    ids, chars = [], 0
    for pk, number, length in lines.values_list("pk", "number", Length("text"))[:BATCH_LINES]:
        ids.append(pk)
        erasure.through = number - 1
        if (chars := chars + length) >= BATCH_CHARS:
            break
    with transaction.atomic():
        purge_ids(ArchivedLine, ids)
        Erasure.objects.filter(pk=erasure_id).update(through=erasure.through if ids else 0)
    return bool(ids)


@transaction.atomic
def _close(erasure_id: int) -> None:
    erasure = Erasure.objects.filter(pk=erasure_id)
    ended = erasure.filter(ends_conversation=True).values("conversation")
    lines = ArchivedLine.with_hidden.filter(conversation=OuterRef("pk"))
    purge(Conversation.objects.filter(~Exists(lines), pk__in=ended))
    purge(erasure)


def _drop_unused() -> bool:
    """The rows of deleted characters and NPCs that nothing needs any more."""
    tables = (Conversation.objects, Fact.objects, ArchivedLine.with_hidden)
    unused = [~Exists(rows.filter(speaker=OuterRef("pk"))) for rows in tables]
    speakers = Speaker.objects.filter(*unused, deleted=True).values_list("pk", flat=True)
    memories = Memory.with_hidden.filter(deleted=True, conversations=None)
    for model, some in (
        (Speaker, speakers[:BATCH_SPEAKERS]),
        (Memory, memories.values_list("pk", flat=True)[:1]),
    ):
        if ids := list(some):
            purge_ids(model, ids)
            return True
    return False
