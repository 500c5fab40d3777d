"""BERT with one output, in NumPy, so that a small model needs no deep-learning framework."""

import json
import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Array = NDArray[np.float32]
Pair = tuple[Sequence[int], Sequence[int]]  # the token ids of two segments, with their marks


class Bert:
    def __init__(self, *, config: Path, weights: Path) -> None:
        self._config = json.loads(config.read_bytes())
        self._weights = {name.removeprefix("bert."): t for name, t in load_file(weights).items()}

    def logits(self, pairs: Sequence[Pair]) -> list[float]:
        """The pairs' tokens stand in one matrix, so nothing is spent on padding."""
        bounds = [0, *accumulate(len(first) + len(second) for first, second in pairs)]
        spans = [slice(start, end) for start, end in pairwise(bounds)]
        states = self._norm("embeddings", np.concatenate([self._embed(*pair) for pair in pairs]))
        *layers, last = range(self._config["num_hidden_layers"])
        for layer in layers:
            states = self._layer(layer, states, spans, states, spans)
        # Only the first token of each pair is read at the end.
        firsts = [slice(row, row + 1) for row in range(len(pairs))]
        states = self._layer(last, states[bounds[:-1]], firsts, states, spans)
        pooled = np.tanh(self._linear("pooler.dense", states))
        return [float(logit) for logit in self._linear("classifier", pooled)[:, 0]]

    def _embed(self, first: Sequence[int], second: Sequence[int]) -> Array:
        ids = [*first, *second]
        segments = [0] * len(first) + [1] * len(second)
        return (
            self._weights["embeddings.word_embeddings.weight"][ids]
            + self._weights["embeddings.position_embeddings.weight"][: len(ids)]
            + self._weights["embeddings.token_type_embeddings.weight"][segments]
        )

    def _layer(
        self, number: int, states: Array, rows: list[slice], context: Array, spans: list[slice]
    ) -> Array:
        """Each of `rows` in `states` attends to its span of `context`."""
        layer = f"encoder.layer.{number}"
        queries = self._heads(f"{layer}.attention.self.query", states)
        keys = self._heads(f"{layer}.attention.self.key", context)
        values = self._heads(f"{layer}.attention.self.value", context)
        attended = [
            _attend(queries[:, row], keys[:, span], values[:, span])
            for row, span in zip(rows, spans, strict=True)
        ]
        joined = np.concatenate(attended, axis=1).swapaxes(0, 1).reshape(states.shape)
        states = self._add(f"{layer}.attention.output", joined, states)
        widened = _gelu(self._linear(f"{layer}.intermediate.dense", states))
        return self._add(f"{layer}.output", widened, states)

    def _heads(self, name: str, states: Array) -> Array:
        heads = self._config["num_attention_heads"]
        return self._linear(name, states).reshape(len(states), heads, -1).swapaxes(0, 1)

    def _add(self, name: str, change: Array, states: Array) -> Array:
        return self._norm(name, self._linear(f"{name}.dense", change) + states)

    def _linear(self, name: str, states: Array) -> Array:
        result = states @ self._weights[f"{name}.weight"].T
        result += self._weights[f"{name}.bias"]
        return result

    def _norm(self, name: str, states: Array) -> Array:
        centred = states - states.mean(axis=1, keepdims=True)
        variance = (centred * centred).mean(axis=1, keepdims=True)
        centred /= np.sqrt(variance + self._config["layer_norm_eps"])
        centred *= self._weights[f"{name}.LayerNorm.weight"]
        centred += self._weights[f"{name}.LayerNorm.bias"]
        return centred


def _attend(queries: Array, keys: Array, values: Array) -> Array:
    scores = queries @ keys.swapaxes(1, 2) / math.sqrt(keys.shape[2])
    shares = np.exp(scores - scores.max(axis=2, keepdims=True))
    return np.asarray(shares @ values / shares.sum(axis=2, keepdims=True), dtype=np.float32)


def _gelu(states: Array) -> Array:
    """By the usual approximation, since NumPy has no error function. In place, for speed."""
    gate = states * states
    gate *= 0.0356774
    gate += 0.7978846
    gate *= states
    np.tanh(gate, out=gate)
    gate += 1
    gate *= states
    gate *= 0.5
    return gate
