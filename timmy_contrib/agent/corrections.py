"""Keeping a correction with what it corrected, and ahead of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from . import cues
from .candidates import Pool
from .index import CORRECTION, Index, told_by
from .lines import Line, Role
from .recall import Found
from .words import terms

CHECKED_LINES = 5
CHECKED_CORRECTIONS = 20
NEXT_TURN_LINES = 6  # others may speak between one player's turns
MAX_CHARS = 400

# Capitalised inside a sentence, or with a digit: the kind of word that gets corrected.
_VALUE = re.compile(r"(?<=[\w,;:] )[A-ZА-Я]\w+|\w*\d\w*")


def with_corrections(found: Sequence[Found], pool: Pool, index: Index) -> list[Found]:
    leading = [item for item in found[:CHECKED_LINES] if item.line.role is Role.PLAYER]
    corrections = _corrections_by({item.line.speaker for item in leading}, pool, index)
    nearby = [entry.line for entry in pool.entries.values()]
    pairs = []
    for item in leading:
        chain = [item.line]
        if item.line in corrections:
            earlier = sorted(_same_author(item.line, nearby), key=_order, reverse=True)
            chain[:0] = [line for line in earlier if _corrects(item.line, line, nearby)][:1]
        for correction in corrections:
            if any(_corrects(correction, line, nearby) for line in chain):
                chain.append(correction)
        chain = chain[:1] + chain[1:][-3:]
        links = zip(chain[:0:-1], chain[-2::-1], strict=True)
        pairs += [replace(item, line=later, corrects=former) for later, former in links]
    unique: dict[int, Found] = {}
    for item in sorted([*pairs, *found], key=lambda item: -item.score):
        unique.setdefault(item.line.id, item)
    return list(unique.values())


def _corrections_by(speakers: set[int | None], pool: Pool, index: Index) -> list[Line]:
    """Oldest first. A correction need not repeat any word of the question."""
    probes = [(CORRECTION, told_by(speaker)) for speaker in speakers]
    places = set().union(*index.newest(probes, limit=CHECKED_CORRECTIONS))
    entries = pool.entries | index.read(places - pool.entries.keys(), keys=[CORRECTION])
    lines = (entry.line for entry in entries.values() if CORRECTION in entry.keys)
    return sorted((line for line in lines if line.speaker in speakers), key=_order)


def _corrects(correction: Line, line: Line, nearby: Sequence[Line]) -> bool:
    if line.speaker != correction.speaker or _order(line) >= _order(correction):
        return False
    if len(correction.text) > MAX_CHARS:
        return False
    said = set(terms(line.text[: 2 * MAX_CHARS]))
    new = set(terms(cues.CORRECTING.sub(" ", correction.text)))
    shared = said & new
    if shared and len(shared) * 2 >= min(len(said), len(new)):
        return True
    if shared and shared.intersection(terms(" ".join(_VALUE.findall(line.text)))):
        return len(new) <= 6
    return len(new) <= 6 and _next_turn(correction, line, nearby)


def _next_turn(correction: Line, line: Line, nearby: Sequence[Line]) -> bool:
    if line.conversation != correction.conversation:
        return False
    return correction.number - line.number <= NEXT_TURN_LINES and not any(
        other.conversation == line.conversation and line.number < other.number < correction.number
        for other in _same_author(line, nearby)
    )


def _same_author(line: Line, others: Iterable[Line]) -> list[Line]:
    return [other for other in others if (other.speaker, other.role) == (line.speaker, line.role)]


def _order(line: Line) -> tuple[float, int]:
    return line.at.timestamp(), line.id
