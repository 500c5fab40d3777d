"""Why a line is refused. One player must not run up the bill or starve the others."""

import time
from collections import deque
from typing import Any

from .. import conf
from ..engine.objects import may
from ..engine.runtime import runtime
from ..memory.context import ConversationContext
from . import queue
from .metering import SPENT, account_of, budget_spent

MINUTE = 60
# Two scripted characters that name each other would otherwise never stop.
UNATTENDED_SAYS = 6


def refusal(ctx: ConversationContext, character: Any, text: str) -> str | None:
    """What to tell the speaker, or None if the line may be heard."""
    name = ctx.npc.get_display_name(character)
    if not is_listened_to(ctx, character):
        return f"{name} is not listening to you."
    if len(text) > (most_chars := conf.get("MAX_LINE_CHARS")):
        return f"That is too much for {name} at once: {most_chars} characters at most."
    most_lines = ctx.config.lines_per_minute
    if most_lines and len(_last_minute(_payer(character))) >= most_lines:
        return f"Slow down: {name} takes in {most_lines} lines a minute."
    waiting = queue.waiting_characters(ctx.npc)
    most_waiting = conf.get("MAX_WAITING_LINES")
    if len(waiting) >= most_waiting or waiting.count(character.pk) * 2 >= most_waiting:
        return f"{name} has too many lines still to answer. Wait a moment, then say it again."
    if budget_spent(account_of(character)):
        return SPENT.format(name=name)
    return None


def is_listened_to(ctx: ConversationContext, character: Any) -> bool:
    return may(character, ctx.npc, "talk") and not (ctx.speaker and ctx.speaker.muted)


def may_answer_event(ctx: ConversationContext) -> bool:
    """Events get half of the queue, so that players still find room in it."""
    if ctx.character and not is_listened_to(ctx, ctx.character):
        return False
    has_room = len(queue.waiting_characters(ctx.npc)) * 2 < conf.get("MAX_WAITING_LINES")
    return has_room and not budget_spent(account_of(ctx.character))


def may_be_watched(ctx: ConversationContext, character: Any) -> bool:
    """Picking a thing up and dropping it again must not flood the archive."""
    seen, most = _last_minute(("seen", character.pk)), ctx.config.lines_per_minute
    if not is_listened_to(ctx, character) or (most and len(seen) >= most):
        return False
    seen.append(time.monotonic())
    return True


def count_line(character: Any) -> None:
    _last_minute(_payer(character)).append(time.monotonic())


def is_runaway(character: Any) -> bool:
    """For a `say` from a character that nobody plays. Saying more keeps it ignored."""
    if account_of(character):
        return False
    says = _last_minute(("says", character.pk))
    says.append(time.monotonic())
    return len(says) > UNATTENDED_SAYS


def _payer(character: Any) -> tuple[str, int]:
    account = account_of(character)
    return ("account", account) if account else ("character", character.pk)


def _last_minute(key: tuple[str, int]) -> deque[float]:
    since = time.monotonic() - MINUTE
    if key not in runtime.heard_at:
        for idle in [
            key for key, times in runtime.heard_at.items() if not times or times[-1] < since
        ]:
            del runtime.heard_at[idle]
    times = runtime.heard_at.setdefault(key, deque())
    while times and times[0] < since:
        times.popleft()
    return times
