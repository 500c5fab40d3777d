"""Whether players have Timmy's commands, and which of the game's share a name with them."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from evennia.objects.models import ObjectDB
from evennia.utils.utils import class_from_module

from ..commands.base import TimmyCommand
from ..commands.talk import CmdTalk
from ..game.commands import TimmyCmdSet
from ..llm.doctor import Finding

_RENAME = 'To have both, add Timmy\'s commands one by one and rename it: CmdTalk(key="ask").'


def check_commands() -> Iterator[Finding]:
    path = settings.CMDSET_CHARACTER
    try:
        commands, replaced = _build(path)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        yield Finding("error", f"{path} does not load: {cause}", "Mend that module.")
        return
    ours = [command for command in commands if _is_ours(command)]
    if not ours:
        advice = (
            f"Add `self.add({TimmyCmdSet.__name__})` to its at_cmdset_creation, with "
            f"`from timmy_contrib import {TimmyCmdSet.__name__}`, and run `evennia reload`."
        )
        yield Finding("error", f"{path} has none of Timmy's commands.", advice)
        return
    yield Finding("ok", f"Characters have {', '.join(sorted(each.key for each in ours))}.")
    for old, new in replaced:
        if _is_ours(old) != _is_ours(new):
            yield Finding("warning", f"{_label(new)} shadows {_label(old)}.", _RENAME)
    for other_path, other in _elsewhere():
        for own in ours:
            if _names(own) & _names(other) and not _is_ours(other):
                text = f"{_label(own)} shares a name with {_label(other)}, in {other_path}."
                yield Finding("warning", text, _RENAME)
    known = {name for command in commands for name in _names(command)}
    for talk in ours:
        if isinstance(talk, CmdTalk) and talk.say_command not in known:
            advice = "Set say_command on a subclass of CmdTalk to the game's own command."
            yield Finding("error", f"{talk.key} runs {talk.say_command}, which is missing.", advice)


def _build(path: str) -> tuple[list[Any], list[tuple[Any, Any]]]:
    """Its commands, and each that a later one replaced: the finished set keeps no trace of it."""
    replaced: list[tuple[Any, Any]] = []
    base = class_from_module(path, defaultpaths=settings.CMDSET_PATHS)

    def add(self: Any, *args: Any, **kwargs: Any) -> None:
        before = list(self.commands)
        base.add(self, *args, **kwargs)
        kept = set(map(id, self.commands))
        for old in before:
            if id(old) not in kept:
                replaced.extend((old, new) for new in self.commands if _names(old) & _names(new))

    return type(base.__name__, (base,), {"add": add})().commands, replaced


def _elsewhere() -> Iterator[tuple[str, Any]]:
    """The commands of accounts and sessions, and those that objects keep."""
    stored = ObjectDB.objects.order_by().values_list("db_cmdset_storage", flat=True).distinct()
    paths = {path.strip() for listed in stored if listed for path in listed.split(",")}
    paths |= {settings.CMDSET_ACCOUNT, settings.CMDSET_SESSION}
    for path in sorted(paths - {settings.CMDSET_CHARACTER}):
        try:
            commands, _ = _build(path)
        except Exception:  # Some cannot be built without the object that they sit on.
            continue
        yield from ((path, command) for command in commands)


def _is_ours(command: Any) -> bool:
    return isinstance(command, TimmyCommand)


def _names(command: Any) -> set[str]:
    return {command.key, *command.aliases}


def _label(command: Any) -> str:
    kind = type(command)
    owner = "Timmy" if _is_ours(command) else f"{kind.__module__}.{kind.__name__}"
    return f"`{command.key}` ({owner})"
