"""Turning a model's answer into entries, and keeping only what the lines bear out."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...text.references import holds
from ...text.sentences import is_question, sentences
from ...text.terms import terms, words
from ...text.text import ELLIPSIS
from ..lines import Line, Role
from ..notes import (
    DECISIONS,
    ERRORS,
    GOAL,
    INSTRUCTIONS,
    MAX_NOTE_CHARS,
    PROMISES,
    Note,
    Notes,
    note_from,
)
from ..support import sources
from . import labels
from .asking import Response

MAX_ENTRIES = 5  # from one line

_ROW = re.compile(r"[-*• ]*(?:\w{1,30}, )?(\w{1,30})\**(?::\** *(.*)|\.?)")
_TOPIC = re.compile(r" ?\(([^()]{1,40})\)\.?$")
_QUOTED_SPEECH = re.compile(r'["“„«][^"“”„«» ]+ [^"“”„«» ]+ [^"“”„«»]+["“”»]')
_KINDS = labels.NOTED | {
    label: label
    for label in (*labels.TOPICS, labels.OVER, labels.PLACE, labels.IDENTITY, labels.ALIAS)
}

LabelledText = tuple[str, str]  # the kind of entry, and the model's wording


@dataclass(frozen=True)
class Reading:
    """Each entry's kind is a kind of working memory, or else one of `labels`."""

    line: Line  # without out-of-character asides
    entries: Notes = ()
    previous: Line | None = None  # what the same player had said just before
    label: str = labels.CHAT  # the first in the model's answer; "" if that made no sense

    @property
    def understood(self) -> bool:
        return bool(self.label)

    @property
    def says_over(self) -> bool:
        return any(entry.kind == labels.OVER for entry in self.entries)

    @property
    def is_earnest(self) -> bool:
        """Whether the line is meant, and so can end an entry."""
        return bool(self.entries) or self.label in (*labels.EARNEST, labels.BUG)


class ParsedReading(NamedTuple):
    label: str
    rows: list[LabelledText]


def parse(response: Response, line: Line, extra_kinds: Collection[str]) -> ParsedReading:
    kinds = _KINDS | {kind.casefold(): kind for kind in extra_kinds}
    if line.role is Role.NPC:
        kinds = {labels.PROMISE: PROMISES}
    elif response.hesitates_over(kinds):
        return ParsedReading(labels.UNSURE, [])
    rows = response.text.strip().partition("\n\n")[0].splitlines()  # the rest is an afterthought
    matches = filter(None, (_ROW.fullmatch(row.strip()) for row in rows))
    known = [m for m in matches if m[1].casefold() in (*kinds, *labels.PASSING)]
    first = known[0][1].casefold() if known else ""
    # A label with no colon has no note, which only a promise can do without.
    noted = [m for m in known if m[2] is not None or line.role is Role.NPC]
    found = (_row(kinds[label], m[2] or "") for m in noted if (label := m[1].casefold()) in kinds)
    return ParsedReading(first, list(filter(None, found))[:MAX_ENTRIES])


def _row(kind: str, text: str) -> LabelledText | None:
    marked = _TOPIC.search(text)
    topic = marked[1].casefold() if marked else ""
    if topic in labels.PASSING:
        return None
    if kind in (labels.FACT, labels.PLACE) and topic in labels.TOPICS:
        kind = topic
    return kind, text[: marked.start()] if marked else text


def checked(rows: Sequence[LabelledText], line: Line, context: Sequence[Line]) -> Notes:
    own = (
        row
        for at, row in enumerate(rows)
        if not (_is_quoted(row, line) or any(_repeats(row, other, line) for other in rows[:at]))
    )
    found = (_in_models_words(r, line, context) or _in_own_words(r, line, context) for r in own)
    return tuple(dict.fromkeys(filter(None, found)))


def _repeats(row: LabelledText, earlier: LabelledText, line: Line) -> bool:
    """Whether it only files a goal, a decision or a request again under another label."""
    if earlier[0] not in (GOAL, DECISIONS, INSTRUCTIONS):
        return False
    own, before = shared_terms(row[1], line), shared_terms(earlier[1], line)
    # A fact outlasts the goal that it is part of: "find Oswin, my brother".
    return bool(own) and (own == before or (own < before and row[0] in (GOAL, DECISIONS)))


def _is_quoted(row: LabelledText, line: Line) -> bool:
    """Whether the row rests mostly on someone else's words."""
    kind, text = row
    inside = shared_terms(text, line) - shared_terms(text, unquoted(line))
    return kind != ERRORS and len(inside) * 2 >= len(shared_terms(text, line)) > 0


def is_supported(row: LabelledText, line: Line, context: Sequence[Line] = ()) -> bool:
    return line.role is not Role.NPC and line in sources(row[1], [*context, line])


def _in_models_words(row: LabelledText, line: Line, context: Sequence[Line]) -> Note | None:
    """The entry, if the line bears it out. `context` may say whom it means, or what it accepts."""
    kind, text = row
    if not is_supported(row, line, context):
        return None
    if kind == labels.PLACE and holds(text, line.name):
        kind = labels.FACT
    own = shared_terms(text, line)
    drawn_on = [other.number for other in context if shared_terms(text, other) - own]
    return replace(note_from(line, kind, text), lines=(*drawn_on, line.number))


def _in_own_words(row: LabelledText, line: Line, context: Sequence[Line]) -> Note | None:
    """A quotation, for a row whose wording was not borne out. Often it was only translated."""
    kind, text = row
    own = shared_terms(text, line)
    for other in reversed(context):
        if len(shared_terms(text, other)) > len(own):
            return _answer_to(other, kind, line)
    if kind == labels.PLACE and (not own or holds(text, line.name)):
        return None  # a small model files there whatever it cannot place
    if (kind == ERRORS and not own) or (kind in labels.TOPICS and len(words(line.text)) < 2):
        return None  # the quotation would mean nothing alone
    said = sentences(line.text)
    # "Can you help me find it?" states a goal, but no question states anything else.
    stated = [each for each in said if kind in (GOAL, PROMISES) or not is_question(each)]
    if not stated or (own and own.isdisjoint(terms(" ".join(stated)))):
        return None
    for other in context:
        if other.role is Role.PLAYER and shared_terms(text, other) - own and own:
            # It says whom this line is about.
            note = note_from(line, kind, f"{sentences(other.text)[-1]} … {line.text}")
            return replace(note, lines=(other.number, line.number))
    best = max(stated, key=lambda sentence: len(own.intersection(terms(sentence))))
    # What follows may take it back, and what comes before may frame it.
    is_whole = len(line.text) <= MAX_NOTE_CHARS and kind != GOAL
    return note_from(line, kind, line.text if is_whole else " ".join(said[said.index(best) :]))


def _answer_to(offer: Line, kind: str, line: Line) -> Note | None:
    """A bare yes or no means nothing without what it answers. Any other row only repeats."""
    is_accepted = kind in (GOAL, DECISIONS, INSTRUCTIONS) and not is_question(line.text)
    if offer.role is not Role.NPC or not is_accepted:
        return None
    asked = offer.text[-MAX_NOTE_CHARS // 2 :]
    note = note_from(line, kind, f'{line.text} (to "{asked}")')
    return replace(note, lines=(offer.number, line.number))


def unquoted(line: Line) -> Line:
    """Without the speech that it quotes. A word or two in quotes is a name, and stays."""
    return replace(line, text=_QUOTED_SPEECH.sub(ELLIPSIS, line.text).strip(ELLIPSIS) or line.text)


def shared_terms(text: str, line: Line) -> set[str]:
    return set(terms(text)).intersection(terms(line.text)) - set(terms(line.name))
