"""A T5 from the hub, run by CTranslate2."""

from collections.abc import Sequence
from typing import Any

import ctranslate2
import numpy as np
from ctranslate2 import specs
from joblib import cpu_count

from . import fetch_file, read_tokenizer
from .converting import Array, Weights, converted

MOST_THREADS = 4


class T5:
    """Making one may download and convert the model. It holds no lock of Python's as it runs."""

    def __init__(self, repository: str) -> None:
        folder = converted(repository, _spec)
        self.tokenizer = read_tokenizer(fetch_file(repository, "tokenizer.json"))
        # A player is waiting whenever it runs.
        threads = min(cpu_count(), MOST_THREADS)
        self._model = ctranslate2.Translator(
            str(folder), compute_type="int8", intra_threads=threads
        )

    def write(self, prompt: str, most: int) -> str:
        [result] = self._model.translate_batch(
            [self._tokens(prompt)], beam_size=1, max_decoding_length=most
        )
        return str(self.tokenizer.decode([int(token) for token in result.hypotheses[0]]))

    def logits(self, prompt: str, openings: Sequence[str]) -> list[float]:
        """For each of these words as the first of its answer. Each has to be one token."""
        [result] = self._model.translate_batch(
            [self._tokens(prompt)], beam_size=1, max_decoding_length=1, return_logits_vocab=True
        )
        logits = np.array(result.logits[0][0]).ravel()
        return [float(logits[int(self._tokens(word)[0])]) for word in openings]

    def _tokens(self, text: str) -> list[str]:
        return list(map(str, self.tokenizer.encode(text.encode(errors="replace").decode()).ids))


def _spec(config: dict[str, Any], weights: Weights) -> Any:
    def joined(layer: str, parts: str) -> Array:
        return np.concatenate([weights.pop(f"{layer}.{part}.weight") for part in parts])

    spec = specs.TransformerSpec.from_config(
        (config["num_layers"], config["num_decoder_layers"]),
        config["num_heads"],
        activation=specs.Activation.GELUTanh,
        ffn_glu=True,
        relative_attention_bias=True,
        rms_norm=True,
    )
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = weights["shared.weight"]
    spec.decoder.projection.weight = weights["lm_head.weight"]
    reach = np.int32(config["relative_attention_max_distance"])
    for side, stack in (("encoder", spec.encoder), ("decoder", spec.decoder)):
        stack.scale_embeddings = False
        stack.layer_norm.gamma = weights[f"{side}.final_layer_norm.weight"]
        bias = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        for number, layer in enumerate(stack.layer):
            name, own, ffn = f"{side}.block.{number}.layer", layer.self_attention, layer.ffn
            own.relative_attention_bias, own.relative_attention_max_distance = bias, reach
            attentions: list[Any] = [(own, "SelfAttention", ("qkv", "o"))]
            if side == "decoder":
                attentions.append((layer.attention, "EncDecAttention", ("q", "kv", "o")))
            for at, (attention, kind, groups) in enumerate(attentions):
                attention.queries_scale = 1.0
                attention.layer_norm.gamma = weights[f"{name}.{at}.layer_norm.weight"]
                for linear, parts in zip(attention.linear, groups, strict=True):
                    linear.weight = joined(f"{name}.{at}.{kind}", parts)
            name = f"{name}.{len(attentions)}"
            ffn.layer_norm.gamma = weights[f"{name}.layer_norm.weight"]
            ffn.linear_0.weight, ffn.linear_0_noact.weight, ffn.linear_1.weight = (
                weights[f"{name}.DenseReluDense.{part}.weight"] for part in ("wi_0", "wi_1", "wo")
            )
    ids = [str(number) for number in range(config["vocab_size"])]  # It is given ids.
    spec.register_source_vocabulary(ids)
    spec.register_target_vocabulary(ids)
    spec.config.bos_token = spec.config.decoder_start_token = str(config["decoder_start_token_id"])
    spec.config.eos_token, spec.config.unk_token = str(config["eos_token_id"]), "2"
    return spec
