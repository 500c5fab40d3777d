"""Reading game objects: what they are, what they are called, and the lists that they hold."""

from collections.abc import Iterable
from typing import Any

from evennia.objects.objects import DefaultCharacter

from ..text.text import one_line


def is_character(thing: Any) -> bool:
    return isinstance(thing, DefaultCharacter) or bool(thing and thing.account)


def as_name(value: Any) -> str:
    return one_line(str(value)).casefold()


def names_in(value: Any) -> list[str]:
    """`set npc/lore_books = harrow, watch` stores one string, so that is read as a list too."""
    if isinstance(value, str):
        value = (part.strip("[]()'\" ") for part in value.split(","))
    elif not isinstance(value, Iterable):
        value = [value] if value else []
    return list(dict.fromkeys(filter(None, map(as_name, value))))
