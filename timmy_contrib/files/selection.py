"""The rows that an export holds, read so that a running game cannot make them disagree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F, Max, QuerySet

from ..agent.facts import Audience
from ..memory import lore
from ..models import (
    ArchivedLine,
    Checkpoint,
    Conversation,
    Deed,
    Fact,
    GameNote,
    Memory,
    RecentConversation,
)

Row = dict[str, Any]
PAGE_ROWS = 1000


class Selection:
    """No transaction or cursor stays open: on SQLite either would stop the game from writing.

    Instead each table is read before those that it refers to, so no reference can dangle.
    """

    def __init__(
        self,
        memory: Memory,
        chosen: Iterable[Any] | None,
        *,
        whispers: bool,
        edited: Conversation | None,
    ) -> None:
        own = {"conversation__memory": memory}
        self._last_checkpoint = Checkpoint.objects.filter(**own).aggregate(pk=Max("pk"))["pk"] or 0
        self.recent = _rows(RecentConversation.objects.filter(**own))
        self.audit = _rows(memory.audit.annotate(**_place("line")))
        self.deeds = _rows(
            Deed.objects.current().filter(speaker__memory=memory).annotate(**_place("line"))
        )
        self.game_notes = _rows(GameNote.objects.filter(speaker__memory=memory))
        sources = Fact.sources.through.objects.filter(fact__memory=memory)
        self.facts = _rows(memory.facts.all())
        self.sources: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for row in _rows(sources.annotate(**_place("archivedline"))):
            self.sources[row["fact_id"]].append((row["source_conversation"], row["source_number"]))
        self.consolidations = _rows(memory.consolidations.all())
        cursors = {name: F(f"reflection__{name}") for name in ("gated_through", "closed_through")}
        self.conversations = _rows(memory.conversations.annotate(**cursors))
        self.speakers = _rows(memory.speakers.annotate(created=F("character__db_date_created")))
        if edited:
            self._overlay(edited)
        if chosen is not None or not whispers:
            self._narrow(chosen, whispers=whispers)

    def lines(self, conversation: Row) -> Iterator[Row]:
        rows = ArchivedLine.objects.filter(conversation=conversation["id"])
        return _paged(rows.filter(number__lte=conversation["last_number"]), "number")

    def checkpoints(self, conversation: Row) -> Iterator[Row]:
        rows = Checkpoint.objects.filter(conversation=conversation["id"])
        return _paged(rows.filter(pk__lte=self._last_checkpoint), "id")

    def _overlay(self, edited: Conversation) -> None:
        row = next((row for row in self.conversations if row["id"] == edited.pk), None)
        if row is None:  # Nothing has been said in it yet.
            row = {**vars(edited), "id": 0, "gated_through": 0, "closed_through": 0}
            self.conversations.append(row)
        row.update(summary=edited.summary, staff_summary=edited.staff_summary, notes=edited.notes)

    def _narrow(self, chosen: Iterable[Any] | None, *, whispers: bool) -> None:
        wanted = None if chosen is None else {getattr(each, "pk", each) for each in chosen}
        self.conversations = [
            row
            for row in self.conversations
            if (wanted is None or row["id"] in wanted) and (whispers or row["kind"] != "whisper")
        ]
        kept = {row["id"] for row in self.conversations}
        whisperers = {row["speaker_id"] for row in self.conversations if row["kind"] == "whisper"}

        def belongs(row: Row, stems_from_kept: bool) -> bool:
            is_open = row["audience"] != Audience.WHISPER or row["speaker_id"] in whisperers
            return is_open and (wanted is None or stems_from_kept)

        self.recent = [row for row in self.recent if row["conversation_id"] in kept]
        for places in self.sources.values():
            places[:] = [place for place in places if place[0] in kept]
        self.facts = [row for row in self.facts if belongs(row, bool(self.sources[row["id"]]))]
        facts = {row["id"] for row in self.facts}
        self.audit = [
            row
            for row in self.audit
            if row["source_conversation"] in kept or row["line_id"] is None
            if belongs(row, row["line_id"] is not None or row["fact_id"] in facts)
        ]
        self.deeds = [
            row
            for row in self.deeds
            if row["source_conversation"] in kept or (row["line_id"] is None and wanted is None)
            if whispers or not row["whispered"]
        ]
        # Only `whispers=False` gets here with the whole memory wanted.
        self.game_notes = [
            row for row in self.game_notes if wanted is None and not row["whispered"]
        ]
        if wanted is not None:
            runs = {row["consolidation_id"] for row in self.facts}
            self.consolidations = [row for row in self.consolidations if row["id"] in runs]
        spoke = ArchivedLine.objects.filter(conversation__in=kept).values_list("speaker_id")
        named = {pk for (pk,) in spoke.distinct()}
        for rows in (
            self.conversations,
            self.recent,
            self.facts,
            self.audit,
            self.deeds,
            self.game_notes,
        ):
            named.update(row["speaker_id"] for row in rows)
        if wanted is None:
            named.update(row["id"] for row in self.speakers if row["muted"])
        self.speakers = [row for row in self.speakers if row["id"] in named]


def book_entries(books: Iterable[str]) -> Iterator[Row]:
    for book in books:
        yield from _paged(lore.stored(book).current(), "id")


def _place(line: str) -> dict[str, F]:
    return {f"source_{name}": F(f"{line}__{name}") for name in ("conversation", "number")}


def _rows(rows: QuerySet) -> list[Row]:
    return list(rows.order_by("pk").values())


def _paged(rows: QuerySet, key: str) -> Iterator[Row]:
    last = 0
    while page := list(rows.filter(**{f"{key}__gt": last}).order_by(key).values()[:PAGE_ROWS]):
        yield from page
        last = page[-1][key]
