"""A Markdown note as entries of lore: the words that a reader sees, a block at a time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import regex
from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from ..agent.lore import LoreEntry
from ..text.text import one_line, printable
from .marks import MarkedText, Marks, restricts, separate_marks, words_in
from .report import FoundLore, split_to_fit, subject_of
from .textfiles import LineProblem, at_line

MAX_LABEL_CHARACTERS = 80
MAX_NESTING = 40

# A bracket that is never closed, or that holds brackets within brackets, begins no link.
_NO_LINK = re.compile(r"!?\[(?!(?:\\.|[^\[\]]|\[(?:\\.|[^\[\]])*+\])*+\])")


def _plain_bracket(state: StateInline, silent: bool) -> bool:
    """The rule for links would look for its end again from every bracket around it."""
    if found := _NO_LINK.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("text", "", 0).content = found[0]
        state.pos = found.end()
    return bool(found)


def parser(*rules: str, **options: Any) -> MarkdownIt:
    made = MarkdownIt("commonmark", options).enable(list(rules))
    made.inline.ruler.before("link", "plain_bracket", _plain_bracket)
    return made


_PARSER = parser("table", "strikethrough", html=False, maxNesting=2 * MAX_NESTING)
_FRONT_MATTER = -1  # in place of a row
_PROSE_FENCES = ("", "text", "txt", "plain", "md", "markdown")
_BARE_LABEL = re.compile(rf"[^.!?。:]{{1,{MAX_LABEL_CHARACTERS}}}[:：]")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_.!?\n]+\1")
# Properties that are about the note as a file, and values that are no words.
_BOOKKEEPING = re.compile(
    r"(?:tags?|css ?class(?:es)?|publish|permalink|draft|layout|template|u?u?id|date|share"
    r"|(?:date )?(?:created|creation|modified|modification|updated)"
    r"|banner|cover|image|(?:note )?icon|dg|obsidian|excalidraw|kanban)(?: .*)?"
)
_NO_WORDS = re.compile(
    r"<%|<!--|%%|\{\{(?!char|user)|://|\.(?:png|jpe?g|webp|gif|svg)\b|^(?:null|~)$", re.I
)
_LISTS = ("bullet_list", "ordered_list")

PASTED_BULLET = re.compile(r"(?m)^([ \t]*)(?:[•·▪◦–][ \t\xa0]+|[-*]\xa0|-(?=[A-Z]))")
_INLINE_TAGS = "a|b|i|u|s|em|strong|span|font|mark|small|big|sub|sup|code|kbd|img|abbr|cite"
_TAG = r"#[\d_/-]*+\p{L}[\w/-]*+"
_REWRITES = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"!\[\[[^\[\]]*+\]\]", ""),  # an embedded picture or note
        (r"\[\[[^\[\]|]*+\|([^\[\]]++)\]\]", r"\1"),
        (r"\[\[#?(?:[^\[\]#/]*+/)*+([^\[\]#]++)[^\[\]]*+\]\]", r"\1"),
        (r"^([\s>*+-]*>\s*+)\[![^\[\]]++\][+-]?", r"\1"),  # a callout's kind and style
        (r"\[\^[^\[\]\s]++\]:?", ""),  # a footnote's number
        (r" \^[A-Za-z0-9-]++ *+$|^\^[A-Za-z0-9-]++ *+$", ""),  # a block's id
        (r"^(\s*+[-*+] )\[[ xX]\] ", r"\1"),
        (r"(?<!=)==(?=[^\s=])([^=]++)==", r"\1"),
        (r"\[([^\[\]:]++):: *+([^\[\]]*+)\](?!\()", r"\1: \2"),  # Dataview's inline fields
        (r"\([^():]++:: *+([^()]*+)\)", r"\1"),
        (r"(?<=[\w*]):: ", ": "),
        (rf"(?i)(?<!\\)</?(?:{_INLINE_TAGS})(?:\s[^<>]*+)?/?>", ""),
        (rf"(?i)(?<!\\)</?(?:br|pre|{'|'.join(block_names)})(?:\s[^<>]*+)?/?>", " "),
    )
]
# What Dataview, Meta Bind and Dice Roller work out when a note is shown.
_QUERY = re.compile(r"`(\$?=[^`=][^`]*+|(?:INPUT|VIEW|BUTTON)\[[^`]*+|dice(?:-mod)?:[^`]*+)`")
_OWN_PROPERTY = re.compile(r"= *this\.([\w.-]+)|VIEW\[\{([\w -]+)\}\].*|INPUT\[.*:([\w-]+)\]")
_MAX_RESULT_CHARACTERS = 200  # or a short note could grow without bound
UNKNOWN = "\ufffc"  # in place of a query whose result only its plugin knows
_TIGHT_HEADING = regex.compile(r"^(?:#{2,6}(?=\p{L})|#(?=\p{Lu}[^#/]*+$))")
_LONE_TAG = regex.compile(_TAG)
_TAG_IN_TEXT = regex.compile(rf"(?<!\S)(?={_TAG})#")


def read(
    text: str, *, name: str = "", is_title: bool = False, folders: tuple[str, ...] = ()
) -> FoundLore:
    """`name` is the file's: the subject of what has no top heading, or of all if `is_title`.

    Each subject begins with `folders`. Raises `LineProblem`.
    """
    note = separate_marks(printable(text))
    reader = _Reader(note, note.title or name, is_title or bool(note.title), folders)
    values = {key: words for key, each in note.properties.items() if (words := _as_text(each))}
    own_names = dict.fromkeys(("file.name", "file.link"), name) | {"title": note.title or name}
    rows = _plain_rows(note.rows, values | own_names)
    if unknown := [line for line, row in zip(note.lines, rows, strict=True) if UNKNOWN in row]:
        reader.remarks.append(
            f"line {unknown[0]}: a query that only its plugin can answer. "
            f"Such lines, left out: {len(unknown)}."
        )
    tokens = _PARSER.parse("\n".join(rows))
    for token in tokens:
        if token.level > MAX_NESTING and token.map:
            raise LineProblem(note.lines[token.map[0]], "this is nested too deeply.")
    reader.read(SyntaxTreeNode(tokens).children)
    facts = {key: words for key, words in values.items() if _is_fact(key)}
    reader.add_properties(facts)
    unused = [key for key in note.properties if key not in facts]
    return FoundLore(list(reader.entries()), reader.remarks, unused)


def _as_text(value: Any) -> str:
    """A property's words. Unquoted, a [[link]] is a list in a list."""
    if isinstance(value, list):
        return ", ".join(filter(None, (_as_text(each) for each in value)))
    if not isinstance(value, str) or _NO_WORDS.search(value):
        return ""
    return _visible_words(_PARSER.parseInline(_plain_rows([one_line(value)], {})[0])[0])


