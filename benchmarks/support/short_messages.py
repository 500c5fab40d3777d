"""A dialogue as it would be if its people sent each clause as a message of its own.

The tuning conversations have few bursts. Of a line that was evidence, the piece that shares the
most words with the answer and the question stays evidence.
"""

import re
from dataclasses import replace

from timmy_contrib.text.terms import terms

from .locomo import Dialogue, Question, Turn

_BREAK = re.compile(r"(?<=[.!?,])\s+|\s+(?=(?:and|but|because|so) )")
SHORTEST_PIECE = 20


def cut_up(dialogue: Dialogue) -> Dialogue:
    pieces = {turn: _pieces(turn) for turn in dialogue.turns}
    questions = (
        replace(question, evidence=tuple(_nearest(pieces[t], question) for t in question.evidence))
        for question in dialogue.questions
    )
    turns = tuple(piece for turn in dialogue.turns for piece in pieces[turn])
    return replace(dialogue, turns=turns, questions=tuple(questions))


def _pieces(turn: Turn) -> list[Turn]:
    texts: list[str] = []
    for text in _BREAK.split(turn.text.strip()):
        if texts and len(texts[-1]) < SHORTEST_PIECE:
            texts[-1] += f" {text}"
        else:
            texts.append(text)
    return [replace(turn, id=f"{turn.id}.{n}", text=text) for n, text in enumerate(texts)]


def _nearest(pieces: list[Turn], question: Question) -> Turn:
    sought = [set(terms(question.answer)), set(terms(question.text))]
    return max(pieces, key=lambda piece: [len(s.intersection(terms(piece.text))) for s in sought])
