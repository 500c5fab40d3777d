"""A small BERT from the hub, run by CTranslate2."""

from collections.abc import Sequence
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import specs
from safetensors.numpy import load_file

from . import fetch_file, read_tokenizer
from .converting import Array, Weights, converted

CHARS_PER_TOKEN = 10  # more than any real text has
_HEADS = ("pooler.dense", "classifier")


class Encoder:
    """Making one may download and convert the model. It holds no lock of Python's as it runs."""

    def __init__(self, repository: str) -> None:
        folder = converted(repository, _spec, _HEADS)
        self.tokenizer = read_tokenizer(fetch_file(repository, "tokenizer.json"))
        self._heads = load_file(folder / "heads.safetensors")
        # One thread: the game and the chat model need the other cores.
        self._model = ctranslate2.Encoder(str(folder), compute_type="int8", intra_threads=1)

    def ids(self, text: str, most: int) -> list[int]:
        """The start of the text, between the marks that open and close a segment."""
        start = text[: most * CHARS_PER_TOKEN].encode(errors="replace").decode()
        *ids, closing = self.tokenizer.encode(start).ids
        return [*ids[:most], closing]

    def states(self, first: Sequence[int], second: Sequence[int] = ()) -> Array:
        """One for each token. A batch would be no quicker on a CPU, and would need padding."""
        types = [0] * len(first) + [1] * len(second)
        output = self._model.forward_batch([[*first, *second]], token_type_ids=[types])
        return np.array(output.last_hidden_state)[0]

    def head(self, name: str, states: Array) -> Array:
        return states @ self._heads[f"{name}.weight"].T + self._heads[f"{name}.bias"]


def _spec(config: dict[str, Any], weights: Weights) -> Any:
    def linear(spec: Any, *names: str) -> None:
        spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
        spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = (weights[f"{name}.LayerNorm.{x}"] for x in ("weight", "bias"))

    encoder = specs.TransformerEncoderSpec(
        *(config["num_hidden_layers"], config["num_attention_heads"]),
        pre_norm=False,
        activation=specs.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=specs.common_spec.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    words, types, positions = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "token_type", "position")
    )
    encoder.embeddings[0].weight = words
    encoder.embeddings[1].weight = types
    encoder.position_encodings.encodings = positions
    norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name, attention = f"encoder.layer.{number}", layer.self_attention
        linear(
            attention.linear[0], *(f"{name}.attention.self.{x}" for x in ("query", "key", "value"))
        )
        linear(attention.linear[1], f"{name}.attention.output.dense")
        norm(attention.layer_norm, f"{name}.attention.output")
        linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        linear(layer.ffn.linear_1, f"{name}.output.dense")
        norm(layer.ffn.layer_norm, f"{name}.output")
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary([str(number) for number in range(len(words))])  # It is given ids.
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec
