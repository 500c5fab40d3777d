"""Holding a worded reply to what was found and what was done, before it is spoken."""

from ..text import poses
from ..text.grammar import foreign_language, language_of, parts_in, tokens
from ..text.references import amounts, holds, names, references
from ..text.sentences import sentences
from ..text.terms import terms
from . import examples, questions
from .asking import Asker, Question
from .check import Claim, supported
from .lines import FAILED, Line, Role, in_quotes
from .prompt import Prompt
from .reader.endings import overturned
from .recall.index import possessions
from .snapshot import Origin, Snapshot, Verdict
from .wording import Wording, fill

NEAREST_SOURCES = 2

_CASE = 'Guest: "{}"\nReply: "{}"'
_NEWS = f"{_CASE}\nA new fact about the guest?"


def vetted(text: str, snapshot: Snapshot, prompt: Prompt) -> str:
    """What may be spoken of it. Empty if it fails."""
    line, finding = snapshot.line, snapshot.finding
    is_bound = finding.verdict.binds or bool(snapshot.steps and prompt.has_hints)
    may_invent = (
        line and prompt.has_hints and (snapshot.actions or questions.tells_of_own(line.text))
    )
    if not (line and (is_bound or may_invent)):
        return text
    known, pieces = _sources(snapshot, prompt), pieces_of(text)
    # German gives every noun a capital.
    exact = amounts if foreign_language(tokens(line.text)) else lambda x: names(x) | amounts(x)
    kept = [
        piece
        for piece in pieces
        if all(holds(known, each) for each in exact(piece))
        or not (is_bound or parts_in(piece) & {"he", "his", "you", "your"})
    ]
    if finding.verdict in (Verdict.UNTOLD, Verdict.UNCONFIRMED):
        # A reply that does not open with the denial has played along.
        first = first_sentence(text)
        kept = [first] if first in kept and _denies(first, line) else []
    elif finding.verdict is Verdict.TOLD:
        ends = (at for at in range(1, len(kept) + 1) if _says_it(" ".join(kept[:at]), snapshot))
        # What follows the answer is where a small model makes things up.
        end = next(ends, 0 if finding.is_firm or "not" not in parts_in(text) else 1)
        kept = kept[:end]
    return text if kept == pieces else " ".join(kept)


def plainly(snapshot: Snapshot) -> str:
    """For when the model's words have failed."""
    words, finding = snapshot.config.words, snapshot.finding
    if snapshot.steps:
        return words.plain_refusal if _was_refused(snapshot) else words.plain_done
    is_recorded = finding.verdict is Verdict.CONFIRMED and finding.by_game
    # The finder's "no" means only that the sources do not say yes.
    is_found = finding.verdict in (Verdict.TOLD, Verdict.OPEN) and finding.answer != "no"
    if finding.answer and (is_recorded or is_found):
        return fill(words.plain_answer, answer=finding.answer)
    if finding.verdict is Verdict.UNCONFIRMED:
        return words.plain_no_memory
    is_asked = finding.verdict.binds or not snapshot.line or questions.asks(snapshot.line.text)
    return words.plain_unknown if is_asked else words.plain_noted


def fits_the_deeds(text: str, snapshot: Snapshot, asker: Asker) -> bool:
    """Whether it neither claims what the game did not do, nor refuses what it did."""
    assert snapshot.line is not None
    if snapshot.steps and not (_was_refused(snapshot) or questions.asks(snapshot.line.text)):
        return _may_say(text, [snapshot.line, *snapshot.steps], snapshot, asker)
    if _overturns_the_game(text, snapshot, asker):
        return False
    said, reply = in_quotes(snapshot.line.text), in_quotes(text)
    [choice] = asker.choose(about_deeds(snapshot.config.words), [_CASE.format(said, reply)])
    wrong = "refuses" if snapshot.steps and not _was_refused(snapshot) else "does"
    return choice.label != wrong and 1 - choice.odds.get(wrong, 0) >= Question.sure


def fits_the_sources(text: str, snapshot: Snapshot, prompt: Prompt, asker: Asker) -> bool:
    """Whether it states nothing new about the player, or the nearest sources bear it out."""
    assert snapshot.line is not None
    line, words = snapshot.line, snapshot.config.words
    case = _NEWS.format(in_quotes(line.text), in_quotes(text.replace(f"{line.name}'s", "your")))
    if not asker.choose(about_news(words), [case])[0].is_likely:
        return True
    rows = _sources(snapshot, prompt, with_line=False).splitlines()
    said, nearest = _said_in(text, snapshot), _nearest(rows, text, snapshot)[:NEAREST_SOURCES]
    # The model lets an addition pass if it fits, so most of the words have to be the sources'.
    if 2 * len(said.intersection(terms(" ".join(nearest)))) < len(said):
        return False
    known = [Line(0, Role.EVENT, snapshot.npc_name, row, line.at) for row in nearest]
    return _may_say(text, [*known, line], snapshot, asker)


