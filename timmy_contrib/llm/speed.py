"""How fast an endpoint reads and writes, and what that means for players."""

import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

from ..agent.chat import Completion
from .messages import SMALLEST_CAP, Request

PASSAGE = "The carter took forty sacks of barley over the bridge to the mill. " * 16
# Estimates of the tokens for one line of talk. Most of those read in all are read ahead.
READ_WHILE_WAITING, FIRST_SENTENCE = 120, 15
READ_IN_ALL, WRITTEN_IN_ALL = 500, 60
SECONDS_BETWEEN_LINES = 30


class Speed(NamedTuple):
    reading: float  # tokens a second
    writing: float

    @property
    def wait(self) -> float:
        """Seconds until the first words."""
        return READ_WHILE_WAITING / self.reading + FIRST_SENTENCE / self.writing

    @property
    def players(self) -> float:
        """How many can talk at once, on one slot, before the background work falls behind."""
        return SECONDS_BETWEEN_LINES / (READ_IN_ALL / self.reading + WRITTEN_IN_ALL / self.writing)


def measure(ask: Callable[[Request], Completion]) -> Speed | None:
    """From one request that mostly reads and one that mostly writes. None if they cannot tell."""

    def timed(text: str, max_tokens: int) -> tuple[int, int, float]:
        started = time.monotonic()
        # A fresh start keeps it out of the server's cache.
        message = {"role": "user", "content": f"({secrets.token_hex(2)}) {text}"}
        done = ask(Request(messages=[message], max_tokens=max_tokens))
        read = done.prompt_tokens if done.fresh_tokens is None else done.fresh_tokens
        return read, done.generated_tokens, time.monotonic() - started

    read, wrote, first = timed(f"{PASSAGE}Answer with the word OK.", SMALLEST_CAP)
    read_too, wrote_too, second = timed("Count from 1 to 100.", 64)
    per_read, per_written = first * wrote_too - second * wrote, second * read - first * read_too
    if min(per_read, per_written, both := read * wrote_too - read_too * wrote) <= 0:
        return None
    return Speed(both / per_read, both / per_written)
