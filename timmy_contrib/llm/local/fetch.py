"""From a model's name to a GGUF file on disk. A checkpoint is converted with NumPy alone."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Quantization
from gguf import TokenType
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError
from numpy.typing import NDArray
from tqdm import tqdm

from . import MODELS, Family, LocalModelError, Model, cache_directory, fetch_file, find

SHARD_INDEX = "model.safetensors.index.json"
TEMPLATES = Path(__file__).with_name("templates")
_ROWS_AT_ONCE = 256
_HUB_FILE = re.compile(r"(\w[\w.-]*/\w[\w.-]*)/((?:\w[\w.+-]*/)*\w[\w.+-]*\.gguf)", re.I | re.A)


def fetch(model: str) -> Path:
    """The GGUF file for a name in MODELS, a path or `owner/repository/file.gguf` on the hub."""
    if known := find(model):
        return _converted(known)
    path = Path(os.path.expanduser(model))
    # A mistyped path into a folder that exists is reported as such, and not sent to the hub.
    if (on_hub := _HUB_FILE.fullmatch(model)) and not os.path.isdir(path.parent):
        path = _hub_file(*on_hub.groups())
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise LocalModelError(
            f"Cannot read {model}: {error.strerror}. Give one of {', '.join(MODELS)}; "
            "the path of a GGUF file; or owner/repository/file.gguf on Hugging Face."
        ) from error
    if magic != b"GGUF":
        raise LocalModelError(f"{model} is not a GGUF file.")
    return path


def _converted(model: Model) -> Path:
    target = cache_directory() / model.file_name
    if target.exists():
        return target
    source = _checkpoint(model.repository)
    partial = target.with_suffix(f".{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            convert(source, partial, model)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise LocalModelError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Free some space, or set TIMMY_CACHE_DIR to another folder."
        ) from error
    except (ValueError, KeyError) as error:
        raise LocalModelError(
            f"The download in {source} is damaged ({error}). Delete it and try again."
        ) from error
    return target


def _checkpoint(repository: str) -> Path:
    with _downloading(repository):
        source = fetch_file(repository, "config.json").parent
        with suppress(EntryNotFoundError):  # A model in one file has no index.
            fetch_file(repository, SHARD_INDEX)
        for name in ("tokenizer.json", *weight_files(source)):
            fetch_file(repository, name)
    return source


def _hub_file(repository: str, name: str) -> Path:
    # Once it is here, starting the server needs no connection and never swaps the model.
    with suppress(ValueError):  # The download reports a name that the hub would refuse.
        if isinstance(cached := try_to_load_from_cache(repository, name), str):
            return Path(cached)
    with _downloading(f"{repository}/{name}"):
        return Path(hf_hub_download(repository, name))


@contextmanager
def _downloading(what: str) -> Iterator[None]:
    print(f"Fetching {what} from Hugging Face. This is needed only once.", file=sys.stderr)
    try:
        yield
    except Exception as error:  # The hub's, its HTTP client's or its storage backend's.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise LocalModelError(
            f"Could not download {what}: {cause}\n"
            "Check the name, the connection and the free disk space, then run this again. "
            "Or give a GGUF file that you already have with --model."
        ) from error


def weight_files(source: Path) -> list[str]:
    """The checkpoint's shards, or its one file if it has no index."""
    if not (source / SHARD_INDEX).exists():
        return ["model.safetensors"]
    return sorted(set(json.loads((source / SHARD_INDEX).read_bytes())["weight_map"].values()))


def convert(source: Path, target: Path, model: Model) -> None:
    config = json.loads((source / "config.json").read_bytes())
    # For these families, llama.cpp's name for the architecture is the same.
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_name(model.name)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{model.quantization}"])
    _add_shape(writer, config)
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    _add_tokenizer(writer, config, tokenizer, model.family)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = [tensor for file in weight_files(source) for tensor in _read_tensors(source / file)]
    for key, weights in tqdm(tensors, desc="Converting", unit=" tensors", mininterval=0.5):
        if key.endswith("q_proj.weight"):
            weights = _interleave(weights, heads=config["num_attention_heads"])
        elif key.endswith("k_proj.weight"):
            weights = _interleave(weights, heads=config["num_key_value_heads"])
        gguf_name = names.get_name(key, try_suffixes=(".weight",)) or key
        if weights.ndim == 1:
            writer.add_tensor(gguf_name, _widen(weights))
            continue
        # The embedding is also the output layer, where rounding costs the most.
        kind = Quantization["Q8_0" if "embed" in key else model.quantization]
        writer.add_tensor(gguf_name, _quantize(weights, kind), raw_dtype=kind)

    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    if config["model_type"] == "granite":
        writer.add_attention_scale(config["attention_multiplier"])
        writer.add_embedding_scale(config["embedding_multiplier"])
        writer.add_residual_scale(config["residual_multiplier"])
        writer.add_logit_scale(config["logits_scaling"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], spec: dict[str, Any], family: Family
) -> None:
    tokens = {id: token for token, id in spec["model"]["vocab"].items()}
    kinds = dict.fromkeys(tokens, TokenType.NORMAL)
    for added in spec["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
    ids = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(family.pre_tokenizer)
    writer.add_token_list([tokens[id] for id in ids])
    writer.add_token_types([kinds[id] for id in ids])
    merges = spec["model"]["merges"]
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    if config["bos_token_id"] is not None:
        writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((TEMPLATES / family.template).read_text(encoding="utf-8"))


def _read_tensors(path: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    """Raw bfloat16 bits: NumPy has no such type, so the safetensors package cannot load them."""
    data = np.memmap(path, dtype=np.uint8, mode="r")
    body = 8 + int.from_bytes(data[:8].tobytes(), "little")
    header = json.loads(data[8:body].tobytes())
    header.pop("__metadata__", None)
    for key, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{key} is {entry['dtype']}, not BF16")
        start, end = entry["data_offsets"]
        yield key, data[body + start : body + end].view(np.uint16).reshape(entry["shape"])


def _interleave(weights: NDArray[np.uint16], *, heads: int) -> NDArray[np.uint16]:
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def _widen(bits: NDArray[np.uint16]) -> NDArray[np.float32]:
    return (np.asarray(bits, dtype=np.uint32) << 16).view(np.float32)


def _quantize(bits: NDArray[np.uint16], kind: Quantization) -> NDArray[np.uint8]:
    slices = (bits[row : row + _ROWS_AT_ONCE] for row in range(0, len(bits), _ROWS_AT_ONCE))
    return np.concatenate([gguf.quants.quantize(_widen(rows), kind) for rows in slices])
