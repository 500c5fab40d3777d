"""Writing a memory as JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from ..engine.names import names_in
from ..engine.threads import on_reactor
from ..memory import attributes, lore
from ..memory.context import conversation_for, npc_of, profile_of, scope_of
from ..models import Conversation, Memory
from . import records
from .selection import Row, Selection, book_entries

_ALWAYS_IN_HEADER = ("format", "version", "name", "persona", "scope")


class MemoryChanged(RuntimeError):
    """Something was forgotten or redacted during an export, which is therefore left unfinished."""


def export_lines(
    memory: Memory, *, conversations: Iterable[Any] | None = None, whispers: bool = True
) -> Iterator[str]:
    """Each string is one record and its newline. Any thread may read them.

    With `conversations` (rows or ids), only those and what stems from them are written.
    """
    header, edited = on_reactor(_look_at_npc, memory.pk)
    erasures = Memory.objects.filter(pk=memory.pk).values_list("erasures", flat=True)
    erasures_before = erasures.first()
    selection = Selection(memory, conversations, whispers=whispers, edited=edited)
    yield _json(records.Header, header)
    yield from _Writer(selection).lines()
    for row in book_entries(header["lore_books"] if conversations is None else ()):
        yield _json(records.BookEntry, row)
    if erasures.first() != erasures_before:
        raise MemoryChanged("Lines were erased while the export ran. Export again.")
    yield _json(records.End, {})


def own_persona(memory: Memory, npc: Any) -> str:
    """What was written for this NPC, as against the default for the whole game."""
    profile = profile_of(memory, npc)
    chosen = profile.own_persona if profile and not profile.is_default else ""
    return str((npc and npc.db.persona) or chosen)


def settings_of(npc: Any) -> Row:
    """The Attributes that an export carries besides the persona, under their own names."""
    return {
        "greeting": str((npc and npc.db.greeting) or ""),
        "example_dialogue": str((npc and npc.db.example_dialogue) or ""),
        "lore_books": lore.books_of(npc),
        "gossip_circles": names_in(npc and npc.db.gossip_circles),
    }


def _look_at_npc(memory_id: int) -> tuple[Row, Conversation | None]:
    """The header, and the shared conversation if its Attributes hold an edit not yet adopted.

    Adopting it would write Attributes, which from a shell a running game would never see.
    """
    memory = Memory.objects.get(pk=memory_id)
    shared = conversation_for(memory, Conversation.Kind.SHARED, None, create=False)
    saved = (shared.summary, shared.notes)
    if npc := npc_of(memory):
        attributes.overlay_edits(npc, shared)
    return _header(memory, npc), None if saved == (shared.summary, shared.notes) else shared


def _header(memory: Memory, npc: Any) -> Row:
    return {
        "format": records.FORMAT,
        "version": records.VERSION,
        "name": memory.name,
        "persona": own_persona(memory, npc),
        "scope": scope_of(memory, npc),
        **settings_of(npc),
    }


class _Writer:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.ids = {
            "speaker": _numbered(selection.speakers),
            "conversation": _numbered(selection.conversations),
            "consolidation": _numbered(selection.consolidations),
            "fact": _numbered(selection.facts),
        }
        self.ids["replaced_by"] = self.ids["fact"]

    def lines(self) -> Iterator[str]:
        selection = self.selection
        for row in selection.speakers:
            character = row["created"] and {"id": row["character_id"], "created": row["created"]}
            yield self._write(records.Speaker, row, character=character)
        for conversation in selection.conversations:
            yield self._write(records.Conversation, conversation)
            yield from (self._write(records.Line, row) for row in selection.lines(conversation))
            for row in selection.checkpoints(conversation):
                yield self._write(records.Checkpoint, row)
        yield from (self._write(records.Recent, row) for row in selection.recent)
        yield from (self._write(records.Consolidation, row) for row in selection.consolidations)
        for row in selection.facts:
            places = sorted(self._place(*source) for source in selection.sources[row["id"]])
            yield self._write(records.Fact, row, sources=places)
        for row in selection.audit:
            yield self._write(records.Audit, row, line=self._line_of(row))
        for row in selection.deeds:
            yield self._write(records.Deed, row, line=self._line_of(row))
        yield from (self._write(records.GameNote, row) for row in selection.game_notes)

    def _line_of(self, row: Row) -> list[int] | None:
        return row["line_id"] and self._place(row["source_conversation"], row["source_number"])

    def _place(self, conversation_id: int, number: int) -> list[int]:
        return [self.ids["conversation"][conversation_id], number]

    def _write(self, record: type[records.Record], row: Row, **given: Any) -> str:
        values = {**row, **given}
        for name, ids in self.ids.items():
            values[name] = ids.get(row.get(f"{name}_id", 0))
        if record.type in self.ids:
            values["id"] = self.ids[record.type][row["id"]]
        if row.get("as_read"):  # databases keep the keys of JSON in different orders
            values["as_read"] = dict(sorted(row["as_read"].items()))
        if "notes" in row:
            values["notes"] = list(self._notes(row["notes"]))
        return _json(record, values)

    def _notes(self, notes: list[Row]) -> Iterator[Row]:
        speakers = self.ids["speaker"]
        for note in notes:
            speaker = note.get("speaker")
            # Without its speaker, one player's instruction would bind everyone.
            if speaker is None or speaker in speakers:
                fields = {name: note[name] for name in records.Note.model_fields if name in note}
                yield {**fields, "speaker": speaker and speakers[speaker]}


def _numbered(rows: list[Row]) -> dict[int, int]:
    return {row["id"]: position for position, row in enumerate(rows, 1)}


def _json(record: type[records.Record], values: Row) -> str:
    fields = {"type": record.type}
    for name, field in record.model_fields.items():
        is_usual = values[name] in (None, field.default) and not field.is_required()
        if not is_usual or (record is records.Header and name in _ALWAYS_IN_HEADER):
            fields[name] = values[name]
    text = json.dumps(fields, ensure_ascii=False, default=_timestamp)
    # Some programs take these two for the end of a line.
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"


def _timestamp(at: datetime) -> str:
    return at.astimezone(UTC).isoformat().replace("+00:00", "Z")
