"""Telling a model's requests apart."""

from typing import Any


def wants_a_reply(request: dict[str, Any]) -> bool:
    """Both kinds of NPC open their prompts so, and no background request does."""
    return bool(request["messages"][0]["content"].startswith("You are "))
