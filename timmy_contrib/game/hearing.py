"""Taking in speech that is for this NPC, and poses that involve it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError
from evennia.utils import logger
from evennia.utils.ansi import strip_ansi

from ..agent.lines import Role
from ..engine import markup, staff
from ..engine.runtime import runtime
from ..memory import archive
from ..memory.context import ConversationContext, context_for, is_timmy
from ..text import poses
from ..text.asides import in_character
from ..text.text import one_line, printable
from . import attention, hooks, limits, queue, script

_QUOTED = re.compile(r'["“„«「](?:\|n)?(.*?)(?:\|n)?["”“»」][^"”“»」]*$', re.DOTALL)
# rpsystem wraps a whisper for an emote, which Evennia's whisper command then quotes again.
_RPSYSTEM_WHISPER = re.compile(r'/Me whispers "(.*)"', re.DOTALL)
# The colours that rpsystem gives to names and quotations within speech. `||` is a typed pipe.
_RPSYSTEM_COLOUR = re.compile(r"(\|\|)|\|[nwWbm]")

_FAULT = object()


@contextmanager
def addressing(character: Any, ctx: ConversationContext) -> Iterator[None]:
    """Within this, what the character says is for the context's NPC, whomever it names."""
    runtime.addressed[character.pk] = ctx
    try:
        yield
    finally:
        runtime.addressed.pop(character.pk, None)


def overhear(npc: Any, message: Any, character: Any) -> None:
    if not (isinstance(message, tuple | list) and len(message) == 2 and can_speak(character)):
        return
    rendered, details = message
    kind = details.get("type") if isinstance(details, dict) else None
    if kind not in ("say", "whisper", "pose") or character == npc:
        return
    try:
        if kind == "pose":
            _see_if_involved(npc, str(rendered), character)
        else:
            _hear_if_addressed(npc, str(rendered), character, whisper=kind == "whisper")
    except DatabaseError:
        logger.log_trace("Timmy: a line could not be archived.")
        character.msg(f"{npc.get_display_name(character)} did not catch that. Say it again.")


def _hear_if_addressed(npc: Any, rendered: str, character: Any, *, whisper: bool) -> None:
    heard = staff.call_hook(npc, "get_heard_speech", rendered, character, fallback=_FAULT)
    if heard is _FAULT:
        heard = spoken_words(rendered, character.get_display_name(npc))
    text = printable(str(heard or ""))
    if hasattr(character, "recog"):
        text = _RPSYSTEM_COLOUR.sub(r"\1", text)
    if ctx := runtime.addressed.get(character.pk):
        text, for_npc = markup.unescape(text), ctx.npc == npc
    else:
        for_npc = whisper or (
            attention.is_said_to(npc, character, text, may_continue=bool(in_character(text)))
            and not limits.is_runaway(character)
        )
    if for_npc and text.strip():
        if ctx is None or whisper:
            ctx = context_for(npc, character, whisper=whisper)
        hear(ctx, character, text.strip())


def _see_if_involved(npc: Any, rendered: str, character: Any) -> None:
    # Stock Evennia opens a pose with the character's key, and rpsystem with what the NPC sees.
    own_name = attention.name_pattern(character, npc)
    pose = re.sub(f"^{own_name} ", "", one_line(strip_ansi(rendered)))
    beats = poses.from_narration(pose)
    speaks = not all(beat.is_action for beat in beats) and bool(in_character(pose))
    is_for_npc = beats and attention.is_posed_to(npc, character, pose, may_continue=speaks)
    if not is_for_npc or limits.is_runaway(character):
        return
    if context_for(npc, character, create=False).config.notice_actions:
        hear(context_for(npc, character), character, poses.written(beats))


def hear(ctx: ConversationContext, character: Any, text: str) -> None:
    script.ensure_running()
    if refusal := limits.refusal(ctx, character, text):
        character.msg(refusal)
        return
    line = hash((ctx.conversation.pk, character.pk, text))
    if _another_npc_has_it(ctx, character, line):
        return
    row = archive.append(ctx, Role.PLAYER, text, awaiting_reply=True)
    limits.count_line(character)
    if ctx.memory.key and character.pk not in runtime.addressed:
        runtime.last_heard[ctx.memory.pk] = (ctx.npc, line)
    whisper = ctx.conversation.whispered
    if not whisper:
        attention.turn_to(ctx)
    answer = hooks.answer_of(ctx.npc, "at_heard", text, character, whisper=whisper)
    queue.enqueue(ctx, row, answer=answer)


def _another_npc_has_it(ctx: ConversationContext, character: Any, line: int) -> bool:
    """One `say` or whisper can reach two NPCs that share a memory. The first takes it."""
    first, last_line = runtime.last_heard.get(ctx.memory.pk, (None, None))
    if last_line != line or first == ctx.npc or character.pk in runtime.addressed:
        return False
    if ctx.conversation.whispered:  # once it is answered, the same words are a new whisper
        return character.pk in queue.waiting_characters(first)
    return bool(first and first.pk and first.location == ctx.npc.location)


def spoken_words(rendered: str, speaker_name: str) -> str:
    """The words in `Ana says, "words"`. An NPC only ever gets speech as the room sees it."""
    text = rendered.removeprefix(speaker_name)
    # Searching only from the first quote keeps this linear.
    start = re.search(r'["“„«「]', text)
    if start and (quoted := _QUOTED.match(text, start.start())):
        doubled = _RPSYSTEM_WHISPER.fullmatch(quoted[1])
        return (doubled or quoted)[1]
    return re.sub(r"^[^:]{0,30}:\s", "", strip_ansi(text))


def can_speak(character: Any) -> bool:
    is_object = hasattr(character, "at_say")
    return is_object and (character.has_account or not is_timmy(character))
