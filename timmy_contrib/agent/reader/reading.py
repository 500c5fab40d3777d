"""What a line leaves. The model gives it a label, and words it only if there is something to keep.

Shown the lines before, a small model notes those again. So it sees only the NPC's last line, and
only with a short answer.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import compress, groupby

from ...text.asides import in_character
from ...text.grammar import parts_in
from ...text.references import holds
from ...text.sentences import is_question, only_asks, passages, sentences
from ...text.terms import is_small_talk, terms
from ..asking import Asker, Choice, Question
from ..check import Claim, drawn_on, own_terms, quoted, supported
from ..config import NpcConfig
from ..lines import INTERRUPTED, Line, Role, speech
from ..notes import (
    DECISIONS,
    ERRORS,
    GOAL,
    INSTRUCTIONS,
    MAX_NOTE_CHARS,
    PLANS,
    PROMISES,
    Note,
    Notes,
    note_from,
)
from ..questions import may_be_claim
from ..sorter import LIKELY, Intent, intents, only_informs, only_inquires
from ..wording import fill
from . import examples

CHAT, OVER, FACT, PLACE, IDENTITY, ALIAS = "chat", "over", "fact", "place", "you", "alias"
CONDUCT = ("insult", "threat", "kindness", "apology")  # toward the listener
# What a fact is about. A person has one of the first four at a time, as a rule.
SINGLE_TOPICS = ("name", "work", "home", "allegiance")
TOPICS = (*SINGLE_TOPICS, "family", "health", "preference", "money", FACT)

MAX_ENTRIES = 5  # from one line
OFFER_CHARS = 160
CONTEXT_GAP = timedelta(minutes=30)
SHORT_LINE_TERMS = 3  # a line with no more is likely to lean on the one before

# Label: the kind of entry that it stands for.
_KINDS = {"biography": FACT, "quest": GOAL, "choice": DECISIONS, "always": INSTRUCTIONS}
_KINDS |= {"done": OVER, "landmark": PLACE}
_STAFF_KINDS = {IDENTITY: IDENTITY, ALIAS: ALIAS}
_INTENTIONS = {GOAL, DECISIONS}
_ASKING = "Kind of line?"
LABELS = (*_KINDS, *_STAFF_KINDS, *TOPICS, *CONDUCT, CHAT, OVER, PLACE, "scene", "promise")
_CLAIMS = {
    GOAL: "{name} wants to {text}",
    PLANS: "{name} wants to {text}",
    DECISIONS: "{name} has decided to {text}",
    INSTRUCTIONS: "{name} asks the listener to {text}",
    ERRORS: "there is the error {text}",
    PROMISES: 'this promise is open: "{text}"',
}
_ROW = re.compile(r"(?m)^[-*• ]*(\w{1,30})\**(?::\** *(.*?)(?: ?\(([^()\n]{1,40})\))?)?\.?$")


@dataclass(frozen=True)
class Reading:
    """An entry's kind is a kind of working memory, a topic, or one of the labels above."""

    line: Line  # without out-of-character asides
    entries: Notes = ()
    previous: Line | None = None  # what the same player had said just before
    label: str = CHAT  # "" if the model's answer made no sense
    deed: str = ""  # one of CONDUCT

    @property
    def says_over(self) -> bool:
        return self.label == "done" or any(entry.kind == OVER for entry in self.entries)

    @property
    def is_earnest(self) -> bool:
        """Whether the line is meant, and so can end an entry."""
        return self.label not in ("", CHAT) and not self.deed


def read(
    lines: Sequence[Line],
    earlier: Sequence[Line] = (),
    *,
    may_shape: Callable[[Line], bool] = lambda line: False,
    is_noted: Callable[[Line], bool] = lambda line: False,
    config: NpcConfig,
    asker: Asker,
) -> list[Reading]:
    """One reading for each of `lines`. `earlier` are those just before, which may be noted."""
    talk = [replace(line, text=in_character(line.text)) for line in (*earlier, *lines)]
    before = {
        line: _exchange(line, talk[:at]) for at, line in enumerate(talk) if at >= len(earlier)
    }
    offers = {line: _offer(line, before[line]) for line in before}

    told = [line for line in before if _is_told(line, offers[line], config)]
    labels: dict[Line, Choice] = {}
    found: dict[Line, Notes] = {}
    for is_staff, group in groupby(told, key=may_shape):
        cases = {line: _case(*offers[line], line) for line in group}
        question = labelling(config, for_staff=is_staff)
        for line, choice in zip(cases, asker.choose(question, list(cases.values())), strict=True):
            if line.role is Role.PLAYER and _cannot_be(choice.label, line.text):
                choice = Choice(CHAT)
            labels[line] = _unless_false(choice, line, config, asker)
            if choice.is_likely and choice.label not in CONDUCT:
                found[line] = _entries(line, offers[line], choice, question, config, asker)

    replies = [x for x in before if _may_promise(x, before[x], lambda y: y in found or is_noted(y))]
    question = replace(labelling(config), acted_on=("promise",), harmless=(CHAT,))
    choices = asker.choose(question, list(map(_case, replies)))
    for line, choice in zip(replies, choices, strict=True):
        if choice.is_sure:
            labels[line], found[line] = choice, (note_from(line, PROMISES, line.text),)
    return [_reading(line, before[line], labels.get(line), found.get(line, ())) for line in before]