def _is_fact(name: str) -> bool:
    words = words_in(name)
    is_private = restricts(name) or any(map(restricts, words))
    return not (is_private or _BOOKKEEPING.fullmatch(" ".join(words)))


@dataclass(frozen=True)
class _EntryKey:
    """Rows with the same place make one entry."""

    subject: tuple[str, ...]
    marks: Marks
    group: int = 0  # the row on which its block begins
    is_branch: bool = False  # a list and its first bullet begin on the same row


class _Reader:
    def __init__(
        self, note: MarkedText, title: str, is_title: bool, folders: tuple[str, ...]
    ) -> None:
        self.note, self.title, self.is_title, self.folders = note, title, is_title, folders
        self.remarks = list(note.remarks)
        self.rows: dict[_EntryKey, list[str]] = defaultdict(list)
        self.loose = dict(note.loose)
        self.unused = set(note.row_marks)
        self.whole = self._marked(_EntryKey((), note.marks), range(-1, 0), is_heading=True)
        self.sections: list[tuple[int, _EntryKey]] = []
        self.top_sections: list[_EntryKey] = []
        self.lead_in: _EntryKey | None = None

    def entries(self) -> Iterator[LoreEntry]:
        if unclear := [*self.loose.values(), *(self.note.lines[row] for row in self.unused)]:
            raise LineProblem(
                min(unclear),
                "it is not clear what this comment is for. Put it under a heading, "
                "or at the end of a paragraph, bullet or row.",
            )
        for place, rows in self.rows.items():
            if all(map(_BARE_LABEL.fullmatch, rows)):  # a form that was not filled in
                continue
            entry = LoreEntry(text="\n".join(rows), subject=subject_of(place.subject))
            with at_line(1 if place.group == _FRONT_MATTER else self.note.lines[place.group]):
                yield from split_to_fit(place.marks.on(entry))

    def read(self, nodes: list[SyntaxTreeNode]) -> None:
        for node in nodes:
            if node.type == "heading":
                self._open_section(node)
            elif node.type == "blockquote":
                self._quotation(node)
            elif node.type != "hr":
                place = self.lead_in or self._next_place(_span(node).start)
                self._block(node, place)
                self.lead_in = self._marked(place, _span(node)) if _leads_in(node) else None

    def add_properties(self, facts: dict[str, str]) -> None:
        """One entry. Under a note's only top heading it has that subject, and those marks."""
        self.sections = [(1, self.top_sections[0])] if len(self.top_sections) == 1 else []
        for name, words in facts.items():
            self._add(self._next_place(_FRONT_MATTER), f"{name.replace('_', ' ')}: {words}")

    def _quotation(self, node: SyntaxTreeNode) -> None:
        """A callout is one entry, and its marks hold for all of it."""
        self._block(
            node, self._marked(self.lead_in or self._next_place(_span(node).start), _span(node))
        )
        self.lead_in = None

    def _open_section(self, heading: SyntaxTreeNode) -> None:
        level = int(heading.tag[1])
        while self.sections and self.sections[-1][0] >= level:
            self.sections.pop()
        outer = self.sections[-1][1] if self.sections else self.whole
        place = replace(outer, subject=(*outer.subject, _words(heading)))
        self.sections.append((level, self._marked(place, _span(heading), is_heading=True)))
        if level == 1:
            self.top_sections.append(self.sections[-1][1])
        self.lead_in = None

    def _next_place(self, group: int) -> _EntryKey:
        place = self.sections[-1][1] if self.sections else self.whole
        has_top_heading = self.sections and self.sections[0][0] == 1
        title = (self.title,) if self.is_title or not has_top_heading else ()
        return _EntryKey((*self.folders, *title, *place.subject), place.marks, group)

    def _block(self, node: SyntaxTreeNode, place: _EntryKey, prefix: str = "") -> None:
        if node.type in _LISTS:
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                self._item(item, place, f"{number}. " if node.type == "ordered_list" else "")
        elif node.type == "table":
            self._table(node, place)
        elif node.type in ("paragraph", "heading"):
            self._add(self._marked(place, _span(node)), _words(node), prefix)
        elif node.type in ("fence", "code_block"):
            self._preformatted(node, self._marked(place, _span(node)))
        else:
            for child in node.children:
                self._block(child, place)

    def _item(self, item: SyntaxTreeNode, place: _EntryKey, prefix: str) -> None:
        """A bullet with bullets under it is their subject, or if a sentence, their first row."""
        rest = item.children
        if rest and rest[0].type == "paragraph":
            first, *rest = rest
            place, text = self._marked(place, _span(first)), _words(first)
            is_parent = any(each.type in _LISTS for each in rest)
            if is_parent:
                place = replace(place, group=_span(item).start, is_branch=True)
            if is_parent and len(text) <= MAX_LABEL_CHARACTERS and text[-1:] not in ".!?。":
                place = replace(place, subject=(*place.subject, text.rstrip(":")))
            else:
                self._add(place, text, prefix)
        for child in rest:
            self._block(child, place)

    def _table(self, table: SyntaxTreeNode, place: _EntryKey) -> None:
        head, *rows = (row for part in table.children for row in part.children)
        names = [_words(cell) for cell in head.children]
        place = self._marked(place, range(_span(table).start, _span(table).start + 2))
        for row in rows:
            texts = list(map(_words, row.children))
            has_gap = any(UNKNOWN in cell.children[0].content for cell in row.children)
            if has_gap and sum(map(bool, texts)) < 2:  # only its label is left
                texts = []
            cells = zip(names, texts, strict=False)
            named = (f"{name}: {cell}" if name else cell for name, cell in cells if cell)
            self._add(self._marked(place, _span(row)), ", ".join(named))
        if not rows:
            self._add(place, ", ".join(filter(None, names)))

    def _preformatted(self, node: SyntaxTreeNode, place: _EntryKey) -> None:
        if (language := node.info.strip().lower()) in _PROSE_FENCES:
            for row in node.content.split("\n"):
                self._add(place, one_line(row))
        else:
            line = self.note.lines[_span(node).start]
            self.remarks.append(f"line {line}: left out a block of {language:.30} code.")

    def _add(self, place: _EntryKey, text: str, prefix: str = "") -> None:
        if any(map(str.isalnum, text)) and UNKNOWN not in text:
            self.rows[place].append(prefix + text)

    def _marked(self, place: _EntryKey, rows: range, *, is_heading: bool = False) -> _EntryKey:
        for row in rows:
            for marks in self.note.row_marks.get(row, ()):
                place = replace(place, marks=place.marks.then(marks))
            self.unused.discard(row)
            if is_heading:
                self.loose.pop(row, None)
        return place


