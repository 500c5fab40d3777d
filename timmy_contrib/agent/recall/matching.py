"""Finding the lore and facts that bear on a line, by its words and, given vectors, its meaning."""

import math
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...text.asides import in_character
from ...text.sentences import is_question, sentences
from ...text.terms import NO_SUBJECT, is_small_talk, terms, words
from ...text.thesaurus import GROUPS_ASKED, GROUPS_SAID

PASSAGE_CHARS = 400
MAX_LINE_CHARS = 600
MOST_HITS = 30
# As if there were this many more passages, so that a word is rare in a small collection too.
UNSEEN_PASSAGES = 20
TYPICAL_TERMS = 16  # in a passage
LENGTH_WEIGHT = 0.3
RELATED_WORD_WEIGHT = 0.4
KEYWORD_SCORE = 1.0
# Chosen on the tuning half of `benchmarks.lore`. Nearness is on MiniLM's scale.
WORDS_BESIDE_MEANING = 0.15
LEAST_WITH_MEANING, LEAST_BY_WORDS = 0.17, 0.15
LEAST_FOR_A_REMARK = 1.3  # times those
SHARE_OF_BEST = 0.55
# A line that is nearer to one of these than to any passage is only a pleasantry.
PLEASANTRIES = ("Hello!", "How are you?", "Thank you.", "Goodbye.", "Okay, I see.", "Sorry.")

PassageId = tuple[int, int]  # a document's id, and the position of a passage in it


class Hit(NamedTuple):
    id: int
    score: float
    passages: tuple[int, ...]  # the best first


@dataclass(frozen=True)
class Asked:
    text: str  # without the NPC's name, which would bring up all that is about the NPC
    terms: frozenset[str]
    words: frozenset[str]  # stop words too, since a keyword such as "Ur" can be one
    is_question: bool
    is_small_talk: bool

    @classmethod
    def of(cls, line: str, *, npc_names: Iterable[str]) -> "Asked":
        names = "|".join(map(re.escape, sorted(npc_names, key=len, reverse=True)))
        text = re.sub(rf"(?i)(?<!\w)(?:{names})(?:['’]s)?(?!\w)", "", in_character(line))
        text = " ".join(text[:MAX_LINE_CHARS].split()).strip(" ,")
        asks = any(map(is_question, sentences(text)))
        return cls(text, frozenset(terms(text)), frozenset(words(text)), asks, is_small_talk(text))


def passages(text: str) -> list[str]:
    """Each row of a table or list, and runs of whole sentences."""
    found: list[str] = []
    for row in text.splitlines():
        runs = [""]
        for sentence in re.split(r"(?<=[.!?] )|(?<=[。！？])", row):
            if len(runs[-1]) + len(sentence) > PASSAGE_CHARS:
                runs.append("")
            runs[-1] += sentence
        found += (piece for run in runs for piece in textwrap.wrap(run, 2 * PASSAGE_CHARS))
    return found


class Index:
    def __init__(self) -> None:
        self.postings: dict[str, list[PassageId]] = defaultdict(list)
        self.lengths: dict[PassageId, int] = {}
        self.keywords: dict[str, list[tuple[frozenset[str], int]]] = defaultdict(list)

    def add(self, document: int, texts: Sequence[str], keywords: Iterable[str] = ()) -> None:
        for position, text in enumerate(texts):
            found = terms(text)
            self.lengths[document, position] = len(found)
            for key in {*found, *(group for term in found for group in GROUPS_SAID.get(term, ()))}:
                self.postings[key].append((document, position))
        for keyword in keywords:
            if wanted := frozenset(terms(keyword) or words(keyword)):
                self.keywords[min(wanted)].append((wanted, document))


def search(
    asked: Asked, indexes: Sequence[Index], nearness: Mapping[PassageId, float] | None = None
) -> list[Hit]:
    """Best first. `nearness` is None without embeddings, and empty for a pleasantry."""
    scores: Mapping[PassageId, float] = {}
    least = LEAST_BY_WORDS if nearness is None else LEAST_WITH_MEANING
    if not asked.is_small_talk and nearness is None:
        scores = _by_words(asked, indexes)
    elif not asked.is_small_talk and nearness:
        by_words = _by_words(asked, indexes)
        scores = {
            place: nearness.get(place, 0) + WORDS_BESIDE_MEANING * by_words.get(place, 0)
            for place in {*by_words, *nearness}
        }
    least *= 1 if asked.is_question else LEAST_FOR_A_REMARK
    ranked = sorted((-score, place) for place, score in scores.items() if score >= least)
    found: dict[int, list[int]] = defaultdict(list)
    for _, (document, position) in ranked:
        found[document].append(position)
    best = {document: scores[document, positions[0]] for document, positions in found.items()}
    for document in _by_keyword(asked, indexes):
        best[document] = best.get(document, 0) + KEYWORD_SCORE
    hits = (Hit(document, score, tuple(found[document])) for document, score in best.items())
    return sorted(hits, key=lambda hit: (-hit.score, hit.id))[:MOST_HITS]


def close_to_best(hits: Sequence[Hit]) -> list[Hit]:
    """A builder's keyword always counts, and does not raise the bar for the others."""
    plain = [hit.score for hit in hits if hit.score < KEYWORD_SCORE]
    return [hit for hit in hits if hit.score >= SHARE_OF_BEST * max(plain, default=0)]


def _by_words(asked: Asked, indexes: Sequence[Index]) -> dict[PassageId, float]:
    """From 0 to about 1: how much of the line a passage holds, rare words counting most."""
    wanted = dict.fromkeys(sorted(asked.terms - NO_SUBJECT), 1.0)
    scale = math.sqrt(len(wanted) + 1)
    for term in sorted(asked.terms):
        for group in GROUPS_ASKED.get(term, ()):
            wanted[group] = RELATED_WORD_WEIGHT
    total = UNSEEN_PASSAGES + sum(len(index.lengths) for index in indexes)
    scores: dict[PassageId, float] = defaultdict(float)
    for key, weight in wanted.items():
        holding = [(index, index.postings.get(key, ())) for index in indexes]
        rarity = 1 - math.log(sum(len(each) for _, each in holding) or 1) / math.log(total)
        for index, places in holding:
            for place in places:
                length = 1 - LENGTH_WEIGHT + LENGTH_WEIGHT * index.lengths[place] / TYPICAL_TERMS
                scores[place] += weight * rarity / scale / math.sqrt(length)
    return {place: min(score, KEYWORD_SCORE * 0.99) for place, score in scores.items()}


def _by_keyword(asked: Asked, indexes: Sequence[Index]) -> set[int]:
    return {
        document
        for index in indexes
        for term in asked.terms | asked.words
        for wanted, document in index.keywords.get(term, ())
        if wanted <= asked.terms | asked.words
    }
