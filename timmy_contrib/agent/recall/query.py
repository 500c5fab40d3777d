"""Reading a player's line: what it is about, whom it is about, and how much it asks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum
from itertools import pairwise

from ...text import cues
from ...text.caching import text_cache
from ...text.dates import Period, period_named
from ...text.sentences import is_question, only_asks, sentences
from ...text.terms import FRAME_TERMS, NO_SUBJECT, is_small_talk, terms
from ..lines import Line, Role
from ..questions import may_be_claim, tests_memory
from .index import BY_NPC, possessions, told_by

MAX_TERMS = 12
MAX_QUERY_CHARS = 1200
FRAME_WEIGHT = 0.3
ASIDE_WEIGHT = 0.4
NAME_WEIGHT = 0.5
FOLLOW_UP_WEIGHT = 0.6
POSSESSION_WEIGHT = 0.5

_WHO_AM_I = re.compile(r"\bwho (?:am I|I am)(?=\W*$)", re.IGNORECASE)
_INITIAL = re.compile(r"(?<= )([A-Z])\.(?= [A-Z])")


@dataclass(frozen=True)
class Query:
    text: str
    speaker: int | None
    previous: Sequence[Line] = ()  # the last few lines before it, oldest first
    names: Mapping[int, str] = field(default_factory=dict)  # speaker id: current name
    npc_name: str = ""
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    shown: Sequence[Line] = ()  # what the prompt holds anyway
    is_about_past: bool = False  # by the sorter, whatever its words


class Need(Enum):
    REMARK = "remark"  # asks nothing
    CHAT = "chat"  # asks in passing
    QUESTION = "question"


@dataclass(frozen=True)
class Intent:
    need: Need
    weights: dict[str, float]  # term: how much it counts, at most 1
    content: frozenset[str]  # the terms that say what it is about
    pairs: frozenset[tuple[str, str]]  # terms that stand side by side in it
    subjects: frozenset[str]  # the `author` tags of the people it is about
    names: frozenset[str]  # the terms that are their names
    own: bool  # about the speaker's own affairs
    period: Period | None
    asks_when: bool
    asks_which: bool  # for a name or a number
    wording: str  # the question, after what it follows up
    gist: str  # as the person asked about would put it: names would dominate an embedding


def read_intent(query: Query) -> Intent | None:
    """None for a line that gives recall nothing to look for."""
    text = without_address(_ends(query.text), query.npc_name)
    text = _WHO_AM_I.sub("what is my name", text)  # or it would be all stop words
    parts = sentences(_INITIAL.sub(r"\1", text))
    asked = " ".join(part for part in parts if is_question(part) and not _pleasantry(part))
    is_recalled = any(map(cues.REMEMBERING.search, parts))
    remembering = query.is_about_past or is_recalled or may_be_claim(text)
    focus = text if remembering and not asked else asked
    if not focus and is_small_talk(text):
        return None
    period = period_named(focus, today=query.now.date())
    named = _people_named(focus or text, query)
    names = frozenset(term for name in named.values() for term in terms(name))

    sought = terms(focus.replace(period.wording, " ") if period else focus)
    aside = terms(" ".join(p for p in parts if p not in focus and not is_small_talk(p)))
    if not focus:  # Otherwise one compliment would bring back all the others.
        aside = [term for term in aside if term not in NO_SUBJECT]
    weights = dict.fromkeys(sought, 1.0)
    for term in aside:
        weights.setdefault(term, ASIDE_WEIGHT if sought else 1.0)
    follows_up = bool(focus) and _follows_up(focus, named)
    previous = previous_question(query) if follows_up and not aside else ""
    for term in terms(previous):
        weights.setdefault(term, FOLLOW_UP_WEIGHT)
    for term in weights:
        weights[term] *= (
            NAME_WEIGHT if term in names else FRAME_WEIGHT if term in FRAME_TERMS else 1
        )
    if not weights and not period:
        return None

    weights = _most_telling(weights)
    main = {term for term in weights if term in sought or not aside or not sought}
    about = focus or text
    if not named and not cues.OWN.search(about):
        about = f"{previous} {about}"
        named = _people_named(previous, query)
    own = query.speaker is not None and bool(cues.OWN.search(about))
    subjects = {*named, *([told_by(query.speaker)] if own else [])}
    if not subjects and cues.YOU.search(focus):
        subjects = {BY_NPC}
    if own:
        weights |= dict.fromkeys(possessions(about)[:1], POSSESSION_WEIGHT)
    # "Why?" or "what do you think?" right after a remark is about the present.
    idle = previous and not set(sought) - FRAME_TERMS and not only_asks(previous)
    # So is a question to the listener, unless it is about what they said or did.
    sociable = subjects == {BY_NPC} and not named and not tests_memory(focus)
    pointed = remembering or (
        focus and len(aside) <= 2 and not (idle or sociable or cues.OPINION.search(focus))
    )
    # What a question follows up may stand in the same line.
    wording = text if follows_up and aside else f"{previous} {focus or text}".strip()
    return Intent(
        need=Need.QUESTION if pointed else Need.CHAT if focus else Need.REMARK,
        weights=weights,
        content=frozenset(main - FRAME_TERMS - names or main),
        pairs=frozenset(pairwise(sought)),
        subjects=frozenset(subjects),
        names=names,
        own=own and not named,
        period=period,
        asks_when=bool(cues.ASKING_WHEN.search(focus)),
        asks_which=bool(cues.ASKING_WHICH.search(focus)),
        wording=wording,
        gist=_in_first_person(wording, list(named.values())),
    )


def _ends(text: str) -> str:
    """Of a long paste, the start and the end, where the question tends to be."""
    half = MAX_QUERY_CHARS // 2
    return text if len(text) <= MAX_QUERY_CHARS else f"{text[:half]} {text[-half:]}"


def without_address(text: str, npc_name: str) -> str:
    """In "Timmy, where is it?" Timmy is not the subject."""
    if not npc_name.strip():
        return text
    name = "|".join(map(re.escape, [npc_name, *filter(terms, npc_name.split()[-1:])]))
    address = (
        rf"(?:^\W*|, ?|\b(?:hey|hi|hello|thanks|you|ok|so|morning|bye) )(?:{name})\b(?!['’])[,:]?"
    )
    address += rf"|(?<!\bto)(?<!\bof)(?<!\bfor)(?<!\bwith)(?<!\babout)(?<!\bis) (?:{name})(?=\W*$)"
    return re.sub(address, " ", text, flags=re.IGNORECASE).strip()


def _pleasantry(sentence: str) -> bool:
    return is_small_talk(sentence) and bool(cues.PLEASANTRY.search(sentence))


def _people_named(text: str, query: Query) -> dict[str, str]:
    said = set(terms(text))
    people = {told_by(speaker): name for speaker, name in query.names.items()}
    people[BY_NPC] = query.npc_name
    capitalised = set(terms(" ".join(word for word in text.split() if word[0].isupper())))
    found = {}
    for tag, name in people.items():
        parts = _name_terms(name)
        # "the old mill" does not name Old Tom, but "Tom" does.
        if parts and (parts <= said or parts & capitalised):
            found[tag] = name
    return found


@text_cache(maxsize=10_000)
def _name_terms(name: str) -> frozenset[str]:
    return frozenset(terms(name))


def _follows_up(question: str, named: dict[str, str]) -> bool:
    content = set(terms(question)) - FRAME_TERMS
    if named:
        return bool(cues.CONTINUING.search(question))
    if cues.OWN.search(question) and terms(question) and not cues.POINTING_BACK.search(question):
        return False
    clipped = not content or len(question.split()) == 2 or bool(cues.POINTING_BACK.search(question))
    return clipped and len(content) <= 3


def previous_question(query: Query) -> str:
    """The speaker's last line with a subject, and the one before if that was a follow-up too."""
    said: list[str] = []
    for line in reversed(query.previous):
        if line.role is Role.PLAYER and line.speaker == query.speaker and line.text != query.text:
            text = without_address(_ends(line.text), query.npc_name)
            if not is_small_talk(text):
                said.insert(0, text)
                if len(said) == 2 or not (only_asks(text) and _follows_up(text, {})):
                    break
    last = (_ends(line.text) for line in query.previous[-1:])
    return " ".join(said or (text for text in last if not is_small_talk(text)))


def _most_telling(weights: dict[str, float]) -> dict[str, float]:
    """Each term is a look-up. Before any is made, length is the best sign of rarity."""
    kept = sorted(weights, key=lambda term: (-weights[term], term.isalpha(), -len(term)))
    return {term: weights[term] for term in kept[:MAX_TERMS]}


def _in_first_person(text: str, names: list[str]) -> str:
    for name in map(re.escape, names):
        text = re.sub(rf"\b{name}['’]s\b", "my", text, flags=re.IGNORECASE)
        text = re.sub(rf"\b{name}\b", "I", text, flags=re.IGNORECASE)
    return text
