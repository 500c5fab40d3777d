"""Stored embeddings. Each function is one short visit to the database."""

from collections.abc import Collection, Mapping

from django.db import transaction
from django.db.models import Max

from ..models import ArchivedLine
from ..models.search import LineVector


def lacking(
    conversation: int, model: str, *, limit: int, newest: bool = False
) -> list[tuple[int, str]]:
    """Ids and texts. Lines are embedded in order, so these are the ones after the last done."""
    lines = ArchivedLine.objects.filter(
        conversation=conversation, number__gt=_last_done(conversation, model), redacted=False
    )
    return list(lines.order_by("-number" if newest else "number").values_list("pk", "text")[:limit])


def store(vectors: Mapping[int, bytes], model: str) -> None:
    with transaction.atomic():
        # Some may have been forgotten while they were being embedded.
        lines = ArchivedLine.objects.filter(pk__in=list(vectors), redacted=False)
        LineVector.objects.filter(pk__in=list(vectors)).delete()
        LineVector.objects.bulk_create(
            LineVector(line_id=pk, conversation=held_in, number=n, model=model, values=vectors[pk])
            for pk, held_in, n in lines.values_list("pk", "conversation", "number")
        )


def page(
    conversation: int, model: str, *, start: int, within_last: int, limit: int
) -> list[tuple[int, int, bytes]]:
    """Numbers, ids and vectors, from the line numbered `start`."""
    start = max(start, _last_done(conversation, model) - within_last + 1)
    rows = LineVector.objects.filter(conversation=conversation, model=model, number__gte=start)
    ordered = rows.order_by("number").values_list("number", "pk", "values")
    return [(number, pk, bytes(values)) for number, pk, values in ordered[:limit]]


def read(line_ids: Collection[int], model: str) -> dict[int, bytes]:
    rows = LineVector.objects.filter(pk__in=line_ids, model=model).values_list("pk", "values")
    return {pk: bytes(values) for pk, values in rows}


def _last_done(conversation: int, model: str) -> int:
    done = LineVector.objects.filter(conversation=conversation, model=model)
    return int(done.aggregate(last=Max("number"))["last"] or 0)