def _may_say(text: str, lines: list[Line], snapshot: Snapshot, asker: Asker) -> bool:
    # Inside a sentence, the capital of its first word would be taken for a name's.
    claim = Claim(f'{snapshot.npc_name} can rightly say: "{text[:1].lower()}{text[1:]}"', lines)
    return supported([claim], asker=asker, words=snapshot.config.words)[0]


def keeps_the_meaning(text: str, given: str, snapshot: Snapshot, asker: Asker) -> bool:
    assert snapshot.line is not None
    if _spelled_out(text) == _spelled_out(given):
        return True
    allowed = f"{given} {snapshot.line.name} {snapshot.npc_name}"
    if not all(holds(text, each) for each in references(given)):
        return False
    if not all(holds(allowed, each) for each in references(text)):
        return False
    spoken = Line(0, Role.NPC, snapshot.npc_name, text, snapshot.line.at)
    claim = Claim(f'{snapshot.npc_name} says, in any words: "{given}"', [spoken])
    return supported([claim], asker=asker, words=snapshot.config.words)[0]


def _spelled_out(text: str) -> list[str]:
    """Every word in order: "up" and "down" are both stop words, and a "not" can move."""
    return [x.casefold() for x in tokens(text.replace("’", "'")) if any(map(str.isalnum, x))]


def first_sentence(text: str) -> str:
    """That is spoken, since an action alone answers nothing. Empty if there is none."""
    spoken = (beat.text for beat in poses.beats(text) if not beat.is_action)
    return next((each for part in spoken for each in sentences(part, exact=True)), "")


def pieces_of(text: str) -> list[str]:
    """Its sentences and its actions."""
    return [
        piece
        for beat in poses.beats(text)
        for piece in ([f"*{beat.text}*"] if beat.is_action else sentences(beat.text, exact=True))
    ]


def about_deeds(words: Wording) -> Question:
    return Question(words.checker_of_deeds, examples.DEEDS, ("does", "refuses"), ("talks",))


def about_news(words: Wording) -> Question:
    shown = tuple((_NEWS.format(said, reply), answer) for said, reply, answer in examples.NEWS)
    return Question(words.checker_of_news, shown, ("yes",), ("no",))


def _overturns_the_game(text: str, snapshot: Snapshot, asker: Asker) -> bool:
    """As "your tab is settled" does."""
    assert snapshot.line is not None
    notes = [*snapshot.game_notes.splitlines(), *sentences(snapshot.game_state)]
    spoken = Line(0, Role.NPC, snapshot.npc_name, text, snapshot.line.at)
    nearest = _nearest(notes, text, snapshot)[:1]
    return any(overturned(nearest, spoken, asker=asker, words=snapshot.config.words))


def _nearest(rows: list[str], text: str, snapshot: Snapshot) -> list[str]:
    """Those that share words with the text, the most first."""
    said = _said_in(text, snapshot)
    shared = {row: len(said.intersection(terms(row))) for row in rows}
    return sorted(filter(shared.get, shared), key=lambda row: -shared[row])


def _said_in(text: str, snapshot: Snapshot) -> set[str]:
    assert snapshot.line is not None
    return set(terms(text)) - set(terms(f"{snapshot.line.name} {snapshot.npc_name}"))


def _was_refused(snapshot: Snapshot) -> bool:
    return all(step.text.startswith(FAILED) for step in snapshot.steps)


def _sources(snapshot: Snapshot, prompt: Prompt, *, with_line: bool = True) -> str:
    """The prompt, without the model's own earlier replies."""
    left_out = ("turns",) if with_line else ("turns", "new line")
    parts = (part.text for part in prompt.parts if part.name not in left_out)
    turns = (f"{x.name}: {x.text}" for x in prompt.turns if x.prompt_tokens is None)
    return "\n".join([*parts, *turns, snapshot.finding.answer])


def _denies(text: str, line: Line) -> bool:
    """In a language whose words for "not" are unknown, any sentence is taken to."""
    is_known = language_of(tokens(text)) == language_of(tokens(line.text))
    is_plain = all(letter.isascii() for letter in text if letter.isalpha())
    return "not" in parts_in(text) or not (is_known and is_plain)


def _says_it(text: str, snapshot: Snapshot) -> bool:
    assert snapshot.line is not None
    told = (p.text for p in snapshot.finding.passages or () if p.origin is Origin.LINE)
    if set(possessions(text)).intersection(possessions(". ".join([snapshot.line.text, *told]))):
        return False  # "My horse is Biscuit", of the player's horse
    answer = snapshot.finding.answer
    new = set(terms(answer)) - set(terms(snapshot.line.text))
    held = new.intersection(terms(text))
    return amounts(answer) <= amounts(text) and bool(amounts(answer) or 2 * len(held) >= len(new))
