"""The game's own notes on a player, such as a tab, a ban or a quest's stage."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet

from ..agent.facts import Audience
from ..agent.lines import speech
from ..agent.wording import Wording, fill
from ..models import Author, Entry, Part, Speaker
from ..text.text import one_line
from . import entries

KEY_CHARS = 80
NOTE_CHARS = 500
MOST_NOTES = 20  # for one player


@transaction.atomic
def keep(speaker: Speaker, text: str, *, key: str, whispered: bool) -> None:
    """It takes the place of the note with that key. Raises `ValueError` past a limit."""
    text = checked(text)
    if len(key) > KEY_CHARS or not key.isprintable():
        raise ValueError(f"A key can have up to {KEY_CHARS} printable characters.")
    notes = Entry.objects.filter(about=speaker, part=Part.GAME_NOTE)
    new = {"key": key, "audience": Audience.WHISPER if whispered else Audience.SPEAKER}
    if any(note.rendered == text for note in notes.filter(**new).named()):
        return  # and keeps its place, so that the prompt holds still
    if key:
        remove(speaker, key=key)
    if notes.count() >= MOST_NOTES:
        raise ValueError(f"A player can have {MOST_NOTES} notes. Replace or remove one by its key.")
    own = {"memory_id": speaker.memory_id, "about": speaker, "author": Author.GAME}
    entries.add([(Entry(part=Part.GAME_NOTE, text=text, **own, **new), ())])


def checked(text: str) -> str:
    if len(text := one_line(text)) > NOTE_CHARS:
        raise ValueError(f"A note can have {NOTE_CHARS} characters, not {len(text)}.")
    return text


def remove(speaker: Speaker, *, key: str) -> None:
    Entry.objects.filter(about=speaker.pk or 0, part=Part.GAME_NOTE, key=key).delete()


def about(speaker_id: int, *, whispered: bool) -> QuerySet:
    """The newest first."""
    notes = Entry.objects.visible_to(speaker_id, aloud=not whispered).filter(about=speaker_id)
    return notes.filter(part=Part.GAME_NOTE).named().order_by("-said_at", "-pk")


def for_prompt(notes: Iterable[Entry], words: Wording) -> str:
    """The newest first, since a prompt cuts long notes at their end."""
    newest = sorted(notes, key=lambda note: (note.said_at, note.pk), reverse=True)
    return "\n".join(speech(fill(words.game_note, name=n.name, note=n.rendered)) for n in newest)
