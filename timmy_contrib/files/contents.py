"""What a file holds, once it is known to hang together."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any, TypeVar

from ..agent.facts import Audience, Kind
from . import records

Wanted = TypeVar("Wanted", bound=records.Record)


class Contents:
    """Records are added in order: each refers only to earlier ones, but for `replaced_by`."""

    def __init__(self, header: records.Header) -> None:
        self.header = header
        self.remarks: list[str] = []  # what whoever imports it should know
        self._records: dict[type, list[Any]] = defaultdict(list)
        self._known: dict[tuple[str, Hashable], Any] = {}

    def __len__(self) -> int:
        return sum(map(len, self._records.values()))

    def all(self, kind: type[Wanted]) -> list[Wanted]:
        return self._records[kind]

    def has(self, kind: str, key: Hashable) -> bool:
        return (kind, key) in self._known

    def add(self, record: records.Record) -> None:
        """Raises `ValueError`."""
        for kind, key in _references(record):
            if key is not None and not self.has(kind, key):
                raise ValueError(f"it refers to {_label(kind, key)}, which no earlier line has.")
        _check_privacy(record)
        self._check_numbers(record)
        for kind, key in _keys(record):
            if self.has(kind, key):
                raise ValueError(f"{_label(kind, key)} is in the file twice.")
            self._known[kind, key] = record
        self._records[type(record)].append(record)

    def _check_numbers(self, record: Any) -> None:
        talk = self._known.get(("conversation", getattr(record, "conversation", None)), record)
        for name, value in vars(record).items():
            if name.endswith(("number", "_through")) and value > talk.last_number:
                raise ValueError(
                    f"{name} is {value}, but the conversation's last_number is {talk.last_number}."
                )


def _references(record: Any) -> Iterator[tuple[str, Hashable]]:
    fields = vars(record)
    for name in ("speaker", "conversation", "consolidation", "fact", "line"):
        yield name, fields.get(name)
    yield from (("line", fields.get(name)) for name in ("ended_by", "reply"))
    yield from (("fact", key) for key in (fields.get("entry"), *fields.get("entries", ())))
    yield from (("speaker", note.speaker) for note in fields.get("notes", ()))
    yield from (("line", place) for place in fields.get("sources", ()))


def _keys(record: Any) -> Iterator[tuple[str, Hashable]]:
    if "id" in vars(record):
        yield "fact" if isinstance(record, records.Entry) else record.type, record.id
    if isinstance(record, records.Line):
        yield "line", (record.conversation, record.number)
    elif isinstance(record, records.Conversation):
        whose = f"of speaker {record.speaker}" if record.speaker else "of the NPC"
        yield f"the {record.kind} conversation", whose
    elif isinstance(record, records.Speaker) and record.character:
        yield "character", f"#{record.character.id} {record.disguise}".strip()
    elif isinstance(record, records.GameNote) and record.key:
        yield "the note", f"{record.key!r} of speaker {record.speaker}"


def _check_privacy(record: records.Record) -> None:
    if isinstance(record, records.Conversation):
        if (record.kind == "shared") != (record.speaker is None):
            raise ValueError("a private conversation needs a speaker, and the shared one has none.")
    elif isinstance(record, records.Entry):
        if any(conversation != record.conversation for conversation, _ in record.sources):
            raise ValueError("an entry's sources are lines of its own conversation.")
    elif isinstance(record, records.Fact):
        if record.audience is not Audience.EVERYONE and record.speaker is None:
            raise ValueError("a fact that is not for everyone needs a speaker.")
        if record.replaced_by == record.id:
            raise ValueError("a fact cannot replace itself.")
        if record.lock and record.kind is not Kind.LORE:
            raise ValueError("only lore can have a lock.")


def _label(kind: str, key: Any) -> str:
    return f"line {key[1]} of conversation {key[0]}" if kind == "line" else f"{kind} {key}"
