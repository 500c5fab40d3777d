"""From Markdown as Obsidian and wikis write it to the words that a reader sees."""

import re
from collections.abc import Mapping

import regex
from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

from ...text.text import one_line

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


def tidy(rows: list[str], values: Mapping[str, str]) -> list[str]:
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
    return [_tidy(row, has_headings) if row else row for row in rows]


def _property_key(name: str) -> str:
    return name.lower().replace(" ", "-")


def _tidy(row: str, has_headings: bool) -> str:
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


def words_of(inline: Token) -> str:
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
