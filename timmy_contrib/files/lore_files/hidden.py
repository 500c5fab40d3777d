"""Taking out of a note what its reader never sees: front matter and comments."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import yaml

from ...text.text import one_line
from ..textfiles import LineProblem, at_line
from . import locks, marks
from .marks import Marks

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


class _PlainLoader(yaml.BaseLoader):
    """It makes nothing but text, lists and mappings, so "no" stays a word."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.check_event(yaml.AliasEvent):  # A few of them can stand for billions of values.
            mark = self.peek_event().start_mark
            raise yaml.MarkedYAMLError(problem="a value cannot begin with *", problem_mark=mark)
        return super().compose_node(parent, index)


@dataclass
class Note:
    title: str = ""
    marks: Marks = field(default_factory=Marks)  # for the whole file
    rows: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # each row's number in the file
    row_marks: dict[int, list[Marks]] = field(default_factory=lambda: defaultdict(list))
    # Marks between blank lines, by the row before them: they are clear only after a heading.
    loose: dict[int, int] = field(default_factory=dict)
    properties: dict[str, Any] = field(
        default_factory=dict
    )  # front matter, without title and marks
    remarks: list[str] = field(default_factory=list)

    def reported(self, given: Marks, line: int) -> Marks:
        if given.shut_by:
            self.remarks.append(f"line {line}: {locks.remark_on(given.shut_by)}")
        return given


def uncover(text: str) -> Note:
    """Raises `LineProblem`."""
    note, line = Note(), 1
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
        if locks.has_lock(row):
            raise LineProblem(first, str(locks.not_understood(row.replace(_GAP, ""))))
        label = next(filter(locks.restricts, _TAG_OR_CALLOUT.findall(row)), None)
        if label and not any(given.locks for _, given in found):
            given = note.reported(marks.shut(label), first)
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
        return marks.from_comment(words)
    if locks.has_lock(comment[0]):  # among code
        raise locks.not_understood(comment[0])
    return None


def _attach(note: Note, found: list[tuple[int, Marks]]) -> None:
    """Comments that stood just above the last row belong to the rows that they touch."""
    last = len(note.rows) - 1
    rows = [row for row in (last - 1, last) if row >= 0 and note.rows[row].strip()]
    if not rows:
        rows = [next((row for row in range(last, -1, -1) if note.rows[row].strip()), -1)]
        note.loose[rows[0]] = found[0][0]
    for row in rows:
        note.row_marks[row] += [given for _, given in found]


def _read_front_matter(note: Note, text: str, *, line: int) -> None:
    if len(text) > MAX_FRONT_MATTER_CHARACTERS:
        raise LineProblem(
            line, f"front matter holds at most {MAX_FRONT_MATTER_CHARACTERS:,} characters."
        )
    try:
        loaded = yaml.load(text.expandtabs(2), _PlainLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "")
        raise LineProblem(
            line + (mark.line if mark else 0),
            f"the front matter is not valid YAML ({cause or 'it cannot be read'}). "
            "A value with a colon or braces in it needs quotation marks.",
        ) from error
    if not isinstance(loaded, dict):
        raise LineProblem(line, "each line of front matter needs a name, a colon and a space.")
    given = {key.strip(): value for key, value in loaded.items() if value}
    with at_line(line):
        note.marks = note.reported(marks.from_mapping(given), line)
    _refuse_stray_locks(text, line, understood=0 if note.marks.shut_by else len(note.marks.locks))
    for key, value in given.items():
        if key.lower() == "title":
            note.title = one_line(value) if isinstance(value, str) else ""
        elif not marks.is_mark(key):
            note.properties[key] = value


def _refuse_stray_locks(text: str, line: int, *, understood: int) -> None:
    """YAML drops a key that is given twice, and takes `lock: #guild` for a comment."""

    def without_lock(found: re.Match[str]) -> str:
        nonlocal understood
        understood -= (is_set := bool(found[1].strip(" \t\n\"'[]")))
        return found[0] if is_set and understood < 0 else "\n" * found[0].count("\n")

    for number, row in enumerate(_LOCK_PROPERTY.sub(without_lock, text).split("\n"), line):
        if locks.looks_like_lock(row):
            raise LineProblem(number, str(locks.not_understood(row)))
