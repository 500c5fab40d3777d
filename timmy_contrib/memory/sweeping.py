"""Deleting what `erasure` has hidden, and old lines. These are jobs for `housekeeping`.

They look for the rows on a worker, and delete a few at a time on the game's thread. An `Erasure`
row stays until its work is done, so after a crash the next sweep finishes it.
"""

from collections.abc import Collection, Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length
from django.utils import timezone

from .. import conf, search
from ..agent.facts import Audience, Kind
from ..engine.threads import on_reactor
from ..models import (
    ArchivedLine,
    AuditEntry,
    Author,
    Checkpoint,
    Conversation,
    Deed,
    Echo,
    Entry,
    Erasure,
    Lore,
    Memory,
    Part,
    Speaker,
    Tombstone,
)
from ..models.batches import batches
from ..text import caching
from . import attributes, saved_prompts, tombstones
from .retraction import resting_on, retract
from .tombstones import Reason

BATCH_ROWS = 40
BATCH_CHARS = 10_000
# SQLite bounds a step of merging its index by what it writes, so it drops a run of deleted lines
# in one step, however long the run is.
BATCHES_BETWEEN_SCRUBS = 400

# What staff told the NPC about itself or the world is the game's, not a player's data.
_TAUGHT = Q(part=Part.FACT, author=Author.STAFF, audience=Audience.EVERYONE) & ~Q(kind=Kind.USER)


def sweep() -> Iterator[None]:
    while pending := list(Erasure.objects.order_by("pk")):
        for erasure in pending:
            yield from _delete_hidden(erasure)
        yield from _delete_deleted_characters()
        for memory_id in {erasure.memory_id for erasure in pending} - {None}:
            yield from _unindex_redacted(memory_id)
            yield from saved_prompts.scrub(memory_id)
        yield from search.scrub_in_steps()
        for erasure in reversed(pending):  # a speaker's conversations before the speaker
            yield on_reactor(_close, erasure)
        # Work that was under way at the erasure may have filled them again.
        caching.clear()
    yield from _delete_unused()


def expire() -> Iterator[None]:
    """Erase the lines that are older than `RETENTION_DAYS`, by whole days."""
    cutoff = timezone.now() - timedelta(days=conf.get("RETENTION_DAYS"))
    cutoff = cutoff.replace(hour=0, minute=0, second=0, microsecond=0)
    spared = Entry.with_hidden.filter(_TAUGHT | Q(part=Part.FACT, confirmed_at__gte=cutoff))
    old = ArchivedLine.with_hidden.filter(at__lt=cutoff)
    due = Conversation.objects.filter(Exists(old.filter(conversation=OuterRef("pk"))))
    for conversation in list(due.values_list("pk", flat=True)):
        lines = old.filter(conversation=conversation)
        _save(tombstones.for_first(lines, Reason.GONE))
        while batch := _some_lines(lines.order_by("at")):
            links = Entry.sources.through.objects.filter(archivedline__in=batch)
            on_reactor(links.filter(Exists(spared.filter(pk=OuterRef("entry")))).delete)
            # A reply ages by its own date.
            on_reactor(Echo.objects.filter(Q(line__in=batch) | Q(entry__sources__in=batch)).delete)
            yield on_reactor(delete_now, batch, ())
            search.merge_in_steps()
        on_reactor(Conversation.objects.filter(pk=conversation).update, last_error="")
    yield from sweep()


def _delete_hidden(erasure: Erasure) -> Iterator[None]:
    entries = Entry.with_hidden.filter(pk__lte=erasure.last_entry).exclude(part=Part.GAME_NOTE)
    lines = ArchivedLine.with_hidden.filter(pk__lte=erasure.last_line)
    elsewhere = lines.exclude(conversation__memory=erasure.memory_id)
    if speaker := erasure.speaker_id:
        quoting = Echo.objects.filter(speaker=speaker).values("reply")
        _save(tombstones.for_each(elsewhere.filter(pk__in=quoting), Reason.REPEATED))
        yield from _delete_entries(entries.filter(about=speaker))
        lines = lines.filter(speaker=speaker).order_by("-conversation", "-number")
    elif conversation := erasure.conversation_id:
        if not erasure.ends_conversation:
            quoting = Echo.objects.filter(conversation=conversation).values("reply")
            _save(tombstones.for_each(elsewhere.filter(pk__in=quoting), Reason.REDACTED))
            _save(tombstones.for_first(lines.filter(conversation=conversation), Reason.GONE))
        yield from _delete_entries(entries.filter(conversation=conversation))
        made = Checkpoint.objects.filter(conversation=conversation, pk__lte=erasure.last_checkpoint)
        yield from _delete_rows(made)
        lines = lines.filter(conversation=conversation).order_by("-number")
    else:
        return
    # The newest first, since those are the ones that a prompt's queries have to step over.
    for done, batch in enumerate(iter(lambda: _some_lines(lines), []), 1):
        yield from _delete(batch, ())
        search.merge_in_steps()
        if done % BATCHES_BETWEEN_SCRUBS == 0:
            yield from search.scrub_in_steps()


