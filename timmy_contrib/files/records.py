"""The records of an export, one to a line. Whatever an earlier version allows must always be read.

Ids count from 1 within the file, and say nothing about any database.
"""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)

from ..agent import lore
from ..agent.facts import Audience, Kind, Outcome
from ..agent.lines import Role
from ..agent.summary.sections import SECTIONS
from ..memory.lore import book_name, looks_like_lock
from ..text.text import printable
from .marks import SHUT

FORMAT = "timmy-memory"
VERSION = 3
FIRST_WITH_ENTRIES = 3


def _storable(value: Any) -> Any:
    return printable(value) if isinstance(value, str) else value


def _moment(value: Any, info: ValidationInfo) -> Any:
    return value if info.context is None else info.context.read(value)


Text = Annotated[str, BeforeValidator(_storable)]
Name = Annotated[str, Field(max_length=255), BeforeValidator(_storable)]
Code = Annotated[str, Field(max_length=20), BeforeValidator(_storable)]
# Half of what a database column holds, so that a conversation has room to go on.
Count = Annotated[int, Field(ge=0, le=2**30)]
Number = Annotated[int, Field(ge=1, le=2**30)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Book = Annotated[str, AfterValidator(book_name)]
Keyword = Annotated[str, Field(max_length=lore.MAX_KEYWORD_CHARACTERS), BeforeValidator(_storable)]
LineRef = tuple[Number, Number]  # a conversation, and the number of a line in it


class StrictModel(BaseModel):
    # A misspelt "redacted" or "speaker" must not pass for an absent one.
    model_config = ConfigDict(extra="forbid")


class Character(StrictModel):
    """Ids and names recur in other games. With the microsecond of its creation, an id does not."""

    id: Annotated[int, Field(ge=1, lt=2**63)]
    created: Moment


class Note(StrictModel):
    kind: Text
    text: Text
    speaker: Number | None
    name: Name = ""
    lines: list[Count] = []


class LoreOptions(StrictModel):
    keywords: Annotated[list[Keyword], Field(max_length=lore.MAX_KEYWORDS)] = []
    pinned: bool = False
    lock: Name = ""
    aloud: bool = False

    @model_validator(mode="after")
    def _shut_if_a_keyword_is_a_lock(self) -> Self:
        """Version 2 may hold `keywords: gold, lock: tag(x)` as two keywords and no lock."""
        words = [each for each in self.keywords if not looks_like_lock(each)]
        if words != self.keywords:
            self.keywords, self.lock, self.aloud = words, SHUT, False
        return self


class AsRead(LoreOptions):
    text: Text
    subject: Name = ""


class StoredLore(LoreOptions):
    source: Name = ""
    as_read: AsRead | None = None


class Record(StrictModel):
    type: ClassVar[str]


class Header(Record):
    type = "memory"
    format: str = FORMAT
    version: Number = VERSION
    name: Name = ""
    persona: Text = ""
    scope: Literal["shared", "player"] = "shared"
    greeting: Text = ""
    example_dialogue: Text = ""
    lore_books: list[Book] = []
    gossip_circles: list[Name] = []


class Speaker(Record):
    type = "speaker"
    id: Number
    name: Name
    character: Character | None = None
    disguise: Annotated[str, Field(max_length=80)] = ""
    muted: bool = False
    deleted: bool = False


class Conversation(Record):
    type = "conversation"
    id: Number
    kind: Literal["shared", "player", "whisper"]
    speaker: Number | None = None
    last_number: Count = 0
    last_at: Moment | None = None
    summary: Text = ""
    staff_summary: Text = ""
    covered_through: Count = 0
    notes: list[Note] = []
    noted_through: Count = 0
    gated_through: Count = 0
    closed_through: Count = 0


class Line(Record):
    type = "line"
    conversation: Number
    number: Number
    role: Role
    speaker: Number | None = None
    name: Name
    text: Text
    at: Moment
    tool: Name = ""
    arguments: Text = ""
    answers: Count | None = None
    prompt_tokens: Count | None = None
    redacted: bool = False
    corrected: bool = False
    outdated_by: Count | None = None
    may_shape: bool | None = None
    may_instruct: bool | None = None


class Checkpoint(Record):
    type = "checkpoint"
    conversation: Number
    reason: Literal["compression", "edit", "rollback", "erasure"]
    at: Moment
    last_number: Count
    summary: Text = ""
    staff_summary: Text = ""
    covered_through: Count
    notes: list[Note] = []
    noted_through: Count
    entries: list[Number] = []
    withdrawn: list[Number] = []
    tokens_before: Count = 0
    verdict: Code = ""
    problems: list[Text] = []


class Recent(Record):
    type = "recent"
    conversation: Number
    speaker: Number
    key: Annotated[str, Field(max_length=32), BeforeValidator(_storable)]
    tags: list[Text] = []
    summary: Text
    updated: bool = False
    last_at: Moment
    first_number: Count
    last_number: Count


class Consolidation(Record):
    type = "consolidation"
    id: Number
    at: Moment
    merged: Count = 0
    retired: Count = 0
    undone: bool = False


class Fact(Record, StoredLore):
    type = "fact"
    id: Number
    kind: Kind
    text: Text
    topic: Name = ""
    speaker: Number | None = None
    audience: Audience
    trusted: bool = False
    staff_edited: bool = False
    sources: list[LineRef] = []
    said_at: Moment
    confirmed_at: Moment
    status: Literal["current", "superseded", "merged", "retired"] = "current"
    replaced_by: Number | None = None
    ended_by: LineRef | None = None
    consolidation: Number | None = None
    dropped: bool = False


class Entry(Record):
    """A note, a sentence of a summary, or a sitting. Its id counts on from those of the facts."""

    type = "entry"
    id: Number
    conversation: Number
    part: Literal["note", "summary", "sitting"]
    kind: Name = ""
    text: Text
    key: Name = ""
    speaker: Number | None = None
    author: Literal["player", "npc", "game", "staff"]
    staff_edited: bool = False
    sources: list[LineRef] = []
    said_at: Moment
    status: Literal["current", "superseded", "reworded", "retired"] = "current"
    replaced_by: Number | None = None
    ended_by: LineRef | None = None
    shelved: bool = False
    position: Count = 0
    lead: Annotated[str, Field(pattern=r"^[\s\d.)*•-]*$")] = ""
    tags: list[Text] = []
    updated: bool = False
    first_number: Count = 0
    last_number: Count = 0

    @model_validator(mode="after")
    def _has_a_heading(self) -> Self:
        if self.part == "summary" and self.kind not in ("", *SECTIONS):
            raise ValueError(f"a sentence's kind is empty, or one of {', '.join(SECTIONS)}")
        return self


class Echo(Record):
    """A reply repeats this line or entry."""

    type = "echo"
    reply: LineRef
    line: LineRef | None = None
    entry: Number | None = None


class Audit(Record):
    type = "audit"
    at: Moment
    outcome: Outcome
    reason: Text
    kind: Kind | Literal[""] = ""
    text: Text = ""
    audience: Audience
    speaker: Number | None = None
    line: LineRef | None = None
    fact: Number | None = None


class Deed(Record):
    type = "deed"
    speaker: Number
    kind: Literal["insult", "threat", "kindness", "apology", "gift", "reported"]
    at: Moment
    weight: Annotated[int, Field(ge=-100, le=100)]
    line: LineRef | None = None
    reason: Annotated[str, Field(max_length=200), BeforeValidator(_storable)] = ""
    whispered: bool = False
    private: bool = False


class GameNote(Record):
    type = "game_note"
    speaker: Number
    key: Annotated[str, Field(max_length=80), BeforeValidator(_storable)] = ""
    text: Text
    at: Moment
    whispered: bool = False


class BookEntry(Record, StoredLore):
    type = "book_entry"
    book: Book
    topic: Name = ""
    text: Annotated[str, Field(max_length=lore.MAX_ENTRY_CHARACTERS), BeforeValidator(_storable)]


class End(Record):
    """Without it, a file that was cut short could pass for a whole one."""

    type = "end"


TYPES = {record.type: record for record in Record.__subclasses__()}
