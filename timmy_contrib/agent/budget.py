"""How a window is shared out, and what a request costs."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..text.text import Counter
from .chat import Message
from .config import NpcConfig

FULL_WINDOW = 8192
# What a chat template adds. ChatML takes 5 tokens a message; Llama 3 also adds a dated header.
MESSAGE_TOKENS = 6
REQUEST_TOKENS = 32
# Templates explain the calling convention, and some indent the schemas.
TOOL_PREAMBLE_TOKENS = 150


@dataclass(frozen=True)
class Budget:
    """All in tokens. No request is longer than `allowance` or generates more than `reserve`."""

    window: int
    reserve: int
    reply: int
    summary: int
    working_memory: int
    recall: int
    facts: int
    lore: int
    hearsay: int
    sight: int

    @property
    def allowance(self) -> int:
        return self.window - self.reserve


def plan_budget(config: NpcConfig, *, window: int) -> Budget:
    scale = min(1.0, window / FULL_WINDOW)
    # A server can turn out smaller than the settings were checked against.
    reserve = max(1, min(int(config.generation_reserve * scale), window * 3 // 4))
    return Budget(
        window=window,
        reserve=reserve,
        reply=min(config.reply_tokens, reserve),
        summary=min(config.summary_tokens, reserve, (window - reserve) // 3),
        working_memory=config.working_memory_tokens,
        recall=int(config.recall_tokens * scale),
        facts=int(config.fact_tokens * scale),
        lore=int(config.lore_tokens * scale),
        hearsay=int(config.hearsay_tokens * scale),
        sight=int(config.sight_tokens * scale),
    )


def message_tokens(message: Message, count: Counter) -> int:
    tokens = MESSAGE_TOKENS + count(message.get("content") or "")
    if calls := message.get("tool_calls"):
        tokens += count(json.dumps(calls, ensure_ascii=False))
    return tokens


def tool_tokens(tools: Sequence[dict[str, Any]], count: Counter) -> int:
    if not tools:
        return 0
    return TOOL_PREAMBLE_TOKENS + count(json.dumps(list(tools), ensure_ascii=False, indent=1))


def request_tokens(
    messages: Sequence[Message], count: Counter, tools: Sequence[dict[str, Any]] = ()
) -> int:
    in_messages = sum(message_tokens(message, count) for message in messages)
    return REQUEST_TOKENS + tool_tokens(tools, count) + in_messages
