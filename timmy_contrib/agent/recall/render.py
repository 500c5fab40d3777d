"""Writing the lines that recall found into a prompt."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise

from ...text.terms import terms
from ...text.text import ELLIPSIS, Counter, for_model
from ..lines import Line, quote, speech
from ..wording import DEFAULT_WORDING, Wording, fill
from .bursts import runs_on

BYTES_PER_TOKEN = 4.2  # English. Only a first guess: the result is always counted.
LONG_LINE_BYTES = 600
FITTING_TRIES = 4
BURST_BREAK = " / "


@dataclass(frozen=True)
class Found:
    line: Line
    score: float
    corrects: Line | None = None
    terms: frozenset[str] = frozenset()  # what was looked for, to cut a long line around
    said_to: str = ""  # for a line of the NPC's: to whom
    chance: float = 0.01  # that it holds the answer
    after: str = ""  # the question that it answers
    said: str = ""  # the line's text, before any date was noted on it
    part: int = 0  # which of a line's questions found it


def render(
    found: Sequence[Found],
    *,
    max_tokens: int,
    count: Counter,
    date_label: Callable[[datetime], str],
    skip: Container[int] = (),
    wording: Wording = DEFAULT_WORDING,
) -> str:
    """The first of `found` that fit, under date headings; "" if none does.

    A day's lines are in order of time. The day with the best line is last, nearest the question.
    """
    found = [_addressed(item, wording) for item in found]
    wanted = [
        (item, [line for line in (item.line, item.corrects) if line and line.id not in skip])
        for item in found
    ]
    groups = [
        [(line, f"[{for_model(date_label(line.at))}]", item.terms) for line in lines]
        for item, lines in wanted
        if lines
    ]
    plain = [item for item in found if item.corrects]
    marks = {item.line.id: wording.true_now for item in plain}
    marks |= {item.corrects.id: wording.outdated for item in plain if item.corrects}
    # Counting may be a request to a server, so lines are packed by size and counted as a whole.
    best, tries, max_bytes = "", 0, max_tokens * BYTES_PER_TOKEN
    while groups and (text := _pack(groups, marks, max_bytes=int(max_bytes))):
        if len(text) <= len(best):
            break
        tokens, tries = max(1, count(text)), tries + 1
        if tokens <= max_tokens:
            best = text
        if best and (tries >= FITTING_TRIES or 0.98 * max_tokens <= tokens <= max_tokens):
            break
        margin = 0.995 if tries < FITTING_TRIES else 0.8
        max_bytes = _size(text) * max_tokens / tokens * margin
    return best


def _addressed(item: Found, wording: Wording) -> Found:
    if not item.said_to:
        return item
    name = fill(wording.recalled_reply, name=item.line.name, player=item.said_to)
    return replace(item, line=replace(item.line, name=name))


def _pack(
    groups: list[list[tuple[Line, str, frozenset[str]]]],
    marks: Mapping[int, str],
    *,
    max_bytes: int,
) -> str:
    chosen: dict[Line, str] = {}
    days: dict[str, list[Line]] = {}  # the best first
    previous = None
    room = max_bytes
    line_limit = max(LONG_LINE_BYTES, max_bytes // min(len(groups), 3))
    for group in groups:
        for line, heading, sought in group:
            if line in chosen:
                continue
            mark = marks.get(line.id, "")
            overhead = len(mark) + (1 if heading in days else _size(heading) + 2)
            if heading in days and previous and _joins(previous, line, marks):
                overhead -= _size(line.name) - 1
            limit = line_limit if chosen else min(line_limit, room - overhead)
            if min(len(line.text), limit // 2) + overhead > room:
                break
            row = _row(line, sought, max_bytes=limit)
            if not row or _size(row) + overhead > room:
                break  # what was corrected never goes in without its correction
            room -= _size(row) + overhead
            days.setdefault(heading, []).append(line)
            chosen[line], previous = mark + row, line
    return "\n".join(_day(heading, days[heading], chosen, marks) for heading in reversed(days))


def _day(heading: str, lines: list[Line], rows: Mapping[Line, str], marks: Container[int]) -> str:
    lines = sorted(lines, key=lambda line: (line.at, line.id, line.conversation, line.number))
    text = f"{heading}\n{rows[lines[0]]}"
    for before, line in pairwise(lines):
        joined = _joins(before, line, marks) and rows[line] == quote(line)
        text += BURST_BREAK + speech(line.text) if joined else f"\n{rows[line]}"
    return text


def _joins(before: Line, line: Line, marks: Container[int]) -> bool:
    return runs_on(before, line) and before.id not in marks and line.id not in marks


def _row(line: Line, sought: frozenset[str], *, max_bytes: int) -> str:
    row = quote(line)
    if _size(row) <= max_bytes:
        return row
    room = max_bytes - _size(quote(replace(line, text=f"{ELLIPSIS} {ELLIPSIS}")))
    if room < 30:
        return ""
    return quote(replace(line, text=_excerpt(for_model(line.text), sought, max_bytes=room)))


def _excerpt(text: str, sought: frozenset[str], *, max_bytes: int) -> str:
    """The stretch of the text with the most of the sought terms, nearest its middle."""
    width = max(4, len(text) * max_bytes // max(1, _size(text)))
    step = width // 4
    hits = [
        sought.intersection(terms(text[max(0, start - 20) : start + step]))
        for start in range(0, len(text), step)
    ]
    held = [len(here | after) + bool(here) / 2 for here, after in pairwise([*hits, frozenset()])]
    start = max(0, min((held.index(max(held)) - 1) * step, len(text) - width))
    if start:
        start = max(start, text.find(" ", start, start + step // 2) + 1)
    piece = text[start:].encode()[:max_bytes].decode(errors="ignore")
    if start + len(piece) < len(text):
        whole_words = piece.rpartition(" ")[0]
        piece = (whole_words if len(whole_words) > len(piece) - 20 > 0 else piece) + ELLIPSIS
    return ELLIPSIS + piece if start else piece


def _size(text: str) -> int:
    return len(text.encode())
