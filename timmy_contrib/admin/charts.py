"""Tokens as stacked bars and over time, laid out for `bar.html` and `chart.html`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..agent.budget import MESSAGE_TOKENS, Budget, tool_tokens
from ..agent.config import NpcConfig
from ..agent.prompt import Part, Prompt
from ..llm.tokens import estimate
from ..models import Checkpoint, Conversation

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


def sooner_by_count(config: NpcConfig, prompt: Prompt, tokens: int | None, lines: int) -> str:
    """The other trigger, if lines as long as these will reach it before the prompt has `tokens`."""
    if not (tokens and config.summary_threshold):
        return ""
    most = config.summary_threshold + config.recent_messages
    turns = sum(part.tokens for part in prompt.parts if part.name == "turns")
    each = turns / max(lines, 1) + MESSAGE_TOKENS
    is_sooner = prompt.tokens + each * (most - lines) < tokens
    return f"{most} lines that the summary does not cover; there are {lines}" * is_sooner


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


LINES_SHOWN = 400
LEFT, RIGHT, TOP, BOTTOM = 46, 472, 14, 176  # the plot within the template's viewBox


@dataclass(frozen=True)
class Point:
    number: int
    tokens: int
    at: datetime | None
    x: int
    y: int


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    compressions: list[Point]
    peak: int
    ticks: dict[int, int]  # tokens: y
    threshold_y: int | None

    @property
    def outline(self) -> str:
        return " ".join(f"{point.x},{point.y}" for point in self.points)

    @property
    def area(self) -> str:
        return f"{LEFT},{BOTTOM} {self.outline} {RIGHT},{BOTTOM}"


def over_time(conversation: Conversation, *, now: int, threshold: int | None) -> Chart | None:
    """None until there is a generated reply or a compression to draw."""
    last = conversation.last_number
    replies = conversation.lines.filter(number__gt=last - LINES_SHOWN, prompt_tokens__isnull=False)
    compressions = list(
        conversation.checkpoints.filter(
            reason=Checkpoint.Reason.COMPRESSION, last_number__gt=last - LINES_SHOWN
        ).values_list("last_number", "tokens_before", "at")
    )
    sizes = [*replies.values_list("number", "prompt_tokens", "at"), *compressions]
    if not sizes:
        return None
    sizes = [*sorted(sizes, key=lambda size: size[0]), (last, now, conversation.last_at)]
    first, peak = min(sizes[0][0], last - 1), max(size[1] for size in sizes)
    # Under a distant threshold, a short talk would lie flat along the bottom.
    highest = max(peak, threshold if threshold and threshold < peak * 3 else 0)
    top = (highest // 200 + 1) * 200

    def y(tokens: int) -> int:
        return round(BOTTOM - (BOTTOM - TOP) * tokens / top)

    def point(number: int, tokens: int, at: datetime | None) -> Point:
        x = round(LEFT + (RIGHT - LEFT) * (number - first) / (last - first))
        return Point(number, tokens, at, x, y(tokens))

    return Chart(
        points=[point(*size) for size in sizes],
        compressions=[point(*size) for size in compressions],
        peak=peak,
        ticks={tokens: y(tokens) for tokens in (0, top // 2, top)},
        threshold_y=y(threshold) if threshold and threshold <= top else None,
    )
