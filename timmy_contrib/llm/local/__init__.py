"""The models that run on this machine. Reading their table needs no extra package."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any


class LocalModelError(Exception):
    """The model cannot be had or served. The text tells the user what to do."""


@dataclass(frozen=True)
class Family:
    """What llama.cpp must be told that a checkpoint does not say."""

    pre_tokenizer: str
    # A file in templates/. The publishers' own add today's date, or leave out tool calls.
    template: str
    # Part of the cached file's name. Raise it when the conversion or the template changes.
    conversion: int = 1


@dataclass(frozen=True)
class Model:
    repository: str
    family: Family
    # Four bits are faster, but the smallest models cannot spare the precision.
    quantization: str = "Q4_0"

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.quantization}-v{self.family.conversion}.gguf"


GRANITE = Family("refact", "granite.jinja")
SMOLLM2 = Family("smollm", "smollm2.jinja")
SMOLLM3 = Family("smaug-bpe", "smollm3.jinja")

MODELS = {
    "granite": Model("ibm-granite/granite-3.3-2b-instruct", GRANITE),
    "smollm3": Model("HuggingFaceTB/SmolLM3-3B", SMOLLM3),
    "1.7B": Model("HuggingFaceTB/SmolLM2-1.7B-Instruct", SMOLLM2),
    "360M": Model("HuggingFaceTB/SmolLM2-360M-Instruct", SMOLLM2, "Q8_0"),
    "135M": Model("HuggingFaceTB/SmolLM2-135M-Instruct", SMOLLM2, "Q8_0"),
}
DEFAULT_MODEL = "granite"


def find(choice: str) -> Model | None:
    """The model with this short name, name or repository, in any letter case."""
    for short_name, model in MODELS.items():
        if choice.lower() in (short_name.lower(), model.name.lower(), model.repository.lower()):
            return model
    return None


def fetch_file(repository: str, file_name: str) -> Path:
    """Downloaded once. After that the hub is not asked."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file_name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file_name))


def load_tokenizer(repository: str) -> Any:
    return read_tokenizer(fetch_file(repository, "tokenizer.json"))


def read_tokenizer(path: Path) -> Any:
    """One that neither pads nor truncates."""
    from tokenizers import Tokenizer

    described = json.loads(path.read_bytes())
    tokenizer: Any = Tokenizer.from_str(
        json.dumps(described | {"padding": None, "truncation": None})
    )
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from version 1.0
