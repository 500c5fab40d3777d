"""A chat request, and how to put it to a server that refuses parts of it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from ..agent.budget import request_tokens
from ..agent.chat import Message
from ..text.text import Counter
from .endpoint import Endpoint
from .failures import Failure
from .guesses import Guess, Quirk, Refused
from .past_calls import CallNotes, as_plain_text

SMALLEST_CAP = 16
LIKELY_TOKENS = 8


@dataclass(frozen=True, kw_only=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float = 0.0
    tools: Sequence[dict[str, Any]] = ()
    with_odds: bool = False

    def prompt_tokens(self, count: Counter) -> int:
        return request_tokens(self.messages, count, self.tools)


def build_body(
    request: Request,
    endpoint: Endpoint,
    quirks: Collection[Guess],
    *,
    window: int,
    count: Counter,
    notes: CallNotes | None = None,
) -> dict[str, Any]:
    body: dict[str, Any] = {"model": endpoint.model}
    tools = [] if Quirk.NO_TOOLS in quirks else _without_refused(request.tools, quirks)
    messages = (notes or CallNotes()).restore(_messages(request, quirks, bool(tools)), quirks)
    max_tokens = max(request.max_tokens, SMALLEST_CAP if Quirk.SMALLEST_CAP in quirks else 0)
    if Quirk.THINKS in quirks:
        room = window - request_tokens(messages, count, tools)
        max_tokens = max(max_tokens, min(room, window // 4))
    cap = "max_completion_tokens" if Quirk.MAX_COMPLETION_TOKENS in quirks else "max_tokens"
    body |= {"messages": messages, cap: max_tokens, "temperature": request.temperature}
    if request.with_odds and Quirk.THINKS not in quirks:
        body |= {"logprobs": True, "top_logprobs": LIKELY_TOKENS}
    body |= endpoint.extra_body
    if tools:
        body["tools"] = tools
        if Quirk.NO_EFFORT_WITH_TOOLS in quirks:
            body["reasoning_effort"] = "none"
    if Quirk.NO_TEMPERATURE in quirks:
        del body["temperature"]
    elif Quirk.TOP_P_ONE in quirks and body["temperature"] == 0:
        body["top_p"] = 1
    return body


def cap_of(body: dict[str, Any]) -> int:
    return int(body.get("max_tokens") or body.get("max_completion_tokens") or 0)


def has_past_calls(messages: Sequence[Message]) -> bool:
    return any(message.get("tool_calls") for message in messages)


def named_quirk(failure: Failure, body: dict[str, Any], quirks: Collection[Guess]) -> Quirk | None:
    """What to change, if a refusal names a parameter that has a known remedy."""
    words = failure.own_words
    names_cap = re.search(r"\bmax_\w*tokens", words)
    suspects = (
        (Quirk.MAX_COMPLETION_TOKENS, "max_completion_tokens" in words),
        (Quirk.SMALLEST_CAP, names_cap and cap_of(body) < SMALLEST_CAP),
        (Quirk.MAX_COMPLETION_TOKENS, names_cap),
        (Quirk.TOP_P_ONE, "top_p" in words and body.get("temperature") == 0),
        (Quirk.NO_TEMPERATURE, "temperature" in words),
        (Quirk.NO_EFFORT_WITH_TOOLS, "reasoning_effort" in words and "tools" in body),
        (Quirk.WANTS_SIGNATURES, "thought_signature" in words),
        (Quirk.WANTS_REASONING, "reasoning_content" in words),
        (Quirk.NO_SYSTEM, re.search("system (role|message)|developer instruction", words)),
    )
    return next((quirk for quirk, likely in suspects if likely and quirk not in quirks), None)


def _without_refused(
    tools: Sequence[dict[str, Any]], quirks: Collection[Guess]
) -> list[dict[str, Any]]:
    return [tool for tool in tools if Refused.tool(tool) not in quirks]


def _messages(request: Request, quirks: Collection[Guess], offers_tools: bool) -> list[Message]:
    messages = list(request.messages)
    as_text = (
        Quirk.NO_TOOLS in quirks
        or Quirk.NO_PAST_CALLS in quirks
        or (Quirk.PAST_CALLS_NEED_TOOLS in quirks and not offers_tools)
    )
    if as_text and has_past_calls(messages):
        messages = _alternate([as_plain_text(message) for message in messages])
    if Quirk.NO_SYSTEM in quirks and messages[0]["role"] == "system":
        messages = _alternate([{**messages[0], "role": "user"}, *messages[1:]])
    return messages


def _alternate(messages: Sequence[Message]) -> list[Message]:
    merged: list[Message] = []
    for message in messages:
        if merged and merged[-1]["role"] == message["role"] != "tool":
            merged[-1] = {**message, "content": f"{merged[-1]['content']}\n\n{message['content']}"}
        else:
            merged.append(message)
    return merged
