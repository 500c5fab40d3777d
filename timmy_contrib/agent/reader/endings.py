"""Which earlier entries a line ends. Code picks the likely pairs, and the model judges each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from ...text.sentences import only_asks
from ...text.terms import terms
from ..asking import Asker, Question
from ..check import quoted
from ..lines import FAILED, Line, Role, speech
from ..notes import DECISIONS, ERRORS, FILES, GOAL, INSTRUCTIONS, PLANS, PROMISES, Note, Notes
from ..wording import Wording
from .reading import SINGLE_TOPICS, TOPICS, Reading, as_claim, in_own_words

MAX_PAIRS = 3  # for one line
ORDER_LINES = 4  # from an order to its second call, with a question and a yes between
SURE = 0.9  # In doubt both entries stay, which costs less than losing a true one.

_ONE_AT_A_TIME = {GOAL, DECISIONS, INSTRUCTIONS, *SINGLE_TOPICS}  # as a rule
_PARAMETER = re.compile(r'"\w+":')  # in a call's JSON, which may be cut or broken

# An entry as it stands until it ends.
_STANDING = {
    GOAL: "{name} has yet to {text}",
    PLANS: "{name} has yet to {text}",
    DECISIONS: "{name} plans to {text}",
}
_EXAMPLES = (
    ('Odo: "landed it at last! now for a boat"', "Odo has yet to catch the pike", "no"),
    ('Odo: "done with my soup, i need some bread"', "Odo has yet to rescue the miller", "unknown"),
    ('Kit: "moved to the coast last week"', "Kit lives in Dunby", "no"),
    ('Kit: "i have a parrot too"', "Kit has a dog", "unknown"),
    ('Odo: "one bite so far, still at it"', "Odo has yet to catch the pike", "yes"),
    ('Kit: "no, make it the wagon"', "Kit plans to send it by barge", "no"),
    ('Kit: "and we pack it in straw"', "Kit plans to send it by barge", "unknown"),
    ('Odo: "that did it, no KeyError now"', "there is the error KeyError: 'id'", "no"),
    ('Odo: "sorted the login error"', "there is the error disk quota exceeded", "unknown"),
    ('Odo: "my mate says i should quit, as if"', "Odo is a mason", "yes"),
    ('Kit: "oops its 19"', "Kit's locker is number 9", "no"),
    ('Ines: "déjalo, ya no voy al mercado"', "Ines es médica", "unknown"),
)


def ended_by(reading: Reading, held: Notes, *, asker: Asker, words: Wording) -> Notes:
    """`held` is what has been learned so far: working memory, and facts in the same form."""
    # Where a model calls tools itself, a call may be only the first step toward the goal.
    is_order = reading.line.role is Role.TOOL and asker.model.chooses_actions
    served = _carried_out(reading.line, held) if is_order else ()
    pairs = _likely_pairs(reading, held)
    claims = [as_claim(note, _STANDING) for note in pairs]
    ended = list(compress(pairs, overturned(claims, reading.line, asker=asker, words=words)))
    # "Scrap that" points at one thing: the latest. To end an older one too, a line has to name it.
    latest = max((note.last_line for note in ended), default=0)
    return (*served, *(x for x in ended if x.last_line == latest or _shared(reading, x)))


def still_true(
    entries: Notes, held: Notes, later: Sequence[Line], *, asker: Asker, words: Wording
) -> Notes:
    """Of a line that is read late, the entries that its speaker's `later` lines leave standing."""

    def is_over(entry: Note) -> bool:
        said = set(terms(entry.text)) - set(terms(entry.name))
        rivals = {x.last_line for x in held if x.kind == entry.kind in _ONE_AT_A_TIME}
        likely = [x for x in later if x.number in rivals or said.intersection(terms(x.text))]
        claim = [as_claim(entry, _STANDING)]
        return any(overturned(claim, x, asker=asker, words=words)[0] for x in likely[-MAX_PAIRS:])

    return tuple(entry for entry in entries if not is_over(entry))


