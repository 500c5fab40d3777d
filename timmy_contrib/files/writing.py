"""Writing checked records into an empty memory. The caller holds the transaction."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from django.utils import timezone

from .. import models, search
from ..agent import upgrading
from ..agent.context_compressor import causes
from ..agent.echoes import Source
from ..agent.facts import Audience, Kind
from ..agent.lines import Line
from ..memory import entries
from ..models import Author, Part
from ..models.batches import batches
from . import records
from .parsing import Contents

BATCH_LINES = 500

_STATE = {"summary", "staff_summary", "notes"}  # renderings, from version 3 on


class Writer:
    def __init__(self, memory: models.Memory, progress: Callable[[int], object]) -> None:
        self.memory, self.progress = memory, progress
        # From the file's ids to the database's.
        self.ids: dict[str, dict[Any, int]] = defaultdict(dict)
        self.conversations: dict[int, models.Conversation] = {}
        self.lines: dict[tuple[int, int], Line] = {}
        self.entries: dict[int, models.Entry] = {}

    def write(self, contents: Contents, characters: Mapping[int, Any]) -> None:
        own = {"memory": self.memory}
        for speaker in contents.all(records.Speaker):
            character = characters.get(speaker.id)
            deleted = speaker.deleted and character is None
            self._create(models.Speaker, speaker, character=character, deleted=deleted, **own)
        for each in contents.all(records.Conversation):
            # Due at once, so that the Script measures it and takes up any backlog.
            row = self._create(models.Conversation, each, due_at=timezone.now(), **own)
            self.conversations[each.id] = row
        self._write_lines(contents.all(records.Line))
        for run in contents.all(records.Consolidation):
            self._create(models.Consolidation, run, **own)
        self._write_entries([*contents.all(records.Fact), *contents.all(records.Entry)])
        self._write_game_notes(contents.all(records.GameNote))
        if contents.header.version < records.FIRST_WITH_ENTRIES:
            self._convert(contents)
        else:
            self._write_history(contents)
        self.progress(len(contents.all(records.Recent)) + len(contents.all(records.Echo)))
        for logged in contents.all(records.Audit):
            about = {f"{name}_id": self.ids[name].get(logged.fact) for name in ("fact", "lore")}
            self._create(models.AuditEntry, logged, **about, **own)
        for deed in contents.all(records.Deed):
            is_private = deed.line and self.conversations[deed.line[0]].speaker_id
            self._create(models.Deed, deed, private=bool(deed.private or is_private))

    def _write_lines(self, lines: list[records.Line]) -> None:
        for batch in batches(lines, BATCH_LINES):
            rows = [
                models.ArchivedLine(**{**self._fields(line), "name": line.name or self.memory.name})
                for line in batch
            ]
            search.index_many(models.ArchivedLine.objects.bulk_create(rows))
            self.progress(len(rows))
        # Read back, because not every database returns the ids from a bulk insert.
        for key, conversation in self.conversations.items():
            for line in conversation.lines.order_by("number").plain():
                self.lines[key, line.number], self.ids["line"][key, line.number] = line, line.id
                if line.role == "player":
                    conversation.last_speaker = line.speaker
            conversation.save(update_fields=["last_speaker"])

    def _write_entries(self, given: Sequence[records.Fact | records.Entry]) -> None:
        drafts = {}
        for record in given:
            if isinstance(record, records.Fact) and record.kind is Kind.LORE:
                self.ids["lore"][record.id] = models.Lore.objects.create(
                    memory=self.memory,
                    subject=record.topic,
                    retired=record.status != "current",
                    dropped=record.dropped,
                    added_at=record.said_at,
                    **record.model_dump(include={"text", *records.StoredLore.model_fields}),
                ).pk
            else:
                drafts[record.id] = self._draft(record)
        self.entries = dict(zip(drafts, entries.add(list(drafts.values())), strict=True))
        self.ids["fact"] = {key: entry.pk for key, entry in self.entries.items()}
        replaced = [record for record in given if record.replaced_by and record.id in drafts]
        for record in replaced:
            self.entries[record.id].replaced_by_id = self.ids["fact"].get(record.replaced_by)
        rows = [self.entries[record.id] for record in replaced]
        models.Entry.with_hidden.bulk_update(rows, ["replaced_by"], batch_size=200)
        self.progress(len(given))

    def _draft(self, record: records.Fact | records.Entry) -> entries.Draft:
        sources = [self.lines[place] for place in record.sources]
        fields = record.model_dump(include={"kind", "text", "status", "staff_edited", "said_at"})
        fields["about_id"] = self.ids["speaker"].get(record.speaker)
        fields["ended_by_id"] = self.ids["line"].get(record.ended_by)
        if isinstance(record, records.Entry):
            details = {"tags", "updated", "first_number", "last_number"}
            details = details if record.part == Part.SITTING else {"lead"} & record.model_fields_set
            fields |= record.model_dump(include={"key", "author", "shelved", "position"})
            fields["details"] = record.model_dump(include=details)
            conversation = self.conversations[record.conversation]
            return entries.draft(conversation, Part(record.part), sources, **fields)
        fields |= {
            "memory": self.memory,
            "key": record.topic,
            "author": Author.STAFF if record.trusted else Author.PLAYER,
            "audience": record.audience,
            "confirmed_at": record.confirmed_at,
            "consolidation_id": self.ids["consolidation"].get(record.consolidation),
        }
        return models.Entry(**fields), sources

    def _write_game_notes(self, notes: Sequence[records.GameNote]) -> None:
        rows = (
            models.Entry(
                memory=self.memory,
                part=Part.GAME_NOTE,
                author=Author.GAME,
                about_id=self.ids["speaker"][note.speaker],
                audience=Audience.WHISPER if note.whispered else Audience.SPEAKER,
                key=note.key,
                text=note.text,
                said_at=note.at,
                confirmed_at=note.at,
            )
            for note in notes
        )
        self.progress(len(entries.add([(row, ()) for row in rows])))

    def _write_history(self, contents: Contents) -> None:
        ids = self.ids["fact"]
        for each in contents.all(records.Checkpoint):
            lists = {"entries": each.entries, "withdrawn": each.withdrawn}
            saved = {name: [ids[key] for key in keys if key in ids] for name, keys in lists.items()}
            self._create(models.Checkpoint, each, **saved)
        self._write_echoes(
            (self.lines[echo.reply], source)
            for echo in contents.all(records.Echo)
            if (source := self._source_of(echo))
        )

    def _source_of(self, echo: records.Echo) -> Source | None:
        if echo.line:
            return Source.of(self.lines[echo.line])
        entry = self.entries.get(echo.entry or 0)
        return entry and entry.as_source()

    def _write_echoes(self, links: Iterable[tuple[Line, Source]]) -> None:
        rows = (models.Echo.of(reply.id, source) for reply, source in links)
        models.Echo.objects.bulk_create(rows, batch_size=BATCH_LINES)

    def _convert(self, contents: Contents) -> None:
        """A file without entries has its summaries, notes and sittings as text."""
        people = dict(self.memory.speakers.values_list("pk", "name"))
        lines, history, recent = defaultdict(list), defaultdict(list), defaultdict(list)
        redacted = {(x.conversation, x.number) for x in contents.all(records.Line) if x.redacted}
        for place, line in self.lines.items():
            if place not in redacted:
                lines[place[0]].append(line)
        public = [each.pk for each in self.conversations.values() if each.speaker_id is None]
        links = list(upgrading.repeats(lines.values(), public))
        wrong = self._correct(contents, links)
        for checkpoint in contents.all(records.Checkpoint):
            history[checkpoint.conversation].append(checkpoint)
        for row in contents.all(records.Recent):
            recent[row.conversation].append(
                vars(row) | {"speaker": self.ids["speaker"][row.speaker]}
            )
        for record in contents.all(records.Conversation):
            conversation, checkpoints = self.conversations[record.id], history[record.id]
            states = [self._state(each) for each in (*checkpoints, record)]
            made = upgrading.history(states, recent[record.id], lines[record.id], people, wrong)
            own = {"conversation": conversation, "audience": conversation.audience}
            drafts = [
                (models.Entry(memory=self.memory, **own, **each.fields), each.sources)
                for each in made.entries
            ]
            ids = dict(zip(made.entries, (row.pk for row in entries.add(drafts)), strict=True))
            for each, (held, removed) in zip(checkpoints, made.states, strict=False):
                lists = {"entries": [ids[x] for x in held], "withdrawn": [ids[x] for x in removed]}
                self._create(models.Checkpoint, each, problems=causes(each.problems), **lists)
        self._write_echoes(links)

    def _correct(self, contents: Contents, links: list[tuple[Line, Source]]) -> upgrading.Wrong:
        """Mark what staff did to facts and lore, some of which only the log tells."""
        log = list(map(vars, contents.all(records.Audit)))
        by_staff = {self.ids["lore"].get(row["fact"]) for row in log if row["outcome"] == "retired"}
        read = self.memory.lore.filter(retired=True).exclude(source="")
        read.exclude(pk__in=by_staff - {None}).update(dropped=True)
        reworded = upgrading.reworded_facts(log)
        ids = self.ids["fact"]
        reworded = {ids[key]: text for key, text in reworded.items() if key in ids}
        models.Entry.with_hidden.filter(pk__in=reworded).update(staff_edited=True)
        facts = (
            vars(fact) | {"id": ids[fact.id], "sources": [self.lines[at] for at in fact.sources]}
            for fact in contents.all(records.Fact)
            if fact.id in ids
        )
        wrong = upgrading.corrections(facts, reworded, links)
        for pk in wrong:
            models.ArchivedLine.with_hidden.filter(pk=pk).update(corrected=True)
        return wrong

    def _state(self, record: records.Record) -> dict[str, Any]:
        state = record.model_dump()
        for note in state["notes"]:
            note["speaker"] = self.ids["speaker"].get(note["speaker"])
        return state

    def _create(self, model: Any, record: Any, **given: Any) -> Any:
        row = model._base_manager.create(**{**self._fields(record), **given})
        if "id" in vars(record):
            self.ids[record.type][record.id] = row.pk
        self.progress(1)
        return row

    def _fields(self, record: records.Record) -> dict[str, Any]:
        unused = {"noted_through"} if isinstance(record, records.Checkpoint) else set()
        fields = record.model_dump(exclude={"id", "fact", "gated_through", *_STATE, *unused})
        for name in fields.keys() & {"speaker", "conversation", "line"}:
            key = fields.pop(name)
            fields[f"{name}_id"] = key and self.ids[name][key]
        return fields
