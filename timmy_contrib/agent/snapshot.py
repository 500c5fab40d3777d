"""A snapshot of everything that a prompt may be built from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from ..text.text import Counter
from .config import NpcConfig
from .lines import Line
from .recall.render import Found
from .working_memory import Notes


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
