"""Sittings, and the row that each leaves in the table of recent conversations.

A row quotes the lines, so it costs no model call, invents nothing, and works in any language.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ..text.asides import in_character
from ..text.sentences import is_question, only_asks, passages, sentences
from ..text.terms import LIGHT_TERMS, is_small_talk, terms, words
from .lines import Line, Role

TABLE_ROWS = 10
TAGS = 5
TAG_CHARACTERS = 30
QUOTE_CHARACTERS = 140
# An NPC in a busy place may never hear silence.
LONGEST_SITTING_LINES = 200


@dataclass(frozen=True, kw_only=True)
class Digest:
    speaker: int
    tags: tuple[str, ...]
    summary: str
    last_at: datetime
    first_number: int
    last_number: int
    numbers: tuple[int, ...]  # of the lines that the summary and the tags come from


def ended_sittings(lines: Sequence[Line], *, silence: timedelta, silent: bool) -> list[list[Line]]:
    """The last one has ended only if the conversation is `silent` now."""
    sittings: list[list[Line]] = []
    for line in lines:
        if not sittings or _has_ended(sittings[-1], line.at, silence):
            sittings.append([])
        sittings[-1].append(line)
    return sittings if silent else sittings[:-1]


def digests(sitting: Sequence[Line]) -> list[Digest]:
    """One for each player who said more than small talk, made from their own lines alone."""
    by_speaker: dict[int, list[Line]] = {}
    for line in sitting:
        if line.speaker is not None:
            by_speaker.setdefault(line.speaker, []).append(line)
    made = (_digest(speaker, lines) for speaker, lines in by_speaker.items())
    return [digest for digest in made if digest]


def same_topic(tags: Iterable[str], other_tags: Iterable[str]) -> bool:
    """Two tags in common, or the leading tag of both."""
    ours, theirs = ([tuple(terms(tag)) for tag in each] for each in (tags, other_tags))
    return len(set(ours) & set(theirs)) >= 2 or (bool(ours) and ours[:1] == theirs[:1])


def _has_ended(sitting: Sequence[Line], moment: datetime, silence: timedelta) -> bool:
    return moment - sitting[-1].at >= silence or len(sitting) >= LONGEST_SITTING_LINES


def _digest(speaker: int, lines: Sequence[Line]) -> Digest | None:
    own = [x for x in lines if x.role is Role.PLAYER and not (x.corrected or x.outdated_by)]
    names = set(terms(" ".join({line.name for line in lines})))
    said = [part for line in own for part in passages(in_character(line.text), QUOTE_CHARACTERS)]
    weights, spellings = _weigh([each for part in said for each in sentences(part)], names)
    if not weights:
        return None

    def worth(passage: str) -> float:
        weight = sum(weights[term] for term in set(terms(passage)))
        return weight / (2 if only_asks(passage) else 1)

    best = sorted(dict.fromkeys(filter(worth, said)), key=worth, reverse=True)[:2]
    quotes = " ".join(sorted(best, key=said.index))
    topics = [term for term, _ in weights.most_common(TAGS)]
    shown = {*topics, *terms(quotes)} & weights.keys()
    sources = [line for line in own if not shown.isdisjoint(terms(line.text))]
    return Digest(
        speaker=speaker,
        numbers=tuple(line.number for line in sources),
        tags=tuple(spellings[term] for term in topics),
        # Only the name on a source line is known to be theirs when the entry is stored.
        summary=f'{sources[-1].name} said: "{quotes}"',
        last_at=lines[-1].at,
        first_number=lines[0].number,
        last_number=lines[-1].number,
    )


def _weigh(said: Sequence[str], names: set[str]) -> tuple[Counter[str], dict[str, str]]:
    """How much each subject came up, and a spelling of it to show."""
    weights: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for sentence in said:
        weight = 1 if is_question(sentence) else 2
        nouns = re.findall(r"\bthe (\w+)", sentence.casefold())
        for term, spelling in () if is_small_talk(sentence) else _subjects(sentence):
            is_empty = term in LIGHT_TERMS or (is_small_talk(spelling) and spelling not in nouns)
            if term not in names and not is_empty:
                weights[term] += weight
                spellings.setdefault(term, spelling[:TAG_CHARACTERS])
    return weights, spellings


def _subjects(sentence: str) -> Iterator[tuple[str, str]]:
    for word in re.findall(r"[\w']+", sentence.casefold()):
        found = terms(word)
        if words(word):
            yield from ((term, word.removesuffix("'s")) for term in found[:1] if len(word) > 2)
        else:  # a run of a script without spaces, where a pair of characters stands for a word
            yield from ((term, term) for term in found if len(term) > 1)
