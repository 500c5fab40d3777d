"""What rules alone learn from a line, on the turn it is said."""

import re

from ...text.asides import in_character
from ...text.paths import find_paths
from ...text.references import ERROR_NAME
from ...text.sentences import is_question, sentences
from ...text.terms import is_small_talk
from ..lines import INTERRUPTED, Line, Role
from ..notes import ERRORS, FILES, GOAL, Note, Notes, add, goal_of, held_by, note_from, without
from .error_reports import clauses, find_error

# These bound the work for one line, which is done on the game's own thread.
MAX_SENTENCE_CHARS = 400
_MAX_PATHS = 12
_MAX_ERROR_REPORTS = 12

_PLAIN_GOAL = re.compile(
    r"(?:(?:I|we) (?:need|want|have) to|(?:I'm|I am) trying to|(?:my|our) (?:goal|quest) is to) ",
    re.IGNORECASE,
)


def observe(notes: Notes, line: Line) -> Notes:
    """The notes after this line. Replaying the same lines gives the same notes."""
    if line.role is Role.NPC or (line.role is Role.TOOL and line.text == INTERRUPTED):
        return notes
    text = in_character(line.text) if line.role is Role.PLAYER else line.text
    for path in find_paths(f"{line.arguments} {text}")[:_MAX_PATHS]:
        notes = add(notes, note_from(line, FILES, path))
    said = [sentence[:MAX_SENTENCE_CHARS] for sentence in sentences(text)]
    notes = _with_errors(notes, line, said)
    if line.role is not Role.PLAYER:
        return notes
    return _with_plain_goal(notes, line, said)


def _with_plain_goal(notes: Notes, line: Line, said: list[str]) -> Notes:
    """It fills only an empty slot, and the model's reading of the line then takes its place."""
    for sentence in () if goal_of(notes, line.speaker) else said:
        cue = _PLAIN_GOAL.match(sentence)
        goal = sentence[cue.end() :] if cue and not is_question(sentence) else ""
        if " " in goal and not is_small_talk(goal):
            return add(notes, note_from(line, GOAL, goal.rstrip(".! ")))
    return notes


def _with_errors(notes: Notes, line: Line, said: list[str]) -> Notes:
    reports = [
        (clause, error)
        for sentence in said
        for clause in clauses(sentence)
        if (error := find_error(clause))
    ]
    for clause, error in reports[-_MAX_ERROR_REPORTS:]:
        # In a tool's result, an error's bare name is source code.
        if line.role is Role.PLAYER or not ERROR_NAME.fullmatch(error.rstrip(":)")):
            notes = _add_error(notes, note_from(line, ERRORS, error), asked=is_question(clause))
    return notes


def _add_error(notes: Notes, new: Note, *, asked: bool) -> Notes:
    """A mention of a known error adds nothing, and a fuller report replaces a mention."""
    known = held_by(notes, new.speaker, ERRORS)
    name = ERROR_NAME.match(new.text)
    mention = name[0] if name and (asked or ": " not in new.text) else new.text
    if any(mention in note.text for note in known):
        return notes
    vaguer = [
        note
        for note in known
        if note.text in new.text or (name and name[0] in note.text and ": " not in note.text)
    ]
    return add(without(notes, vaguer), new)
