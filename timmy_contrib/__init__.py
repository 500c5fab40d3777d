"""Timmy: a working memory for LLM-driven NPCs in Evennia."""

from importlib import import_module
from typing import Any

# Django imports this package before its models exist, so typeclasses have to load on demand.
_HOMES = {
    "Timmy": "typeclasses",
    "TimmyMixin": "game.mixin",
    "TimmyCmdSet": "game.commands",
    "CmdTalk": "commands.talk",
    "CmdRecall": "commands.recall",
    "CmdHistory": "commands.history",
    "CmdTimmy": "commands.staff",
    "tool": "agent.tools",
    "Say": "agent.tools",
    "ToolError": "agent.tools",
    "ToolContext": "game.tool_calls",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
