"""A snapshot of everything that a prompt may be built from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from ..text.text import Counter
from .config import NpcConfig
from .echoes import Source
from .lines import Line
from .recall.render import Found
from .summary import sections
from .summary.sections import SummaryEntry
from .working_memory import Notes


@dataclass(frozen=True)
class State:
    """A conversation's working memory and summary."""

    notes: Notes = ()
    sentences: tuple[SummaryEntry, ...] = ()

    @property
    def summary(self) -> str:
        return sections.write(self.sentences)

    @property
    def staff_summary(self) -> str:
        return sections.write(each for each in self.sentences if each.by_staff)

    @property
    def ids(self) -> list[int]:
        return [*(note.id for note in self.notes), *(each.id for each in self.sentences)]


class Writer(Protocol):
    """Writes as much of one part of a prompt as fits."""

    def __call__(self, *, max_tokens: int, count: Counter) -> str: ...


class Knowledge(Protocol):
    def standing(self, *, max_tokens: int, count: Counter) -> str: ...

    def personal(self, *, max_tokens: int, count: Counter) -> str: ...

    def relevant(self, *, max_tokens: int, count: Counter) -> str: ...


@dataclass(frozen=True)
class Snapshot:
    """Whoever takes the snapshot applies the privacy rule: all that is here may be sent."""

    npc_name: str
    config: NpcConfig
    speaker: int = 0
    line: Line | None = None  # the one to answer; none when only measuring
    turns: Sequence[Line] = ()
    steps: Sequence[Line] = ()  # the tool calls made for `line` and not yet compressed
    summary: str = ""
    spoken_summary: str = ""  # for a whispered conversation
    notes: Notes = ()
    knowledge: Knowledge | None = None
    game_state: str = ""
    # The same for every speaker, so these stand at the front.
    examples: str = ""  # of how the NPC talks
    today: str = ""
    place: str = ""  # the room, and what the NPC carries
    # For this speaker, whatever they say.
    company: str = ""  # who is there, and how the speaker looks
    others: Sequence[str] = ()  # the names of those who are there
    last_met: str = ""
    regard: str = ""
    game_notes: str = ""
    hearsay: str = ""
    pinned_lore: Writer | None = None
    # For this line.
    lore: Writer | None = None
    relevant_hearsay: str = ""
    repeated: str = ""  # a reply that the model has just given once too often
    found: Sequence[Found] = ()
    date_labels: Mapping[datetime, str] = field(default_factory=dict)
    tools: Sequence[dict[str, Any]] = ()
    # By part of the prompt: the lines and entries that it may hold, besides `turns` and `line`.
    sources: Mapping[str, Sequence[Source]] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)  # of the speakers of those