def _cannot_be(label: str, text: str) -> bool:
    """Asked to note a question or a claimed past, a small model makes up a fact from it."""
    is_one_question = text.endswith("?") and "," not in text and not sentences(text)[1:]
    is_of_others = is_one_question and parts_in(text).isdisjoint({"i", "me", "my", "we"})
    is_of_the_npc = may_be_claim(text) and intents(text, None)[Intent.CLAIM] >= LIKELY
    if label == "biography" and (is_of_others or is_of_the_npc):
        return True
    return label in _KINDS and label != "always" and only_inquires(text)


def _unless_false(choice: Choice, line: Line, config: NpcConfig, asker: Asker) -> Choice:
    """Any grumble can look like an insult, and a grudge lasts for days, so it is checked."""
    if not (choice.is_sure and choice.label == "insult"):
        return choice
    claim = Claim(f"{line.name} insults the listener", [line])
    return replace(choice, is_sure=supported([claim], asker=asker, words=config.words)[0])


def labelling(config: NpcConfig, *, for_staff: bool = False) -> Question:
    """Only labels that could be stored are offered, since each one draws doubtful lines."""
    words, kinds = config.words, config.extra_kinds
    listed = "\n".join(speech(f"{kind}: {meaning}") for kind, meaning in kinds.items())
    more = f"\n{fill(words.reader_kinds, kinds=listed)}" if kinds else ""
    acted_on = dict.fromkeys((*kinds, *_KINDS, *CONDUCT, *(_STAFF_KINDS if for_staff else ())))
    shown = tuple((f"{said}\n{_ASKING}", answer) for said, answer in examples.LINES)
    return Question(
        *(words.reader + more, shown, tuple(acted_on), (CHAT, "scene")),
        weighty=("always", "landmark", *CONDUCT, *_STAFF_KINDS),
        unoffered=() if for_staff else tuple(_STAFF_KINDS),
    )


def as_claim(note: Note, forms: Mapping[str, str] = _CLAIMS) -> str:
    """A sentence that can be true or false."""
    if note.name and note.text.startswith(f"{note.name} "):
        return note.text
    return fill(
        forms.get(note.kind) or _CLAIMS.get(note.kind, "{text}"), name=note.name, text=note.text
    )


def _exchange(line: Line, before: Sequence[Line]) -> list[Line]:
    """What has just passed between this player and the NPC."""
    return [x for x in before if x.speaker == line.speaker and line.at - x.at < CONTEXT_GAP]


def _offer(line: Line, exchange: Sequence[Line]) -> list[Line]:
    """The end of the NPC's line that a short one, such as "ok", may be the answer to."""
    is_short = len(terms(line.text)) <= SHORT_LINE_TERMS and not only_asks(line.text)
    return [
        replace(offer, text=offer.text[-OFFER_CHARS:])
        for offer in (exchange[-1:] if is_short and line.role is Role.PLAYER else ())
        if offer.role is Role.NPC and not is_small_talk(offer.text)
    ]


def _is_told(line: Line, offer: Sequence[Line], config: NpcConfig) -> bool:
    """Whether to ask for its label. Only a builder's kinds take the game's events."""
    is_heard = line.role is Role.PLAYER or (line.role is Role.EVENT and bool(config.extra_kinds))
    if line.role is Role.PLAYER and only_inquires(line.text):  # It can still be an insult.
        return not (line.corrected or parts_in(line.text).isdisjoint({"you", "your"}))
    return is_heard and not line.corrected and bool(offer or not is_small_talk(line.text))


