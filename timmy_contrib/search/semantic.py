"""Search by meaning. These functions wait on a model, so they are for a worker."""

import heapq
from collections.abc import Mapping, Sequence
from functools import partial

from django.db import transaction
from django.db.models import Max

from ..agent.recall.query import Need, Query, read_intent
from ..engine.threads import on_reactor
from ..models import ArchivedLine
from ..models.search import LineVector
from .embedding_service import SEARCHED_LINES, EmbeddingService, VectorRow, current_service
from .vectors import cosines, roughly_nearest

BATCH_LINES = 64
MAX_UNSTORED_LINES = 1000  # of each conversation, embedded for a question but not stored
SHORTLIST_LINES = 300
RESULT_LINES = 120


def similar(query: Query, conversations: Sequence[int]) -> Mapping[int, float] | None:
    """The nearest lines by id, with cosines on MiniLM's scale. None without a question or model."""
    service = current_service()
    intent = read_intent(query) if service else None
    if service is None or intent is None or intent.need is not Need.QUESTION:
        return None
    asked = service.embed([intent.gist])
    scale = service.scale() if asked else None
    if asked is None or scale is None:
        return None
    found: dict[int, float] = {}
    for conversation in conversations:
        vectors = _shortlist(asked[0], conversation, service)
        if vectors is None:
            return None
        found |= cosines(asked[0], vectors)
    nearest = heapq.nlargest(RESULT_LINES, found.items(), key=lambda item: item[1])
    return {line_id: scale.nearness(cosine) for line_id, cosine in nearest}


def embed_pending(conversation_id: int) -> bool:
    """Store embeddings for one batch of lines. True while more remain."""
    service = current_service()
    if service is None:
        return False
    lines = _lacking(conversation_id, service.name, limit=BATCH_LINES + 1)
    batch = lines[:BATCH_LINES]
    vectors = service.embed([text for _, text in batch]) if batch else None
    if vectors is None:
        return False
    by_id = {line_id: vector for (line_id, _), vector in zip(batch, vectors, strict=True)}
    on_reactor(_store, by_id, service.name)
    return len(lines) > BATCH_LINES


def _shortlist(
    target: bytes, conversation: int, service: EmbeddingService
) -> dict[int, bytes] | None:
    lacking = _lacking(conversation, service.name, limit=MAX_UNSTORED_LINES, newest=True)
    fresh = service.embed([text for _, text in lacking])
    if fresh is None:
        return None
    vectors = {line_id: vector for (line_id, _), vector in zip(lacking, fresh, strict=True)}
    known = service.signs.current(conversation, partial(_page, conversation, service.name))
    nearest = roughly_nearest(target, known, limit=SHORTLIST_LINES)
    rows = LineVector.objects.filter(pk__in=nearest, model=service.name).values_list("pk", "values")
    return vectors | {pk: bytes(values) for pk, values in rows}


def _lacking(
    conversation: int, model: str, *, limit: int, newest: bool = False
) -> list[tuple[int, str]]:
    """Ids and texts. Lines are embedded in order, so these are the ones after the last done."""
    lines = ArchivedLine.objects.filter(
        conversation=conversation, number__gt=_last_done(conversation, model), redacted=False
    )
    return list(lines.order_by("-number" if newest else "number").values_list("pk", "text")[:limit])


@transaction.atomic
def _store(vectors: Mapping[int, bytes], model: str) -> None:
    # Some may have been forgotten while they were being embedded.
    lines = ArchivedLine.objects.filter(pk__in=list(vectors), redacted=False)
    LineVector.objects.filter(pk__in=list(vectors)).delete()
    LineVector.objects.bulk_create(
        LineVector(line_id=pk, conversation=held_in, number=n, model=model, values=vectors[pk])
        for pk, held_in, n in lines.values_list("pk", "conversation", "number")
    )


def _page(conversation: int, model: str, *, start: int, limit: int) -> list[VectorRow]:
    """Numbers, ids and vectors, from the line numbered `start`."""
    start = max(start, _last_done(conversation, model) - SEARCHED_LINES + 1)
    rows = LineVector.objects.filter(conversation=conversation, model=model, number__gte=start)
    ordered = rows.order_by("number").values_list("number", "pk", "values")
    return [(number, pk, bytes(values)) for number, pk, values in ordered[:limit]]


def _last_done(conversation: int, model: str) -> int:
    done = LineVector.objects.filter(conversation=conversation, model=model)
    return int(done.aggregate(last=Max("number"))["last"] or 0)
