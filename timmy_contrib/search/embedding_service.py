"""The configured embedding model, with what is worth keeping between questions."""

import threading
import time
from collections.abc import Callable, Sequence
from hashlib import blake2b
from itertools import islice
from typing import Any

from evennia.utils import logger

from .. import conf
from ..engine.runtime import runtime
from ..llm.embeddings import LOCAL_NAME, Embedder, EmbeddingError, embedder_for
from ..models.batches import batches
from .calibration import SAMPLE_TEXTS, Scale, measure
from .vectors import pack, signs

RETRY_SECONDS = 60
REQUEST_TEXTS = 64
CACHED_TEXTS = 5000
SEARCHED_LINES = 100_000  # the newest of a conversation; older ones are found by their words
CACHED_LINES = 200_000  # about 150 bytes each with MiniLM
PAGE_LINES = 2000

VectorRow = tuple[int, int, bytes]


class SignCache:
    """The sign bits of stored vectors, for the conversations asked about most recently."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: dict[int, tuple[VectorRow | None, dict[int, int]]] = {}

    def current(self, conversation: int, page: Callable[..., list[VectorRow]]) -> dict[int, int]:
        with self._lock:
            last, known = self._held.get(conversation, (None, {}))
        known = dict(known)
        while True:
            rows = page(start=last[0] if last else 0, limit=PAGE_LINES)
            if last and rows[:1] != [last]:  # lines were deleted or replaced
                last, known = None, {}
                continue
            known.update((line_id, signs(vector)) for _, line_id, vector in rows)
            last = rows[-1] if rows else None
            if len(rows) < PAGE_LINES:
                break
        _drop_oldest(known, keep=SEARCHED_LINES)
        with self._lock:
            self._held.pop(conversation, None)
            self._held[conversation] = (last, known)
            while sum(len(held) + 10 for _, held in self._held.values()) > CACHED_LINES:
                del self._held[next(iter(self._held))]
        return known


class EmbeddingService:
    def __init__(self, embedder: Embedder) -> None:
        self.name = embedder.name[:255]
        self.signs = SignCache()
        self._embedder = embedder
        self._lock = threading.Lock()
        self._vectors: dict[bytes, bytes] = {}
        self._retry_at: float | None = None  # set while the model is lost
        self._scale = Scale() if self.name == LOCAL_NAME else None

    @property
    def resting(self) -> bool:
        return self._retry_at is not None and time.monotonic() < self._retry_at

    def scale(self) -> Scale | None:
        """Measured at first use. None if the model is lost."""
        if self._scale is None and (vectors := self.embed(SAMPLE_TEXTS)):
            self._scale = measure(vectors)
        return self._scale

    def embed(self, texts: Sequence[str]) -> list[bytes] | None:
        """Packed vectors, or None if the model is lost."""
        keys = [blake2b(text.encode(errors="replace"), digest_size=12).digest() for text in texts]
        with self._lock:
            vectors = {key: self._vectors[key] for key in keys if key in self._vectors}
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in vectors}
        try:
            for batch in batches(missing, REQUEST_TEXTS):
                made = self._embedder.embed([missing[key] for key in batch])
                vectors.update(zip(batch, map(pack, made), strict=True))
                self._retry_at = None
        except EmbeddingError as error:
            if self._retry_at is None:
                logger.log_warn(f"Timmy recalls by words alone until embeddings are back: {error}")
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return None
        finally:
            with self._lock:
                self._vectors.update(vectors)
                _drop_oldest(self._vectors, keep=CACHED_TEXTS)
        return [vectors[key] for key in keys]


def current_service() -> EmbeddingService | None:
    """None when embeddings are off, and for a while after they failed."""
    setting = conf.get("EMBEDDINGS")
    if not setting:
        return None
    service = runtime.embedding_services.get(repr(setting))
    if service is None:
        runtime.embedding_services.clear()
        service = runtime.embedding_services.setdefault(
            repr(setting), EmbeddingService(embedder_for(setting))
        )
    return None if service.resting else service


def _drop_oldest(cache: dict[Any, Any], *, keep: int) -> None:
    for key in list(islice(cache, max(0, len(cache) - keep))):
        del cache[key]
