"""The size of a conversation's prompts over time, laid out for `timmy/chart.html`."""

from dataclasses import dataclass
from datetime import datetime

from ..models import Checkpoint, Conversation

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


def of(conversation: Conversation, *, now: int, threshold: int | None) -> Chart | None:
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
