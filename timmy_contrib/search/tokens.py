"""A key as the database sees it."""

from collections.abc import Iterable
from hashlib import blake2b


def token(conversation: int, key: str) -> str:
    """Twelve hex digits.

    They mean the same to every tokenizer and are never query syntax. Each conversation has its
    own, so a look-up neither sees nor pays for the others.
    """
    return blake2b(f"{conversation} {key}".encode(errors="replace"), digest_size=6).hexdigest()


def tokens(conversation: int, keys: Iterable[str]) -> str:
    return " ".join(token(conversation, key) for key in keys)
