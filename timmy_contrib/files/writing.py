"""Writing checked records into an empty memory. The caller holds the transaction."""

from collections.abc import Callable, Mapping
from typing import Any

from django.utils import timezone

from .. import models, search
from . import records
from .contents import Contents

BATCH_LINES = 500


class Writer:
    def __init__(self, memory: models.Memory, progress: Callable[[int], object]) -> None:
        self.memory, self.progress = memory, progress
        # From the file's ids to the database's.
        self.ids: dict[str, dict[Any, int]] = {
            name: {} for name in ("speaker", "conversation", "consolidation", "fact", "line")
        }

    def write(self, contents: Contents, characters: Mapping[int, Any]) -> None:
        own = {"memory": self.memory}
        for speaker in contents.all(records.Speaker):
            character = characters.get(speaker.id)
            deleted = speaker.deleted and character is None
            self._create(models.Speaker, speaker, character=character, deleted=deleted, **own)
        for conversation in contents.all(records.Conversation):
            # Due at once, so that the Script measures it and takes up any backlog.
            row = self._create(models.Conversation, conversation, due_at=timezone.now(), **own)
            models.ReflectionCursor.objects.create(
                conversation=row,
                gated_through=conversation.gated_through,
                closed_through=conversation.closed_through,
            )
        self._write_lines(contents.all(records.Line))
        for checkpoint in contents.all(records.Checkpoint):
            self._create(models.Checkpoint, checkpoint)
        for recent in contents.all(records.Recent):
            self._create(models.RecentConversation, recent)
        for run in contents.all(records.Consolidation):
            self._create(models.Consolidation, run, **own)
        self._write_facts(contents.all(records.Fact))
        for entry in contents.all(records.Audit):
            self._create(models.AuditEntry, entry, **own)
        for deed in contents.all(records.Deed):
            self._create(models.Deed, deed)
        for note in contents.all(records.GameNote):
            self._create(models.GameNote, note)

    def _write_lines(self, lines: list[records.Line]) -> None:
        for start in range(0, len(lines), BATCH_LINES):
            rows = [
                models.ArchivedLine(**{**self._fields(line), "name": line.name or self.memory.name})
                for line in lines[start : start + BATCH_LINES]
            ]
            search.index_many(models.ArchivedLine.objects.bulk_create(rows))
            self.progress(len(rows))
        # Read back, because not every database returns the ids from a bulk insert.
        for conversation, pk in self.ids["conversation"].items():
            saved = models.ArchivedLine.objects.filter(conversation=pk).values_list("number", "pk")
            self.ids["line"].update(((conversation, number), pk) for number, pk in saved)

    def _write_facts(self, facts: list[records.Fact]) -> None:
        for fact in facts:
            row = self._create(models.Fact, fact, memory=self.memory)
            row.sources.add(*(self.ids["line"][place] for place in fact.sources))
        ids = self.ids["fact"]
        for fact in facts:
            if fact.replaced_by:
                models.Fact.objects.filter(pk=ids[fact.id]).update(
                    replaced_by=ids[fact.replaced_by]
                )

    def _create(self, model: Any, record: Any, **given: Any) -> Any:
        row = model.objects.create(**{**self._fields(record), **given})
        if record.type in self.ids:
            self.ids[record.type][record.id] = row.pk
        self.progress(1)
        return row

    def _fields(self, record: records.Record) -> dict[str, Any]:
        fields = record.model_dump(
            exclude={"id", "sources", "replaced_by", "gated_through", "closed_through"}
        )
        for name in self.ids.keys() & fields.keys():
            key = fields.pop(name)
            fields[f"{name}_id"] = key and self.ids[name][key]
        for note in fields.get("notes", ()):
            note["speaker"] = note["speaker"] and self.ids["speaker"][note["speaker"]]
        return fields