def _span(node: SyntaxTreeNode) -> range:
    return range(*node.map or (0, 0))


def _words(node: SyntaxTreeNode) -> str:
    inline = node.children[0].token
    return _visible_words(inline) if inline else ""


def _leads_in(node: SyntaxTreeNode) -> bool:
    """Whether it makes sense only with what follows: "We serve:", or a name in bold."""
    if node.type != "paragraph":
        return False
    return _words(node).endswith((":", "：")) or bool(
        _BOLD_LINE.fullmatch(node.children[0].content)
    )


def _plain_rows(rows: list[str], values: Mapping[str, str]) -> list[str]:
    """Rows of plain CommonMark, as many as were given. `values` are what a query may ask for."""
    known = {
        _property_key(name): value
        for name, value in values.items()
        if len(value) <= _MAX_RESULT_CHARACTERS
    }

    def result(query: re.Match[str]) -> str:
        asked = _OWN_PROPERTY.fullmatch(query[1].strip())
        return known.get(_property_key(asked[asked.lastindex or 0]), UNKNOWN) if asked else UNKNOWN

    rows = [_QUERY.sub(result, row) for row in rows]
    # Where headings are written properly, "#Harrow" is a tag.
    has_headings = any(row.startswith("# ") for row in rows)
    return [_plain_row(row, has_headings) if row else row for row in rows]


