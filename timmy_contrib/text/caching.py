"""Caches of what players said. Make every such cache here, so that forgetting can empty it."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

KEPT_TEXTS = 4096
LONGEST_TEXT = 400

_clearers: list[Callable[[], None]] = []


def text_cache(*, maxsize: int) -> Callable[[Function], Function]:
    """An `lru_cache` that `clear` empties."""

    def decorate(function: Function) -> Function:
        cached = lru_cache(maxsize=maxsize)(function)
        _clearers.append(cached.cache_clear)
        return cast(Function, cached)

    return decorate


def cached_if_short(read: Callable[[str], Result]) -> Callable[[str], Result]:
    """Keeps the results for recent short texts. Callers share them, so they must be immutable."""
    cached = text_cache(maxsize=KEPT_TEXTS)(read)

    @wraps(read)
    def read_once(text: str) -> Result:
        return cached(text) if len(text) <= LONGEST_TEXT else read(text)

    return read_once


def clear() -> None:
    for clear_one in _clearers:
        clear_one()
