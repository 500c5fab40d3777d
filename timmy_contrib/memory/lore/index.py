"""Each book, and each NPC's own lore, held in memory and ready to be searched.

A turn only asks the database whether any of it has changed. All of this is for a worker.
"""

import threading
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Max, QuerySet, Sum

from ...agent import lore
from ...agent.lore import LoreEntry
from ...engine.runtime import runtime
from ...engine.threads import on_reactor, start_job
from ...models import Lore, LoreVector, reusable
from ...models.batches import batches, pages
from ...search.embedding_service import current_service
from ...search.knowledge import Corpus
from .owners import Owner, stored

PAGE_ENTRIES = 250
EMBEDDED_AT_ONCE = 32  # entries; a reply waits for no more than these
MOST_HELD_ENTRIES = 50_000


class LoreVersion(NamedTuple):
    owner: Owner
    stamp: tuple[Any, ...]


def version_of(owner: Owner) -> LoreVersion | None:
    """None if it has no lore."""
    stamp = next(iter(_stamp(owner)), None)
    return stamp and LoreVersion(owner, stamp)


@reusable
def _stamp(owner: Owner) -> QuerySet:
    totals = {"count": Count("pk"), "sum": Sum("pk"), "changed": Max("changed_at")}
    return stored(owner).current().values("retired").annotate(**totals).values_list(*totals)


class LoreIndex(Corpus):
    def __init__(self, version: LoreVersion) -> None:
        super().__init__()
        self.version = version
        self.entries: dict[int, LoreEntry] = {}
        self._changed_at: dict[int, datetime] = {}
        self._model, self._embedding = "", threading.Lock()
        for page in pages(stored(version.owner).current().defer("as_read"), PAGE_ENTRIES):
            for row in page:
                entry = self.entries[row.pk] = row.entry()
                self._changed_at[row.pk] = row.changed_at
                self.index.add(row.pk, lore.searched(entry), entry.keywords)
        self.pinned = [pk for pk, entry in self.entries.items() if entry.pinned]

    def embed(self, *, wait: bool = False) -> None:
        """Load the stored vectors, and make those that are missing: many, in the background."""
        service = current_service()
        if service is None or (self._model == service.name and self.is_embedded):
            return
        if self._embedding.acquire(blocking=wait):
            steps = self._embedding_steps()
            if wait:
                list(steps)
            elif next(steps, False):
                start_job(list, steps)

    def _embedding_steps(self) -> Iterator[bool]:
        """Yields before each batch but the first."""
        try:
            if (service := current_service()) is None:
                return
            self.set_vectors({})
            self._model, made = service.name, self._stored_vectors(service.name)
            missing = [pk for pk in self.entries if pk not in made]
            for done, batch in enumerate(batches(missing, EMBEDDED_AT_ONCE)):
                if done:
                    yield True
                texts = {pk: lore.searched(self.entries[pk]) for pk in batch}
                if not (vectors := service.embed(list(chain.from_iterable(texts.values())))):
                    return
                in_order = iter(vectors)
                new = {pk: list(islice(in_order, len(each))) for pk, each in texts.items()}
                on_reactor(self._store, new)
                made |= new
            self.set_vectors({(pk, at): v for pk in made for at, v in enumerate(made[pk])})
        finally:
            self._embedding.release()

    def _stored_vectors(self, model: str) -> dict[int, list[bytes]]:
        found = {}
        for ids in batches(self.entries, PAGE_ENTRIES):
            for row in LoreVector.objects.filter(pk__in=ids, model=model):
                values = bytes(row.values)
                size = len(values) // row.passages
                if row.changed_at == self._changed_at[row.pk]:
                    found[row.pk] = [values[at : at + size] for at in range(0, len(values), size)]
        return found

    @transaction.atomic
    def _store(self, vectors: dict[int, list[bytes]]) -> None:
        LoreVector.objects.filter(pk__in=list(vectors)).delete()
        LoreVector.objects.bulk_create(
            LoreVector(
                lore_id=pk,
                model=self._model,
                changed_at=self._changed_at[pk],
                passages=len(vectors[pk]),
                values=b"".join(vectors[pk]),
            )
            for pk in Lore.objects.filter(pk__in=list(vectors)).values_list("pk", flat=True)
        )


_lock = threading.Lock()


def index_for(version: LoreVersion) -> LoreIndex:
    index = runtime.lore_indexes.get(version.owner)
    if index is None or index.version != version:
        index = LoreIndex(version)
    with _lock:
        runtime.lore_indexes.pop(version.owner, None)
        while (
            runtime.lore_indexes
            and sum(len(each.entries) for each in runtime.lore_indexes.values()) > MOST_HELD_ENTRIES
        ):
            del runtime.lore_indexes[next(iter(runtime.lore_indexes))]
        runtime.lore_indexes[version.owner] = index
    return index
