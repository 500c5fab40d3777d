"""Embeddings in little memory."""

import heapq
import math
from array import array
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

Key = TypeVar("Key")

_SIGN_DIGITS = bytes(ord("1") if 0 < byte < 128 else ord("0") for byte in range(256))


def pack(vector: Sequence[float]) -> bytes:
    """One signed byte for each dimension. Only the direction is kept."""
    if not all(map(math.isfinite, vector)):
        return bytes(len(vector))
    scale = 127 / (max(map(abs, vector)) or 1)
    return array("b", [round(value * scale) for value in vector]).tobytes()


def signs(packed: bytes) -> int:
    """One bit for each dimension. Vectors that point alike differ in few of them."""
    return int(packed.translate(_SIGN_DIGITS), 2)


def roughly_nearest(target: bytes, candidates: Mapping[Key, int], *, limit: int) -> list[Key]:
    wanted = signs(target)
    return heapq.nsmallest(limit, candidates, key=lambda i: (candidates[i] ^ wanted).bit_count())


def cosines(target: bytes, candidates: Mapping[Key, bytes]) -> dict[Key, float]:
    """A vector of another length, as after a change of model, is left out."""
    alike = {key: packed for key, packed in candidates.items() if len(packed) == len(target)}
    values = np.frombuffer(b"".join([target, *alike.values()]), np.int8)
    rows = values.reshape(1 + len(alike), len(target)).astype(float)
    lengths = np.linalg.norm(rows, axis=1).clip(min=1)
    # `@` would wake BLAS's threads, which spin while the model needs the cores.
    found = np.einsum("ij,j", rows[1:], rows[0]) / (lengths[1:] * lengths[0])
    return dict(zip(alike, found.tolist(), strict=True))
