"""The only code that erases or redacts lines, with everything that was made from them.

What was made from the lines is deleted at once. The lines, which can be very many, are hidden at
once, and `sweeping` deletes them in batches.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, F, Max, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from .. import conf, search
from ..agent.facts import Audience, Kind
from ..engine.threads import on_reactor
from ..models import (
    ArchivedLine,
    AuditEntry,
    Checkpoint,
    Conversation,
    Erasure,
    Fact,
    Memory,
    RecentConversation,
    SavedPrompt,
    Speaker,
)
from ..models.purging import purge
from ..text import caching
from . import facts, found_lines, gossip, housekeeping
from .rebuild import rebuild
from .sweeping import sweep

CONVERSATIONS_AT_ONCE = 500
# What staff told the NPC about itself or the world is the game's, not a player's data.
_TAUGHT = Q(trusted=True, audience=Audience.EVERYONE) & ~Q(kind=Kind.USER)


def holds_anything_of(speaker: Speaker) -> bool:
    return any(map(_holds_anything_of, speaker.in_any_disguise()))


def _holds_anything_of(speaker: Speaker) -> bool:
    written_in = Conversation.objects.exclude(summary="", notes=[])
    tables = (Fact.objects, AuditEntry.objects, written_in, ArchivedLine.objects)
    return any(rows.filter(speaker=speaker.pk or 0).exists() for rows in tables)


def forget(speaker: Speaker) -> int:
    """Erase what one player told one NPC, and its replies. Returns the number of lines."""
    return sum(map(_forget, filter(_holds_anything_of, speaker.in_any_disguise())))


def _forget(speaker: Speaker) -> int:
    with _erasing(speaker.memory_id):
        lines = ArchivedLine.objects.filter(speaker=speaker)
        facts.erase(speaker.memory_id, lines=lines, speaker_id=speaker.pk)
        spans = list(
            lines.values_list("conversation").annotate(Min("number"), Max("number"), Count("pk"))
        )
        ended = _end(speaker.conversations.all())
        for conversation, first, last, _ in spans:
            if conversation not in ended:
                Erasure.objects.create(
                    conversation_id=conversation, through=last, only_speaker=speaker.pk
                )
                rebuild(conversation, first_number=first)
    _sweep_soon()
    return sum(count for *_, count in spans)


def reset(conversation: Conversation) -> int:
    with _erasing(conversation.memory_id):
        lines = ArchivedLine.objects.filter(conversation=conversation)
        last, count = lines.aggregate(Max("number"), Count("pk")).values()
        facts.erase(conversation.memory_id, lines=lines)
        Erasure.objects.create(conversation=conversation, through=last or 0)
        rebuild(conversation.pk, first_number=0, keep_notes=False)
    _sweep_soon()
    return int(count)


def redact(row: ArchivedLine) -> None:
    """Staff can still read the line in admin. No prompt, search or player sees it again."""
    memory_id = row.conversation.memory_id
    with _erasing(memory_id):
        line = ArchivedLine.objects.filter(pk=row.pk)
        facts.erase(memory_id, lines=line)
        line.update(redacted=True, awaiting_reply=False)
        search.unindex([row.pk])
        Erasure.objects.create(through=0)  # hides nothing, but has the index scrubbed
        rebuild(row.conversation_id, first_number=row.number)
    _sweep_soon()


def expire_old_lines() -> None:
    if conf.get("RETENTION_DAYS") is not None:
        housekeeping.start(_expire)


def _expire() -> Iterator[None]:
    # By whole days, so that a summary is rebuilt once a day and not once an hour.
    cutoff = (timezone.now() - timedelta(days=conf.get("RETENTION_DAYS"))).replace(
        hour=0, minute=0, second=0, microsecond=0
    )
    after = 0
    while page := on_reactor(_have_old_lines, cutoff, after):
        for after, is_due in page:
            if is_due:
                yield on_reactor(_expire_in, after, cutoff)
    on_reactor(_sweep_soon)


def _have_old_lines(cutoff: datetime, after: int) -> list[tuple[int, bool]]:
    old = ArchivedLine.with_hidden.filter(conversation=OuterRef("pk"), at__lt=cutoff)
    begun = Erasure.objects.filter(conversation=OuterRef("pk"), only_before__gte=cutoff)
    rows = Conversation.objects.filter(pk__gt=after).annotate(due=Exists(old) & ~Exists(begun))
    return list(rows.order_by("pk").values_list("pk", "due")[:CONVERSATIONS_AT_ONCE])


def _expire_in(conversation_id: int, cutoff: datetime) -> None:
    conversation = Conversation.objects.filter(pk=conversation_id, memory__deleted=False).first()
    old = ArchivedLine.with_hidden.filter(conversation=conversation_id, at__lt=cutoff)
    first, last = old.aggregate(Min("number"), Max("number")).values()
    if conversation is None or first is None:
        return
    with _erasing(conversation.memory_id):
        sparing = _TAUGHT | Q(confirmed_at__gte=cutoff)
        facts.erase(conversation.memory_id, lines=old, sparing=sparing)
        Erasure.objects.create(conversation=conversation, through=last, only_before=cutoff)
        rebuild(conversation_id, first_number=first)


def before_deleting(thing: Any) -> None:
    speakers = list(Speaker.objects.filter(character_id=thing.pk))
    for speaker in speakers:
        _erase_private(speaker)
    if memory := Memory.objects.filter(owner_id=thing.pk).first():
        _erase_all(memory)
    if speakers or memory:
        _sweep_soon()


def _erase_private(speaker: Speaker) -> None:
    """What the room heard them say stays."""
    with _erasing(speaker.memory_id):
        private = ArchivedLine.objects.filter(conversation__speaker=speaker)
        facts.erase(speaker.memory_id, lines=private, speaker_id=speaker.pk, sparing=_TAUGHT)
        _end(speaker.conversations.all())
        purge(speaker.deeds.all())
        purge(speaker.game_notes.all())
        Speaker.objects.filter(pk=speaker.pk).update(deleted=True)


def _erase_all(memory: Memory) -> None:
    with _erasing(memory.pk):
        purge(memory.audit.all())
        purge(memory.facts.all())
        _end(memory.conversations.all())
        Memory.objects.filter(pk=memory.pk).update(deleted=True, owner=None, npc=None)


def _end(conversations: QuerySet) -> set[int]:
    """Empty them now. Their rows have to stay until their lines are deleted."""
    conversations.update(
        summary="",
        staff_summary="",
        notes=[],
        covered_through=F("last_number"),
        noted_through=F("last_number"),
        revision=F("revision") + 1,
        due_at=None,
        compress_requested=False,
    )
    for model in (Checkpoint, RecentConversation):
        purge(model.objects.filter(conversation__in=conversations))
    ends = dict(conversations.values_list("pk", "last_number"))
    Erasure.objects.bulk_create(
        Erasure(conversation_id=pk, through=last, ends_conversation=True)
        for pk, last in ends.items()
    )
    return set(ends)


@contextmanager
def _erasing(memory_id: int) -> Iterator[None]:
    # Others may be about to repeat, as hearsay, what is erased here.
    affected = [memory_id, *gossip.listeners_of(memory_id)]
    with transaction.atomic():
        Memory.objects.filter(pk__in=affected).update(erasures=F("erasures") + 1)
        purge(SavedPrompt.objects.filter(conversation__memory_id=memory_id))
        # A server's error can quote the prompt.
        failed = Conversation.objects.filter(memory_id__in=affected).exclude(last_error="")
        failed.update(last_error="")
        found_lines.erase_copies(memory_id)
        yield
    caching.clear()


def _sweep_soon() -> None:
    housekeeping.start(sweep)
