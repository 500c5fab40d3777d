"""What long-term memory is made of."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from .lines import Line

MAX_FACT_CHARACTERS = 600


class Kind(StrEnum):
    USER = "user"  # about one player
    MEMORY = "memory"  # shared facts and lessons
    SOUL = "soul"  # the NPC's principles
    IDENTITY = "identity"  # the NPC's name, manner and look
    TOOLS = "tools"  # local aliases and mappings
    LORE = "lore"  # what builders taught it; never comes from speech


STAFF_KINDS = (Kind.IDENTITY, Kind.SOUL, Kind.TOOLS)


class Audience(StrEnum):
    EVERYONE = "everyone"
    SPEAKER = "speaker"  # said in a per-player conversation
    WHISPER = "whisper"

    def covers(self, other: "Audience") -> bool:
        """Whether this reaches every prompt that `other` does, given the same speaker."""
        widest_first = list(Audience)
        return widest_first.index(self) <= widest_first.index(other)


class Outcome(StrEnum):
    WRITTEN = "written"
    MERGED = "merged"
    SUPERSEDED = "superseded"
    REFUSED = "refused"
    SKIPPED = "skipped"
    FAILED = "failed"
    EDITED = "edited"
    RETIRED = "retired"
    RESTORED = "restored"


@dataclass(frozen=True, kw_only=True)
class StoredFact:
    """A stored fact."""

    id: int = 0
    kind: Kind
    text: str
    topic: str = ""  # the reader's label; for lore, the heading it stood under
    audience: Audience = Audience.EVERYONE
    trusted: bool = False  # it came from staff
    staff_edited: bool = False  # staff wrote or reworded it by hand: it outranks what is learned
    speaker: int | None = None
    name: str = ""  # the speaker's
    confirmed_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """What the gate proposes, and the line it found it in."""

    kind: Kind
    text: str
    source: Line
    numbers: tuple[int, ...]  # of every line that it rests on
    topic: str = ""
    replaces: tuple[int, ...] = ()  # the facts that the model says it has ended
