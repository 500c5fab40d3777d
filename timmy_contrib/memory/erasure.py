"""The only code that erases or redacts lines, with everything that was made from them.

An `Erasure` row hides any number of them at once, and `sweeping` then deletes them in batches.
Nothing here asks a model. Call these on the game's thread.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from .. import conf
from ..models import (
    ArchivedLine,
    AuditEntry,
    Checkpoint,
    Conversation,
    Entry,
    Erasure,
    Memory,
    Part,
    Speaker,
    Tombstone,
)
from ..models.entries import STATE
from ..text import caching
from . import attributes, gossip, housekeeping, sweeping, tombstones
from .retraction import retract
from .tombstones import Reason


def holds_anything_of(speaker: Speaker) -> bool:
    return any(map(_holds_anything_of, speaker.in_any_disguise()))


def _holds_anything_of(speaker: Speaker) -> bool:
    entries = Entry.objects.exclude(part=Part.GAME_NOTE)
    tables = (
        ArchivedLine.objects.filter(speaker=speaker),
        entries.filter(about=speaker),
        entries.filter(conversation__speaker=speaker),
        AuditEntry.objects.filter(speaker=speaker),
        tombstones.of_lines_gone(speaker),
    )
    return any(rows.exists() for rows in tables)


def forget(speaker: Speaker) -> int:
    """Erase what one player told one NPC, and its replies. Returns the number of lines."""
    lines = 0
    for each in filter(_holds_anything_of, speaker.in_any_disguise()):
        lines += _count(each.memory_id, speaker=each)
        with _erasing(each.memory_id) as marks:
            tombstones.for_speaker(each, Reason.FORGOTTEN)
            Erasure.objects.create(speaker=each, **marks)
            _empty(each.conversations.all(), marks, for_good=True)
    return lines


def reset(conversation: Conversation) -> int:
    lines = _count(conversation.memory_id, conversation=conversation)
    with _erasing(conversation.memory_id) as marks:
        _empty(Conversation.objects.filter(pk=conversation.pk), marks, for_good=False)
    return lines


def redact(row: ArchivedLine) -> None:
    """Staff can still read it, and the replies that repeat it. No prompt or player sees them."""
    memory_id = row.conversation.memory_id
    with _erasing(memory_id) as marks:
        lines, changed = retract([row.pk], with_own_words=True)
        rows = ArchivedLine.with_hidden.filter(pk__in=lines)
        rows.update(redacted=True, awaiting_reply=False)
        Tombstone.objects.bulk_create(tombstones.for_each(rows, Reason.REDACTED))
        memories = {memory_id, *rows.values_list("conversation__memory", flat=True)}
        Erasure.objects.bulk_create(Erasure(**marks | {"memory_id": pk}) for pk in memories)
        attributes.show_changes({row.conversation_id, *changed})


def delete(memory_id: int, lines: Collection[int]) -> None:
    """A few lines, at once."""
    with _erasing(memory_id):
        sweeping.delete_now(lines, ())


def expire_old_lines() -> None:
    if conf.get("RETENTION_DAYS") is not None:
        housekeeping.start(sweeping.expire)


def before_deleting(thing: Any) -> None:
    """A character takes their private conversations and facts along, and an NPC its memory."""
    for speaker in list(Speaker.objects.filter(character_id=thing.pk)):
        mark_deleted(speaker)
    for memory in Memory.objects.filter(owner_id=thing.pk):
        with _erasing(memory.pk) as marks:
            _empty(memory.conversations.all(), marks, for_good=True)
            Memory.objects.filter(pk=memory.pk).update(deleted=True, owner=None, npc=None)


def mark_deleted(speaker: Speaker) -> None:
    with _erasing(speaker.memory_id) as marks:
        tombstones.for_speaker(speaker, Reason.DELETED)
        Speaker.objects.filter(pk=speaker.pk).update(deleted=True)
        Erasure.objects.create(**marks)
        _empty(speaker.conversations.all(), marks, for_good=True)


def _count(memory_id: int, **whose: Any) -> int:
    """From the index alone, unless some are hidden already."""
    is_pending = Erasure.objects.filter(memory=memory_id).exists()
    rows = ArchivedLine.objects if is_pending else ArchivedLine.with_hidden
    return int(rows.filter(**whose).count())


def _empty(conversations: QuerySet, marks: dict[str, int], *, for_good: bool) -> None:
    """Their rows have to stay until their lines are deleted."""
    cursors = dict.fromkeys(
        ("covered_through", "noted_through", "closed_through"), F("last_number")
    )
    counts = dict.fromkeys(("pressure", "failures", "failed_replies"), 0)
    conversations.update(
        revision=F("revision") + 1, due_at=None, compress_requested=False, **cursors, **counts
    )
    Erasure.objects.bulk_create(
        Erasure(conversation_id=pk, ends_conversation=for_good, **marks)
        for pk in conversations.values_list("pk", flat=True)
    )


@contextmanager
def _erasing(memory_id: int) -> Iterator[dict[str, int]]:
    """Yields the fields that every `Erasure` of this moment has."""
    # Others may be about to repeat, as hearsay, what is erased here.
    affected = [memory_id, *gossip.listeners_of(memory_id)]
    with transaction.atomic():
        Memory.objects.filter(pk__in=affected).update(erasures=F("erasures") + 1)
        conversations = Conversation.objects.filter(memory__in=affected)
        # A server's error can quote the prompt.
        conversations.exclude(last_error="").update(last_error="")
        newest = {"last_line": ArchivedLine, "last_entry": Entry, "last_checkpoint": Checkpoint}
        yield {"memory_id": memory_id} | {name: _last_id(model) for name, model in newest.items()}
        shared = conversations.filter(kind=Conversation.Kind.SHARED)
        # A circle can be large, and few of its NPCs will have noted what is now hidden.
        held = Entry.with_hidden.current().filter(conversation__in=shared, part__in=STATE)
        hidden = held.exclude(Entry.not_erased).values("conversation")
        is_stale = Q(memory=memory_id) | Q(pk__in=hidden)
        stale = list(shared.filter(is_stale).values_list("pk", flat=True))
        attributes.mark_changed(shared.exclude(pk__in=stale))
        attributes.show_changes(stale)
    caching.clear()
    _sweep_soon()


def _last_id(model: Any) -> int:
    return int(model._base_manager.aggregate(last=Max("pk"))["last"] or 0)


def _sweep_soon() -> None:
    housekeeping.start(sweeping.sweep)
