"""How a text is worded, whatever the question."""

from dataclasses import dataclass
from itertools import pairwise

from ...text import cues
from ...text.caching import text_cache
from ...text.sentences import is_question, sentences
from ...text.terms import NO_SUBJECT, terms
from .index import word_keys

READ_CHARS = 1000  # a line's words are all in the index; its phrasing is judged by its start


@dataclass(frozen=True)
class Phrasing:
    topics: frozenset[str]  # the terms that name something
    pairs: frozenset[tuple[str, str]]  # terms that stand side by side
    # The keys in each kind of sentence.
    asked: frozenset[str]
    told_of_self: frozenset[str]
    told_with_time: frozenset[str]
    first_persons: int
    names_and_numbers: int


def phrasing(text: str) -> Phrasing:
    return _phrasing(text[:READ_CHARS])


@text_cache(maxsize=1024)
def _phrasing(text: str) -> Phrasing:
    said: list[str] = []
    asked: set[str] = set()
    of_self: set[str] = set()
    with_time: set[str] = set()
    for sentence in sentences(text):
        said += terms(sentence)
        keys = word_keys(sentence)
        if is_question(sentence):
            asked.update(keys)
        elif cues.FIRST_PERSON.search(sentence):
            of_self.update(keys)
        if cues.TIME.search(sentence):
            with_time.update(keys)
    return Phrasing(
        topics=frozenset(said) - NO_SUBJECT,
        pairs=frozenset(pairwise(said)),
        asked=frozenset(asked),
        told_of_self=frozenset(of_self),
        told_with_time=frozenset(with_time),
        first_persons=len(cues.FIRST_PERSON.findall(text)),
        names_and_numbers=len(cues.NAME_OR_NUMBER.findall(text)),
    )