def without_served(reading: Reading, call: Line, *, asker: Asker, words: Wording) -> Reading:
    """For a line of an exchange whose last successful call was `call`."""
    served = [note for note in reading.entries if note.kind in (GOAL, DECISIONS, PROMISES)]
    # Where a model calls tools itself, a call may be only the first step toward the goal.
    if reading.line.role is Role.PLAYER and not asker.model.chooses_actions:
        claims = [as_claim(note, _STANDING) for note in served]
        served = list(compress(served, overturned(claims, call, asker=asker, words=words)))
    return replace(reading, entries=tuple(x for x in reading.entries if x not in served))


def overturned(claims: Sequence[str], line: Line, *, asker: Asker, words: Wording) -> list[bool]:
    answers = asker.choose(about_changes(words), [_case(quoted(line), each) for each in claims])
    return [answer.is_sure for answer in answers]


def about_changes(words: Wording) -> Question:
    examples = tuple((_case(said, claim), answer) for said, claim, answer in _EXAMPLES)
    return Question(words.reader_of_changes, examples, ("no",), ("yes", "unknown"), SURE)


def with_successor(reading: Reading, ended: Notes) -> Reading:
    """A line that overturns a fact or a decision takes its place, whatever its label."""
    kinds = [note.kind for note in ended if note.kind in (DECISIONS, *TOPICS)]
    if reading.entries or reading.says_over or not kinds:
        return reading
    return replace(reading, entries=tuple(in_own_words(reading.line, (), kinds[0], set())))


def _carried_out(line: Line, held: Notes) -> Notes:
    """An order reads like a goal or a decision, and the tool that it names is the end of it."""
    if line.text.startswith(FAILED):
        return ()
    done = set(terms(f"{line.tool.replace('_', ' ')} {_PARAMETER.sub('', line.arguments)}"))
    return tuple(
        note
        for note in held
        if note.kind in (GOAL, PLANS, DECISIONS)
        and note.speaker == line.speaker
        and not (note.by_game or note.by_staff)
        and 0 < line.number - note.last_line <= ORDER_LINES
        and done.intersection(terms(note.text))
    )


def _case(said: str, claim: str) -> str:
    return f"{said}\nIs it still true that {speech(claim).rstrip('.')}?"


def _likely_pairs(reading: Reading, held: Notes) -> list[Note]:
    """Those that the line names, and the latest of the kinds that it can change without naming."""
    line, kinds = reading.line, {entry.kind for entry in reading.entries}
    if not reading.is_earnest or (not kinds and only_asks(line.text)):
        return []
    notes = sorted((note for note in held if _may_end(reading, note)), key=lambda n: n.last_line)
    own = [note for note in notes if note.speaker == line.speaker and line.role is not Role.EVENT]
    newest = {note.kind: note for note in own}
    changing = kinds & _ONE_AT_A_TIME
    expected = [newest.get(kind) for kind in changing]
    if reading.says_over:
        expected += [newest.get(GOAL), newest.get(ERRORS), *own[-1:]]
    weights = {note: len(_shared(reading, note)) + (note in expected) for note in reversed(notes)}
    return sorted(filter(weights.get, weights), key=lambda note: -weights[note])[:MAX_PAIRS]


def _shared(reading: Reading, note: Note) -> set[str]:
    said = " ".join([reading.line.text, *(entry.text for entry in reading.entries)])
    return set(terms(said)).intersection(terms(note.text)) - set(terms(note.name))


def _may_end(reading: Reading, note: Note) -> bool:
    line, kinds = reading.line, {entry.kind for entry in reading.entries}
    if not note.lines or note.kind == FILES:
        return False
    if note.kind in (ERRORS, *TOPICS) and kinds and kinds <= {GOAL, DECISIONS}:
        return False  # what someone means to do has not yet changed what is so
    if note.kind == ERRORS:
        if note.last_line == line.number:
            # The rules take "the KeyError is gone" for a new one.
            return line.role is Role.PLAYER and reading.says_over
        return line.role is not Role.NPC and note.last_line < line.number  # anyone may fix one
    if note.speaker != line.speaker or note.last_line >= line.number:
        return False
    if line.role in (Role.EVENT, Role.TOOL) or note.by_game:
        return line.role is Role.EVENT  # The game can end anything, and only it what it said.
    # The NPC cannot take back a player's words, nor a player the NPC's.
    return (line.role is Role.NPC) == (note.kind == PROMISES)