def _save(stones: list[Tombstone]) -> None:
    for batch in batches(stones, BATCH_ROWS):
        on_reactor(Tombstone.objects.bulk_create, batch)


def _some_lines(lines: QuerySet) -> list[int]:
    ids, chars = [], 0
    for pk, length in lines.values_list("pk", Length("text"))[:BATCH_ROWS]:
        ids.append(pk)
        if (chars := chars + length) >= BATCH_CHARS:
            break
    return ids


def _delete_entries(entries: QuerySet) -> Iterator[None]:
    for batch in _until_none(entries):
        yield from _delete((), batch)


def _delete(lines: Collection[int], entries: Collection[int]) -> Iterator[None]:
    """What rests on them goes first, in steps of its own, since there may be much of it."""
    made, replies, _ = resting_on(lines, entries)
    later = [pk for pk in sorted(replies, reverse=True) if pk not in lines]
    for batch in batches(later, BATCH_ROWS):
        yield from _delete(batch, ())
    for batch in batches(list(made)[BATCH_ROWS:], BATCH_ROWS):
        yield on_reactor(delete_now, (), batch)
    yield on_reactor(delete_now, lines, entries)


@transaction.atomic
def delete_now(lines: Collection[int], entries: Collection[int]) -> None:
    lines, changed = retract(lines, entries)
    rows = ArchivedLine.with_hidden.filter(pk__in=lines)
    memories = set(rows.values_list("conversation__memory", flat=True))
    rows.delete()
    if memories:
        # The index and saved prompts hold traces of them, even if they were another NPC's replies.
        pending = Erasure.objects.filter(memory__in=memories).values_list("memory", flat=True)
        Erasure.objects.bulk_create(Erasure(memory_id=pk) for pk in memories - set(pending))
    attributes.show_changes(changed)


def _delete_rows(rows: QuerySet) -> Iterator[None]:
    for batch in _until_none(rows):
        on_reactor(rows.model._base_manager.filter(pk__in=batch).delete)
        yield


def _until_none(rows: QuerySet) -> Iterator[list[int]]:
    """Batches of ids, for a caller that deletes each before it takes the next."""
    return iter(lambda: list(rows.values_list("pk", flat=True)[:BATCH_ROWS]), [])


def _unindex_redacted(memory_id: int) -> Iterator[None]:
    redacted = ArchivedLine.with_hidden.filter(redacted=True, conversation__memory=memory_id)
    for batch in batches(redacted.exclude(indexed=None).values_list("pk", flat=True), BATCH_ROWS):
        yield on_reactor(search.unindex, batch)


def _delete_deleted_characters() -> Iterator[None]:
    """What the room heard them say stays, and so do the notes and sentences made from that."""
    gone = list(Speaker.objects.filter(deleted=True).values_list("pk", flat=True))
    own = Entry.with_hidden.filter(part__in=(Part.FACT, Part.GAME_NOTE, Part.SITTING))
    for speakers in batches(gone, BATCH_ROWS):
        for batch in _until_none(own.filter(about__in=speakers).exclude(_TAUGHT)):
            on_reactor(Echo.objects.filter(entry__in=batch).delete)
            yield on_reactor(delete_now, (), batch)
        yield from _delete_rows(AuditEntry.with_hidden.filter(speaker__in=speakers))
        yield from _delete_rows(Deed.objects.filter(speaker__in=speakers))


@transaction.atomic
def _close(erasure: Erasure) -> None:
    if erasure.ends_conversation:
        lines = ArchivedLine.with_hidden.filter(conversation=OuterRef("pk"))
        Conversation.objects.filter(~Exists(lines), pk=erasure.conversation_id).delete()
    Erasure.objects.filter(pk=erasure.pk).delete()
    # A forgotten player leaves not even their name, unless something else is held on them.
    _unused(Speaker.objects.filter(pk=erasure.speaker_id, muted=False)).delete()


def _unused(speakers: QuerySet) -> QuerySet:
    tables = (Conversation.objects, Deed.objects, ArchivedLine.with_hidden)
    unused = [~Exists(rows.filter(speaker=OuterRef("pk"))) for rows in tables]
    return speakers.filter(*unused, ~Exists(Entry.with_hidden.filter(about=OuterRef("pk"))))


def _delete_unused() -> Iterator[None]:
    """The rows of deleted characters and NPCs that nothing needs any more."""
    yield from _delete_rows(_unused(Speaker.objects.filter(deleted=True)))
    for memory in list(Memory.with_hidden.filter(deleted=True, conversations=None)):
        for rows in (AuditEntry.with_hidden, Entry.with_hidden, Lore.objects, Speaker.objects):
            yield from _delete_rows(rows.filter(memory=memory))
        on_reactor(memory.delete)
