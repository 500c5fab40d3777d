"""Reading and checking a whole file, before anything is written."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain
from os import PathLike
from typing import Any, TypeVar

from django.utils import timezone

from ..agent import working_memory
from ..agent.facts import Audience, Kind
from ..agent.lines import Line, Role
from . import file_kinds, records
from .chat_logs import UNNAMED_PLAYER, DateReader, MessageReader, messages_in
from .file_kinds import FileKind
from .marks import SHUT
from .textfiles import FileProblem, blaming, json_values, read_bytes

MAX_MEGABYTES = 100
# A parsed value takes memory however short its text, so the limit bounds their number too.
VALUES_PER_MEGABYTE = 100_000
Values = Iterator[tuple[int, Any]]

_WANTED = (FileKind.EXPORT, FileKind.CHAT)
Wanted = TypeVar("Wanted", bound=records.Record)

# Working memory is about the task at hand, and a model would be slow to read a whole log.
NOTED_LINES = 100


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


def read_file(
    path: str | PathLike[str],
    *,
    kind: str = "shared",
    npc_names: Sequence[str] = (),
    date_order: str | None = None,
    max_megabytes: int = MAX_MEGABYTES,
) -> Contents:
    """An export, or a chat log for conversations of this `kind`.

    `npc_names` tell the NPC from other characters in a log. Raises `FileProblem`.
    """
    name, dates = str(path), DateReader(date_order)
    advice = "If the machine has memory to spare, raise it with --max-megabytes."
    warnings: list[str] = []
    text = file_kinds.json_text(
        read_bytes(path, max_bytes=max_megabytes * 10**6, if_larger=advice),
        name=name,
        wanted=_WANTED,
        warn=warnings.append,
    )
    if sum(map(text.count, "{[,")) > (most := max_megabytes * VALUES_PER_MEGABYTE):
        raise FileProblem(f"{name} has more than the limit of {most:,} JSON values. {advice}")
    values = json_values(text, name=name)
    line, value = first = next(values)
    found = file_kinds.of_json(value)
    file_kinds.require(found or FileKind.CHAT, name=name, wanted=_WANTED)
    if found is FileKind.EXPORT:
        if isinstance(value, list):  # an export as one list, as `jq --slurp` leaves it
            first, values = (line, value[0]), chain(((line, each) for each in value[1:]), values)
        contents = _read_export(name, first, values, dates)
    else:
        reader = _read_messages(name, chain([first], values), dates)
        with blaming(name):
            contents = arrange(reader, kind=kind, npc_names=npc_names)
    contents.remarks += warnings
    if dates.zoneless:
        zone = timezone.get_current_timezone_name()
        contents.remarks.append(f"Dates with no time zone, read as {zone}: {dates.zoneless}.")
    return contents


def _read_export(name: str, first: tuple[int, Any], rest: Values, dates: DateReader) -> Contents:
    line, value = first
    with blaming(f"{name}, line {line}"):
        contents = Contents(_header(value, dates))
    has_ended, successors = False, {}
    for line, value in rest:
        with blaming(f"{name}, line {line}"):
            record = _record(value, dates)
            if has_ended or isinstance(record, records.Header):
                raise ValueError("a file holds one export, and this is past its end.")
            has_ended = isinstance(record, records.End)
            if not has_ended:
                contents.add(record)
            if isinstance(record, records.Fact | records.Entry) and record.replaced_by:
                successors[line] = record.replaced_by
    if not has_ended:
        raise FileProblem(
            f'{name}, line {line}: the file is cut short. An export ends with {{"type": "end"}}.'
        )
    for line, fact in successors.items():
        if not contents.has("fact", fact):
            raise FileProblem(f"{name}, line {line}: it is replaced by fact {fact}, which is gone.")
    lore = chain(contents.all(records.Fact), contents.all(records.BookEntry))
    if shut := sum(entry.lock == SHUT for entry in lore):
        contents.remarks.append(f"Lore that is shut to all until its lock is mended: {shut}.")
    return contents


def _header(value: dict[str, Any], dates: DateReader) -> records.Header:
    if (value.get("type"), value.get("format")) != (records.Header.type, records.FORMAT):
        raise ValueError(f'an export begins with {{"type": "memory", "format": "{records.FORMAT}".')
    # A newer header may have fields that this one lacks, so the version is judged first.
    version = records.Header.model_validate({"version": value.get("version")}).version
    if version > records.VERSION:
        raise ValueError(
            f"this is {records.FORMAT} version {version}, and this Timmy reads up to version "
            f"{records.VERSION}. Upgrade evennia-timmy."
        )
    header: records.Header = _record(value, dates)
    return header


def _record(value: Any, dates: DateReader) -> Any:
    if not isinstance(value, dict) or value.get("type") not in list(records.TYPES):
        raise ValueError(f'a record is an object whose "type" is {", ".join(records.TYPES)}.')
    return records.TYPES[value.pop("type")].model_validate(value, context=dates)


def _read_messages(name: str, values: Values, dates: DateReader) -> MessageReader:
    reader = MessageReader(dates)
    for line, value in values:
        with blaming(f"{name}, line {line}"):
            for within, message in messages_in(value):
                with blaming(f"{name}, {within}line {line}"):
                    reader.add(message)
    if not reader.said:
        raise FileProblem(f"{name} has no message from a user or an assistant.")
    return reader


def arrange(reader: MessageReader, *, kind: str, npc_names: Sequence[str]) -> Contents:
    """Raises `ValueError`."""
    # Its notes are plain, as in an export without entries.
    header = records.Header(version=2, persona="\n\n".join(reader.opening))
    contents = Contents(header)
    others = _other_characters(reader, npc_names, contents.remarks)
    players = [said.name for said in reader.said if said.role is Role.PLAYER] or [UNNAMED_PLAYER]
    speakers = {name: number for number, name in enumerate(dict.fromkeys(players + others), 1)}
    for name, number in speakers.items():
        contents.add(records.Speaker(id=number, name=name))
    conversations = _by_owner(reader, speakers, set(others), kind)
    for number, (owner, lines) in enumerate(conversations.items(), 1):
        contents.add(_conversation(number, kind, owner, lines))
        for line in lines:
            fields = {name: value for name, value in vars(line).items() if name != "id"}
            contents.add(records.Line(**{**fields, "conversation": number}))
    undated = sum(said.at is None for said in reader.said)
    counts = {
        "Messages with no text, left out": reader.empty,
        "Comments and notices, left out": reader.hidden,
        "Messages with no date, given the nearest one or now": undated,
    }
    contents.remarks += [f"{what}: {count}." for what, count in counts.items() if count]
    return contents


def _other_characters(
    reader: MessageReader, npc_names: Sequence[str], remarks: list[str]
) -> list[str]:
    """In a group chat the model speaks for several characters, and only one is this NPC."""
    names = list(dict.fromkeys(said.name for said in reader.said if said.role is Role.NPC))

    def called(*wanted: str) -> list[str]:
        keys = set(map(_name_key, wanted))
        return [name for name in names if _name_key(name) in keys]

    own = called("", *npc_names)
    if names and not own:
        own = called(reader.character) or called(names[0])
        if not called(reader.character) and len(own) < len(names):
            raise ValueError(
                f"several characters speak in it: {', '.join(names[:30])}. "
                "Say which of them is this NPC with --npc-name."
            )
        remarks.append(f"The lines of {own[0]} were taken for the NPC's.")
    others = [name for name in names if name not in own]
    if others:
        remarks.append(f"Other characters keep their own lines: {', '.join(others[:30])}.")
    return others


def _name_key(name: str) -> str:
    return name.casefold().replace("_", " ")  # OpenAI allows no space in a name.


def _by_owner(
    reader: MessageReader, speakers: dict[str, int], others: set[str], kind: str
) -> dict[int | None, list[Line]]:
    """Whatever follows a player's line is part of their exchange."""
    at = next((said.at for said in reader.said if said.at), timezone.now())
    player = 1
    conversations: dict[int | None, list[Line]] = defaultdict(list)
    for said in reader.said:
        at, role, speaker, name, tool = said.at or at, said.role, player, "", ""
        if role is Role.PLAYER:
            player = speaker = speakers[said.name]
            name = said.name
        elif role is Role.NPC and said.name in others:
            role, speaker, name = Role.PLAYER, speakers[said.name], said.name
        elif role is Role.TOOL:
            tool = said.name or "a tool"
        lines = conversations[None if kind == "shared" else player]
        number = len(lines) + 1
        lines.append(Line(number, role, name, said.text, at, speaker, 0, 0, tool, said.arguments))
    return conversations


def _conversation(number: int, kind: str, owner: int | None, lines: list[Line]) -> Any:
    notes: Any = ()
    for line in lines[-NOTED_LINES:]:
        notes = working_memory.observe(notes, line)
    return records.Conversation.model_validate(
        {
            "id": number,
            "kind": kind,
            "speaker": owner,
            "last_number": len(lines),
            "last_at": lines[-1].at,
            "notes": [
                {name: getattr(n, name) for name in records.Note.model_fields} for n in notes
            ],
            "noted_through": max(0, len(lines) - NOTED_LINES),
        }
    )
