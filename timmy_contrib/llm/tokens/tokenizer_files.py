"""Exact counts, from one of tiktoken's encodings or from a tokenizer.json."""

from collections.abc import Callable, Sized
from pathlib import Path

import tiktoken

from ...text.text import Counter
from ..hub import read_tokenizer

# On one enormous run of letters or spaces, tiktoken is slow or overflows its stack.
_CHARACTERS_AT_ONCE = 20_000


def is_encoding(name: str) -> bool:
    return name in tiktoken.list_encoding_names()


def encoding_of(model: str) -> str | None:
    try:
        return tiktoken.encoding_name_for_model(model.removeprefix("openai/"))
    except KeyError:
        return None


def from_encoding(name: str) -> Counter:
    """Downloads at first use, with no time limit."""
    return _counter(tiktoken.get_encoding(name).encode_ordinary)


def from_file(path: Path) -> Counter:
    """Raises ValueError with the reason."""
    try:
        tokenizer = read_tokenizer(path)
    except OSError as error:
        raise ValueError(f"it is neither a tiktoken name nor a file ({error.strerror})") from None
    except Exception:  # `tokenizers` raises no narrower class.
        raise ValueError("it is not a tokenizer.json") from None
    return _counter(lambda text: tokenizer.encode(text, add_special_tokens=False).ids)


def _counter(encode: Callable[[str], Sized]) -> Counter:
    def count(text: str) -> int:
        text, step = text.encode(errors="replace").decode(), _CHARACTERS_AT_ONCE
        return sum(len(encode(text[at : at + step])) for at in range(0, len(text), step))

    return count
