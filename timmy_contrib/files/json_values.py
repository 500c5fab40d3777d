"""The JSON values in a text, whether they stand one to a line or are laid out over many."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .textfiles import FileProblem

# Parsed JSON can take twenty times the memory of its text, so it is parsed a piece at a time.
MAX_VALUE_CHARS = 2_000_000

# The keys under which an object holds a conversation's messages.
LIST_KEYS = ("messages", "conversations", "conversation")

_START = re.compile(r"\S")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        twice = next(key for key, first in zip(keys, [*found, None], strict=False) if key != first)
        raise ValueError(f"the key {twice!r:.40} is given twice")
    return found


# Not strict: a tab or a line break typed into a string can only mean itself.
_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)


def _cause(error: json.JSONDecodeError) -> str:
    before = error.doc[max(0, error.pos - 200) : error.pos].rstrip()
    if error.doc.startswith(("//", "/*", "#"), error.pos):
        return "JSON has no comments"
    if "trailing comma" in error.msg or (
        before.endswith(",") and error.doc.startswith(("]", "}"), error.pos)
    ):
        return "no comma may follow the last item"
    return error.msg.removesuffix(" at")


def json_values(text: str, *, name: str) -> Iterator[tuple[int, Any]]:
    """Each value, after the number of the line on which it starts. Raises `FileProblem`.

    A list that is too long to parse at once comes as an iterator, as does such a list of an
    object's messages. Exhaust it before asking for the next value.
    """
    reader = _Reader(text, name, MAX_VALUE_CHARS)
    while reader.peek():
        yield reader.mark_line(), reader.top_value()


def first_value(text: str, *, name: str) -> tuple[Any, bool]:
    """Parsed at once, however long, and whether anything follows it. Raises `FileProblem`."""
    reader = _Reader(text, name, len(text))
    return reader.top_value(), bool(reader.peek())


def fields_of(value: Any) -> dict[str, Any]:
    """An object's members, under keys in lower case. Raises `ValueError`."""
    if not isinstance(value, dict):
        raise ValueError(f"expected an object in braces, not {value!r:.40}.")
    return {key.strip().lower(): each for key, each in value.items()}


class _TooLong(FileProblem):
    pass


class _Reader:
    def __init__(self, text: str, name: str, most: int) -> None:
        self.text, self.name, self.most, self.position = text, name, most, 0
        self._line, self._counted = 1, 0
        self._window, self._window_start = text[: 2 * most], 0

    def peek(self) -> str:
        """Skip white space, and return the next character: "" at the end."""
        found = _START.search(self.text, self.position)
        self.position = found.start() if found else len(self.text)
        return found[0] if found else ""

    def mark_line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.position)
        self._counted = self.position
        return self._line

    def top_value(self, *, is_item: bool = False) -> Any:
        try:
            return self._value()
        except _TooLong as too_long:
            if self.peek() == "[" and not is_item:
                return self._items()
            if self.peek() == "{":
                return {"messages": self._messages(too_long)}
            raise

    def _items(self) -> Iterator[Any]:
        return (self.top_value(is_item=True) for _ in self._members("]"))

    def _messages(self, otherwise: _TooLong) -> Iterator[Any]:
        found = False
        for _ in self._members("}"):
            key = self._value()
            self._take(":")
            if str(key).strip().lower() not in LIST_KEYS or self.peek() != "[":
                self._value()
            elif found:
                raise self._problem("the messages are given twice")
            else:
                found = True
                yield from self._items()
        if not found:
            raise otherwise

    def _members(self, closing: str) -> Iterator[None]:
        """Step through the list or object that opens here, pausing before each member."""
        self.position += 1
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._take(",")
                yield
        self.position += 1

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting '{mark}' delimiter", self.position)
        self.position += 1

    def _value(self) -> Any:
        self.peek()
        if self.position - self._window_start > self.most:
            self._window_start = self.position
            self._window = self.text[self.position : self.position + 2 * self.most]
        start = self._window_start
        try:
            value, end = _DECODER.raw_decode(self._window, self.position - start)
        except json.JSONDecodeError as error:
            # Cut within a word such as `false`, or an escape, the error is a few characters back.
            at_edge = error.msg.startswith("Unterminated") or error.pos > len(self._window) - 16
            if at_edge and start + len(self._window) < len(self.text):
                limit = f"one record or message holds at most {self.most:,} characters"
                raise _TooLong(self._problem(limit)) from None
            raise self._invalid(error.msg, start + error.pos) from error
        except RecursionError as error:
            raise self._problem("this is nested too deeply") from error
        except ValueError as error:
            raise self._problem(str(error)) from error
        self.position = start + end
        return value

    def _problem(self, reason: str) -> FileProblem:
        return FileProblem(f"{self.name}, line {self.mark_line()}: {reason}.")

    def _invalid(self, message: str, position: int) -> FileProblem:
        error = json.JSONDecodeError(message, self.text, position)
        begun = f", in what begins on line {self._line}" if error.lineno != self._line else ""
        return FileProblem(
            f"{self.name}, line {error.lineno}, column {error.colno}: this is not valid JSON "
            f"({_cause(error)}{begun})."
        )
