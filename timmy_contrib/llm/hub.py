"""Files of the small models that run in the game's process. They need the extra `semantic`."""

import json
from pathlib import Path
from typing import Any


def fetch(repository: str, file_name: str) -> Path:
    """Downloaded once. After that the hub is not asked."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file_name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(repository, file_name))


def load_tokenizer(repository: str) -> Any:
    return read_tokenizer(fetch(repository, "tokenizer.json"))


def read_tokenizer(path: Path) -> Any:
    """One that neither pads nor truncates."""
    from tokenizers import Tokenizer

    described = json.loads(path.read_bytes())
    tokenizer: Any = Tokenizer.from_str(
        json.dumps(described | {"padding": None, "truncation": None})
    )
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer  # from version 1.0
