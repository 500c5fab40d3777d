"""Facts as Markdown: one to a bullet, under headings, with ids in comments."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from markdown_it.token import Token

from ..agent.facts import MAX_FACT_CHARACTERS, Audience, Kind, StoredFact
from ..text.text import one_line, printable
from .markdown import PASTED_BULLET, is_between_digits, parser

AUDIENCE_NOTES = {Audience.SPEAKER: " (private)", Audience.WHISPER: " (whispered)"}

_PARSER = parser("table")
_SPECIAL = re.compile(r"[\\`*_\[\]<>&|#~%]|^[-+=]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])")
_HEADER = re.compile(r"<!--\s*timmy memory:(\d{1,18}) facts:([\d,\s]*)-->")
_SENTENCE_END = re.compile(r"(?<=[.!?]) |(?<=[。！？])(?=.)")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_BREAK = re.compile(r"<br ?/?>", re.IGNORECASE)
_ID = re.compile(r"\s*<!--\s*(?:fact|speaker):(\d{1,18})\s*-->")
_FRONT_MATTER = re.compile(r"\A---\n(?:\w[\w -]*:.*\n)(?:.*\n)*?---\n")
_TIGHT_HEADING = re.compile(r"(?m)^#{1,6}(?=[A-Z])")


@dataclass(frozen=True, kw_only=True)
class FileEntry:
    line: int
    last_line: int
    rows: str  # its text, with a newline for each <br>
    id: int | None = None
    heading: str = ""
    heading_id: int | None = None  # the speaker whom the heading names

    @property
    def text(self) -> str:
        return one_line(self.rows)


@dataclass(frozen=True, kw_only=True)
class Document:
    entries: tuple[FileEntry, ...]
    memory: int | None = None  # where it was exported from
    exported: frozenset[int] = frozenset()  # the facts it held then; only these can be deleted


def file_name(kind: Kind) -> str:
    return f"{kind.name}.md"


def escape(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", one_line(text)))


def write(
    kind: Kind,
    facts: Iterable[StoredFact],
    *,
    memory: int,
    comments: Mapping[int, str] | None = None,
) -> str:
    sections: dict[str, list[StoredFact]] = {"": []}
    for fact in facts:
        sections.setdefault(_heading(fact), []).append(fact)
    ids = ",".join(str(fact.id) for section in sections.values() for fact in section)
    blocks = [f"# {kind.name}", f"<!-- timmy memory:{memory} facts:{ids} -->"]
    for heading, section in sections.items():
        bullets = (_bullet(fact, (comments or {}).get(fact.id)) for fact in section)
        blocks += [heading, "\n".join(bullets)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def read(text: str) -> Document:
    """Each bullet, paragraph or table row is an entry."""
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), printable(text))
    tidy = _TIGHT_HEADING.sub(r"\g<0> ", PASTED_BULLET.sub(r"\1- ", text))
    entries = tuple(_entries(_PARSER.parse(tidy)))
    if header := _HEADER.search(text):
        exported = frozenset(map(int, re.findall(r"\d{1,18}", header[2])))
        return Document(entries=entries, memory=int(header[1]), exported=exported)
    return Document(entries=entries)


def pieces(text: str) -> list[str]:
    """A long passage, cut between sentences into pieces that are each short enough for a fact."""
    found: list[str] = []
    for sentence in _SENTENCE_END.split(text) if len(text) > MAX_FACT_CHARACTERS else [text]:
        if found and len(found[-1]) + len(sentence) < MAX_FACT_CHARACTERS // 2:
            found[-1] += f" {sentence}"
        else:
            found.append(sentence)
    return found


def _bullet(fact: StoredFact, comment: str | None) -> str:
    text = "<br>".join(map(escape, fact.text.split("\n")))
    return f"- {text} <!-- fact:{fact.id} -->" + (f" <!-- {comment} -->" if comment else "")


def _heading(fact: StoredFact) -> str:
    if fact.speaker is not None:
        note = AUDIENCE_NOTES.get(fact.audience, "")
        return f"## {escape(fact.name)}{note} <!-- speaker:{fact.speaker} -->"
    return f"## {escape(fact.topic)}" if fact.kind is Kind.LORE and fact.topic else ""


def _entries(tokens: list[Token]) -> Iterator[FileEntry]:
    heading, heading_id = "", None
    for tag, (first, last), text, marked in _blocks(tokens):
        if tag in ("h1", "h2", "h3", "h4", "h5", "h6"):
            is_title = tag == "h1" and text.upper() in Kind.__members__
            heading, heading_id = ("" if is_title else one_line(text)), marked
        elif text:
            yield FileEntry(
                line=first + 1,
                last_line=last,
                rows=text,
                id=marked,
                heading=heading,
                heading_id=heading_id,
            )


def _blocks(tokens: list[Token]) -> Iterator[tuple[str, list[int], str, int | None]]:
    """The HTML tag, span of lines, plain text and id of each block. A table row is one block."""
    tag, span = "", [0, 0]
    columns: list[str] = []
    cells: list[str] = []
    for token in tokens:
        span = token.map or span
        if token.type == "table_open":
            columns = []
        elif token.type == "tr_close":
            named = (f"{name}: {cell}" for name, cell in zip(columns, cells, strict=False) if cell)
            yield "tr", span, ", ".join(named), None
            cells = []
        elif token.type in ("fence", "code_block", "html_block"):
            yield "pre", span, one_line(_COMMENT.sub("", token.content)), None
        elif token.type != "inline":
            tag = token.tag
        elif tag in ("th", "td"):
            (columns if tag == "th" else cells).append(_text(token.children or [])[0])
        else:
            yield tag, span, *_text(token.children or [])


def _text(children: list[Token]) -> tuple[str, int | None]:
    parts, marked = [], None
    for position, child in enumerate(children):
        if child.type == "html_inline" and child.content.startswith("<!--"):
            if match := _ID.match(child.content):
                marked = int(match[1])
        elif child.type == "html_inline" and _BREAK.fullmatch(child.content):
            parts.append("\n")
        elif child.markup == "*" and is_between_digits(children, position):
            parts.append("*")  # 2*3*4 is a size, and as emphasis it would become 234.
        else:
            parts.append(" " if child.type.endswith("break") else child.content)
    return "\n".join(filter(None, map(one_line, "".join(parts).split("\n")))), marked
