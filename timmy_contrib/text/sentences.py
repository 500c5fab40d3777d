"""Cutting text into sentences, and telling which of them ask something."""

import re
import textwrap
from itertools import groupby, pairwise

from .caching import cached_if_short
from .cues import ASKING
from .grammar import ENGLISH, language_of, parts_of
from .terms import terms, words
from .text import ELLIPSIS, printable

# Enough for the longest line a player can type. A tool's result can be far longer, and what
# matters in it is at its start or its end.
MAX_SCANNED_CHARS = 8000

_BREAK = re.compile(
    r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[MD]r\.)(?<!\bMrs\.)(?<!\b(?:St|vs|Ms)\.)"
    r"(?<!\.\.\.) |(?<=[。！？])"
)


def scanned(text: str) -> str:
    """The part of a text that rules look at, with plain apostrophes."""
    if len(text) > MAX_SCANNED_CHARS:
        half = MAX_SCANNED_CHARS // 2
        # Half a word at either cut could pass for a path that nobody named.
        text = text[:half].rpartition(" ")[0] + "\n" + text[-half:].partition(" ")[2]
    return printable(text).replace("\u2019", "'")


def sentences(text: str, *, exact: bool = False) -> list[str]:
    """With `exact`, all of the text, and with its own apostrophes."""
    rows = (" ".join(row.split()) for row in (text if exact else scanned(text)).splitlines())
    return [part.strip() for row in rows for part in _BREAK.split(row) if part.strip()]


def passages(text: str, max_chars: int) -> list[str]:
    """Runs of sentences to quote. A short line stays whole, as its end may take back its start."""
    found: list[str] = []
    unrepeated = (sentence for sentence, _ in groupby(sentences(text)))
    for sentence, following in reversed(list(pairwise([*unrepeated, ""]))):
        if found and len(sentence) + len(found[-1]) < max_chars:
            found[-1] = f"{sentence} {found[-1]}"
        elif any("joke" in parts_of(word, ENGLISH) for word in words(following)[:3]):
            continue
        elif len(sentence) > max_chars:
            found.append(textwrap.wrap(sentence[: max_chars + 1], max_chars)[0] + ELLIPSIS)
        else:
            found.append(sentence)
    return found[::-1]


@cached_if_short
def is_question(sentence: str) -> bool:
    """Players often leave the question mark out, but seldom end a question with "!"."""
    if "?" in sentence:
        return True
    if sentence.endswith("!"):
        return False
    if ASKING.search(sentence):
        return True
    said = words(sentence[:200])
    language = language_of(said)
    return language != ENGLISH and "what" in parts_of(said[0], language) and sentence[-1] != "."


def only_asks(text: str) -> bool:
    return all(map(is_question, sentences(text)))


def restates(one: str, other: str) -> bool:
    """Whether two sentences fill the same blank, as "red for the door" and "blue for the door"."""
    ours, theirs = set(terms(one)), set(terms(other))
    shared = len(ours & theirs)
    return shared >= 2 and shared * 2 > max(len(ours), len(theirs))
