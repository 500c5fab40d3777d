"""The only code that deletes or redacts lines, with everything that was made from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Min, QuerySet
from django.utils import timezone

from .. import conf, search
from ..models import ArchivedLine, Checkpoint, Conversation, Memory, SavedPrompt, Speaker
from . import checkpoints, long_term, mirror
from .editing import current_seat

# A summary is rebuilt from at most this many lines; older ones can still be recalled.
REBUILD_LINES = 400


def forget(speaker: Speaker) -> int:
    """Erase what one player told one NPC, and its replies. Returns the number of lines."""
    with _erasing(speaker.memory_id):
        lines = ArchivedLine.objects.filter(speaker=speaker)
        erased = _erase(speaker.memory_id, lines, speaker_id=speaker.pk)
        speaker.conversations.all().delete()
    return erased


def reset(conversation: Conversation) -> int:
    with _erasing(conversation.memory_id):
        seat = current_seat(conversation.pk)
        conversation.checkpoints.all().delete()
        erased = _erase(conversation.memory_id, conversation.lines.all())
        if not erased:
            _rebuild(seat.conversation.pk, first_number=0)
    return erased


def redact(row: ArchivedLine) -> None:
    """Staff can still read the line in admin. No prompt, search or player sees it again."""
    memory_id = row.conversation.memory_id
    with _erasing(memory_id):
        long_term.erase(memory_id, line_ids=[row.pk])
        ArchivedLine.objects.filter(pk=row.pk).update(redacted=True, awaiting_reply=False)
        search.unindex([row.pk])
        _rebuild(row.conversation_id, first_number=row.number)


def expire_old_lines() -> None:
    if (days := conf.get("RETENTION_DAYS")) is None:
        return
    # By whole days, so that a summary is rebuilt once a day and not once an hour.
    cutoff = (timezone.now() - timedelta(days=days)).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    old = ArchivedLine.objects.filter(at__lt=cutoff)
    for memory_id in set(old.values_list("conversation__memory_id", flat=True).distinct()):
        with _erasing(memory_id):
            _erase(memory_id, old.filter(conversation__memory_id=memory_id))


def erase_private(character: Any) -> None:
    """For a character who is being deleted. What the room heard them say stays."""
    for speaker in Speaker.objects.filter(character_id=character.pk):
        with _erasing(speaker.memory_id):
            private = ArchivedLine.objects.filter(conversation__speaker=speaker)
            line_ids = list(private.values_list("pk", flat=True))
            long_term.erase(speaker.memory_id, line_ids=line_ids, speaker_id=speaker.pk)
            speaker.conversations.all().delete()
            if not speaker.lines.exists():
                speaker.delete()


@contextmanager
def _erasing(memory_id: int) -> Iterator[None]:
    with transaction.atomic():
        Memory.objects.filter(pk=memory_id).update(erasures=F("erasures") + 1)
        SavedPrompt.objects.filter(conversation__memory_id=memory_id).delete()
        yield
        search.scrub()


def _erase(memory_id: int, lines: QuerySet, *, speaker_id: int | None = None) -> int:
    line_ids = list(lines.values_list("pk", flat=True))
    touched = list(lines.values_list("conversation_id").annotate(Min("number")))
    long_term.erase(memory_id, line_ids=line_ids, speaker_id=speaker_id)
    lines.delete()
    for conversation_id, first_number in touched:
        _rebuild(conversation_id, first_number=first_number)
    return len(line_ids)


def _rebuild(conversation_id: int, *, first_number: int) -> None:
    """Go back to before the first erased line, and have the Script compress the rest anew."""
    seat = current_seat(conversation_id)
    conversation = seat.conversation
    covered, noted = conversation.covered_through, conversation.noted_through
    conversation.checkpoints.filter(last_number__gte=first_number).delete()
    checkpoints.restore(conversation, conversation.checkpoints.order_by("pk").last())
    conversation.covered_through = max(conversation.covered_through, covered - REBUILD_LINES)
    conversation.noted_through = max(conversation.noted_through, noted - REBUILD_LINES)
    checkpoints.commit(conversation, Checkpoint.Reason.ERASURE)
    Conversation.objects.filter(pk=conversation_id).update(
        due_at=timezone.now(), compress_requested=conversation.covered_through < covered
    )
    mirror.show(seat.npc, conversation)
