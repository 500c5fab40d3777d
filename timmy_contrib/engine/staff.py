"""Telling staff what players should not have to see."""

import time
from typing import Any

from evennia.utils import logger

from ..agent.chat import ModelError
from ..models import Conversation, Memory
from .markup import escape
from .objects import may
from .runtime import runtime

QUIET_SECONDS = 600


def cause_of(error: ModelError, conversation: Conversation, *, erasures: int) -> str:
    """An error can quote the prompt, which may hold a whisper or a line that was erased since.

    `erasures` is the memory's count from before the prompt was built.
    """
    unerased = Memory.objects.filter(pk=conversation.memory_id, erasures=erasures)
    return str(error) if not conversation.whispered and unerased.exists() else error.unquoted


def report(npc: Any, problem: str) -> None:
    """To the log, and to staff in the NPC's room."""
    label = f"Timmy: {npc.key} (#{npc.pk})" if npc else "Timmy"
    logger.log_warn(f"{label}: {problem}")
    for onlooker in npc.location.contents if npc and npc.location else ():
        if onlooker.has_account and may(onlooker, npc, "manage"):
            onlooker.msg(f"|y[Staff]|n {escape(f'{npc.key}: {problem}', [onlooker])}")


def report_once(npc: Any, problem: str) -> None:
    """For what would otherwise be said on every turn."""
    now, key = time.monotonic(), (npc.pk if npc else 0, hash(problem))
    for stale in [told for told, at in runtime.reported.items() if now - at > QUIET_SECONDS]:
        del runtime.reported[stale]
    if key not in runtime.reported:
        runtime.reported[key] = now
        report(npc, problem)


def call_hook(npc: Any, name: str, *args: Any, fallback: Any = None, **kwargs: Any) -> Any:
    """A fault in a game's hook is logged, and must not cost a line or a checkpoint."""
    if npc is None:
        return fallback
    try:
        return getattr(npc, name)(*args, **kwargs)
    except Exception:
        logger.log_trace(f"Timmy: {name} failed on {npc.key} (#{npc.pk}).")
        return fallback
