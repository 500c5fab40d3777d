"""A snapshot of everything that a prompt may be built from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import Enum, auto
from typing import Any, Protocol

from ..text.text import Counter
from .config import NpcConfig
from .echoes import Source
from .knowledge import Knowledge
from .lines import Line
from .lore import LoreHit
from .notes import Notes
from .recall.render import Found
from .summary import sections
from .summary.sections import SummaryEntry
from .tools import Action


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


class Origin(Enum):
    LINE = auto()
    EVENT = auto()  # or what a tool did
    ENTRY = auto()
    GAME_NOTE = auto()  # or the game's state
    LORE = auto()
    HEARSAY = auto()


@dataclass(frozen=True, eq=False)
class Passage:
    """Something that an answer can rest on."""

    origin: Origin
    text: str
    prior: float
    lead: str = ""  # who said it, or its heading
    before: str = ""  # what it answers or corrects: only for ranking, and never shown
    follows: str = ""  # the speaker's line before, without which it means nothing
    noted_from: str = ""  # for an entry in a model's words, those of the player
    at: datetime | None = None
    speaker: int | None = None
    shows: tuple[Any, ...] = ()  # what of the snapshot puts it in a prompt
    is_current: bool = False  # one of the game's notes on the player
    part: int | None = None  # which of the line's questions found it

    @property
    def context(self) -> str:
        return f'"{self.before}" {self.lead}' if self.before else self.lead

    @property
    def whole(self) -> str:
        return " / ".join(filter(None, [self.follows, self.text]))

    def joined(self) -> "Passage":
        """As a source. The answer may stand in the line before, which is then part of it."""
        return replace(self, text=self.whole, follows="") if self.follows else self


class Topic(Enum):
    """What a line has to do with the NPC's memory of a player."""

    CLAIM = auto()  # "We did that, right?"
    PLAYER = auto()  # "What is my horse called?"
    NEWS = auto()  # "My horse is lame."
    OTHER = auto()
    UNSURE_CLAIM = auto()  # "We got soaked.", which may or may not include the NPC


class Verdict(Enum):
    NONE = auto()  # The line does not test the NPC's memory.
    OPEN = auto()  # It does, and the reply has to look in the passages for itself.
    TOLD = auto()
    QUOTED = auto()  # The player's own words may answer it, and are true even if they do not.
    UNTOLD = auto()
    CONFIRMED = auto()  # of a claim about the past
    UNCONFIRMED = auto()

    @property
    def binds(self) -> bool:
        return self is not Verdict.NONE

    @property
    def denies(self) -> bool:
        return self in (Verdict.UNTOLD, Verdict.UNCONFIRMED)


@dataclass(frozen=True)
class Finding:
    verdict: Verdict = Verdict.NONE
    answer: str = ""
    passages: tuple[Passage, ...] | None = None  # the best first; None if nothing was ranked
    is_firm: bool = True  # False for a chat model's unchecked answer: the reply may overrule it

    @property
    def is_sure(self) -> bool:
        return self.verdict is Verdict.TOLD and self.is_firm

    @property
    def is_settled(self) -> bool:
        """Whether the reply has nothing left to look for, and the game's notes no part in it."""
        return self.verdict.denies or (self.is_sure and not self.by_game)

    @property
    def by_game(self) -> bool:
        """Whether it rests on the game's word, and not only on someone's testimony."""
        return any(p.origin in (Origin.EVENT, Origin.GAME_NOTE) for p in self.passages or ())


@dataclass(frozen=True)
class Snapshot:
    """Whoever takes the snapshot applies the privacy rule: all that is here may be sent."""

    npc_name: str
    config: NpcConfig
    speaker: int = 0
    line: Line | None = None  # the one to answer; none when only measuring
    turns: Sequence[Line] = ()
    undated: Mapping[int, str] = field(default_factory=dict)  # their text as it was said, by id
    steps: Sequence[Line] = ()  # the tool calls made for `line` and not yet compressed
    summary: str = ""
    spoken_summary: str = ""  # for a whispered conversation
    notes: Notes = ()
    knowledge: Knowledge | None = None
    noted_from: Mapping[int, str] = field(default_factory=dict)  # the speaker's words, by entry
    game_state: str = ""
    # The same for every speaker, so these stand at the front.
    examples: str = ""  # of how the NPC talks
    today: str = ""
    place: str = ""  # the room, and what the NPC carries
    # For this speaker, whatever they say.
    company: str = ""  # how the speaker looks, and what things are there
    people: str = ""  # who else is there
    others: Sequence[str] = ()  # their names
    last_met: str = ""
    is_stranger: bool = False
    regard: str = ""
    game_notes: str = ""
    hearsay: str = ""
    pinned_lore: Writer | None = None
    # For this line.
    questions: Sequence[str] = ()  # those of the line, each after what it follows up
    topic: Topic = Topic.OTHER
    finding: Finding = field(default_factory=Finding)
    to_say: str = ""  # the game's words, for the model to put in character
    lore: Sequence[LoreHit] = ()
    relevant_hearsay: str = ""
    repeated: str = ""  # a reply that the model has just given once too often
    found: Sequence[Found] = ()
    date_labels: Mapping[datetime, str] = field(default_factory=dict)
    actions: Sequence[Action] = ()
    surroundings: str = ""  # in one row, for choosing among those
    tools: Sequence[dict[str, Any]] = ()  # those that this prompt offers
    calls_tools: bool = True  # False for a model whose actions are chosen in a step of their own
    # By part of the prompt: the lines and entries that it may hold, besides `turns` and `line`.
    sources: Mapping[str, Sequence[Source]] = field(default_factory=dict)
    names: Mapping[int, str] = field(default_factory=dict)  # of the speakers of those
