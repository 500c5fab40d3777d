"""Archived lines as chat messages, in the shape that the strictest templates accept."""

import json
from collections.abc import Sequence
from dataclasses import replace

from ..text.text import Counter, clip
from .budget import message_tokens
from .chat import Message
from .lines import Line, Role, quote, speech
from .wording import Wording, fill

OLD_RESULT_TOKENS = 60


def turn_message(line: Line, wording: Wording, *, max_tokens: int, count: Counter) -> Message:
    if line.role is Role.TOOL and count(speech(line.text)) > OLD_RESULT_TOKENS:
        line = replace(line, text=fill(wording.shrunk_result, tool=line.tool))
    role, text = (
        ("assistant", speech(line.text)) if line.role is Role.NPC else ("user", quote(line))
    )
    return {"role": role, "content": clip(text, max_tokens=max_tokens, count=count)}


def alternate(messages: Sequence[Message], *, npc_name: str) -> list[Message]:
    """Join neighbours of one role, and quote what the NPC said before anyone else."""
    joined: list[Message] = []
    opening = True
    for message in messages:
        role, content = message["role"], message["content"]
        opening = opening and role == "assistant"
        if opening:
            role, content = "user", f"{npc_name}: {content}"
        if joined and joined[-1]["role"] == role:
            content = f"{joined.pop()['content']}\n{content}"
        joined.append({"role": role, "content": content})
    return joined


def step_messages(
    steps: Sequence[Line], wording: Wording, *, max_tokens: int, count: Counter
) -> list[Message]:
    """The task's calls with their results. The oldest results shrink first, then whole steps go."""
    room = max_tokens
    kept: list[tuple[Line, str]] = []
    for step in reversed(steps):
        placeholder = fill(wording.shrunk_result, tool=step.tool)
        cost = sum(message_tokens(message, count) for message in _pair(step, placeholder))
        # Half the room is for results, or a long task would be all placeholders.
        if cost > room or (kept and room - cost < max_tokens // 2):
            break
        room -= cost
        kept.append((step, placeholder))

    messages: list[Message] = []
    for step, placeholder in kept:
        result, available = speech(step.text), room + count(placeholder)
        if count(result) > available:
            result = placeholder
            if not messages:
                start = clip(speech(step.text), max_tokens=room - 1, count=count)
                result = f"{start} {placeholder}".strip()
        room = available - count(result)
        messages[:0] = _pair(step, result)
    return messages


def _pair(step: Line, result: str) -> list[Message]:
    # Mistral's templates insist on nine letters and digits.
    call_id = f"c{step.number % 10**8:08}"
    function = {"name": step.tool, "arguments": _json_object(speech(step.arguments))}
    call = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def _json_object(arguments: str) -> str:
    """Servers parse the calls in the history, and refuse the whole request over a broken one."""
    try:
        return arguments if isinstance(json.loads(arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"
