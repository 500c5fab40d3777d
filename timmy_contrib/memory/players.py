"""One player, as every NPC knows them: what is held, its erasure, and what outlasts that."""

import operator
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from ..agent import names
from ..engine.threads import on_reactor, start_job
from ..models import (
    ArchivedLine,
    AuditEntry,
    Conversation,
    Deed,
    Entry,
    Lore,
    Memory,
    Part,
    Speaker,
    Status,
)
from ..text.references import holds
from . import attributes, erasure, regard
from .context import name_speaker, npc_of, plain_name, speaker_for
from .lore import books_of
from .visibility import without_whispers

MOST_LISTED = 50  # of each kind of thing that names a player
BEYOND_REACH = (
    "Backups, exports and the logs of the game and the model server are not reached, and admin's "
    "history of what staff did keeps the player's name."
)
_OTHERS = "It comes from someone else's talk."


class Remnant(NamedTuple):
    holder: str  # an NPC or a book
    what: str
    why: str
    kind: str = "standing"  # or "lore", "line" or an entry's part


def as_known(speaker: Speaker) -> QuerySet:
    """The same player in every memory. One with no character is known to one NPC only."""
    same = Q(pk=speaker.pk) | Q(character=speaker.character_id or 0)
    return listed(Speaker.objects.filter(same))


def listed(speakers: QuerySet) -> QuerySet:
    rows = speakers.filter(memory__deleted=False).select_related("memory")
    return rows.annotate(key=F("character__db_key")).order_by("memory__name", "pk")


def name_of(speaker: Any) -> str:
    """Of a `listed` speaker. An NPC may know them by a description, or in a disguise."""
    return plain_name(speaker.key) if speaker.key else str(speaker.name)


def identity_of(speaker: Speaker) -> str:
    if speaker.character_id:
        return f"#{speaker.character_id}"
    return "deleted" if speaker.deleted else "unattached"


def label_of(speaker: Speaker) -> str:
    return f"{name_of(speaker)} ({identity_of(speaker)})"


def with_names(entries: Iterable[Entry]) -> list[Entry]:
    """To show, and never to save: their texts get the players' names, in one query for all."""
    entries = list(entries)
    ids = {pk for entry in entries for pk in names.linked_ids(entry.text)}
    people = dict(Speaker.objects.filter(pk__in=[0, *ids]).values_list("pk", "name"))
    for entry in entries:
        entry.text = names.render(entry.text, people)
    return entries


def state_of(entry: Entry) -> str:
    """Empty while it is in use."""
    return str(entry.status) if entry.status != Status.CURRENT else "set aside" * entry.shelved


