"""An entry of working memory, and the bounds on how many are kept."""

from collections import Counter
from dataclasses import dataclass, field

from ..text.text import ELLIPSIS, one_line
from .lines import Line, Role

GOAL = "goal"
FILES = "files"
DECISIONS = "decisions"
ERRORS = "errors"
INSTRUCTIONS = "instructions"  # a player's standing requests; from staff, rules
KINDS = (GOAL, FILES, DECISIONS, ERRORS, INSTRUCTIONS)
# Like a builder's own kinds, these are listed only once they have entries.
PLANS = "plans"  # a player's other goals
PROMISES = "promises"  # the NPC's own promises and quests, for one player

MAX_NOTE_CHARS = 200
# Entries of a kind that one player may hold, and that all players may hold together.
_LIMITS = {GOAL: (1, 50), INSTRUCTIONS: (5, 100), FILES: (12, 24), ERRORS: (6, 12)}
_LIMITS |= {PLANS: (4, 100), PROMISES: (5, 100)}
_OTHER_LIMITS = (10, 30)


@dataclass(frozen=True)
class Note:
    kind: str
    text: str
    speaker: int | None = None  # None holds for everyone: staff or the game wrote it
    name: str = ""
    lines: tuple[int, ...] = ()  # numbers of the source lines; a note that staff added has none
    reworded: bool = False  # by staff
    id: int = field(default=0, compare=False)
    by_game: bool = field(default=False, compare=False)  # from an event, which outranks any talk

    @property
    def by_staff(self) -> bool:
        return self.reworded or not self.lines

    @property
    def last_line(self) -> int:
        return max(self.lines, default=0)


Notes = tuple[Note, ...]  # oldest first


def note_from(line: Line, kind: str, text: str) -> Note:
    text = one_line(text)
    if len(text) > MAX_NOTE_CHARS:
        text = text[: MAX_NOTE_CHARS - 1].rstrip() + ELLIPSIS
    name = line.name if line.role is Role.PLAYER else ""
    return Note(kind, text, line.speaker, name, (line.number,), by_game=line.role is Role.EVENT)


def held_by(notes: Notes, speaker: int | None, *kinds: str) -> list[Note]:
    """What came from this speaker's lines, and so may be taken back by them."""
    return [n for n in notes if n.kind in kinds and n.speaker == speaker and n.lines]


def goal_of(notes: Notes, speaker: int | None) -> Note | None:
    """The speaker's own goal, whether it was learned or staff wrote it."""
    return next((n for n in reversed(notes) if n.kind == GOAL and n.speaker == speaker), None)


def without(notes: Notes, gone: list[Note]) -> Notes:
    return tuple(note for note in notes if note not in gone) if gone else notes


def add(notes: Notes, new: Note) -> Notes:
    """Make `new` the newest note. Room is taken from whoever holds the most, never from staff."""
    key = str if new.kind == FILES else str.casefold
    repeated = [
        note for note in held_by(notes, new.speaker, new.kind) if key(note.text) == key(new.text)
    ]
    notes = (*without(notes, repeated), new)

    each, together = _LIMITS.get(new.kind, _OTHER_LIMITS)
    own = held_by(notes, new.speaker, new.kind)
    surplus = sorted(own, key=lambda note: note.by_game and note.kind not in KINDS)[:-each]
    notes = without(notes, [note for note in surplus if not note.by_staff])
    rivals = [note for note in notes if note.kind == new.kind and not note.by_staff]
    if len(rivals) <= together:
        return notes
    held = Counter(note.speaker for note in rivals)
    oldest = max(rivals[:-1], key=lambda note: (held[note.speaker], note.speaker == new.speaker))
    return without(notes, [oldest])
