"""Finding the row of a prompt that a content filter refuses, and leaving it out from then on.

This works on the finished messages, so it covers lines, summaries, notes, facts and tool results
alike, in replies and in background work. Nothing stored is changed, and only digests are kept.
"""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from hashlib import blake2b
from typing import Any

from ..agent.chat import Completion, ContentRefused, Message
from ..agent.prompt import Part
from .endpoint import Endpoint
from .exchange import ASK
from .fallback import FallbackClient
from .messages import SMALLEST_CAP
from .state import GUESS_SECONDS, state_of

LEFT_OUT = "[…]"
REFUSED_SECONDS = 24 * 3600.0
MOST_KEPT = 10_000
MOST_SEARCHES = 20  # for one request; the next goes on from there
NEEDED_PREFIX_CHARS = 60
_SHOWN_ROW = re.compile(r"(?m)^((?:(?:user|assistant|tool): )?)(.+)$")  # A part names each role.

RowAddress = tuple[int, int]  # the index of a message, and of a row in it


class ScreeningClient(FallbackClient):
    """Raises `ContentRefused` only if no row is to blame, or if the row is `needed`.

    Clients with the same `scope` share what they find. `on_refused` gets each text that is found.
    `needed` is the text of the line to answer, without which the request would be pointless.
    """

    def __init__(
        self,
        endpoints: Sequence[Endpoint],
        *,
        scope: object = "",
        needed: str = "",
        on_refused: Callable[[str], object] = lambda text: None,
        **options: Any,
    ) -> None:
        super().__init__(endpoints, **options)
        self._scope, self._on_refused = scope, on_refused
        self._needed = needed[:NEEDED_PREFIX_CHARS]
        self._refused = state_of(endpoints[0]).refused_texts if endpoints else {}

    def complete(self, messages: Sequence[Message], **options: Any) -> Completion:
        searches = 0
        while True:
            screened = self.as_sent(messages)
            try:
                return super().complete(screened, **options)
            except ContentRefused:
                searches += 1
                if searches > MOST_SEARCHES or not self._find_refused_row(screened):
                    raise

    def as_sent(self, messages: Sequence[Message]) -> Sequence[Message]:
        if not self._refused:
            return messages
        if (needed := self._needed_row(messages)) and self._screened_row(needed) != needed:
            raise ContentRefused("A content filter refused the line.")
        return [
            {**message, "content": "\n".join(map(self._screened_row, rows))}
            if (rows := _rows(message))
            else message
            for message in messages
        ]

    def screened(self, part: Part) -> Part:
        """For staff: without the rows that are left out."""
        if not self._refused:
            return part
        return replace(
            part, text=_SHOWN_ROW.sub(lambda x: x[1] + self._screened_row(x[2]), part.text)
        )

    def _screened_row(self, row: str) -> str:
        label, text = _split(row)
        if self._is_left_out(text):
            return label + LEFT_OUT
        return LEFT_OUT if self._is_left_out(row) else row

    def _needed_row(self, messages: Sequence[Message]) -> str:
        asked = [message for message in messages if message["role"] == "user"]
        rows = _rows(asked[-1]) if asked and self._needed else []
        return next((row for row in reversed(rows) if self._needed in row), "")

    def _find_refused_row(self, messages: Sequence[Message]) -> bool:
        # The newest line is the likeliest, since the earlier ones have passed before.
        if self._leave_out_if_refused_alone(self._needed_row(messages)):
            return True
        places = [
            (at, number)
            for at, message in enumerate(messages)
            for number, row in enumerate(_rows(message))
            if row.strip() and row != LEFT_OUT
        ]
        if not (places and self._is_refused(_prefix(messages, places[-1]))):
            return False  # It was the answer that the filter stopped.
        first = bisect_left(
            places, True, hi=len(places) - 1, key=lambda p: self._is_refused(_prefix(messages, p))
        )
        if first == 0 and self._is_refused([ASK]):
            return False
        at, number = places[first]
        row = _rows(messages[at])[number]
        if not self._leave_out_if_refused_alone(row):
            # Only together with the rows before it, so it may soon pass again.
            self._leave_out(row, seconds=GUESS_SECONDS)
            self._on_refused(_split(row)[1])
        return True

    def _leave_out_if_refused_alone(self, row: str) -> bool:
        """Test the text without its label, so that it is recognised wherever it is quoted."""
        text = _split(row)[1]
        refused = bool(text) and self._is_refused([{"role": "user", "content": text}])
        if refused:
            self._leave_out(text, seconds=REFUSED_SECONDS)
            self._on_refused(text)
        return refused

    def _is_refused(self, messages: Sequence[Message]) -> bool:
        try:
            super().complete(messages, max_tokens=SMALLEST_CAP)
        except ContentRefused:
            return True
        return False

    def _leave_out(self, text: str, *, seconds: float) -> None:
        self._refused[self._digest(text)] = time.monotonic() + seconds
        for oldest in list(self._refused)[:-MOST_KEPT]:
            self._refused.pop(oldest, None)

    def _is_left_out(self, text: str) -> bool:
        return time.monotonic() < self._refused.get(self._digest(text), 0.0)

    def _digest(self, text: str) -> bytes:
        return blake2b(f"{self._scope}\n{text}".encode(errors="replace"), digest_size=12).digest()


def _rows(message: Message) -> list[str]:
    return message["content"].split("\n") if message.get("content") else []


def _split(row: str) -> tuple[str, str]:
    """A label such as "Ana: ", if there is one, and the rest."""
    label, colon, text = row.partition(": ")
    return (label + colon, text) if text else ("", row)


def _prefix(messages: Sequence[Message], place: RowAddress) -> list[Message]:
    """The start of a prompt, as a request of its own. Filters treat each role differently."""
    at, number = place
    role = messages[at]["role"]
    last = {**messages[at], "content": "\n".join(_rows(messages[at])[: number + 1])}
    last.pop("tool_calls", None)
    return [*messages[:at], last, *([] if role in ("user", "tool") else [ASK])]
