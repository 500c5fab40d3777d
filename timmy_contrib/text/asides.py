"""Leaving out what a player says as themselves, and not as their character."""

import re

# An aside that is never closed runs to the end. "f((1, 2))" is code: no space stands before it.
_ASIDE = re.compile(
    r"(?<![\w(])\(\(.*?(?:\)\)+|\Z)|(?<![\w\[])\[\[.*?(?:\]\]+|\Z)"
    r"|[(\[{<]ooc\b(?![)\]}>]).*?(?:[)\]}>]|\Z)"
    r"|(?:[(\[{<]ooc[)\]}>]|\booc ?[:>-]|^/{0,2}ooc\b).*?(?:\bb?ic:|$)",
    re.IGNORECASE | re.DOTALL,
)


def in_character(text: str) -> str:
    """The text without "((asides))", "(ooc: asides)", or what follows "OOC:" up to "IC:"."""
    kept, asides = _ASIDE.subn(" ", text)
    return " ".join(kept.split()) if asides else text
