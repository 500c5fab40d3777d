"""Deciding which character, if any, an imported speaker is. A wrong guess would leak whispers."""

from collections.abc import Mapping, Sequence
from typing import Any

from evennia.objects.models import ObjectDB

from ..engine.objects import is_character
from . import records


def attach(speakers: Sequence[records.Speaker], chosen: Mapping[str, int]) -> dict[int, Any]:
    """Characters by speaker id: those `chosen` by name, and the very ones that were exported.

    Raises `ValueError`.
    """
    attached: dict[int, Any] = {}
    for name, character_id in chosen.items():
        speaker, character = _named(speakers, name), _object(character_id)
        if not is_character(character):
            raise ValueError(f"#{character_id} is not a character in this game.")
        if character in attached.values() or speaker.id in attached:
            raise ValueError(f"{name}={character_id}: a speaker and a character pair only once.")
        attached[speaker.id] = character
    taken = set(attached.values())
    for speaker in speakers:
        if speaker.character and speaker.id not in attached:
            found = _object(speaker.character.id)
            if found and found.db_date_created == speaker.character.created and found not in taken:
                attached[speaker.id] = found
    return attached


def _object(pk: int) -> Any:
    return ObjectDB.objects.filter(pk=pk).first()


def _named(speakers: Sequence[records.Speaker], name: str) -> records.Speaker:
    found = [each for each in speakers if each.name == name] or [
        each for each in speakers if each.name.casefold() == name.casefold()
    ]
    if len(found) != 1:
        names = ", ".join(each.name for each in speakers[:30]) or "none"
        raise ValueError(
            f"The file has {len(found)} speakers called {name}. Its speakers: {names}."
        )
    return found[0]
