"""Which earlier entries a line ends. Code picks the likely pairs, and the model judges each."""

from collections.abc import Sequence

from ...text.sentences import only_asks
from ...text.terms import terms
from ..budget import Budget
from ..chat import ChatModel
from ..config import NpcConfig
from ..lines import Line, Role, speech
from ..notes import DECISIONS, ERRORS, FILES, GOAL, INSTRUCTIONS, PLANS, PROMISES, Note, Notes
from . import examples, labels
from .asking import LIKELY, SURE, Task, ask, shown
from .entries import Reading, unquoted

MAX_PAIRS = 3  # for one line
RECENT_LINES = 8  # further back, a change has to name what it changes
PAIR_CHARS = 400

_DESCRIPTIONS = {
    GOAL: "{name}'s goal: ",
    PLANS: "{name}'s goal: ",
    DECISIONS: "{name} decided: ",
    INSTRUCTIONS: "{name} asked: ",
    PROMISES: "NPC said: ",
}


def ended_by(
    reading: Reading, held: Notes, *, config: NpcConfig, model: ChatModel, budget: Budget
) -> Notes:
    """`held` is what has been learned so far: working memory, and facts in the same form."""
    said = _subjects(reading)
    pairs = _likely_pairs(reading, said, held)
    # If the reading has already said that something is over, this only has to say what.
    bar = LIKELY if reading.says_over else SURE
    ended = ended_among(pairs, reading.line, bar=bar, config=config, model=model, budget=budget)
    # "Scrap that" points at one thing: the latest. To end an older one too, a line has to name it.
    latest = max((note.last_line for note in ended), default=0)
    return tuple(n for n in ended if n.last_line == latest or said.intersection(terms(n.text)))


def ended_among(
    notes: Sequence[Note],
    line: Line,
    *,
    bar: float = SURE,
    config: NpcConfig,
    model: ChatModel,
    budget: Budget,
) -> Notes:
    """Those of which the model says that the line ends them."""
    words = config.words
    errors = [note for note in notes if note.kind == ERRORS]
    others = [note for note in notes if note.kind != ERRORS]
    ended = []
    # Asked as about any other note, a small model takes every error that is mentioned for ended.
    for group, heading, yes, instruction, shown_first in (
        (others, "Note", "ended", words.reader_of_changes, examples.CHANGES),
        (errors, "Error", "fixed", words.reader_of_errors, examples.ERRORS),
    ):
        questions = [paired(f"{heading}: {_described(note)}", line) for note in group]
        task = Task(instruction, shown_first, answer_tokens=8)
        answers = zip(group, ask(task, questions, model=model, budget=budget), strict=True)
        ended += [note for note, said in answers if said.chance_of([yes]) >= bar]
    return tuple(ended)


def paired(entry: str, line: Line) -> str:
    """A question about what the line means for an earlier entry."""
    said = shown(unquoted(line))
    if len(said) > PAIR_CHARS:
        said = f"{said[: PAIR_CHARS // 2]} … {said[-PAIR_CHARS // 2 :]}"
    return f"{speech(entry)}\n{said}"


def _described(note: Note) -> str:
    return _DESCRIPTIONS.get(note.kind, "").format(name=note.name) + note.text


def _subjects(reading: Reading) -> set[str]:
    texts = [reading.line.text, *(entry.text for entry in reading.entries)]
    return set(terms(" ".join(texts))) - set(terms(reading.line.name))


def _likely_pairs(reading: Reading, said: set[str], held: Notes) -> list[Note]:
    line, kinds = reading.line, {entry.kind for entry in reading.entries}
    if not reading.is_earnest or (not kinds and only_asks(line.text)):
        return []
    open_to_change = [note for note in held if _may_end(reading, note)]
    newest = {note.kind: note for note in sorted(open_to_change, key=lambda n: n.last_line)}
    last_line = max((note.last_line for note in open_to_change), default=0)

    def is_expected(note: Note) -> bool:
        """Whether the line may change it without naming it."""
        if note.speaker != line.speaker or newest[note.kind] != note:
            return False
        is_recent = line.number - note.last_line <= RECENT_LINES
        if reading.says_over:
            return note.kind in (GOAL, ERRORS) or (is_recent and note.last_line == last_line)
        if note.kind in (GOAL, *labels.SINGLE_TOPICS):
            return note.kind in kinds
        return note.kind in kinds and note.kind in (DECISIONS, INSTRUCTIONS) and is_recent

    ranks = {
        note: (is_expected(note), len(said.intersection(terms(note.text))), note.last_line)
        for note in open_to_change
    }
    likely = [
        note
        for note, (expected, shared, _) in ranks.items()
        # A line that left no entry has to name most things more exactly.
        if expected or shared >= (1 if kinds or note.kind in (GOAL, PLANS, ERRORS) else 2)
    ]
    return sorted(likely, key=lambda note: (sum(ranks[note][:2]), ranks[note]))[::-1][:MAX_PAIRS]


def _may_end(reading: Reading, note: Note) -> bool:
    line, kinds = reading.line, {entry.kind for entry in reading.entries}
    if not note.lines or note.kind == FILES:
        return False
    if note.kind in (ERRORS, *labels.TOPICS) and kinds and kinds <= {GOAL, DECISIONS}:
        return False  # what someone means to do has not yet changed what is so
    if note.kind == ERRORS:
        if note.last_line == line.number:
            # The rules take "the KeyError is gone" for a new one.
            return line.role is not Role.TOOL and reading.says_over
        return line.role is not Role.NPC and note.last_line < line.number  # anyone may fix one
    if note.speaker != line.speaker or note.last_line >= line.number or line.role is Role.TOOL:
        return False
    # The NPC cannot take back a player's words, nor a player the NPC's. The game can end either.
    return line.role is Role.EVENT or (line.role is Role.NPC) == (note.kind == PROMISES)
