"""Noticing what was meant to keep an entry secret, so that a slip never leaves it open."""

import re
from collections.abc import Iterable
from typing import Any
from unicodedata import normalize

from evennia.locks.lockhandler import get_all_lockfuncs

SHUT = "false()"  # the lock that nobody passes

_LOCK = r"(?<![^\W_])lock(?:s|ed|strings?)?"
_LOCK_FIELD = re.compile(rf"""{_LOCK}[\s"'*`]*+[:=]""", re.IGNORECASE)
_LOCK_AND_CALL = re.compile(rf"{_LOCK}\W++(?:\w++ ?: ?)?(?:not )?\w++\(", re.IGNORECASE)
_CALL = re.compile(r"\b(\w++)\(")
# What people and other programs call it when something is not for everyone.
_RESTRICTION = re.compile(
    r"(?:is |top )?(?:secret|private|hidden|spoiler|confidential|restricted|gm|dm)s?(?: notes?)?"
    r"|(?:\w+ ){1,3}only|only(?: \w+){1,3}|(?:visible|known|hidden|restricted) (?:to|by|from).*"
    r"|visibility|access|audience|permissions?|(?:\w+ )?filter.*"
    r"|(?:\w+ )?lock(?:s|ed|strings?)?|lock(?:s|ed)? .*"
)
_UNRESTRICTED = ("", "false", "no", "none", "0", "public", "all", "everyone")


def looks_like_lock(text: str) -> bool:
    """Whether it has "lock:", or calls one of the game's lock functions."""
    text = normalize("NFKC", text)
    calls = (name.lower() in get_all_lockfuncs() for name in _CALL.findall(text))
    return bool(_LOCK_FIELD.search(text)) or any(calls)


def has_lock(prose: str) -> bool:
    """Stricter, for text that may well speak of locks: it takes the word and then a call."""
    return any(map(looks_like_lock, _LOCK_AND_CALL.findall(normalize("NFKC", prose))))


def not_understood(text: str) -> ValueError:
    return ValueError(
        f"{text.strip()!r:.80} looks like a lock, but would not work as one. Write it as "
        "`<!-- pinned; lock: perm(Builder) -->`, with `;` between marks. If it is none, reword it."
    )


def words_in(name: str) -> list[str]:
    """Of a name such as `gmOnly`, `gm_only` or "GM only"."""
    return re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())


def restricts(name: str, value: Any = True) -> bool:
    """Whether a label ("GM only") or a field (`visibility: gm`) limits who is told."""
    is_set = bool(value) and str(value).strip().lower() not in _UNRESTRICTED
    return is_set and bool(_RESTRICTION.fullmatch(" ".join(words_in(name))))


def restriction_in(fields: Iterable[tuple[str, Any]]) -> str | None:
    """The name of a field, at any depth, that limits who is told or holds a lock."""
    waiting = list(fields)
    while waiting:
        name, value = waiting.pop()
        if isinstance(value, dict):
            waiting += [(f"{name}.{key}"[-200:], each) for key, each in value.items()]
        elif isinstance(value, list):
            waiting += [(name, each) for each in value]
        elif looks_like_lock(str(value)) or any(restricts(n, value) for n in name.split(".")):
            return name
    return None


def remark_on(label: str) -> str:
    return f"{label!r:.60} seems to limit who is told, so nobody is. Put a lock in its place."
