"""Taking out of a note what its reader never sees: front matter and comments."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import yaml

from ...text.text import one_line
from ..textfiles import LineProblem, at_line
from . import marks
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
_GAP = "\0"  # where a comment stood; no text file has it


@dataclass
class Note:
    title: str = ""
    marks: Marks = field(default_factory=Marks)  # for the whole file
    rows: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # each row's number in the file
    row_marks: dict[int, list[Marks]] = field(default_factory=lambda: defaultdict(list))
    # Marks between blank lines, by the row before them: they are clear only after a heading.
    loose: dict[int, int] = field(default_factory=dict)
    unused_properties: list[str] = field(default_factory=list)
    unclosed_comment: int | None = None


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
                note.unclosed_comment = line
            with at_line(line):
                if given := marks.from_comment(comment["html"] or comment["obsidian"] or ""):
                    found.append((line, given))
            line += comment[0].count("\n")
        line += 1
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
        # This loader makes nothing but text, lists and mappings, so "no" stays a word.
        loaded = yaml.load(text.expandtabs(2), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", "")
        raise LineProblem(
            line + (mark.line if mark else 0),
            f"the front matter is not valid YAML ({cause or 'it cannot be read'}). "
            "A value with a colon or braces in it needs quotation marks.",
        ) from error
    if not isinstance(loaded, dict):
        raise LineProblem(line, "each line of front matter needs a name, a colon and a space.")
    given = {key.strip().lower(): value for key, value in loaded.items() if value}
    with at_line(line):
        note.marks = marks.from_mapping(given)
    title = given.pop("title", "")
    note.title = one_line(title) if isinstance(title, str) else ""
    note.unused_properties = [key for key in given if not marks.is_mark(key)]
