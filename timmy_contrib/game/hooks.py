"""A game's own versions of the mixin's hooks."""

from typing import Any

from ..agent.tools import Say
from ..engine import staff

_MIXIN = f"{__package__}.mixin"  # by name, since that module imports this one


def overrides(npc: Any, *hooks: str) -> bool:
    return any(getattr(getattr(npc, hook), "__module__", None) != _MIXIN for hook in hooks)


def answer_of(npc: Any, hook: str, *args: Any, **kwargs: Any) -> Say | None:
    """Words to say, none for silence, or None to leave it to the model."""
    returned = staff.call_hook(npc, hook, *args, **kwargs)
    if isinstance(returned, str) or returned is False:
        return Say(returned or "")
    return returned if isinstance(returned, Say) else None
