"""Cutting speech into the pieces that can each become a fact."""

import re

from ..agent.text import one_line

_TITLES = "".join(
    rf"(?<!\b{title}\.)" for title in ("Mr", "Mrs", "Ms", "Dr", "St", r"e\.g", "[A-Z]")
)
_BREAK = re.compile(rf"(?<=[.!?;…]){_TITLES} |(?<=[\u3002\uff01\uff1f\uff1b])")


def sentences(text: str) -> list[str]:
    pieces = (piece.strip().rstrip(";\uff1b") for piece in _BREAK.split(one_line(text)))
    return [piece for piece in pieces if piece]
