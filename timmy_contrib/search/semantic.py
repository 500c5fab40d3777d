"""Search by meaning. These functions wait on a model, so they are for a worker."""

import heapq
from collections.abc import Mapping, Sequence
from functools import partial

from ..agent.recall.query import Need, Query, read_intent
from ..engine.threads import on_reactor
from . import vector_rows
from .embedding_service import EmbeddingService, current_service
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
    lines = vector_rows.lacking(conversation_id, service.name, limit=BATCH_LINES + 1)
    batch = lines[:BATCH_LINES]
    vectors = service.embed([text for _, text in batch]) if batch else None
    if vectors is None:
        return False
    by_id = {line_id: vector for (line_id, _), vector in zip(batch, vectors, strict=True)}
    on_reactor(vector_rows.store, by_id, service.name)
    return len(lines) > BATCH_LINES


def _shortlist(
    target: bytes, conversation: int, service: EmbeddingService
) -> dict[int, bytes] | None:
    lacking = vector_rows.lacking(conversation, service.name, limit=MAX_UNSTORED_LINES, newest=True)
    fresh = service.embed([text for _, text in lacking])
    if fresh is None:
        return None
    vectors = {line_id: vector for (line_id, _), vector in zip(lacking, fresh, strict=True)}
    known = service.signs.current(
        conversation, partial(vector_rows.page, conversation, service.name)
    )
    nearest = roughly_nearest(target, known, limit=SHORTLIST_LINES)
    return vectors | vector_rows.read(nearest, service.name)
