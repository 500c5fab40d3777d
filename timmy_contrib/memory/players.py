"""One player, as every NPC knows them: their name, their erasure, and what outlasts it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from ..engine.threads import on_reactor, start_job
from ..models import ArchivedLine, Conversation, Entry, Lore, Part, Speaker, Status
from ..text.references import holds
from . import attributes, erasure, regard
from .context import name_speaker, npc_of, speaker_for
from .lore import books_of
from .visibility import without_whispers

MOST_LISTED = 50  # of each kind, for each NPC
BEYOND_REACH = "Backups, exports and the logs of the game and the model server are not reached."


class Remnant(NamedTuple):
    npc: str
    what: str
    why: str


def as_known(speaker: Speaker) -> QuerySet:
    """The same player in every memory. One with no character is known to one NPC only."""
    same = Q(pk=speaker.pk) | Q(character=speaker.character_id or 0)
    rows = Speaker.objects.filter(same, memory__deleted=False)
    return rows.select_related("memory").order_by("memory__name", "pk")


def forget(speakers: Sequence[Speaker], *, whispers: bool) -> list[Remnant]:
    """Erase all that these speakers said, and list what stays. For a worker, or the shell.

    Whispers are always erased. Without `whispers`, the list tells nothing of them.
    """
    for speaker in speakers:
        on_reactor(erasure.forget, speaker)
    return what_stays(speakers, whispers=whispers)


def what_stays(speakers: Sequence[Speaker], *, whispers: bool) -> list[Remnant]:
    """It reads the same before an erasure and after it."""
    found = (
        Remnant(speaker.memory.name, what, why)
        for speaker in speakers
        for what, why in _what_stays(speaker, whispers)
    )
    return list(dict.fromkeys(found))


def _what_stays(speaker: Speaker, whispers: bool) -> Iterator[tuple[str, str]]:
    def readable(rows: QuerySet) -> QuerySet:
        return rows if whispers else without_whispers(rows)

    def naming(rows: QuerySet) -> list[Any]:
        found = rows.filter(text__icontains=speaker.name).order_by("-pk")[: 4 * MOST_LISTED]
        return [row for row in found if holds(row.text, speaker.name)][:MOST_LISTED]

    entries = readable(Entry.objects.filter(memory=speaker.memory_id))
    for note in entries.filter(about=speaker.pk, part=Part.GAME_NOTE).named():
        yield f"The game's note: {note.rendered}", "It is the game's record. Staff can remove it."
    if readable(speaker.deeds.all()).exists():
        standing = regard.toward(speaker.pk, whispered=whispers)
        why = "It holds none of their words. A pardon clears it."
        yield f"Their standing: {standing.feeling} ({standing.score:+})", why
    if speaker.muted:
        yield "They are muted", "Staff can unmute them."
    theirs = (
        Q(about=speaker.pk) | Q(sources__speaker=speaker.pk) | Q(conversation__speaker=speaker.pk)
    )
    for entry in naming(entries.exclude(theirs)):
        state = "" if entry.status == Status.CURRENT and not entry.shelved else ", not in use"
        why = "Staff wrote it, from none of their lines." if not entry.sources.exists() else _OTHERS
        yield f"It names them ({entry.get_part_display().lower()}{state}): {entry.rendered}", why
    books = on_reactor(lambda: books_of(npc_of(speaker.memory)))
    for row in naming(
        Lore.objects.current().filter(Q(memory=speaker.memory_id) | Q(book__in=books))
    ):
        yield f"It names them (lore {row.pk}): {row.text[:200]}", "Builders wrote it."
    lines = readable(ArchivedLine.objects.filter(conversation__memory=speaker.memory_id))
    others = lines.exclude(speaker=speaker.pk).exclude(echoes__speaker=speaker.pk)
    for line in naming(others):
        place = f"line {line.number} of conversation {line.conversation_id}"
        yield f"It names them ({place}): {line.text[:200]}", f"{_OTHERS} Staff can redact it."


_OTHERS = "It comes from someone else's talk."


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
