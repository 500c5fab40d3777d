"""Texts as vectors, from MiniLM on this machine or from an OpenAI-compatible endpoint."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, Protocol

from .client import Client
from .endpoint import Endpoint
from .errors import Failure
from .small_models import SmallModelError, vector
from .state import GUESS_SECONDS

LOCAL_NAME = "Xenova/all-MiniLM-L6-v2"  # Stored vectors are filed under this name of the model.
MAX_TEXT_CHARS = 1000  # small embedding models refuse more than 512 tokens
TIMEOUT_SECONDS = 20
HARMLESS_TEXT = "Good morning."


class EmbeddingError(Exception):
    """The text is for staff, and holds no key or address."""


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Vectors can be compared only if they were made under the same name."""
        ...

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """May download a model or wait on the network. Raises `EmbeddingError`."""
        ...


def embedder_for(setting: str | Mapping[str, Any]) -> Embedder:
    if isinstance(setting, str):
        return LocalEmbedder()
    return RemoteEmbedder(Endpoint.from_settings(setting))


class LocalEmbedder:
    name = LOCAL_NAME

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        try:
            return [vector(text[:MAX_TEXT_CHARS]) for text in texts]
        except SmallModelError as error:
            raise EmbeddingError(str(error)) from error


class RemoteEmbedder:
    """A batch that is refused is halved. A single text that is refused gets a vector of zeros."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.name = endpoint.model
        self._client = Client(endpoint)
        self._batch, self._batch_until = 0, 0.0

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        inputs = [text[:MAX_TEXT_CHARS].strip() or "." for text in texts]
        size = self._batch if time.monotonic() < self._batch_until else len(inputs) or 1
        # If the server refuses this too, the fault is not in the texts.
        zeros = cache(lambda: [0.0] * len(self._request([HARMLESS_TEXT])[0]))
        try:
            batches = (inputs[start : start + size] for start in range(0, len(inputs), size))
            return [vector for batch in batches for vector in self._halving(batch, zeros)[0]]
        except Failure as failure:
            # A server's own words may quote the lines.
            raise EmbeddingError(f"the endpoint failed: {failure.cause}") from None

    def _halving(
        self, texts: list[str], zeros: Callable[[], list[float]]
    ) -> tuple[list[list[float]], bool]:
        """The vectors, and whether they came from one request."""
        try:
            return self._request(texts), True
        except Failure as failure:
            # llama.cpp answers a text that is too long with a 500.
            if failure.affects_all and failure.status != 500:
                raise
        skipped = zeros()
        if len(texts) == 1:
            return [skipped], False
        half = (len(texts) + 1) // 2
        first, first_whole = self._halving(texts[:half], zeros)
        second, second_whole = self._halving(texts[half:], zeros)
        if first_whole and second_whole:  # So it was the size of the batch.
            self._batch, self._batch_until = half, time.monotonic() + GUESS_SECONDS
        return first + second, False

    def _request(self, texts: list[str]) -> list[list[float]]:
        answer = self._client.embed(texts, seconds=TIMEOUT_SECONDS)
        try:
            ordered = sorted(answer["data"], key=lambda item: item.get("index") or 0)
            vectors = [[float(value) for value in item["embedding"]] for item in ordered]
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise EmbeddingError("the endpoint's answer held no embeddings") from error
        if len(vectors) != len(texts) or not all(vectors):
            raise EmbeddingError("the endpoint's answer lacked embeddings")
        return vectors
