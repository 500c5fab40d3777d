"""Reading game objects: what they are, their names, the lists that they hold, and their locks."""

from collections.abc import Iterable
from typing import Any

from django.apps import apps
from evennia.objects.objects import DefaultCharacter
from evennia.utils.idmapper.models import SharedMemoryModel

from ..text.text import one_line


def is_character(thing: Any) -> bool:
    return isinstance(thing, DefaultCharacter) or bool(thing and thing.account)


def flush_idmapper() -> None:
    """Forget cached objects. Evennia's own flush spares some, and runs the garbage collector."""
    for model in apps.get_models():
        if issubclass(model, SharedMemoryModel):
            model.flush_instance_cache(force=True)


def as_name(value: Any) -> str:
    return one_line(str(value)).casefold()


def names_in(value: Any) -> list[str]:
    """`set npc/lore_books = harrow, watch` stores one string, so that is read as a list too."""
    if isinstance(value, str):
        value = (part.strip("[]()'\" ") for part in value.split(","))
    elif not isinstance(value, Iterable):
        value = [value] if value else []
    return list(dict.fromkeys(filter(None, map(as_name, value))))


DEFAULT_LOCKS = {
    "talk": "all()",
    "recall": "all()",  # the shared conversation's working memory, summary and recent turns
    "archive": "perm(Builder)",  # what others said aloud, further back
    "instruct": "all()",  # have a standing request noted
    "forget": "all()",  # erase, with recall/forget, what they themselves have said
    "shape": "perm(Builder)",  # change SOUL, IDENTITY and TOOLS by speaking
    "manage": "perm(Builder)",  # the staff command, and the real cause of a failure
    "whispers": "perm(Admin)",  # other players' whispers, through the staff command
}


def may(character: Any, npc: Any, right: str) -> bool:
    """A lock on the NPC, such as `timmy_talk:...`, overrides the default for that right."""
    lock = f"timmy_{right}"
    by_default = f"{lock}:{DEFAULT_LOCKS[right]}"
    if not npc.locks.get(lock):
        # Evennia would parse the lock anew for each line.
        is_open = DEFAULT_LOCKS[right] == "all()"
        return is_open or bool(npc.locks.check_lockstring(character, by_default))
    # Builders write locks, and can give an NPC of their own any memory's key.
    if right == "whispers" and not npc.locks.check_lockstring(character, by_default):
        return False
    return bool(npc.access(character, lock))
