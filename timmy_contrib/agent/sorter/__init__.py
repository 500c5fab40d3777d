"""What kind of thing a player's line, or a sentence of a reply, is.

A small chat model judges this badly, and takes a second over it. So it is learned from the
model-written examples beside this file, by kernel ridge regression, once in each process.
Two texts are alike by their words and, where the small models are on, by their embeddings.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from enum import StrEnum, auto
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...text.caching import text_cache
from ...text.grammar import language_of, parts_of, tokens
from ...text.sentences import is_question, sentences
from ..chat import SmallModelError, SmallModels

Embed = Callable[[str], Sequence[float]]

MOST_CHARS = 300
RIDGE = 1.0
SURE, LIKELY, POSSIBLE = 0.7, 0.5, 0.25

_learning: dict[object, threading.Lock] = {}


class Intent(StrEnum):
    """Of a player's line."""

    CLAIM = auto()  # "You promised me a discount."
    OWN = auto()  # "What is my horse called?"
    TELLING = auto()  # "My aunt keeps geese."
    QUESTION = auto()  # "Where can I find a smith?"
    ADVICE = auto()  # "What should I pack?"
    REQUEST = auto()  # "Three candles."
    REFUSAL = auto()  # "Maybe tomorrow."
    REMARK = auto()  # "You look tired."


class Act(StrEnum):
    """Of a sentence of a reply."""

    DOES = auto()  # "Here is your lamp."
    KNOWS = auto()  # "Welcome back!"
    YOURS = auto()  # "Your mule is called Pim."
    NEWS = auto()  # "She was last seen by the mill."
    DENIES = auto()  # "You never told me."
    REFUSES = auto()  # "We serve no wine."
    TALKS = auto()  # "I hope that you find her."


def intents(line: str, small: SmallModels | None) -> Mapping[Intent, float]:
    """The chance of each, roughly, and the likeliest first."""
    return {Intent(label): odds for label, odds in _odds("lines", line, small)}


def acts(sentence: str, small: SmallModels | None) -> Mapping[Act, float]:
    return {Act(label): odds for label, odds in _odds("sentences", sentence, small)}


def may_ask_of_own(text: str, small: SmallModels | None) -> bool:
    """Enough to look for an answer, and to make none up, but not to deny that there is one."""
    odds = intents(text, small)
    return odds[Intent.OWN] >= max(POSSIBLE, odds[Intent.TELLING], odds[Intent.CLAIM])


def is_claim(text: str, small: SmallModels | None) -> bool:
    """Whether it most likely claims a past with the NPC."""
    return next(iter(intents(text, small))) is Intent.CLAIM


def only_inquires(text: str) -> bool:
    """Whether a player's text does no more than ask for facts, or claim a past with the NPC."""
    said = sentences(text)
    clauses = (clause for each in said for clause in each.split(",") if clause.split()[2:])
    return (
        len(text) <= MOST_CHARS
        and all(map(_inquires, said))
        and not any(next(iter(intents(clause, None))) is Intent.TELLING for clause in clauses)
    )


def only_informs(reply: str) -> bool:
    """Whether no sentence of it may offer or do anything."""
    odds = (acts(sentence, None) for sentence in sentences(reply))
    return all(each[Act.DOES] < POSSIBLE and each[Act.TALKS] < LIKELY for each in odds)


def _inquires(sentence: str) -> bool:
    odds = intents(sentence, None)
    asking = odds[Intent.QUESTION] + odds[Intent.OWN] + odds[Intent.CLAIM]
    return asking >= (LIKELY if is_question(sentence) else SURE)


def likeness(sought: Sequence[str], texts: Sequence[str], small: SmallModels) -> list[float]:
    """For each text, the cosine of its embedding with the nearest of those sought."""
    vectors = _unit(np.array([small.vector(each) for each in (*sought, *texts)], np.float32))
    return list((vectors[len(sought) :] @ vectors[: len(sought)].T).max(axis=1).tolist())


