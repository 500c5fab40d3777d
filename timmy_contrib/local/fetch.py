"""From a model's name to a GGUF file on disk."""

import os
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from platformdirs import user_cache_path

from . import LocalModelError
from .convert import SOURCE_FILES, convert

SIZES = ("1.7B", "360M", "135M")
# Part of the cached file's name. Raise it when the conversion or the chat template changes.
CONVERSION = 1


def fetch(model: str) -> Path:
    """The GGUF file for a path, or for a SmolLM2 size or repository, downloaded if need be."""
    for size in SIZES:
        name = f"SmolLM2-{size}-Instruct"
        if model.lower() in (size.lower(), name.lower(), f"huggingfacetb/{name.lower()}"):
            # Four bits are faster, but the small models cannot spare the precision.
            return _fetch_smollm2(name, four_bit=size == "1.7B")
    path = Path(model).expanduser()
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise LocalModelError(
            f"Cannot read {model}: {error.strerror}. "
            f"Give the path of a GGUF file, or a size of SmolLM2: {', '.join(SIZES)}."
        ) from error
    if magic != b"GGUF":
        raise LocalModelError(f"{model} is not a GGUF file.")
    return path


def cache_directory() -> Path:
    return Path(os.environ.get("TIMMY_CACHE_DIR") or user_cache_path("timmy", appauthor=False))


def _fetch_smollm2(name: str, *, four_bit: bool) -> Path:
    target = cache_directory() / f"{name}-{'Q4_0' if four_bit else 'Q8_0'}-v{CONVERSION}.gguf"
    if target.exists():
        return target
    source = _download(f"HuggingFaceTB/{name}")
    partial = target.with_suffix(f".{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            convert(source, partial, name=name, four_bit=four_bit)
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


def _download(repository: str) -> Path:
    print(f"Fetching {repository} from Hugging Face. This is needed only once.", file=sys.stderr)
    try:
        paths = [hf_hub_download(repository, filename) for filename in SOURCE_FILES]
    except Exception as error:  # The hub's, its HTTP client's or its storage backend's.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise LocalModelError(
            f"Could not download {repository}: {cause}\n"
            "Check the connection and the free disk space, then run this again. "
            "Or give a GGUF file that you already have with --model."
        ) from error
    return Path(paths[-1]).parent