def _property_key(name: str) -> str:
    return name.lower().replace(" ", "-")


def _plain_row(row: str, has_headings: bool) -> str:
    row = PASTED_BULLET.sub(r"\1- ", row).replace("\xa0", " ")
    for pattern, replacement in _REWRITES:
        row = pattern.sub(replacement, row)
    if "#" not in row:
        return row
    if not (has_headings and _LONE_TAG.fullmatch(row.strip())):
        row = _TIGHT_HEADING.sub(r"\g<0> ", row)
    return _TAG_IN_TEXT.sub("", _without_last_tags(row))


def _without_last_tags(row: str) -> str:
    """Tags that follow a sentence or a heading go. One that ends a sentence is a word of it."""
    words = row.rstrip().split(" ")
    while words and (not words[-1] or _LONE_TAG.fullmatch(words[-1].strip("\t,"))):
        words.pop()
    rest = " ".join(words)
    is_mid_sentence = rest[-1:].isalnum() and not rest.startswith("#")
    return row if is_mid_sentence else "" if rest.lower() in ("tags:", "tag:") else rest


def _visible_words(inline: Token) -> str:
    """Without pictures, what is struck out, and lines that lack the result of a query."""
    children, parts, struck = inline.children or [], [], 0
    for position, child in enumerate(children):
        if child.tag == "s":
            struck += child.nesting
        elif child.markup == "*" and is_between_digits(children, position):
            parts.append("*")
        elif not struck and child.type != "image":
            parts.append("\n" if child.type.endswith("break") else child.content)
    return one_line(" ".join(line for line in "".join(parts).split("\n") if UNKNOWN not in line))


def is_between_digits(children: list[Token], position: int) -> bool:
    if not 0 < position < len(children) - 1:
        return False
    before, after = children[position - 1].content, children[position + 1].content
    return before[-1:].isdigit() and after[:1].isdigit()
