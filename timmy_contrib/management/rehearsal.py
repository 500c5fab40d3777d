"""Playing a builder's scenes against an NPC, and then undoing all that they did."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError
from django.db import connection, transaction
from evennia.objects.models import ObjectDB
from evennia.utils.create import create_object

from ..agent.chat import Completion, Message
from ..agent.lines import FAILED, Role
from ..agent.tools import Action
from ..engine.objects import flush_idmapper
from ..engine.runtime import runtime
from ..files.scenes import Scene, Step
from ..game import hearing, tool_calls
from ..memory.context import context_for, memory_of
from ..models import ArchivedLine, Entry
from ..text.terms import terms
from .installation import game_is_running

Call = tuple[str, dict[str, Any]]


@dataclass
class Played:
    step: Step
    reply: str = ""
    calls: list[Call] = field(default_factory=list)  # those that worked
    asked_back: bool = False
    misses: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)  # each with the model's answer


def report(npc: Any, scenes: list[Scene]) -> Iterator[str]:
    """Raises `CommandError` at the end if any step missed."""
    steps = missed = 0
    npc_id = npc.pk
    with _on_a_copy_if_the_game_runs():
        for number, scene in enumerate(scenes, 1):
            yield f"Scene {number} of {len(scenes)}: {scene.scene}"
            for played in play(npc_id, scene):
                steps, missed = steps + 1, missed + bool(played.misses)
                yield from _rows(played)
    total = f"{steps - missed} of {steps} steps went as expected. Nothing was changed."
    if missed:
        raise CommandError(total)
    yield total


def _rows(played: Played) -> Iterator[str]:
    yield f"  {played.step.player}: {played.step.text}"
    yield from (f"    ({name} {json.dumps(given)})" for name, given in played.calls)
    if played.reply:
        yield f"    {played.reply}"
    if played.misses:
        yield from (f"    MISS: {miss}" for miss in played.misses)
        yield from (f"      | {row}" for row in "\n".join(played.prompts).splitlines())


def play(npc_id: int, scene: Scene) -> Iterator[Played]:
    """Its players are new characters, whom the NPC has never met."""
    try:
        with transaction.atomic():
            npc, players = ObjectDB.objects.get(pk=npc_id), dict[str, Any]()
            if npc.location is None:
                raise CommandError(f"{npc.key} is in no room. Put it in one first.")
            for step in scene.steps:
                if step.player not in players:
                    typeclass, room = settings.BASE_CHARACTER_TYPECLASS, npc.location
                    players[step.player] = create_object(typeclass, step.player, room, room)
                yield _play_step(npc, players, step)
            transaction.set_rollback(True)
    finally:
        runtime.reset()
        flush_idmapper()


def _play_step(npc: Any, players: dict[str, Any], step: Step) -> Played:
    played, player = Played(step), players[step.player]
    memory = memory_of(npc)
    lines = ArchivedLine.objects.filter(conversation__memory=memory).order_by("pk")
    last_id = lines.values_list("pk", flat=True).last() or 0
    shown: list[str] = []
    player.msg = lambda text=None, **_: shown.append(str(text[0] if type(text) is tuple else text))
    runtime.on_answer = lambda sent, answer: played.prompts.append(_transcript(sent, answer))
    _do(npc, player, step.text, step.how)
    ctx = context_for(npc, player, whisper=step.how == "whisper")
    actions = {each.name: each for each in tool_calls.actions_of(context_for(npc, player))}
    offer = runtime.offers.get((ctx.conversation.pk, ctx.speaker_id))
    offered = [_with_defaults(c.name, c.arguments, actions) for c in (offer.calls if offer else ())]
    # As a player would, it agrees only to what it wanted.
    is_wanted = bool(step.where) if step.calls is None else _are_the_calls(step.calls, offered)
    if offered and is_wanted:
        played.asked_back = True
        _do(npc, player, "yes", "whisper" if step.how == "whisper" else "say")
    new = list(lines.filter(pk__gt=last_id))
    played.reply = " ".join(row.text for row in new if row.role == Role.NPC)
    ran = (row for row in new if row.role == Role.TOOL and not row.text.startswith(FAILED))
    played.calls = [_with_defaults(row.tool, row.arguments, actions) for row in ran]
    if not played.reply and (failure := memory.conversations.filter(failed_replies__gt=0).first()):
        raise CommandError(f"{npc.key} gave no reply: {failure.last_error} Nothing was changed.")
    if not new and step.how != "command":
        played.misses.append(f"the line was not heard: {' '.join(shown)}")
    played.misses += _misses(played, npc)
    return played


def _do(npc: Any, player: Any, text: str, how: str) -> None:
    runtime.heard_at.clear()  # A quick model would meet the limit on lines a minute.
    if how == "command":
        player.execute_cmd(text)
    elif how == "event":
        npc.memory.event(text, about=player)
    else:
        hearing.hear(context_for(npc, player, whisper=how == "whisper"), player, text)


def _misses(played: Played, npc: Any) -> Iterator[str]:
    step = played.step
    if step.calls is not None and not _are_the_calls(step.calls, played.calls):
        yield f"expected the calls {json.dumps(step.calls)}"
    yield from (f"called {name}" for name, _ in played.calls if name in step.never_calls)
    yield from (f"did not say {x}" for x in step.says if not _holds(played.reply, x))
    yield from (f"said {x}" for x in step.never_says if _holds(played.reply, x))
    if step.remembers or step.never_remembers:
        if not npc.memory.catch_up():
            raise CommandError("The model could not read the lines. Nothing was changed.")
        entries = Entry.objects.current().filter(memory=memory_of(npc)).named()
        held = "\n".join(entry.rendered for entry in entries)
        yield from (f"does not remember {x}" for x in step.remembers if not _holds(held, x))
        yield from (f"remembers {x}" for x in step.never_remembers if _holds(held, x))
    for name, wanted in step.where.items():
        places = ObjectDB.objects.filter(db_key__iexact=name).values_list("db_location__db_key")
        if wanted.casefold() not in (str(place).casefold() for (place,) in places):
            yield f"{name} is not with or in {wanted}"


def _are_the_calls(expected: list[dict[str, dict[str, str]]], made: list[Call]) -> bool:
    """In any order, and judged only by the arguments that the scene gives."""
    left = list(made)
    for name, wanted in (pair for call in expected for pair in call.items()):
        alike = (
            call
            for call in left
            if call[0] == name and all(_is_same(call[1].get(k), v) for k, v in wanted.items())
        )
        if (found := next(alike, None)) is None:
            return False
        left.remove(found)
    return not left


def _is_same(value: Any, wanted: str) -> bool:
    return (terms(str(value)) or str(value).casefold()) == (terms(wanted) or wanted.casefold())


def _holds(text: str, wanted: str) -> bool:
    return any(each.strip().casefold() in text.casefold() for each in wanted.split("|"))


def _with_defaults(name: str, arguments: str, actions: dict[str, Action]) -> Call:
    parameters = actions[name].parameters if name in actions else ()
    defaults = {each.name: each.default for each in parameters if not each.is_required}
    return name, defaults | json.loads(arguments or "{}")


def _transcript(messages: list[Message], answer: Completion) -> str:
    """Without the worked examples, which are the same for every NPC."""
    is_reply = messages[0]["content"].startswith("You are ")
    rows = (f"{m['role']}: {m['content']}" for m in (messages if is_reply else messages[-1:]))
    return "\n".join([*rows, f"model: {answer.text or answer.tool_calls}", ""])


@contextmanager
def _on_a_copy_if_the_game_runs() -> Iterator[None]:
    """A scene is one long transaction, and a running game would have to wait for it."""
    if not game_is_running():
        yield
        return
    if connection.vendor != "sqlite":
        raise CommandError("Stop the game first, or rehearse on a copy of its database.")
    connection.ensure_connection()
    real = connection.connection
    copy = connection.get_new_connection(
        connection.get_connection_params() | {"database": ":memory:"}
    )
    copy.isolation_level = real.isolation_level
    real.backup(copy)
    connection.connection = copy
    try:
        yield
    finally:
        connection.connection = real
        copy.close()
