"""What a Markdown file says about its entries: keywords, a pin, a lock and "aloud"."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from ...agent.lore import LoreEntry
from ...text.text import one_line
from ...validation import nearest
from . import locks

_FIELDS = {
    **dict.fromkeys(("keywords", "keyword", "aliases", "alias"), "keywords"),
    **dict.fromkeys(("pinned", "pin"), "pinned"),
    **dict.fromkeys(("lock", "locks", "locked"), "lock"),
    "aloud": "aloud",
}
_SWITCHES = {"": True, "true": True, "yes": True, "false": False, "no": False}
_MARK = re.compile(r"(\w+)(?: ?[:=] ?(.*)| (\w+\(.*))?")
_OR = re.compile(r"(?<=\)) ?or ", re.IGNORECASE)
_MAX_ALTERNATIVES = 100


@dataclass(frozen=True)
class Marks:
    keywords: tuple[str, ...] = ()
    pinned: bool | None = None
    locks: tuple[str, ...] = ()
    aloud: bool | None = None
    shut_by: str = ""  # a label such as "GM only", which does not say who may be told

    def then(self, inner: "Marks") -> "Marks":
        """Keywords and locks add up. Leave to speak of one secret is no leave for another."""
        has_new_lock = not set(inner.locks) <= set(self.locks)
        aloud = None if has_new_lock and self.locks else self.aloud
        return Marks(
            tuple(dict.fromkeys(self.keywords + inner.keywords)),
            self.pinned if inner.pinned is None else inner.pinned,
            tuple(dict.fromkeys(self.locks + inner.locks)),
            aloud if inner.aloud is None else inner.aloud,
        )

    def on(self, entry: LoreEntry) -> LoreEntry:
        """Raises `ValueError`."""
        aloud = bool(self.aloud and self.locks)
        return replace(
            entry, keywords=self.keywords, pinned=bool(self.pinned), lock=self.lock, aloud=aloud
        )

    @property
    def lock(self) -> str:
        """Passed by whoever passes every lock. Evennia's locks have no brackets to group with."""
        ways: list[str] = []
        for lock in self.locks:
            choices = _OR.split(lock)
            if len(ways) * len(choices) > _MAX_ALTERNATIVES:
                raise ValueError("too many locks hold for this entry. Give it one.")
            ways = list(map(" and ".join, product(ways, choices))) if ways else choices
        return " or ".join(ways)


def is_mark(key: str) -> bool:
    return key.lower() in _FIELDS


def shut(label: str) -> Marks:
    return Marks(locks=(locks.SHUT,), shut_by=label)


def from_mapping(given: Mapping[str, Any]) -> Marks:
    """Keys that are no mark, and do not limit who is told, are passed over. Raises `ValueError`."""
    marks = Marks()
    for key, value in given.items():
        marks = marks.then(_mark(key, value))
    others = (field for field in given.items() if not is_mark(field[0]))
    tags = re.findall(
        r"[\w-]+", str([each for key, each in given.items() if key.lower() == "tags"])
    )
    label = locks.restriction_in(others) or next(filter(locks.restricts, tags), None)
    if label and not marks.locks:
        return replace(marks, locks=(locks.SHUT,), shut_by=label)
    return marks


def from_comment(comment: str) -> Marks | None:
    """None for an ordinary comment. Raises `ValueError`."""
    parts = list(filter(None, map(one_line, re.split("[;\n]", comment))))
    matches = list(map(_MARK.fullmatch, parts))
    given = [(each[1].lower(), each[2] or each[3] or "") for each in matches if each]
    marks = Marks()
    for key, value in given:
        marks = marks.then(_mark(key, value))
    if not any(is_mark(key) for key, _ in given):
        return _from_prose(comment)
    for part, match in zip(parts, matches, strict=True):
        if not (match and is_mark(match[1].lower())):
            raise ValueError(f"{part!r:.60} is not keywords, pinned, lock or aloud.")
    return marks


def _from_prose(comment: str) -> Marks | None:
    if locks.looks_like_lock(comment):
        raise locks.not_understood(comment)
    clauses = [re.split("[:=]", each, maxsplit=1) for each in re.split("[;,\n]", comment)]
    if label := next((each[0] for each in clauses if locks.restricts(*each)), None):
        return shut(label.strip())
    if len(clauses) > 1 and is_mark(clauses[0][0].strip().lower()):
        raise ValueError("put `;` between marks.")
    return None


def as_comment(entry: LoreEntry) -> str:
    """What goes between `<!--` and `-->`. Characters that would end it early are left out."""
    keywords = re.sub("[;>]", " ", ", ".join(entry.keywords))
    parts = (
        keywords and f"keywords: {keywords}",
        entry.pinned and "pinned",
        entry.lock and f"lock: {re.sub('(?<=[-–—])>', ' >', entry.lock)}",
        entry.aloud and "aloud",
    )
    return "; ".join(part for part in parts if part)


def _mark(key: str, value: Any) -> Marks:
    field = _FIELDS.get(key.lower())
    if field == "keywords":
        listed = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in listed):
            raise ValueError(f"{key} must be words, with commas between them.")
        if stray := next(filter(locks.looks_like_lock, listed), None):
            raise locks.not_understood(stray)
        words = (word for each in listed for word in re.split("[,，、]", each))
        return Marks(keywords=tuple(filter(None, (one_line(w).strip("[]\"'") for w in words))))
    if field == "lock":
        if not isinstance(value, str) or "(" not in value:
            raise ValueError(f"{key} needs an Evennia lock, such as `lock: perm(Builder)`.")
        return Marks(locks=(one_line(value),))
    if field:
        if (switch := _SWITCHES.get(value.lower()) if isinstance(value, str) else None) is None:
            raise ValueError(f"{key} must be true or false.")
        return Marks(pinned=switch) if field == "pinned" else Marks(aloud=switch)
    # A misspelt lock would leave a secret open.
    if isinstance(value, str) and re.match(r"\w+\(", value) and nearest(key, ["lock"]):
        raise ValueError(f"{key!r:.40} is not known. Did you mean lock?")
    return Marks()
