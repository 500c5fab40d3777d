"""From Markdown as Obsidian and wikis write it to the words that a reader sees."""

import re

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
        (r"^((?: ?>)++ *+)\[![\w-]++\][+-]?", r"\1"),  # a callout's kind
        (r"\[\^[^\[\]\s]++\]:?", ""),  # a footnote's number
        (r" \^[A-Za-z0-9-]++ *+$|^\^[A-Za-z0-9-]++ *+$", ""),  # a block's id
        (r"^(\s*+[-*+] )\[[ xX]\] ", r"\1"),
        (r"(?<!=)==(?=[^\s=])([^=]++)==", r"\1"),
        (r"(?<=[\w*]):: ", ": "),
        (rf"(?i)(?<!\\)</?(?:{_INLINE_TAGS})(?:\s[^<>]*+)?/?>", ""),
        (rf"(?i)(?<!\\)</?(?:br|pre|{'|'.join(block_names)})(?:\s[^<>]*+)?/?>", " "),
    )
]
_TIGHT_HEADING = regex.compile(r"^(?:#{2,6}(?=\p{L})|#(?=\p{Lu}[^#/]*+$))")
_LONE_TAG = regex.compile(_TAG)
_TAG_IN_TEXT = regex.compile(rf"(?<!\S)(?={_TAG})#")


def tidy(rows: list[str]) -> list[str]:
    """Rows of plain CommonMark, as many as were given."""
    # Where headings are written properly, "#Harrow" is a tag.
    has_headings = any(row.startswith("# ") for row in rows)
    return [_tidy(row, has_headings) if row else row for row in rows]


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
    """Without pictures, and without what is struck out."""
    children, parts, struck = inline.children or [], [], 0
    for position, child in enumerate(children):
        if child.tag == "s":
            struck += child.nesting
        elif child.markup == "*" and is_between_digits(children, position):
            parts.append("*")
        elif not struck and child.type != "image":
            parts.append(" " if child.type.endswith("break") else child.content)
    return one_line("".join(parts))


def is_between_digits(children: list[Token], position: int) -> bool:
    if not 0 < position < len(children) - 1:
        return False
    before, after = children[position - 1].content, children[position + 1].content
    return before[-1:].isdigit() and after[:1].isdigit()
