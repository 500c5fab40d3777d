"""A dialogue as ranking sees it, with no database, and the small models' answers kept on disk."""

import hashlib
import shelve
from datetime import timedelta
from functools import cached_property

import numpy as np

from tests.support.listed_index import ListedIndex
from timmy_contrib.agent.lines import Line, Role
from timmy_contrib.agent.recall.query import Query
from timmy_contrib.llm.embeddings import LocalEmbedder

from .locomo import Dialogue

VISITOR = 3
SIMILAR_LINES = 120  # as many as search/semantic.py gives


class Models:
    def __init__(self, kept: shelve.Shelf) -> None:
        self._kept, self._embedder = kept, LocalEmbedder()

    def vector(self, text: str) -> np.ndarray:
        if (key := _key(text)) not in self._kept:
            vector = np.array(self._embedder.embed([text])[0], dtype=np.float32)
            self._kept[key] = vector / np.linalg.norm(vector)
        return self._kept[key]


class ListedTalk:
    """Both speakers are players, and a visitor asks."""

    def __init__(self, dialogue: Dialogue, models: Models) -> None:
        self._models = models
        speakers = {name: number for number, name in enumerate(dialogue.speakers, 1)}
        self._names = {number: name for name, number in speakers.items()} | {VISITOR: "Visitor"}
        self.lines = {
            turn: Line(
                n, Role.PLAYER, turn.speaker, turn.text, turn.at, speakers[turn.speaker], 1, n
            )
            for n, turn in enumerate(dialogue.turns, 1)
        }
        self.index = ListedIndex(self.lines.values())

    def query(self, text: str) -> Query:
        last = list(self.lines.values())[-2:]
        return Query(text, VISITOR, last, self._names, "Timmy", last[-1].at + timedelta(1), last)

    def similar(self, gist: str) -> dict[int, float]:
        cosines = self._vectors @ self._models.vector(gist)
        return {int(row) + 1: float(cosines[row]) for row in np.argsort(-cosines)[:SIMILAR_LINES]}

    @cached_property
    def _vectors(self) -> np.ndarray:
        return np.array([self._models.vector(turn.text) for turn in self.lines])


def _key(*texts: str) -> str:
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:24]
