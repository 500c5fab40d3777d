"""Telling a name that calls someone from one that only mentions them, by where it stands."""

import re
from itertools import islice

from .grammar import ENGLISH, parts_of
from .sentences import is_question, sentences
from .terms import is_small_talk, terms, words

# These bound the work for one line, which is done on the game's own thread.
NEAR, MOST_NAMINGS = 120, 12

_PAUSES = tuple(",:;!?.，、！？—-")
_VERBS = frozenset(("be", "have", "was", "said", "reported", "asked", "and"))


def calls(text: str, name: str, others: str) -> bool:
    """`name` and `others` are patterns. Several can be called at once: "Hob and Nob, hello"."""
    name = f"(?:(?:{others}) and )?{name}(?: and (?:{others}))?"
    return any(
        _is_call(
            sentence[: found.start()][-NEAR:].strip(),
            found[0],
            sentence[found.end() :][:NEAR].strip(),
        )
        for sentence in sentences(text)[:MOST_NAMINGS]
        for found in islice(re.finditer(name, sentence), MOST_NAMINGS)
    )


def ends_with(text: str, name: str) -> bool:
    """As "how much is ale marta" does, and "what do you think of marta" does not."""
    found = re.search(rf"{name}\W*$", text)
    before = words(text[: found.start()][-NEAR:])[-1:] if found else []
    return any(terms(word) or parts_of(word, ENGLISH) & {"you", "me"} for word in before)


def _is_call(before: str, name: str, after: str) -> bool:
    if after.startswith(("'", "’")):
        return False
    stands_apart = not after or after.startswith(_PAUSES)
    last = words(before)[-1:]
    is_greeted = bool(last) and is_small_talk(before) and not is_question(before)
    is_greeted = is_greeted and bool(terms(before) or len(words(before)) == 1 or "you" in last)
    if before.endswith(_PAUSES) and stands_apart:
        return True
    if last and (not is_greeted or parts_of(last[0], ENGLISH) & (_VERBS - {"and"})):
        return False
    if stands_apart:
        return True
    # "will the ferry run" does not call Will, nor "hesta says it is late" Hesta.
    following = parts_of("".join(words(after)[:1]), ENGLISH)
    return bool(terms(name)) and (is_question(after) or not following & _VERBS)