def _may_promise(line: Line, exchange: Sequence[Line], is_noted: Callable[[Line], bool]) -> bool:
    """An answer to mere talk is not read, which saves a call on most turns."""
    if line.role is not Role.NPC or not line.speaker or line.corrected or is_small_talk(line.text):
        return False
    is_asking_back = line.prompt_tokens is None and only_asks(line.text)
    if is_asking_back or only_informs(line.text):
        return False
    last = exchange[-1] if exchange else None
    if last and last.role is Role.PLAYER:
        return any(map(is_question, sentences(last.text))) or is_noted(last)
    return not (last and last.role is Role.TOOL)  # What a tool did is on record already.


def _case(*lines: Line) -> str:
    named = (replace(x, name=f"{'NPC' if x.role is Role.NPC else x.name} says") for x in lines)
    return "\n".join([*map(quoted, named), _ASKING])


def _reading(line: Line, exchange: Sequence[Line], choice: Choice | None, found: Notes) -> Reading:
    if line.role in (Role.EVENT, Role.TOOL) and line.text != INTERRUPTED:
        return Reading(line, found, label="done")  # The game's word can end what it names.
    previous = next((other for other in reversed(exchange) if other.role is Role.PLAYER), None)
    if choice is None:
        return Reading(line)
    deed = choice.label if choice.is_sure and choice.label in CONDUCT else ""
    return Reading(line, found, previous, choice.label, deed)


def _entries(
    line: Line,
    offer: Sequence[Line],
    choice: Choice,
    question: Question,
    config: NpcConfig,
    asker: Asker,
) -> Notes:
    """In the model's words where the line bears them out. Otherwise, if the label is sure, in the
    speaker's."""
    kinds = _KINDS | _STAFF_KINDS | {kind: kind for kind in config.extra_kinds}
    answer = choice.text
    if ":" not in answer and choice.label != "done":
        answer = asker.answer(question, _case(*offer, line), opening=f"{choice.label}: ")
    rows = _ROW.findall(answer.strip().partition("\n\n")[0])[:MAX_ENTRIES]
    main = kinds[choice.label]
    drafts = {
        note_from(line, topic if kind == FACT and topic in TOPICS else kind, text): kind
        for label, text, topic in rows
        if (kind := kinds.get(label))
    }
    # A small model pads its answer. So a line has one goal or decision, and a row under another
    # label than the chosen one has to keep to the line's own words.
    own = [note for note in drafts if drafts[note] == main][: 1 if main in _INTENTIONS else None]
    more = [
        note
        for note, kind in drafts.items()
        if kind != main and {kind, main} != _INTENTIONS and not own_terms(note.text, [line])
    ]
    worded = [note for note in (*own, *more) if note.text and note.kind != OVER]
    claims = [Claim(as_claim(note), [*offer, line]) for note in worded]
    kept = list(compress(worded, supported(claims, asker=asker, words=config.words)))
    about = _terms_in(line, own)
    if choice.is_sure and (about - _terms_in(line, kept) or set(own).isdisjoint(kept)):
        # A quotation says it all, so it takes the place of the other rows under its label.
        quotation = in_own_words(line, offer, own[0].kind if len(own) == 1 else main, about)
        kept = [*quotation, *(note for note in kept if not (quotation and note in own))]
    return tuple(_with_sources(note, line, offer) for note in kept)


def _terms_in(line: Line, notes: Sequence[Note]) -> set[str]:
    noted = {term for note in notes for term in terms(note.text)}
    return noted.intersection(terms(line.text)) - set(terms(line.name))


def _with_sources(note: Note, line: Line, offer: Sequence[Line]) -> Note:
    kind = FACT if note.kind == PLACE and holds(note.text, line.name) else note.kind
    numbers = tuple(each.number for each in drawn_on(note.text, [line], offer))
    return replace(note, kind=kind, lines=numbers)


def in_own_words(line: Line, offer: Sequence[Line], kind: str, about: set[str]) -> list[Note]:
    if offer and not about and kind != OVER:
        # A bare yes or no means nothing without what it answers, and states no fact.
        accepted = note_from(line, kind, f'{line.text} (to "{offer[0].text}")')
        return [accepted] if kind in (GOAL, DECISIONS, INSTRUCTIONS) else []
    stated = [x for x in passages(line.text, MAX_NOTE_CHARS) if not only_asks(x)]
    stated.sort(key=lambda passage: -len(about.intersection(terms(passage))))
    return [note_from(line, kind, passage) for passage in stated[:1]]
