"""Writing a memory as JSON Lines."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from ..agent.facts import Audience, Kind
from ..engine.objects import names_in
from ..engine.threads import on_reactor
from ..memory import attributes, lore
from ..memory.context import npc_of, profile_of, scope_of
from ..models import Author, Entry, Memory, Part, Speaker, Status
from ..models.entries import state_of
from . import records
from .selection import Selection, Values, book_entries
from .textfiles import FileProblem

_ALWAYS_IN_HEADER = ("format", "version", "name", "persona", "scope")


class MemoryChanged(FileProblem):
    """Something was forgotten or redacted during an export, which is therefore left unfinished."""


def export_lines(
    memory: Memory, *, conversations: Iterable[Any] | None = None, whispers: bool = True
) -> Iterator[str]:
    """Each string is one record and its newline. Any thread may read them.

    With `conversations` (rows or ids), only those and what stems from them are written.
    """
    header = on_reactor(_header, memory.pk)
    books = header["lore_books"] if conversations is None else ()
    return _export(
        memory, header, books, partial(Selection, memory, conversations, whispers=whispers)
    )


def export_player(speakers: Iterable[Speaker], *, whispers: bool) -> Iterator[str]:
    """All that is held on one player: an export for each NPC, one after another."""
    known: dict[Memory, list[int]] = defaultdict(list)
    for speaker in speakers:
        known[speaker.memory].append(speaker.pk)
    for memory, ids in known.items():
        header = on_reactor(_header, memory.pk) | {"persona": "", **settings_of(None)}
        select = partial(Selection, memory, None, whispers=whispers, players=ids)
        yield from _export(memory, header, (), select)


def _export(
    memory: Memory, header: Values, books: Iterable[str], select: Callable[[], Selection]
) -> Iterator[str]:
    erasures = Memory.objects.filter(pk=memory.pk).values_list("erasures", flat=True)
    erasures_before = erasures.first()
    exporter = _Exporter(select())
    yield _json(records.Header, header)
    yield from exporter.lines()
    for row in book_entries(books):
        yield _json(records.BookEntry, _lore(row))
    if erasures.first() != erasures_before:
        raise MemoryChanged("Lines were erased or corrected while the export ran. Export again.")
    yield _json(records.End, {})


def own_persona(memory: Memory, npc: Any) -> str:
    """What was written for this NPC, as against the default for the whole game."""
    profile = profile_of(memory, npc)
    chosen = profile.own_persona if profile and not profile.is_default else ""
    return str((npc and npc.db.persona) or chosen)


def settings_of(npc: Any) -> Values:
    """The Attributes that an export carries besides the persona, under their own names."""
    return {
        "greeting": str((npc and npc.db.greeting) or ""),
        "example_dialogue": str((npc and npc.db.example_dialogue) or ""),
        "lore_books": lore.books_of(npc),
        "gossip_circles": names_in(npc and npc.db.gossip_circles),
    }


def _header(memory_id: int) -> Values:
    memory = Memory.objects.get(pk=memory_id)
    if npc := npc_of(memory):
        attributes.take_edits(npc)
    return {
        "format": records.FORMAT,
        "version": records.VERSION,
        "name": memory.name,
        "persona": own_persona(memory, npc),
        "scope": scope_of(memory, npc),
        **settings_of(npc),
    }


class _Exporter:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.entries = {entry.pk: entry for entry in selection.entries}
        self.parts: dict[str, list[Entry]] = defaultdict(list)
        self.in_use: dict[int, list[Entry]] = defaultdict(list)  # by conversation
        for entry in sorted(selection.entries, key=lambda entry: (entry.position, entry.pk)):
            if _is_in_use(entry):
                self.in_use[entry.conversation_id].append(entry)
        for entry in selection.entries:
            self.parts[entry.part if entry.conversation_id is None else "entry"].append(entry)
        self.ids = {
            "speaker": _numbered(row["id"] for row in selection.speakers),
            "conversation": _numbered(row["id"] for row in selection.conversations),
            "consolidation": _numbered(row["id"] for row in selection.consolidations),
        }
        # Facts, lore and the other entries count on from one another.
        facts = _numbered(entry.pk for entry in self.parts[Part.FACT])
        self.lore = _numbered((row["id"] for row in selection.lore), after=len(facts))
        others = _numbered((e.pk for e in self.parts["entry"]), after=len(facts) + len(self.lore))
        self.ids["fact"] = self.ids["replaced_by"] = self.ids["entry"] = facts | others
        self.written: set[tuple[int, int]] = set()  # lines

    def lines(self) -> Iterator[str]:
        selection = self.selection
        for row in selection.speakers:
            character = row["created"] and {"id": row["character_id"], "created": row["created"]}
            yield self._write(records.Speaker, row, character=character)
        for conversation in selection.conversations:
            state = self._state(self.in_use[conversation["id"]])
            read = {"gated_through": conversation["noted_through"]}
            yield self._write(records.Conversation, conversation, **state, **read)
            for row in selection.lines(conversation):
                self.written.add((row["conversation_id"], row["number"]))
                yield self._write(records.Line, row)
        yield from (self._write(records.Consolidation, row) for row in selection.consolidations)
        yield from self._entries()
        for conversation in selection.conversations:
            yield from self._history(conversation)
        for row in selection.audit:
            fact = self.lore.get(row["lore_id"]) or self.ids["fact"].get(row["fact_id"])
            yield self._write(records.Audit, row, line=self._line_of(row), fact=fact)
        for row in selection.deeds:
            yield self._write(records.Deed, row, line=self._line_of(row))

    def _entries(self) -> Iterator[str]:
        for fact in self.parts[Part.FACT]:
            own = {"topic": fact.key, "trusted": fact.author == Author.STAFF}
            yield self._write(records.Fact, self._values(fact), **own)
        for row in self.selection.lore:
            yield _json(records.Fact, _lore(row) | {"id": self.lore[row["id"]]})
        for entry in self.parts["entry"]:
            values = self._values(entry) | entry.details
            yield self._write(records.Entry, values)
            if entry.part == Part.SITTING and _is_in_use(entry):
                yield self._write(
                    records.Recent, values, summary=values["text"], last_at=entry.said_at
                )
        for note in self.parts[Part.GAME_NOTE]:
            own = {"at": note.said_at, "whispered": note.audience == Audience.WHISPER}
            yield self._write(records.GameNote, self._values(note), **own)

    def _history(self, conversation: Values) -> Iterator[str]:
        ids = self.ids["entry"]
        for row in self.selection.checkpoints(conversation):
            state = self._state([self.entries[pk] for pk in row["entries"] if pk in ids])
            lists = {n: [ids[pk] for pk in row[n] if pk in ids] for n in ("entries", "withdrawn")}
            read = min(row["last_number"], conversation["noted_through"])
            yield self._write(records.Checkpoint, row, noted_through=read, **state, **lists)
        for row in self.selection.echoes(conversation):
            reply, line = self._place(conversation["id"], row["reply_number"]), self._line_of(row)
            if reply and (line or row["entry_id"] in ids):
                yield self._write(records.Echo, row, reply=reply, line=line)

    def _values(self, entry: Entry) -> Values:
        sources = filter(None, map(self._line_of, self.selection.sources[entry.pk]))
        return vars(entry) | {
            "text": entry.rendered,
            "speaker_id": entry.about_id,
            "sources": sorted(sources),
            "ended_by": self._place(entry.line_conversation, entry.line_number),
        }

    def _state(self, entries: list[Entry]) -> Values:
        state, speakers = state_of(entries), self.ids["speaker"]
        notes = [
            {name: getattr(note, name) for name in records.Note.model_fields}
            | {"speaker": note.speaker and speakers[note.speaker]}
            for note in state.notes
            if note.speaker in (None, *speakers)
        ]
        return {"summary": state.summary, "staff_summary": state.staff_summary, "notes": notes}

    def _line_of(self, row: Values) -> list[int] | None:
        return self._place(row["line_conversation"], row["line_number"])

    def _place(self, conversation_id: int, number: int) -> list[int] | None:
        is_written = (conversation_id, number) in self.written
        return [self.ids["conversation"][conversation_id], number] if is_written else None

    def _write(self, record: type[records.Record], row: Values, **given: Any) -> str:
        values = row | {name: ids.get(row.get(f"{name}_id", 0)) for name, ids in self.ids.items()}
        if record.type in self.ids:
            values["id"] = self.ids[record.type][row["id"]]
        return _json(record, values | given)


def _is_in_use(entry: Entry) -> bool:
    return bool(entry.status == Status.CURRENT and not entry.shelved)


def _lore(row: Values) -> Values:
    """As a `fact` or a `book_entry`."""
    return row | {
        "kind": Kind.LORE,
        "topic": row["subject"],
        "audience": Audience.EVERYONE,
        "trusted": True,
        "staff_edited": True,
        "said_at": row["added_at"],
        "confirmed_at": row["added_at"],
        "status": Status.RETIRED if row["retired"] else Status.CURRENT,
        # Databases keep the keys of JSON in different orders.
        "as_read": row["as_read"] and dict(sorted(row["as_read"].items())),
    }


def _numbered(ids: Iterable[int], *, after: int = 0) -> dict[int, int]:
    return {pk: position for position, pk in enumerate(ids, after + 1)}


def _json(record: type[records.Record], values: Values) -> str:
    fields = {"type": record.type}
    for name, field in record.model_fields.items():
        is_usual = values.get(name) in (None, field.default) and not field.is_required()
        if not is_usual or (record is records.Header and name in _ALWAYS_IN_HEADER):
            fields[name] = values[name]
    text = json.dumps(fields, ensure_ascii=False, default=_timestamp)
    # Some programs take these two for the end of a line.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def _timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat().replace("+00:00", "Z")
