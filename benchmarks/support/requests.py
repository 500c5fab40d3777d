"""Telling a model's requests apart."""

from typing import Any

from timmy_contrib.agent.wording import DEFAULT_WORDING


def wants_a_reply(request: dict[str, Any]) -> bool:
    """Both kinds of NPC open their prompts so, and no background request does."""
    return bool(request["messages"][0]["content"].startswith("You are "))


def keeps_a_player_waiting(request: dict[str, Any]) -> bool:
    """A reply or its check, and not a prompt that is only read ahead."""
    is_check = request["messages"][0]["content"] == DEFAULT_WORDING.answer_check
    return bool(is_check or (wants_a_reply(request) and request["max_tokens"] > 1))
