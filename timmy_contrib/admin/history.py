"""A conversation's checkpoints, each with what it changed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

from ..agent import note_owners
from ..agent.notes import Note
from ..agent.snapshot import State
from ..models import Checkpoint, Conversation

PAGE_CHECKPOINTS = 8
REWORDED_LIKENESS = 0.6
VERDICTS = {
    "accepted": "The model's first summary passed every check.",
    "retried": "The model's first summary failed a check, and a later one passed.",
    "repaired": "What the lines did not support was taken out of the model's summary.",
    "extracted": "The model gave no acceptable summary, so this is in the lines' own words.",
    "unchanged": "The lines held nothing to summarise.",
}


@dataclass(frozen=True)
class Piece:
    change: str  # "same", "removed" or "added"
    text: str


@dataclass(frozen=True)
class Step:
    checkpoint: Checkpoint
    is_current: bool
    meaning: str  # of the verdict
    summary: list[Piece]  # empty if it did not change
    notes: list[Piece]


@dataclass(frozen=True)
class Page:
    steps: list[Step]
    older: int | None  # the `before` of the next page
    is_first: bool
    latest: int | None


def page_of(conversation: Conversation, *, before: int | None) -> Page:
    rows = conversation.checkpoints.order_by("-pk")
    found = list((rows.filter(pk__lt=before) if before else rows)[: PAGE_CHECKPOINTS + 1])
    shown = found[:PAGE_CHECKPOINTS]
    states = [*(checkpoint.state() for checkpoint in found), State()]
    steps = [
        Step(
            checkpoint=this,
            is_current=not before and this is found[0],
            meaning=VERDICTS.get(this.verdict, ""),
            summary=diff(previous.summary, state.summary),
            notes=_note_changes(previous, state),
        )
        for this, state, previous in zip(shown, states, states[1:], strict=False)
    ]
    older = shown[-1].pk if found != shown else None
    return Page(steps, older, is_first=not before, latest=rows.values_list("pk", flat=True).first())


def diff(old: str, new: str) -> list[Piece]:
    """Line by line, and word by word where a line was only reworded."""
    if old == new:
        return []
    pieces = []
    for was, now in _runs(*([f"{row}\n" for row in text.splitlines()] for text in (old, new))):
        words = [re.findall(r"\n|[^\S\n]*\S+|[^\S\n]+", text) for text in (was, now)]
        is_reworded = SequenceMatcher(a=words[0], b=words[1]).ratio() > REWORDED_LIKENESS
        for before, after in _runs(*words) if is_reworded else [(was, now)]:
            changed = [Piece("removed", before), Piece("added", after)]
            pieces += [Piece("same", after)] if before == after else changed
    return [piece for piece in pieces if piece.text]


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[start:end]), "".join(new[new_start:new_end])


def _note_changes(previous: State, this: State) -> list[Piece]:
    old, new = (dict.fromkeys(map(_described, state.notes)) for state in (previous, this))
    removed = [Piece("removed", text) for text in old if text not in new]
    return removed + [Piece("added", text) for text in new if text not in old]


def _described(note: Note) -> str:
    whose = f" ({note.name})" if note.name else ""
    return f"{note_owners.label(note.kind, note.speaker)}{whose}: {note.text}"
