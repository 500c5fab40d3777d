"""Adding and changing one entry."""

from dataclasses import replace
from typing import Any

from django.db import transaction

from ...agent.facts import Outcome
from ...agent.lore import LoreEntry
from ...models import Lore
from ...text.text import one_line
from .. import audit
from .locks import checked_lock, looks_like_lock
from .owners import Owner, columns_of, stored


def checked(entry: LoreEntry) -> LoreEntry:
    """The entry as it will be stored. Raises `ValueError`."""
    entry = replace(
        entry,
        text="\n".join(filter(None, map(one_line, entry.text.splitlines()))),
        subject=one_line(entry.subject),
        keywords=tuple(dict.fromkeys(filter(None, map(one_line, entry.keywords)))),
        lock=one_line(entry.lock),
    )
    entry.check()
    if stray := next(filter(looks_like_lock, entry.keywords), None):
        raise ValueError(f"The keyword {stray!r} looks like a lock, and would not work as one.")
    return replace(entry, lock=checked_lock(entry.lock)) if entry.lock else entry


def new_row(owner: Owner, entry: LoreEntry) -> Lore:
    row = Lore(**columns_of(owner))
    row.set_entry(entry)
    return row


@transaction.atomic
def add(owner: Owner, entry: LoreEntry | str, *, by: str = "staff") -> Lore:
    """Raises `ValueError`. Adding what is there already gives that row the entry's options."""
    entry = checked(LoreEntry(text=entry) if isinstance(entry, str) else entry)
    same = stored(owner).current().filter(text=entry.text)
    if row := (same.filter(subject=entry.subject) if entry.subject else same).first():
        return edit(row, by=by, **{name: value for name, value in vars(entry).items() if value})
    row = new_row(owner, entry)
    row.save()
    audit.log_lore(row, Outcome.WRITTEN, f"by {by}")
    return row


@transaction.atomic
def edit(row: Lore, *, retire: bool | None = None, by: str = "staff", **changes: Any) -> Lore:
    """`changes` are fields of `LoreEntry`. `retire=False` brings it back. Raises `ValueError`."""
    row = Lore.objects.get(pk=row.pk)
    if changes and (entry := checked(replace(row.entry(), **changes))) != row.entry():
        row.set_entry(entry)
        row.save()
        audit.log_lore(row, Outcome.EDITED, f"by {by}")
    if retire is not None and retire != row.retired:
        row.retired, row.dropped = retire, False
        row.save()
        audit.log_lore(row, Outcome.RETIRED if retire else Outcome.RESTORED, f"by {by}")
    return row
