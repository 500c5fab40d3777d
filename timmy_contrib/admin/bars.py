"""Stacked bars of tokens, laid out for `timmy/bar.html`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..agent.budget import Budget, tool_tokens
from ..agent.config import NpcConfig
from ..agent.prompt import Part
from ..llm.tokens import estimate

RESERVE = "kept for the reply"


@dataclass(frozen=True)
class Segment:
    name: str
    tokens: int
    start: str  # percentages, as text so that no locale gives them a decimal comma
    width: str


@dataclass(frozen=True)
class Bar:
    segments: list[Segment]
    total: int
    threshold: int | None
    threshold_at: str


def threshold(config: NpcConfig, budget: Budget) -> int | None:
    """The size of prompt that sets off a compression."""
    return round(config.compress_at * budget.allowance) if config.strategy == "summarize" else None


def of_prompt(
    parts: Sequence[Part],
    *,
    tokens: int,
    allowance: int,
    reserve: int = 0,
    threshold: int | None = None,
) -> Bar:
    shares = {part.name: part.tokens for part in parts}
    shares["message framing"] = tokens - sum(shares.values())
    shares["free"] = allowance - max(tokens, sum(part.tokens for part in parts))
    return _stack({**shares, RESERVE: reserve}, threshold)


def of_config(config: NpcConfig, budget: Budget, tools: Sequence[dict[str, Any]]) -> Bar:
    """Every part at its largest, and the turns with what that leaves."""
    shares = {
        "persona": estimate(config.persona),
        "tools": tool_tokens(tools, estimate),
        "summary": budget.summary,
        "working memory": budget.working_memory,
        "facts": budget.facts,
        "lore": budget.lore,
        "hearsay": budget.hearsay,
        "place": budget.sight,
    }
    shares["turns"] = budget.allowance - sum(shares.values()) - budget.recall
    shares.update({"recalled lines": budget.recall, RESERVE: budget.reserve})
    return _stack(shares, threshold(config, budget))


def _stack(shares: dict[str, int], threshold: int | None) -> Bar:
    shares = {name: tokens for name, tokens in shares.items() if tokens > 0}
    total, start, segments = sum(shares.values()), 0, []
    for name, tokens in shares.items():
        segments.append(Segment(name, tokens, f"{start / total:.3%}", f"{tokens / total:.3%}"))
        start += tokens
    return Bar(segments, total, threshold, f"{(threshold or 0) / total:.3%}")
