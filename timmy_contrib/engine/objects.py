"""Telling characters from the other objects that staff might name by mistake."""

from typing import Any

from evennia.objects.objects import DefaultCharacter


def is_character(thing: Any) -> bool:
    return isinstance(thing, DefaultCharacter) or bool(thing and thing.account)
