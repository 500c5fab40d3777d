"""Exact counts through tiktoken, from one of its own encodings or from a tokenizer.json."""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import regex
import tiktoken

from ...text.text import Counter

_BYTE_LEVEL_SPLIT = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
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
    return _counter(tiktoken.get_encoding(name))


def from_file(path: Path) -> Counter:
    """Raises ValueError with the reason, unless the file holds a byte-level BPE tokenizer."""
    try:
        spec = json.loads(path.read_bytes())
        *first_splits, last_split = _splits(spec["pre_tokenizer"])
        encoding = tiktoken.Encoding(
            path.name,
            # tiktoken silently drops whatever its pattern does not match.
            pat_str=rf"{last_split}|[\s\S]",
            mergeable_ranks=_ranks(spec["model"]["vocab"]),
            special_tokens={},
        )
        return _counter(encoding, [regex.compile(split) for split in first_splits])
    except OSError as error:
        raise ValueError(f"it is neither a tiktoken name nor a file ({error.strerror})") from None
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, regex.error):
        raise ValueError("it is not the tokenizer.json of a byte-level BPE tokenizer") from None


def _splits(pre_tokenizer: dict[str, Any]) -> list[str]:
    steps = pre_tokenizer.get("pretokenizers", [pre_tokenizer])
    if not any(step["type"] == "ByteLevel" for step in steps):
        raise ValueError("not byte-level")
    patterns = []
    for step in steps:
        if step["type"] == "Digits":
            patterns.append(r"\p{N}" if step["individual_digits"] else r"\p{N}+")
        elif step["type"] != "ByteLevel":
            patterns.append(step["pattern"]["Regex"])
        elif step.get("use_regex", True):
            patterns.append(_BYTE_LEVEL_SPLIT)
    return patterns


def _ranks(vocabulary: dict[str, int]) -> dict[bytes, int]:
    # The file spells each unprintable byte as a character from U+0100 up.
    printable = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    byte_of = {chr(byte): byte for byte in printable}
    byte_of |= {chr(256 + n): byte for n, byte in enumerate(sorted({*range(256)} - printable))}
    ranks = {
        bytes(map(byte_of.__getitem__, token)): rank
        for token, rank in vocabulary.items()
        if byte_of.keys() >= set(token)
    }
    if len(set(ranks.values())) < len(ranks):
        raise ValueError("two tokens share an id")  # tiktoken would panic.
    # Some vocabularies leave out rare bytes, and tiktoken panics on meeting one.
    unused_rank = max(vocabulary.values()) + 1
    for byte in range(256):
        ranks.setdefault(bytes([byte]), unused_rank + byte)
    return ranks


def _counter(encoding: tiktoken.Encoding, first_splits: Sequence[Any] = ()) -> Counter:
    def count(text: str) -> int:
        step = _CHARACTERS_AT_ONCE
        pieces = [text[start : start + step] for start in range(0, len(text), step)]
        for pattern in first_splits:
            pieces = [part for piece in pieces for part in _isolate(pattern, piece)]
        return sum(len(encoding.encode_ordinary(piece)) for piece in pieces)

    return count


def _isolate(pattern: Any, text: str) -> list[str]:
    cuts = [0, *(edge for match in pattern.finditer(text) for edge in match.span()), len(text)]
    return [text[start:end] for start, end in pairwise(cuts) if end > start]