class Holdings:
    """All that is held on one player.

    Args:
        speakers: The player, as each NPC knows them.
        whispers: Without it, nothing here tells of a whisper, nor of an NPC that only heard those.
    """

    def __init__(self, speakers: QuerySet, *, whispers: bool) -> None:
        self.whispers, self._has_more = whispers, False
        self.speakers = list(self._readable(listed(speakers)))
        self.npcs = {speaker.pk: speaker.memory.name for speaker in self.speakers}
        self.ids = list(self.npcs)
        self.lines = self._readable(ArchivedLine.objects.filter(speaker__in=self.ids))
        self.deeds = self._readable(Deed.objects.filter(speaker__in=self.ids))
        self.log = self._readable(AuditEntry.objects.filter(speaker__in=self.ids))
        made = Entry.sources.through.objects.filter(archivedline__in=self.lines.values("pk"))
        theirs = Q(about__in=self.ids) | Q(conversation__speaker__in=self.ids)
        self.entries = self._readable(
            Entry.objects.filter(theirs | Q(pk__in=made.values("entry"))).named()
        )

    def what_stays(self, *, within: Memory | None = None) -> list[Remnant]:
        """After an erasure. It reads the same before it. For a worker, or the shell.

        Args:
            within: Look for their name in this memory and its books, and not in the whole game.
        """
        return list(dict.fromkeys([*self._own_remnants(), *self._mentions(within)]))

    def _own_remnants(self) -> Iterator[Remnant]:
        for note in with_names(self.entries.filter(part=Part.GAME_NOTE).order_by("pk")):
            why = "It is the game's record. Staff can remove it."
            yield Remnant(self.npcs[note.about_id], f"The game's note: {note.text}", why, note.part)
        standings = regard.toward_each(self.ids, whispered=self.whispers)
        doers = set(self.deeds.values_list("speaker", flat=True))
        for speaker in self.speakers:
            if speaker.pk in doers:
                standing = standings[speaker.pk]
                what = f"Their standing: {standing.feeling} ({standing.score:+})"
                why = "It holds none of their words. A pardon clears it."
                yield Remnant(speaker.memory.name, what, why)
            if speaker.muted:
                yield Remnant(speaker.memory.name, "They are muted", "Staff can unmute them.")

    def _mentions(self, within: Memory | None) -> Iterator[Remnant]:
        memories = Memory.objects.filter(Q(pk=within.pk) if within else Q())
        entries = Entry.objects.filter(memory__in=memories).select_related("memory")
        entries = entries.exclude(pk__in=self.entries.values("pk")).annotate(
            is_learned=Exists(Entry.sources.through.objects.filter(entry=OuterRef("pk")))
        )
        for entry in with_names(self._naming(entries)):
            what = ", ".join(filter(None, (entry.get_part_display().lower(), state_of(entry))))
            why = _OTHERS if entry.is_learned else "It was written from none of their lines."
            yield Remnant(
                entry.memory.name, f"It names them ({what}): {entry.text}", why, entry.part
            )

        books = Q(book__in=on_reactor(lambda: books_of(npc_of(within)))) if within else ~Q(book="")
        lore = Lore.objects.filter(Q(memory__in=memories) | books).select_related("memory")
        for row in self._naming(lore):
            holder = row.memory.name if row.memory else f"The book {row.book}"
            what = f"It names them (lore {row.pk}{', retired' * row.retired}): {row.text[:200]}"
            yield Remnant(holder, what, "Builders wrote it.", "lore")

        lines = ArchivedLine.objects.filter(conversation__memory__in=memories)
        lines = lines.exclude(speaker__in=self.ids).exclude(echoes__speaker__in=self.ids)
        for line in self._naming(lines.select_related("conversation__memory")):
            place = f"line {line.number} of conversation {line.conversation_id}"
            what = f"It names them ({place}): {line.text[:200]}"
            yield Remnant(
                line.conversation.memory.name, what, f"{_OTHERS} Staff can redact it.", "line"
            )
        if self._has_more:
            what = f"More may name them: only the newest {MOST_LISTED} of each kind are listed"
            yield Remnant("Others", what, "Search for their name to see the rest.", "line")

    def _naming(self, rows: QuerySet) -> list[Any]:
        called = {name for each in self.speakers for name in (each.name, name_of(each))}
        likely = reduce(operator.or_, (Q(text__icontains=name) for name in called), Q(pk=0))
        texts = self._readable(rows).filter(likely).order_by("-pk").values_list("pk", "text")
        exact = (pk for pk, text in texts if any(holds(text, name) for name in called))
        newest = list(islice(exact, MOST_LISTED + 1))
        self._has_more |= len(newest) > MOST_LISTED
        return list(rows.filter(pk__in=[0, *newest[:MOST_LISTED]]).order_by("-pk"))

    def _readable(self, rows: QuerySet) -> QuerySet:
        return rows if self.whispers else without_whispers(rows)


def forget(speaker: Speaker) -> None:
    """Erase all that this player said to any NPC, whispers included. For a worker, or the shell."""
    for each in list(as_known(speaker)):
        on_reactor(erasure.forget, each)


def notice_rename(thing: Any) -> None:
    """Called whenever an object's key is saved, from any thread."""
    for speaker in Speaker.objects.filter(character=thing.pk, disguise="").select_related("memory"):
        start_job(on_reactor, _rename, speaker, thing)


def _rename(speaker: Speaker, character: Any) -> None:
    if not character.pk:
        return
    if npc := npc_of(speaker.memory):
        speaker_for(speaker.memory, npc, character, create=True)
    else:
        name_speaker(speaker, character.key, save=True)
    shared = speaker.memory.conversations.filter(kind=Conversation.Kind.SHARED)
    attributes.show_changes(list(shared.values_list("pk", flat=True)))
