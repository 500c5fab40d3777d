"""Turning an NPC from Evennia's own `llm` contrib into a Timmy."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from django.conf import settings
from django.db import transaction
from evennia.utils.ansi import strip_ansi
from evennia.utils.dbserialize import deserialize
from evennia.utils.utils import class_from_module, inherits_from, make_iter

from ..game import script
from ..game.handler import MemoryHandler
from ..game.mixin import TimmyMixin
from ..memory import attributes
from ..memory.context import config_of, memory_of, plain_name, profile_of
from ..models import Memory, Profile
from ..text.text import one_line, printable

# By path: importing the class would clash with a game's own typeclass of that name.
STOCK_CLASS = "evennia.contrib.rpg.llm.llm_npc.LLMNPC"
TIMMY_CLASS = "timmy_contrib.Timmy"


def is_stock(thing: Any) -> bool:
    return bool(inherits_from(thing, STOCK_CLASS)) and not isinstance(thing, TimmyMixin)


def convert(npc: Any, *, typeclass: str | None = None) -> list[str]:
    """Returns a report, in sentences. After a `ValueError` nothing has changed."""
    if not is_stock(npc):
        raise ValueError(f"{plain_name(npc.key)} is not a stock LLMNPC.")
    new_class, old_path = _timmy_class(typeclass or TIMMY_CLASS), npc.typeclass_path
    persona, logs = _persona(npc), _logs(npc)
    with transaction.atomic():
        memory = memory_of(npc)
        profile = keep_players_apart(memory, npc)
        lines = sum(_record(npc, character, log) for character, log in logs.items())
        npc.db.persona = npc.db.persona or persona
        if thinking := npc.db.thinking_messages:
            npc.db.thinking_message = str(next(iter(make_iter(thinking))))
        # A second copy would outlive `recall/forget`.
        npc.attributes.remove("chat_memory")
        npc.swap_typeclass(new_class, run_start_hooks=None)
        attributes.refresh(npc)
    script.ensure_running()
    report = [f"{memory.name} (#{npc.pk}) is a Timmy now. Players: {len(logs)}, lines: {lines}."]
    if profile:
        report.append(f'The profile "{profile}" keeps each player\'s conversation apart.')
    if old_path != STOCK_CLASS and not inherits_from(new_class, old_path):
        report.append(f"The code in {old_path} no longer applies to it.")
    return [*report, f"Its persona: {npc.db.persona}"]


def keep_players_apart(memory: Memory, npc: Any) -> Profile | None:
    """Assign a per-player twin of the NPC's profile. None if it needed no other."""
    current = profile_of(memory, npc)
    if config_of(current, npc).scope == "player":
        return None
    stem = f"{current.name[:60]}, per player" if current else "Per player"
    values = current.field_values() if current else {}
    for nth in count(1):
        name = stem if nth == 1 else f"{stem} {nth}"
        defaults = {**values, "name": name, "scope": "player", "is_default": False}
        profile: Profile = Profile.objects.get_or_create(name=name, defaults=defaults)[0]
        if profile.scope == "player":
            break
    memory.profile = profile
    memory.save(update_fields=["profile"])
    return profile


def _timmy_class(path: str) -> Any:
    try:
        found = class_from_module(path, defaultpaths=settings.TYPECLASS_PATHS)
    except ImportError as error:
        raise ValueError(f"There is no typeclass {path}.") from error
    if not (isinstance(found, type) and issubclass(found, TimmyMixin) and hasattr(found, "path")):
        raise ValueError(f"{path} is not a typeclass with TimmyMixin.")
    return found


def _persona(npc: Any) -> str:
    """The prompt prefix, filled in. A persona is the same for all, so it names no player."""
    values = {
        "{name}": plain_name(npc.key),
        "{desc}": one_line(strip_ansi(str(npc.db.desc or "someone"))),
        "{location}": plain_name(npc.location.key) if npc.location else "the void",
        "{character}": "the player",
        "{{": "{",
        "}}": "}",
    }
    pattern = "|".join(map(re.escape, values))
    return printable(re.sub(pattern, lambda found: values[found[0]], npc.llm_prompt_prefix or ""))


def _logs(npc: Any) -> dict[Any, list[str]]:
    stored = deserialize(npc.attributes.get("chat_memory")) or {}
    if not isinstance(stored, Mapping) or not all(isinstance(v, list) for v in stored.values()):
        raise ValueError("Its chat_memory is not a list of lines for each character.")
    # A character who has been deleted comes back as None.
    return {
        character: [str(entry) for entry in log]
        for character, log in stored.items()
        if hasattr(character, "at_say") and character != npc and log
    }


def _record(npc: Any, character: Any, log: list[str]) -> int:
    lines = [each for each in _newest_first(npc, character, log) if one_line(each[1])]
    for is_reply, text in reversed(lines):
        MemoryHandler(npc).record(npc if is_reply else character, text, to=character)
    return len(lines)


def _newest_first(npc: Any, character: Any, log: list[str]) -> Iterator[tuple[bool, str]]:
    """Whether each entry is the NPC's, and its words. The stock NPC stores only `name: words`."""
    own, theirs = npc.get_display_name(npc), character.get_display_name(npc)
    entries = [_parted(entry, (own, theirs)) for entry in log]
    sides = {own: True, theirs: False} if own != theirs else {}
    has_own_name = any(name == own for name, _ in entries)
    is_reply = False
    for name, text in reversed(entries):
        if own == theirs == name:
            is_reply = not is_reply
        else:
            # One of the two has been renamed since. Turns alternate, and end with a reply.
            is_reply = sides.setdefault(name, not has_own_name and not is_reply)
        yield is_reply, text


def _parted(entry: str, names: tuple[str, str]) -> tuple[str, str]:
    for name in sorted(names, key=len, reverse=True):
        if entry.startswith(f"{name}: "):
            return name, entry.removeprefix(f"{name}: ")
    name, colon, text = entry.partition(": ")
    return (name, text) if colon else (names[1], entry)
