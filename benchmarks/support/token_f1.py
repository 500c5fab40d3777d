"""Token F1 by the rules of LoCoMo's own scorer."""

import string
from collections import Counter
from statistics import fmean

import Stemmer

_PORTER = Stemmer.Stemmer("porter")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
SEVERAL_LINES, INFERENCE = 1, 3  # categories


def stems(text: str) -> list[str]:
    words = text.lower().translate(_NO_PUNCTUATION).split()
    return list(_PORTER.stemWords([w for w in words if w not in ("a", "an", "the", "and")]))


def f1(reply: str, answer: str, category: int) -> float:
    if category == SEVERAL_LINES:
        return fmean(
            max(_overlap(given, wanted) for given in reply.split(","))
            for wanted in answer.split(",")
        )
    return _overlap(reply, _scored_part(answer, category))


def held(reply: str, answer: str, category: int) -> float:
    """The share of the answer's words that the reply holds. F1 punishes a whole sentence."""
    wanted = set(stems(_scored_part(answer, category)))
    return len(wanted.intersection(stems(reply))) / max(1, len(wanted))


def _scored_part(answer: str, category: int) -> str:
    return answer.partition(";")[0] if category == INFERENCE else answer


def _overlap(reply: str, answer: str) -> float:
    given, wanted = Counter(stems(reply)), Counter(stems(answer))
    same = (given & wanted).total()
    return 2 * same / (given.total() + wanted.total()) if same else 0.0
