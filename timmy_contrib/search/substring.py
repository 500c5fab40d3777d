"""Finding lines by parts of words, for people. Recall ranks by whole words; see `search`."""

import operator
import re
from functools import reduce

from django.db.models import Q, QuerySet

from ..text.terms import terms
from ..text.text import one_line

MOST_WORDS = 8
MOST_CHARS = 200
SHORTEST_STEM = 4

_PART = re.compile(r'(from:)?(?:"([^"]+)"|([^\s"]+))', re.IGNORECASE)


def containing(lines: QuerySet, query: str, *, by_name: bool = False) -> QuerySet:
    """The lines that hold every word, or "quoted phrase", in any case and even inside a word.

    With `by_name`, a word may be in the speaker's name instead, and `from:Ana` has to be.
    """
    parts = _PART.findall(one_line(query)[:MOST_CHARS])[:MOST_WORDS]
    for is_name, phrase, word in parts:
        in_name = _holds("name", phrase or word)
        in_text = _holds("text", phrase or _shortened(word))
        if by_name:
            lines = lines.filter(in_name if is_name else in_text | in_name)
        else:
            lines = lines.filter(_holds("text", is_name + (phrase or word)) if is_name else in_text)
    return lines if parts else lines.none()


def _shortened(word: str) -> str:
    """So that "wagons" finds "wagon"."""
    stems = terms(word)
    is_start = len(stems) == 1 and word.lower().startswith(stems[0])
    return stems[0] if is_start and len(stems[0]) >= SHORTEST_STEM else word


def _holds(field: str, text: str) -> Q:
    # SQLite ignores the case of ASCII letters only.
    forms = {text} if text.isascii() else {text, text.lower(), text.upper(), text.title()}
    return reduce(operator.or_, (Q(**{f"{field}__icontains": form}) for form in sorted(forms)))
