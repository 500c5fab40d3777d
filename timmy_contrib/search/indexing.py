"""Keeping the index in step with the archive."""

from collections.abc import Iterable, Iterator

from django.db import OperationalError, connection, transaction
from evennia.utils import logger

from ..agent.recall.index import keys_of
from ..engine.threads import on_reactor
from ..models import ArchivedLine
from ..models.batches import batches
from ..models.search import IndexedLine, LineVector
from .backends import FTS_TABLE, backend_name, tokens

_BATCH = 500
_MERGED_PAGES = 50


def index(row: ArchivedLine) -> None:
    """Make a saved line searchable. One that already is stays as it is."""
    index_many([row])


def index_many(rows: Iterable[ArchivedLine]) -> None:
    for batch in batches((entry_for(row) for row in rows if not row.redacted), _BATCH):
        IndexedLine.objects.bulk_create(batch, ignore_conflicts=True)


def entry_for(row: ArchivedLine) -> IndexedLine:
    return IndexedLine(
        line_id=row.pk or _id_of(row),
        conversation=row.conversation_id,
        number=row.number,
        tokens=tokens(row.conversation_id, keys_of(row.plain())),
    )


def _id_of(row: ArchivedLine) -> int:
    """On MySQL, `bulk_create` leaves the ids unset."""
    return int(ArchivedLine.objects.get(conversation=row.conversation_id, number=row.number).pk)


def unindex(line_ids: Iterable[int]) -> None:
    """For a batch of lines that stay in the archive. Deleted ones leave the index by themselves."""
    ids = list(line_ids)
    for model in (IndexedLine, LineVector):
        model.objects.filter(pk__in=ids).delete()


def scrub() -> None:
    """Call once after deleting lines, to remove what SQLite still holds of them."""
    for _ in scrub_in_steps():
        pass


def merge_in_steps() -> None:
    """Between batches of deletions. Left to itself, FTS5 does this work in far longer stretches."""
    while connection.vendor == "sqlite" and on_reactor(_merge, _MERGED_PAGES):
        pass


def scrub_in_steps() -> Iterator[None]:
    if connection.vendor != "sqlite":
        return
    # Until its segments are merged, FTS5 only notes a deletion beside the old entry.
    # A negative count begins a merge of them all, and a positive one goes on with it.
    pages = -_MERGED_PAGES
    while on_reactor(_merge, pages):
        pages = _MERGED_PAGES
        yield
    on_reactor(transaction.on_commit, _clean_file)


@transaction.atomic
def _merge(pages: int) -> bool:
    """Whether there was anything to merge."""
    if backend_name() != "fts5":
        return False
    command = f"INSERT INTO {FTS_TABLE} ({FTS_TABLE}, rank) VALUES (%s, %s)"
    with connection.cursor() as cursor:
        if pages < 0:
            # Or a few segments of new lines could make an unfinished merge look done.
            cursor.execute(command, ["usermerge", 2])
        before = connection.connection.total_changes
        cursor.execute(command, ["merge", pages])
        return bool(connection.connection.total_changes - before >= 2)


def _clean_file() -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA secure_delete")
            if cursor.fetchone() != (1,):  # freed pages were not zeroed, so rewrite the file
                cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    except OperationalError as error:
        logger.log_warn(f"Timmy: deleted lines may stay in the SQLite file until a VACUUM: {error}")
