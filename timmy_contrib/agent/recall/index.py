"""What a line is filed under, and what ranking needs from wherever lines are filed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date
from typing import Protocol

from ...text import cues
from ...text.sentences import only_asks
from ...text.terms import terms
from ...text.thesaurus import GROUPS_SAID
from ..lines import Line, Role

# Keys are stored, so games rebuild their index when this changes. It is a count and a fingerprint
# of the rules and word lists; when those change, tests/game/test_reindexing.py gives the new value.
INDEX_VERSION = "4-10045f81"

# A line's conversation and number in one integer, so that its neighbours are place ± 1.
Place = int
Probe = tuple[str, ...]  # keys that a line must all have

# No term holds a space, so nothing that a player types can pass for one of these tags.
QUESTION = "is question"
BY_NPC = "by npc"

MAX_LINE_TERMS = 10_000  # PostgreSQL holds a megabyte of them at most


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


def possessions(text: str) -> list[str]:
    """Keys that tell "my horse" from any other horse."""
    owned = (terms(spaced or unspaced) for spaced, unspaced in cues.POSSESSED.findall(text))
    return [f"my {term}" for found in owned for term in found]


def author(line: Line) -> str:
    return told_by(line.speaker) if line.role is Role.PLAYER else BY_NPC


def word_keys(text: str) -> list[str]:
    found = list(dict.fromkeys(terms(text)))[:MAX_LINE_TERMS]
    groups = (group for term in found for group in GROUPS_SAID.get(term, ()))
    return [*found, *possessions(text), *groups]


def keys_of(line: Line) -> list[str]:
    day = line.at.astimezone(UTC).date()
    keys = word_keys(f"{line.tool} {line.arguments} {line.text}")
    keys += [exchange_with(line.speaker), on_day(day), in_month(day)]
    if only_asks(line.text):  # without an author, or asking often would bury the answer
        keys.append(QUESTION)
    else:
        keys.append(author(line))
    return list(dict.fromkeys(keys))


@dataclass(frozen=True)
class IndexEntry:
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

    def read(
        self, places: Collection[Place], *, keys: Collection[str]
    ) -> dict[Place, IndexEntry]: ...

    def locate(self, line_ids: Collection[int]) -> dict[int, Place]: ...
