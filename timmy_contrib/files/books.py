"""The lore books in an export. Other NPCs read them too, so one that the game has is left alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..memory import lore
from ..models import Lore
from . import records


def add_missing(entries: Sequence[records.BookEntry]) -> Iterator[str]:
    """Yields a sentence for each book. The caller holds the transaction."""
    books = defaultdict(list)
    for entry in entries:
        row = Lore(subject=entry.topic, **entry.model_dump(exclude={"topic"}))
        books[entry.book].append(row)
    for book, rows in books.items():
        held = {row.entry() for row in lore.stored(book).current()}
        if not held:
            Lore.objects.bulk_create(rows, batch_size=500)
            yield f'The book "{book}" was added, with entries: {len(rows)}.'
        elif missing := {row.entry() for row in rows} - held:
            yield (
                f'This game has a book "{book}" already, which was left as it is. '
                f"Entries of the file that it lacks: {len(missing)}."
            )
