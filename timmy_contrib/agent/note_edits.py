"""Edits that staff or game code make to working memory."""

from collections.abc import Mapping, Sequence

from ..text.text import one_line
from .note_owners import Owner
from .notes import GOAL, Note, Notes
from .working_memory import to_plain

MAX_EDITED_ENTRIES = 200
MAX_EDITED_CHARS = 1000


def from_plain(data: object, *, previous: Notes, seen: object = None) -> Notes:
    """Adopt an edit of `seen`, by default `to_plain(previous)`.

    Only what the edit changed counts. New entries are staff's, and hold for everyone.
    """
    edited, before = _checked(data), _checked(to_plain(previous) if seen is None else seen)
    gone = [
        note
        for note in previous
        if one_line(note.text) in before.get(note.kind, ())
        and one_line(note.text) not in edited.get(note.kind, ())
    ]
    # The dict shows one goal, so a player whose goal reads the same keeps theirs.
    goals = [note for note in gone if note.kind == GOAL]
    gone = [note for note in gone if note not in goals[:-1]]
    if edited[GOAL] != before[GOAL]:
        gone += [note for note in previous if (note.kind, note.speaker) == (GOAL, None)]
    kept = tuple(note for note in previous if note not in gone)
    added = (
        Note(kind, text)
        for kind, texts in edited.items()
        for text in texts
        if text not in before.get(kind, ())
    )
    return kept + tuple(note for note in added if note not in kept)


def with_entries(
    notes: Notes, kind: str, wanted: Sequence[str], *, seen: Sequence[str], owner: Owner, name: str
) -> Notes:
    """Adopt an edit of one owner's entries of one kind. Those noted since `seen` stay."""
    wanted, seen = _entries(kind, wanted), [one_line(text) for text in seen]
    if kind == GOAL and wanted != seen and len(wanted) > 1:
        raise ValueError("There can be only one goal, on one line.")
    own = {n: one_line(n.text) for n in notes if (n.kind, n.speaker) == (kind, owner)}
    kept = tuple(n for n in notes if n not in own or own[n] in wanted or own[n] not in seen)
    added = (text for text in wanted if text not in seen and text not in own.values())
    return kept + tuple(Note(kind, text, owner, name) for text in added)


def _checked(data: object) -> dict[str, list[str]]:
    if not isinstance(data, Mapping):
        raise ValueError(f"Working memory must be a dict, not {type(data).__name__}.")
    goal = "" if data.get(GOAL) is None else data[GOAL]
    if not isinstance(goal, str):
        raise ValueError(f"'goal' must be text, not {type(goal).__name__}.")
    return {kind: _entries(kind, texts) for kind, texts in {**data, GOAL: [goal]}.items()}


def _entries(kind: object, texts: object) -> list[str]:
    if not isinstance(kind, str) or not kind or kind != one_line(kind):
        raise ValueError(f"The name of a kind must be one line of text, not {kind!r}.")
    if isinstance(texts, str | bytes) or not isinstance(texts, Sequence):
        raise ValueError(f"{kind!r} must be a list of texts, not {type(texts).__name__}.")
    if len(texts) > MAX_EDITED_ENTRIES:
        raise ValueError(f"{kind!r} has more than {MAX_EDITED_ENTRIES} entries.")
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(f"Each entry of {kind!r} must be text, not {type(text).__name__}.")
        if len(text) > MAX_EDITED_CHARS:
            raise ValueError(f"An entry of {kind!r} is over {MAX_EDITED_CHARS} characters.")
    return list(dict.fromkeys(filter(None, map(one_line, texts))))
