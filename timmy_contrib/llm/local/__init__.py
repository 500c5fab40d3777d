"""The models that run on this machine. Reading their table needs no extra package."""

import json
import os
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

# Commits on the hub, so that a publisher's later change reaches no game untested.
REVISIONS = {
    "ibm-granite/granite-3.3-2b-instruct": "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "google/flan-t5-large": "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def find(choice: str) -> Model | None:
    """The model with this short name, name or repository, in any letter case."""
    for short_name, model in MODELS.items():
        if choice.lower() in (short_name.lower(), model.name.lower(), model.repository.lower()):
            return model
    return None


def cache_directory() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("TIMMY_CACHE_DIR") or user_cache_path("timmy", appauthor=False))


def converted_folder(repository: str) -> Path:
    return cache_directory() / f"{repository.partition('/')[2]}-{REVISIONS[repository][:8]}"


def fetch_file(repository: str, file_name: str) -> Path:
    """A file of a repository in `REVISIONS`. Once it is here, the hub is not asked again."""
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, file_name, revision=REVISIONS[repository]))


def read_tokenizer(path: Path) -> Any:
    """One that neither pads nor truncates."""
    from tokenizers import Tokenizer

    described = json.loads(path.read_bytes())
    tokenizer: Any = Tokenizer.from_str(
        json.dumps(described | {"padding": None, "truncation": None})
    )
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from version 1.0
