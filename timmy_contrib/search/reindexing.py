"""Making the stored keys of lines and facts anew, after the rules that make them have changed.

Each row's keys are replaced where they stand, newest first, so recall goes on working. A row not
yet reached is found by whichever of its keys did not change.
"""

from collections.abc import Iterator

from django.db import transaction

from ..agent.recall.index import INDEX_VERSION
from ..engine.threads import on_reactor
from ..models import ArchivedLine, Entry, IndexedLine, IndexProgress
from .indexing import entry_for

BATCH_LINES = 100
BATCH_CHARS = 20_000
BATCH_FACTS = 25


def rebuild() -> Iterator[int]:
    """Does what is left to do, and yields the number of rows in each batch."""
    progress = on_reactor(_progress)
    while progress.next_fact:
        yield on_reactor(_redo_facts, progress)
    while progress.next_line:
        rows = _next_lines(progress)
        on_reactor(_replace, progress, [entry_for(row) for row in rows])
        yield len(rows)


def start_over() -> IndexProgress:
    """Rows added from now on get the current keys as they are saved."""
    newest = {
        name: model.objects.order_by("pk").values_list("pk", flat=True).last() or 0
        for name, model in (("next_line", ArchivedLine), ("next_fact", Entry))
    }
    progress = IndexProgress(pk=1, version=INDEX_VERSION, **newest)
    progress.save()
    return progress


def _progress() -> IndexProgress:
    return IndexProgress.objects.filter(version=INDEX_VERSION).first() or start_over()


def _redo_facts(progress: IndexProgress) -> int:
    facts = list(
        Entry.objects.facts().filter(pk__lte=progress.next_fact).order_by("-pk")[:BATCH_FACTS]
    )
    progress.next_fact = facts[-1].pk - 1 if facts else 0
    with transaction.atomic():
        progress.save(update_fields=["next_fact"])
        for fact in facts:
            if (terms := fact.current_terms()) != fact.terms:
                Entry.objects.filter(pk=fact.pk, terms=fact.terms).update(terms=terms)
    return len(facts)


def _next_lines(progress: IndexProgress) -> list[ArchivedLine]:
    searchable = ArchivedLine.objects.filter(redacted=False, awaiting_reply=False)
    rows, chars = [], 0
    for row in searchable.filter(pk__lte=progress.next_line).order_by("-pk")[:BATCH_LINES]:
        rows.append(row)
        if (chars := chars + len(row.text)) >= BATCH_CHARS:
            break
    return rows


@transaction.atomic
def _replace(progress: IndexProgress, entries: list[IndexedLine]) -> None:
    progress.next_line = entries[-1].pk - 1 if entries else 0
    progress.save(update_fields=["next_line"])
    # Some may have been erased or redacted while their keys were being made.
    left = ArchivedLine.objects.filter(pk__in=[entry.pk for entry in entries], redacted=False)
    stored = dict(left.values_list("pk", "indexed__tokens"))
    stale = [entry for entry in entries if stored.get(entry.pk, entry.tokens) != entry.tokens]
    IndexedLine.objects.filter(pk__in=[entry.pk for entry in stale]).delete()
    IndexedLine.objects.bulk_create(stale)
