"""What an endpoint seems to need. Settings can declare some of it; the rest expires."""

import json
import time
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2b
from typing import Any

from .endpoint import Endpoint

LIFE_SECONDS = 3600.0


class Quirk(StrEnum):
    MAX_COMPLETION_TOKENS = "takes max_completion_tokens"
    SMALLEST_CAP = "takes no cap under 16 tokens"
    NO_TEMPERATURE = "takes no temperature"
    TOP_P_ONE = "wants top_p 1 at temperature 0"
    NO_SYSTEM = "takes no system message"
    NO_TOOLS = "takes no tools"
    NO_EFFORT_WITH_TOOLS = "takes tools only with reasoning_effort none"
    PAST_CALLS_NEED_TOOLS = "takes past tool calls only with tools"
    NO_PAST_CALLS = "takes no past tool calls"
    WANTS_SIGNATURES = "wants a thought signature with each past tool call"
    WANTS_REASONING = "wants its reasoning sent back"
    THINKS = "thinks before it answers"


@dataclass(frozen=True)
class Refused:
    """One tool that the server will not take, though it takes others."""

    what: str
    digest: bytes

    @classmethod
    def tool(cls, tool: dict[str, Any]) -> "Refused":
        return cls(f"the tool {tool['function']['name']}", _digest(tool))

    def __str__(self) -> str:
        return f"refuses {self.what}"


Guess = Quirk | Refused


def _digest(data: Any) -> bytes:
    return blake2b(json.dumps(data).encode(), digest_size=8).digest()


def declared(endpoint: Endpoint) -> dict[Guess, bool]:
    """Whether each quirk holds, for those that the settings decide."""
    holds: dict[Guess, bool | None] = {
        Quirk.NO_TOOLS: None if endpoint.tools is None else not endpoint.tools,
        Quirk.THINKS: endpoint.thinking,
    }
    return {quirk: value for quirk, value in holds.items() if value is not None}


def costs_a_feature(guess: Guess) -> bool:
    return isinstance(guess, Refused) or guess is Quirk.NO_TOOLS


class Guesses:
    """The caller holds a lock while it adds. Reading needs none."""

    def __init__(self) -> None:
        self._until: dict[Guess, float] = {}

    def current(self) -> frozenset[Guess]:
        now = time.monotonic()
        return frozenset(guess for guess, until in self._until.items() if now < until)

    def add(self, guesses: Collection[Guess]) -> list[Guess]:
        """Returns those that staff should hear of: a lost feature each time, the rest once."""
        current = self.current()
        news = [
            guess
            for guess in guesses
            if guess not in (current if costs_a_feature(guess) else self._until)
        ]
        kept = {g: t for g, t in self._until.items() if g in current or isinstance(g, Quirk)}
        self._until = kept | dict.fromkeys(guesses, time.monotonic() + LIFE_SECONDS)
        return news
