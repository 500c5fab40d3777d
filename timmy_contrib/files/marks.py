"""What a Markdown file says about its entries, in comments and front matter.

Whatever was meant to keep an entry secret is noticed here, so that a slip never leaves it open.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from ..agent.lore import LoreEntry
from ..memory.lore import has_lock, looks_like_lock
from ..text.text import one_line
from ..validation import nearest
from .textfiles import LineProblem, at_line, yaml_values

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

SHUT = "false()"  # the lock that nobody passes

# What people and other programs call it when something is not for everyone.
_RESTRICTION = re.compile(
    r"(?:is |top )?(?:secret|private|hidden|spoiler|confidential|restricted|gm|dm)s?(?: notes?)?"
    r"|(?:\w+ ){1,3}only|only(?: \w+){1,3}|(?:visible|known|hidden|restricted) (?:to|by|from).*"
    r"|visibility|access|audience|permissions?|(?:\w+ )?filter.*"
    r"|(?:\w+ )?lock(?:s|ed|strings?)?|lock(?:s|ed)? .*"
)
_UNRESTRICTED = ("", "false", "no", "none", "0", "public", "all", "everyone")

MAX_FRONT_MATTER_CHARACTERS = 20_000

_FRONT_MATTER = re.compile(
    r"""\s*+---[ \t]*+\n(?=\s*+(?:#[^\n]*+\n)*+[ \t]*+["']?\w[^\n:]{0,60}:)"""
    r"(.*?\n)(?:---|\.\.\.)[ \t]*+(?:\n|\Z)",
    re.DOTALL,
)
# HTML's, Obsidian's and Templater's. One that is never closed hides the rest, as in an editor.
_COMMENT = re.compile(
    r"(?<!\\)(?:<!(?:--|[–—])(?P<html>.*?)(?:-->|[–—]>|(?P<open>\Z))"
    r"|%%(?P<obsidian>.*?)(?:%%|(?P<open_too>\Z))"
    r"|<%.*?(?:%>|\Z)|<(?P<code>script|style)\b.*?(?:</(?P=code)>|\Z))",
    re.DOTALL,
)
_LOCK_PROPERTY = re.compile(r"""(?im)^[ \t]*+["']?lock(?:s|ed)?["']? *+:(.*+(?:\n[ \t].*+)*+)""")
_TAG_OR_CALLOUT = re.compile(r"(?:(?<!\S)#|> ?\[!)([\w-]++)")
_NEVER_CLOSED = "this comment is never closed, and hides the rest."
_GAP = "\0"  # where a comment stood; no text file has it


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
    return Marks(locks=(SHUT,), shut_by=label)


def from_mapping(given: Mapping[str, Any]) -> Marks:
    """Keys that are no mark, and do not limit who is told, are passed over. Raises `ValueError`."""
    marks = Marks()
    for key, value in given.items():
        marks = marks.then(_mark(key, value))
    others = (field for field in given.items() if not is_mark(field[0]))
    tags = re.findall(
        r"[\w-]+", str([each for key, each in given.items() if key.lower() == "tags"])
    )
    label = restriction_in(others) or next(filter(restricts, tags), None)
    if label and not marks.locks:
        return replace(marks, locks=(SHUT,), shut_by=label)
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
    if looks_like_lock(comment):
        raise not_understood(comment)
    clauses = [re.split("[:=]", each, maxsplit=1) for each in re.split("[;,\n]", comment)]
    if label := next((each[0] for each in clauses if restricts(*each)), None):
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
        if stray := next(filter(looks_like_lock, listed), None):
            raise not_understood(stray)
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


@dataclass
class MarkedText:
    title: str = ""
    marks: Marks = field(default_factory=Marks)  # for the whole file
    rows: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # each row's number in the file
    row_marks: dict[int, list[Marks]] = field(default_factory=lambda: defaultdict(list))
    # Marks between blank lines, by the row before them: they are clear only after a heading.
    loose: dict[int, int] = field(default_factory=dict)
    properties: dict[str, Any] = field(default_factory=dict)  # all but the title and marks
    remarks: list[str] = field(default_factory=list)

    def reported(self, given: Marks, line: int) -> Marks:
        if given.shut_by:
            self.remarks.append(f"line {line}: {remark_on(given.shut_by)}")
        return given


def separate_marks(text: str) -> MarkedText:
    """Raises `LineProblem`."""
    note, line = MarkedText(), 1
    if front := _FRONT_MATTER.match(text):
        _read_front_matter(note, front[1], line=text.count("\n", 0, front.start(1)) + 1)
        text, line = text[front.end() :], front[0].count("\n") + 1
    comments = _COMMENT.finditer(text)
    above: list[tuple[int, Marks]] = []  # on lines of their own, since the last row
    for row in [*_COMMENT.sub(_GAP, text).split("\n"), ""]:
        first, found = line, []
        for _ in range(row.count(_GAP)):
            comment = next(comments)
            if comment.lastgroup in ("open", "open_too"):
                note.remarks.append(f"line {line}: {_NEVER_CLOSED}")
            with at_line(line):
                if given := _marks_in(comment):
                    found.append((line, note.reported(given, line)))
            line += comment[0].count("\n")
        line += 1
        if has_lock(row):
            raise LineProblem(first, str(not_understood(row.replace(_GAP, ""))))
        label = next(filter(restricts, _TAG_OR_CALLOUT.findall(row)), None)
        if label and not any(given.locks for _, given in found):
            given = note.reported(shut(label), first)
            if all(re.match(r"#[^#]|tags?:", word, re.IGNORECASE) for word in row.split()):
                note.marks = note.marks.then(given)  # Tags on a line of their own are the note's.
            else:
                found.append((first, given))
        if _GAP in row and not row.replace(_GAP, "").strip():
            above += found
            continue
        note.rows.append(row.replace(_GAP, ""))
        note.lines.append(first)
        if found:
            note.row_marks[len(note.rows) - 1] += [given for _, given in found]
        if above:
            _attach(note, above)
            above = []
    return note


def _marks_in(comment: re.Match[str]) -> Marks | None:
    if (words := comment["html"] or comment["obsidian"]) is not None:
        return from_comment(words)
    if has_lock(comment[0]):  # among code
        raise not_understood(comment[0])
    return None


def _attach(note: MarkedText, found: list[tuple[int, Marks]]) -> None:
    """Comments that stood just above the last row belong to the rows that they touch."""
    last = len(note.rows) - 1
    rows = [row for row in (last - 1, last) if row >= 0 and note.rows[row].strip()]
    if not rows:
        rows = [next((row for row in range(last, -1, -1) if note.rows[row].strip()), -1)]
        note.loose[rows[0]] = found[0][0]
    for row in rows:
        note.row_marks[row] += [given for _, given in found]


def _read_front_matter(note: MarkedText, text: str, *, line: int) -> None:
    if len(text) > MAX_FRONT_MATTER_CHARACTERS:
        raise LineProblem(
            line, f"front matter holds at most {MAX_FRONT_MATTER_CHARACTERS:,} characters."
        )
    loaded, *others = yaml_values(text, what="the front matter", line=line) or [None]
    if others or not isinstance(loaded, dict):
        raise LineProblem(line, "each line of front matter needs a name, a colon and a space.")
    given = {key.strip(): value for key, value in loaded.items() if value}
    with at_line(line):
        note.marks = note.reported(from_mapping(given), line)
    _refuse_stray_locks(text, line, understood=0 if note.marks.shut_by else len(note.marks.locks))
    for key, value in given.items():
        if key.lower() == "title":
            note.title = one_line(value) if isinstance(value, str) else ""
        elif not is_mark(key):
            note.properties[key] = value


def _refuse_stray_locks(text: str, line: int, *, understood: int) -> None:
    """YAML drops a key that is given twice, and takes `lock: #guild` for a comment."""

    def without_lock(found: re.Match[str]) -> str:
        nonlocal understood
        understood -= (is_set := bool(found[1].strip(" \t\n\"'[]")))
        return found[0] if is_set and understood < 0 else "\n" * found[0].count("\n")

    for number, row in enumerate(_LOCK_PROPERTY.sub(without_lock, text).split("\n"), line):
        if looks_like_lock(row):
            raise LineProblem(number, str(not_understood(row)))
