"""The archive as ranking sees it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from django.db.models import QuerySet

from ..agent.lines import Line
from ..agent.recall.index import IndexEntry, Place, Probe, exchange_with, place_of, split_place
from ..models import ArchivedLine, Conversation, reusable
from ..models.archive import LINE_COLUMNS, plain_lines
from ..models.batches import batches
from .backends import BACKENDS, Lookup, backend_name, token, tokens

_BATCH = 400  # lines in one query


class StoredIndex:
    """Every line leaves through `_with_tokens`, which is what keeps other conversations out.

    `conversations` are ids. A mapping of each to the number of its last line spares a query.
    """

    def __init__(
        self,
        conversations: Collection[int] | Mapping[int, int],
        *,
        only_speaker: int | None = None,
    ) -> None:
        self._conversations = conversations
        self._only_speaker = only_speaker

    @cached_property
    def sizes(self) -> dict[int, int]:
        if isinstance(self._conversations, Mapping):
            return dict(sorted(self._conversations.items()))
        known = Conversation.objects.filter(pk__in=self._conversations).order_by("pk")
        return dict(known.values_list("pk", "last_number"))

    def newest(self, probes: Sequence[Probe], *, limit: int) -> list[list[Place]]:
        required = () if self._only_speaker is None else (exchange_with(self._only_speaker),)
        lookups = [
            Lookup(conversation, size, tokens(conversation, (*probe, *required)))
            for probe in probes
            for conversation, size in self.sizes.items()
        ]
        numbers = iter(BACKENDS[backend_name()](lookups, limit) if lookups else ())
        return [
            [place_of(conversation, n) for conversation in self.sizes for n in next(numbers)]
            for _ in probes
        ]

    def read(self, places: Collection[Place], *, keys: Collection[str]) -> dict[Place, IndexEntry]:
        numbers = defaultdict(list)
        for conversation, number in map(split_place, places):
            numbers[conversation].append(number)
        entries = {}
        for conversation, wanted in numbers.items():
            sought = [(key, token(conversation, key)) for key in keys]
            for line, held in self._with_tokens(conversation, wanted):
                has = frozenset([key for key, hashed in sought if hashed in held])
                entries[place_of(conversation, line.number)] = IndexEntry(line, has)
        return entries

    def locate(self, line_ids: Collection[int]) -> dict[int, Place]:
        if not line_ids:
            return {}
        lines = ArchivedLine.objects.filter(pk__in=list(line_ids))
        rows = list(lines.values_list("pk", "conversation", "number"))
        return {
            line_id: place_of(conversation, number)
            for line_id, conversation, number in rows
            if conversation in self.sizes
        }

    def _with_tokens(self, conversation: int, numbers: list[int]) -> Iterator[tuple[Line, str]]:
        for batch in batches(numbers if conversation in self.sizes else (), _BATCH):
            rows = list(_indexed(conversation, self._only_speaker).filter(number__in=batch))
            lines = plain_lines(row[1:] for row in rows)
            yield from zip(lines, (row[0] for row in rows), strict=True)


@reusable
def _indexed(conversation: int, only_speaker: int | None) -> QuerySet:
    rows = ArchivedLine.objects.filter(
        conversation_id=conversation, redacted=False, indexed__isnull=False
    )
    if only_speaker is not None:
        rows = rows.filter(speaker_id=only_speaker)
    return rows.values_list("indexed__tokens", *LINE_COLUMNS)
