"""Checking the lock on an entry, and noticing one that stands where it would lock nothing."""

import re
from unicodedata import normalize

from evennia.locks.lockhandler import get_all_lockfuncs

_ACCESS_TYPE = re.compile(r"^\w+ ?: ?")
# Evennia's own `validate_lockstring` lets unknown functions pass.
_CALL = re.compile(r"(\w+)\([^():;]*\)")
_JOINED_CALLS = re.compile(r"(?:not )?f(?: (?:and|or) (?:not )?f)*", re.IGNORECASE)
_LOCK = r"(?<![^\W_])lock(?:s|ed|strings?)?"
_LOCK_FIELD = re.compile(rf"""{_LOCK}[\s"'*`]*+[:=]""", re.IGNORECASE)
_LOCK_AND_CALL = re.compile(rf"{_LOCK}\W++(?:\w++ ?: ?)?(?:not )?\w++\(", re.IGNORECASE)
_CALLED = re.compile(r"\b(\w++)\(")


def checked_lock(lock: str) -> str:
    """Evennia's locks begin with an access type, such as `read:`, which lore has no use for."""
    functions = _ACCESS_TYPE.sub("", lock).rstrip("; ")
    shape = _CALL.sub(lambda call: "f" if call[1] in get_all_lockfuncs() else "?", functions)
    if not _JOINED_CALLS.fullmatch(shape):
        raise ValueError(
            f"'{lock}' is not a lock. Use lock functions that the game has, joined by and, or "
            "and not: perm(Builder) or tag(guild)."
        )
    return functions


def looks_like_lock(text: str) -> bool:
    """Whether it has "lock:", or calls one of the game's lock functions."""
    text = normalize("NFKC", text)
    calls = (name.lower() in get_all_lockfuncs() for name in _CALLED.findall(text))
    return bool(_LOCK_FIELD.search(text)) or any(calls)


def has_lock(prose: str) -> bool:
    """Stricter, for text that may well speak of locks: it takes the word and then a call."""
    return any(map(looks_like_lock, _LOCK_AND_CALL.findall(normalize("NFKC", prose))))
