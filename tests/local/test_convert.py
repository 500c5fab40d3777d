import gguf
import numpy as np
import pytest

from tests.local.checkpoint import HEADS, WIDTH, write_checkpoint
from timmy_contrib.llm.local import MODELS
from timmy_contrib.llm.local.fetch import convert


def converted(folder, choice, model_type, *, sharded=True):
    weights = write_checkpoint(folder, model_type, sharded=sharded)
    convert(folder, folder / "model.gguf", MODELS[choice])
    return weights, gguf.GGUFReader(folder / "model.gguf")


@pytest.mark.parametrize(("choice", "sharded", "error"), [("1.7B", 1, 0.13), ("135M", 0, 0.005)])
def test_every_weight_arrives_within_its_rounding(tmp_path, choice, sharded, error):
    weights, file = converted(tmp_path, choice, "llama", sharded=sharded)
    stored = {t.name: gguf.quants.dequantize(t.data, t.tensor_type) for t in file.tensors}
    assert len(stored) == len(weights)

    def gap(name, source, rows=slice(None)):
        return np.abs(stored[f"{name}.weight"] - weights[f"model.{source}.weight"][rows]).max()

    assert gap("output_norm", "norm") == 0
    assert gap("token_embd", "embed_tokens") < 0.005
    assert gap("blk.0.ffn_down", "layers.0.mlp.down_proj") < error
    size = WIDTH // HEADS
    pairs = [row + half for row in range(size // 2) for half in (0, size // 2)]
    assert gap("blk.0.attn_k", "layers.0.self_attn.k_proj", pairs) < error
    both_heads = pairs + [size + row for row in pairs]
    assert gap("blk.0.attn_q", "layers.0.self_attn.q_proj", both_heads) < error


def test_granite_keeps_its_scales(tmp_path):
    _, file = converted(tmp_path, "granite", "granite")
    keys = ("attention.scale", "embedding_scale", "residual_scale", "logit_scale")
    assert [file.fields[f"granite.{key}"].contents() for key in keys] == [0.125, 12, 0.25, 8]


def test_added_tokens_join_the_vocabulary(tmp_path):
    _, file = converted(tmp_path, "smollm3", "smollm3")
    tokens = file.fields["tokenizer.ggml.tokens"].contents()
    kinds = file.fields["tokenizer.ggml.token_type"].contents()
    assert list(zip(tokens, kinds, strict=True))[256:260] == [
        ("ab", gguf.TokenType.NORMAL),
        ("<|im_end|>", gguf.TokenType.CONTROL),
        ("<|im_start|>", gguf.TokenType.CONTROL),
        ("<think>", gguf.TokenType.USER_DEFINED),
    ]
