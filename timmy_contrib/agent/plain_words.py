"""What an NPC says without a model: a quotation, or words in place of a reply that failed."""

from textwrap import shorten

from ..text import poses
from ..text.terms import terms
from . import questions
from .chat import SmallModels
from .evidence import own_words
from .notes import MAX_NOTE_CHARS
from .snapshot import Origin, Snapshot, Topic, Verdict
from .sorter import LIKELY, POSSIBLE, Intent, intents
from .wording import fill


def unworded(snapshot: Snapshot) -> str:
    """The whole reply where no model is to be asked, or else empty."""
    words, verdict = snapshot.config.words, snapshot.finding.verdict
    if verdict is Verdict.QUOTED:
        return _quotation(snapshot) or words.plain_unknown
    # Told to deny it, a model would deny a mere story. Left alone, it would play along.
    if snapshot.line and snapshot.topic is Topic.UNSURE_CLAIM and verdict.denies:
        return words.plain_unknown if questions.asks(snapshot.line.text) else words.plain_news
    return ""


def _quotation(snapshot: Snapshot) -> str:
    """The player's own words are true, even if they answer another question. Empty if none do."""
    own = own_words(snapshot.finding.passages, snapshot)
    texts = dict.fromkeys(each.noted_from or each.text for each in own)
    said = list(poses.spoken_sentences(" / ".join(texts)))
    if len(" ".join(said)) > MAX_NOTE_CHARS:
        answer = set(terms(snapshot.finding.answer))
        said = [each for each in said if not answer.isdisjoint(terms(each))] or said
    source = shorten(" ".join(said), MAX_NOTE_CHARS)
    return source and fill(snapshot.config.words.plain_source, source=source)


def plainly(snapshot: Snapshot, small: SmallModels | None, *, was_belied: bool) -> str:
    """`was_belied` is for a reply that claimed a deed which the game did not do."""
    assert snapshot.line is not None
    words, verdict, text = snapshot.config.words, snapshot.finding.verdict, snapshot.line.text
    if answer := _answer(snapshot):
        return answer
    if verdict is Verdict.UNCONFIRMED:
        return words.plain_no_memory
    if verdict.binds or snapshot.steps:
        return words.plain_unknown
    odds = intents(text, small)
    if was_belied and (odds[Intent.REQUEST] >= POSSIBLE or "*" in text):
        return words.plain_nothing_done
    is_asked = questions.asks(text) or odds[Intent.QUESTION] + odds[Intent.OWN] >= LIKELY
    return words.plain_unknown if is_asked else words.plain_noted


def _answer(snapshot: Snapshot) -> str:
    words, finding = snapshot.config.words, snapshot.finding
    sources = finding.passages or ()
    if finding.verdict is Verdict.CONFIRMED and finding.by_game:
        return fill(words.plain_answer, answer=finding.answer)
    # The finder's "no" means only that the sources do not say yes.
    is_found = finding.verdict.binds and finding.answer != "no"
    # Whether to tell what is in the game's notes is the persona's affair.
    if not (finding.answer and is_found) or any(p.origin is Origin.GAME_NOTE for p in sources):
        return ""
    if told := _quotation(snapshot):
        return told
    is_firm = finding.is_sure or finding.by_game
    return fill(words.plain_answer, answer=finding.answer) if is_firm else ""
