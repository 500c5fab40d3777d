"""The rows that an export holds, read so that a running game cannot make them disagree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import F, Max, Q, QuerySet

from ..agent.facts import Audience
from ..memory import lore
from ..models import ArchivedLine, AuditEntry, Checkpoint, Deed, Echo, Entry, Memory, Part

Values = dict[str, Any]

PAGE_ROWS = 1000


class Selection:
    """No transaction or cursor stays open: on SQLite either would stop the game from writing.

    Instead each table is read before those that it refers to, so no reference can dangle.

    Args:
        chosen: Only these conversations, and what stems from them.
        players: Only what is held on these speakers, by id.
    """

    def __init__(
        self,
        memory: Memory,
        chosen: Iterable[Any] | None,
        *,
        whispers: bool,
        players: Iterable[int] | None = None,
    ) -> None:
        self.players = None if players is None else set(players)
        self.is_whole = chosen is None and players is None
        own = {"conversation__memory": memory}
        self._last_checkpoint = Checkpoint.objects.filter(**own).aggregate(pk=Max("pk"))["pk"] or 0
        self._last_echo = Echo.objects.aggregate(pk=Max("pk"))["pk"] or 0
        self.audit = _rows(AuditEntry.objects.filter(memory=memory).annotate(**_place("line")))
        self.deeds = _rows(Deed.objects.filter(speaker__memory=memory).annotate(**_place("line")))
        entries = Entry.objects.filter(memory=memory).named().annotate(**_place("ended_by"))
        self.entries = list(entries.order_by("pk"))
        self.sources: dict[int, list[Values]] = defaultdict(list)
        links = Entry.sources.through.objects.filter(entry__memory=memory)
        for row in _rows(
            links.annotate(said_by=F("archivedline__speaker"), **_place("archivedline"))
        ):
            self.sources[row["entry_id"]].append(row)
        self.lore = _rows(memory.lore.all()) if self.is_whole else []
        self.consolidations = _rows(memory.consolidations.all())
        self.conversations = _rows(memory.conversations.all())
        self.speakers = _rows(memory.speakers.annotate(created=F("character__db_date_created")))
        if not (self.is_whole and whispers):
            self._narrow(chosen, whispers=whispers)

    def lines(self, conversation: Values) -> Iterator[Values]:
        rows = self._lines().filter(conversation=conversation["id"])
        return _paged(rows.filter(number__lte=conversation["last_number"]), "number")

    def checkpoints(self, conversation: Values) -> Iterator[Values]:
        rows = Checkpoint.objects.filter(conversation=conversation["id"])
        return _paged(rows.filter(pk__lte=0 if self.players else self._last_checkpoint), "id")

    def echoes(self, conversation: Values) -> Iterator[Values]:
        """A page of replies at a time: by their own ids, every page would sort them all."""
        rows = Echo.objects.filter(reply__conversation=conversation["id"], pk__lte=self._last_echo)
        rows = rows.annotate(reply_number=F("reply__number"), **_place("line"))
        lines = self._lines().filter(conversation=conversation["id"]).order_by("number")
        numbers, page = lines.values_list("number", flat=True), [0]
        while page := list(numbers.filter(number__gt=page[-1])[:PAGE_ROWS]):
            yield from _rows(rows.filter(reply_number__range=(page[0], page[-1])))

    def _lines(self) -> QuerySet:
        theirs = Q(speaker__in=self.players) | Q(conversation__speaker__in=self.players)
        return ArchivedLine.objects.filter(theirs) if self.players else ArchivedLine.objects.all()

    def _narrow(self, chosen: Iterable[Any] | None, *, whispers: bool) -> None:
        wanted = None if chosen is None else {getattr(each, "pk", each) for each in chosen}
        players = self.players
        self.conversations = [
            row
            for row in self.conversations
            if (wanted is None or row["id"] in wanted) and (whispers or row["kind"] != "whisper")
            if players is None or row["speaker_id"] in (None, *players)
        ]
        kept = {row["id"] for row in self.conversations}
        private = {row["id"] for row in self.conversations if row["speaker_id"]}
        whisperers = {row["speaker_id"] for row in self.conversations if row["kind"] == "whisper"}

        def is_open(audience: str, speaker: int | None) -> bool:
            if players and audience != Audience.EVERYONE and speaker not in players:
                return False
            return (
                audience != Audience.WHISPER or speaker in whisperers or (whispers and not wanted)
            )

        def belongs(entry: Entry) -> bool:
            links = self.sources[entry.pk]
            links[:] = [row for row in links if row["line_conversation"] in kept]
            if entry.conversation_id:
                is_kept = entry.conversation_id in kept
            else:
                is_kept = is_open(entry.audience, entry.about_id) and (
                    wanted is None or bool(links)
                )
            theirs = {entry.about_id, *(row["said_by"] for row in links)}
            return is_kept and (
                not players or bool(theirs & players) or entry.conversation_id in private
            )

        def is_theirs(row: Values) -> bool:
            return not players or row["speaker_id"] in players

        self.entries = list(filter(belongs, self.entries))
        facts = {entry.pk for entry in self.entries if entry.part == Part.FACT}
        self.audit = [
            row
            for row in filter(is_theirs, self.audit)
            if row["line_conversation"] in (None, *kept)
            and is_open(row["audience"], row["speaker_id"])
            if wanted is None or row["line_id"] or row["fact_id"] in facts
        ]
        self.deeds = [
            row
            for row in filter(is_theirs, self.deeds)
            if row["line_conversation"] in kept or (row["line_id"] is None and wanted is None)
            if whispers or not row["whispered"]
        ]
        if not self.is_whole:
            runs = {entry.consolidation_id for entry in self.entries}
            self.consolidations = [row for row in self.consolidations if row["id"] in runs]

        spoke = self._lines().filter(conversation__in=kept).values_list("speaker_id", flat=True)
        named = {*spoke.distinct(), *(entry.about_id for entry in self.entries)}
        named |= {row["speaker_id"] for row in (*self.conversations, *self.audit, *self.deeds)}
        if wanted is None:
            named.update(row["id"] for row in self.speakers if row["muted"] or whispers)
        self.speakers = [
            row
            for row in self.speakers
            if row["id"] in named and (not players or row["id"] in players)
        ]


def book_entries(books: Iterable[str]) -> Iterator[Values]:
    for book in books:
        yield from _paged(lore.stored(book).current(), "id")


def _place(line: str) -> dict[str, F]:
    return {f"line_{name}": F(f"{line}__{name}") for name in ("conversation", "number")}


def _rows(rows: QuerySet) -> list[Values]:
    return list(rows.order_by("pk").values())


def _paged(rows: QuerySet, key: str) -> Iterator[Values]:
    last = 0
    while page := list(rows.filter(**{f"{key}__gt": last}).order_by(key).values()[:PAGE_ROWS]):
        yield from page
        last = page[-1][key]
