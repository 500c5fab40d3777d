"""What a line is filed under, and what ranking needs from wherever lines are filed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date
from typing import Protocol

from . import cues
from .lines import Line, Role
from .words import terms

# A line's conversation and number in one integer, so that its neighbours are place ± 1.
Place = int
Probe = tuple[str, ...]  # keys that a line must all have

# No term holds a space, so nothing that a player types can pass for one of these tags.
CORRECTION = "is correction"
BY_NPC = "by npc"
STEM_CHARS = 4


def place_of(conversation: int, number: int) -> Place:
    return conversation << 32 | number


def split_place(place: Place) -> tuple[int, int]:
    return place >> 32, place & 0xFFFFFFFF


def told_by(speaker: int | None) -> str:
    return f"by {speaker}"


def exchange_with(speaker: int | None) -> str:
    return f"with {speaker}"


def on_day(day: date) -> str:
    return f"on {day.isoformat()}"


def in_month(day: date) -> str:
    return f"in {day.isoformat()[:7]}"


def begins_like(term: str) -> str | None:
    """Catches what stemming misses: typing slips, derived words, other languages' endings."""
    return f"like {term[:STEM_CHARS]}" if len(term) >= STEM_CHARS and term.isalpha() else None


def author(line: Line) -> str:
    return told_by(line.speaker) if line.role is Role.PLAYER else BY_NPC


def keys_of(line: Line) -> list[str]:
    """Stored, so a change here needs a migration that rebuilds the index."""
    found = terms(f"{line.tool} {line.arguments} {line.text}")
    day = line.at.astimezone(UTC).date()
    keys = [*found, *filter(None, map(begins_like, found))]
    keys += [exchange_with(line.speaker), on_day(day), in_month(day)]
    if not cues.only_asks(line.text):  # or a question asked often would bury its answer
        keys.append(author(line))
        if line.role is Role.PLAYER and cues.CORRECTING.search(line.text):
            keys.append(CORRECTION)
    return list(dict.fromkeys(keys))


@dataclass(frozen=True)
class Entry:
    line: Line
    keys: frozenset[str]  # those of the keys asked about that it is filed under


class Index(Protocol):
    """The lines that one search may see."""

    @property
    def sizes(self) -> Mapping[int, int]:
        """The number of each conversation's last line."""
        ...

    def newest(self, probes: Sequence[Probe], *, limit: int) -> list[list[Place]]:
        """For each probe, up to `limit` matches from each conversation, newest first."""
        ...

    def read(self, places: Collection[Place], *, keys: Collection[str]) -> dict[Place, Entry]: ...

    def locate(self, line_ids: Collection[int]) -> dict[int, Place]: ...
