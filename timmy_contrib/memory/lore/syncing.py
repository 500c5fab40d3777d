"""Making the stored lore of one source match what that source now says."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Count, Max
from django.utils import timezone

from ...agent.facts import Outcome
from ...agent.lore import MAX_ENTRIES, LoreEntry
from ...models import Lore, Memory
from ...text.text import one_line
from .. import audit
from .changes import StoredEntry, pair_up
from .editing import checked, new_row
from .owners import Owner, stored

_WRITTEN = (
    *("text", "subject", "keywords", "pinned", "lock", "aloud"),
    *("source", "as_read", "retired", "dropped", "changed_at"),
)


@dataclass
class Changes:
    added: list[LoreEntry] = field(default_factory=list)
    updated: list[LoreEntry] = field(default_factory=list)
    retired: list[LoreEntry] = field(default_factory=list)
    unchanged: int = 0
    warnings: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return len(self.added) + len(self.updated) + len(self.retired)


def sync(
    owner: Owner, entries: Iterable[LoreEntry], *, source: str, dry_run: bool = False
) -> Changes:
    """Add, update and retire the entries that came from `source`: all of them, or none.

    Raises `ValueError`. All is planned first, because on SQLite a game waits for the transaction.
    """
    source = one_line(source)[-255:]
    if not source:
        raise ValueError("Lore that is read needs the name of its source.")
    read = _checked(entries)
    version = _version(owner)
    plan = _Plan(owner, source, read)
    if dry_run or not (plan.new or plan.changed or plan.retired):
        return plan.changes
    with transaction.atomic():
        stored(owner).filter(pk=0).update(source="")  # writing first takes SQLite's lock
        if _version(owner) != version:
            raise ValueError("This lore was changed while the file was read. Try again.")
        plan.save()
    return plan.changes


def _checked(entries: Iterable[LoreEntry]) -> list[LoreEntry]:
    read: dict[LoreEntry, None] = {}
    for number, entry in enumerate(entries, 1):
        if number > MAX_ENTRIES:
            raise ValueError(f"One source holds at most {MAX_ENTRIES} entries of lore.")
        try:
            read[checked(entry)] = None
        except ValueError as error:
            raise ValueError(f"Entry {number}, {_start_of(entry)}: {error}") from error
    return list(read)


def _start_of(entry: LoreEntry) -> str:
    return f'"{one_line(entry.text[:200])[:40]}"'


def _version(owner: Owner) -> dict[str, Any]:
    return dict(stored(owner).aggregate(Count("pk"), Max("changed_at")))


def _as_json(entry: LoreEntry) -> dict[str, Any]:
    return {**vars(entry), "keywords": list(entry.keywords)}


def _as_stored(row: Lore, source: str) -> StoredEntry:
    own, as_read = row.source == source, None
    if own and row.as_read:
        as_read = LoreEntry(**{**row.as_read, "keywords": tuple(row.as_read["keywords"])})
    by_staff = row.retired and not row.dropped
    return StoredEntry(row.pk, row.entry(), own, not row.retired, as_read, by_staff)


class _Plan:
    def __init__(self, owner: Owner, source: str, read: list[LoreEntry]) -> None:
        self.owner, self.source, self.changes = owner, source, Changes()
        self.new: list[Lore] = []
        self.changed: list[Lore] = []
        self.retired: list[int] = []
        rows = {row.pk: row for row in stored(owner).order_by("pk")}
        held = [_as_stored(row, source) for row in rows.values()]
        pairs = pair_up(read, held)
        for position, entry in enumerate(read):
            if before := pairs.get(position):
                self._update(rows[before.id], before, entry)
            else:
                self.new.append(self._with_source(new_row(owner, entry), entry))
                self.changes.added.append(entry)
        kept = {each.id for each in pairs.values()}
        for each in held:
            if each.own and each.current and each.id not in kept:
                self._retire(each)

    def _with_source(self, row: Lore, read: LoreEntry) -> Lore:
        row.source, row.as_read, row.changed_at = self.source, _as_json(read), timezone.now()
        return row

    def _update(self, row: Lore, before: StoredEntry, read: LoreEntry) -> None:
        entry, returns = before.after(read), not (before.current or before.retired_by_staff)
        if before.retired_by_staff:
            self.changes.warnings.append(f"{_start_of(read)} stays retired, as staff left it.")
        elif returns:
            self.changes.added.append(entry)
        elif entry != before.entry:
            self.changes.updated.append(entry)
        else:
            self.changes.unchanged += 1
        if entry.lock != read.lock:
            self.changes.warnings.append(
                f"{_start_of(entry)} keeps the lock that staff gave it: {entry.lock or 'none'}."
            )
        if returns:
            row.retired = row.dropped = False
        if returns or before.as_read != read:
            row.set_entry(entry)
            self.changed.append(self._with_source(row, read))

    def _retire(self, gone: StoredEntry) -> None:
        self.retired.append(gone.id)
        self.changes.retired.append(gone.entry)
        if gone.entry.lock and gone.entry.lock != gone.original.lock and self.new:
            self.changes.warnings.append(
                f"Staff had locked {_start_of(gone.entry)}, which is retired. "
                "If a new entry takes its place, lock that too."
            )

    def save(self) -> None:
        Lore.objects.bulk_create(self.new, batch_size=500)
        for row in self.changed:
            Lore.objects.filter(pk=row.pk).update(**{name: getattr(row, name) for name in _WRITTEN})
        Lore.objects.filter(pk__in=self.retired).update(
            retired=True, dropped=True, changed_at=timezone.now()
        )
        if isinstance(self.owner, Memory) and (changes := self.changes).total:
            counts = (
                f"{len(changes.added)} added, {len(changes.updated)} updated, "
                f"{len(changes.retired)} retired"
            )
            audit.log(self.owner.pk, Outcome.WRITTEN, f"lore from {self.source}: {counts}")
