"""From a model's name to a GGUF file on disk."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import EntryNotFoundError
from platformdirs import user_cache_path

from . import LocalModelError
from .convert import SHARD_INDEX, convert, weight_files
from .models import MODELS, Model, find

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


def cache_directory() -> Path:
    return Path(os.environ.get("TIMMY_CACHE_DIR") or user_cache_path("timmy", appauthor=False))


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
        source = Path(hf_hub_download(repository, "config.json")).parent
        with suppress(EntryNotFoundError):  # A model in one file has no index.
            hf_hub_download(repository, SHARD_INDEX)
        for name in ("tokenizer.json", *weight_files(source)):
            hf_hub_download(repository, name)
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
