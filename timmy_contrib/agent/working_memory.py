"""Working memory: the goal, files, decisions, errors and requests of the task at hand.

`observe` applies rules to each line as it is said, and `apply` merges the model's later reading of
it. The rest turns notes into data and into a prompt.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from ..text.sentences import restates
from ..text.text import Counter, clip
from .lines import Role, speech
from .notes import (
    DECISIONS,
    ERRORS,
    FILES,
    GOAL,
    INSTRUCTIONS,
    KINDS,
    PLANS,
    PROMISES,
    Note,
    Notes,
    add,
    goal_of,
    without,
)
from .reader.reading import Reading
from .reader.rules import observe as observe
from .wording import DEFAULT_WORDING, Wording, fill

_MAX_RANKED = 60  # more than any budget shows; each one tried costs a count of tokens
_PERSONAL = (GOAL, PLANS, INSTRUCTIONS, PROMISES)
_BUILT_IN = (*KINDS, PLANS, PROMISES)
_IMPORTANCE = {GOAL: 0, PROMISES: 1, INSTRUCTIONS: 2, ERRORS: 3, DECISIONS: 4, FILES: 5, PLANS: 6}


def apply(notes: Notes, reading: Reading, ended: Notes, *, extra_kinds: Collection[str]) -> Notes:
    """The notes once the model has read a line, and has judged that it ends `ended`."""
    line, notes = reading.line, without(notes, list(ended))
    kinds = {*extra_kinds, *(() if line.role is Role.EVENT else _BUILT_IN)}
    for entry in reading.entries:
        if entry.kind in kinds:
            notes = _with_goal(notes, entry) if entry.kind == GOAL else add(notes, entry)
    return notes


def _with_goal(notes: Notes, new: Note) -> Notes:
    """A goal that has not ended stays, and the new one is kept beside it."""
    old = goal_of(notes, new.speaker)
    if old is None:
        return add(notes, new)
    return notes if restates(old.text, new.text) else add(notes, replace(new, kind=PLANS))


def of_kinds(notes: Notes, extra_kinds: Collection[str]) -> Notes:
    """Without what was learned under a kind that the builder has since removed."""
    return tuple(n for n in notes if n.kind in _BUILT_IN or n.kind in extra_kinds or n.by_staff)


def to_plain(
    notes: Notes, *, speaker: int | None = None, latest: int | None = None
) -> dict[str, Any]:
    """All of working memory, or with a speaker, without what is only for others.

    It has room for one goal: that of the `latest` speaker, or else the newest.
    """
    if latest and (goal := goal_of(notes, latest)):
        notes = (*notes, goal)
    lists: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for note in notes if speaker is None else seen_by(notes, speaker):
        lists.setdefault(note.kind, []).append(note.text)
    plain = {kind: list(dict.fromkeys(texts)) for kind, texts in lists.items()}
    return {**plain, GOAL: lists[GOAL][-1] if lists[GOAL] else ""}


def render(
    notes: Notes,
    *,
    speaker: int | None,
    max_tokens: int,
    count: Counter,
    words: Wording = DEFAULT_WORDING,
) -> str:
    """The most important entries that fit, for a prompt that answers `speaker`."""
    seen = seen_by(notes, speaker)
    texts: dict[Note, str] = {}
    for note in by_importance(seen, speaker=speaker):
        # No single entry may crowd out all the others.
        text = clip(speech(note.text), max_tokens=max(max_tokens // 2, 12), count=count)
        if note.name and note.speaker != speaker and note.kind != FILES:
            text += f" ({speech(note.name)})"
        if count(_rows(seen, {**texts, note: text}, words)) <= max_tokens:
            texts[note] = text
    return _rows(seen, texts, words)


def by_importance(notes: Notes, *, speaker: int | None = None) -> list[Note]:
    """The newest of each kind, then the next newest of each; staff's and the game's first."""
    taken: dict[tuple[str, int | None], int] = {}
    ranks = {}
    for note in reversed(notes):
        holder = (note.kind, note.speaker)
        taken[holder] = taken.get(holder, 0) + 1
        # Paths are short, and instructions bind however old they are.
        age = taken[holder] // 3 if note.kind in (FILES, INSTRUCTIONS) else taken[holder] - 1
        is_anothers = speaker is not None and note.speaker not in (None, speaker)
        is_event = note.by_game and note.kind not in _BUILT_IN
        ranks[note] = (is_anothers, not note.by_staff, not is_event, age, _importance(note))
    return sorted(ranks, key=ranks.__getitem__)[:_MAX_RANKED]


def seen_by(notes: Notes, speaker: int | None) -> Notes:
    return tuple(n for n in notes if n.kind not in _PERSONAL or n.speaker in (None, speaker))


def _rows(notes: Notes, texts: Mapping[Note, str], words: Wording) -> str:
    rows: dict[str, dict[str, None]] = {}
    for note in sorted(notes, key=_importance):
        if note in texts:
            rows.setdefault(_heading(note, words), {})[texts[note]] = None
    return "\n".join(f"{heading}: {'; '.join(entries)}" for heading, entries in rows.items())


def _heading(note: Note, words: Wording) -> str:
    # Only staff's own instructions are rules.
    if note.kind == INSTRUCTIONS and (note.lines or note.speaker is not None):
        return speech(fill(words.requests, name=note.name))
    personal = {GOAL: words.goal, PLANS: words.plans}
    if note.name and note.kind in personal:
        return speech(fill(personal[note.kind], name=note.name))
    headings = {ERRORS: words.errors, INSTRUCTIONS: words.rules, PROMISES: words.promises}
    return headings.get(note.kind) or speech(note.kind.capitalize())


def _importance(note: Note) -> int:
    return _IMPORTANCE.get(note.kind, len(_IMPORTANCE))