def learn(small: SmallModels | None) -> None:
    """It takes a few seconds, which the first line would otherwise wait for."""
    for each in {small, None}:  # The reader sorts by words alone.
        intents("", each)
        acts("", each)


def _odds(name: str, text: str, small: SmallModels | None) -> list[tuple[str, float]]:
    half = MOST_CHARS // 2
    ends = text if len(text) <= MOST_CHARS else f"{text[:half]} {text[-half:]}"
    with suppress(SmallModelError):
        if small:
            return _sorted(name, ends, small.vector)
    return _sorted(name, ends, None)


@text_cache(maxsize=256)
def _sorted(name: str, text: str, embed: Embed | None) -> list[tuple[str, float]]:
    with _learning.setdefault((name, embed), threading.Lock()):
        sorter = _learned(name, embed)
    return sorted(sorter.odds(text), key=lambda each: -each[1])


@cache
def _learned(name: str, embed: Embed | None) -> "_Sorter":
    _, *blocks = files(__name__).joinpath(f"{name}.txt").read_text("utf-8").split("\n# ")
    return _Sorter({label: rows for label, *rows in map(str.splitlines, blocks)}, embed)


class _Sorter:
    def __init__(self, examples: Mapping[str, Sequence[str]], embed: Embed | None) -> None:
        self.labels, self.embed = list(examples), embed
        texts = [text for rows in examples.values() for text in rows]
        features, holders = list(map(_features, texts)), dict[str, list[int]]()
        for at, own in enumerate(features):
            for feature in own:
                holders.setdefault(feature, []).append(at)
        self.holders = {feature: np.array(ats) for feature, ats in holders.items()}
        self.lengths = np.sqrt([len(own) for own in features], dtype=np.float32)
        vectors = self._vectors(texts)
        self.centre = vectors.mean(axis=0)
        self.vectors = _unit(vectors - self.centre)
        kernel = self._kernel(features, self.vectors)
        kernel[np.diag_indices_from(kernel)] += RIDGE
        counts = [len(rows) for rows in examples.values()]
        wanted = np.eye(len(counts), dtype=np.float32).repeat(counts, axis=0)
        self.weights = np.linalg.solve(kernel, wanted)

    def odds(self, text: str) -> list[tuple[str, float]]:
        kernel = self._kernel([_features(text)], _unit(self._vectors([text]) - self.centre))
        return list(zip(self.labels, (kernel @ self.weights)[0].clip(0, 1).tolist(), strict=True))

    def _vectors(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return np.array([self.embed(text) if self.embed else () for text in texts], np.float32)

    def _kernel(
        self, features: Sequence[set[str]], vectors: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """How like each example each of these texts is. Squared, so that pairs of signs count."""
        alike = vectors @ self.vectors.T
        for row, own in zip(alike, features, strict=True):
            known = [self.holders[feature] for feature in own if feature in self.holders]
            shared = np.bincount(np.concatenate(known), minlength=len(row))
            row += shared / (self.lengths * len(own) ** 0.5)
        return (alike / (2 if vectors.size else 1) + 1) ** 2


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _features(text: str) -> set[str]:
    """Its words, their ends, and the parts that they play, alone and in pairs."""
    said = [word.casefold() for word in tokens(text.replace("’", "'"))]
    language = language_of(said)
    parts = [{"^"}, *(parts_of(word, language) or {"~"} for word in said), {"$"}]
    return {
        *said,
        *(mark for mark in "?*" if mark in text),
        *(f"{a} {b}" for a, b in pairwise(["^", *said, "$"])),
        *(end for word in said if word[3:] for end in (f"{word[:4]}-", f"-{word[-2:]}")),
        *(f"<{part}>" for each in parts for part in each),
        *(f"<{a} {b}>" for first, second in pairwise(parts) for a in first for b in second),
    }
