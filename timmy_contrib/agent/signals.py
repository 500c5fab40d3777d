"""The signs that a line holds the answer, and what each is worth."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import timedelta

from . import cues
from .candidates import Pool
from .index import Entry, Place, author
from .intent import Intent
from .words import terms

SITTING_GAP = timedelta(minutes=30)
FADE_PER_LINE = 0.9

# Log odds, fitted to where the answers to questions about long conversations lay.
WEIGHTS = {
    "match": 3.0,
    "share": 1.0,
    "answers_match": 2.0,
    "after_match": 0.5,
    "before_match": 0.5,
    "two_after_match": 0.5,
    "topic": 3.0,
    "subject": 2.5,
    "in_period": 3.0,
    "after_period": 2.0,
    "length": 0.8,
    "first_person": 0.5,
    "dated": 0.5,
    "dated_for_when": 1.5,
    "names_something": 0.4,
    "ends_asking": -0.3,
    "opens_sitting": 0.5,
    "similar": 5.0,
    "answers_similar": 2.0,
    "topic_similar": 1.0,
}

_NAME_OR_NUMBER = re.compile(r'[a-zа-я] [A-ZА-Я]\w|\d|"\w')
_ADDRESSED = re.compile(
    r"(?:^|, |\b(?:Hey|Hi|Hello|Thanks|Wow|Oh|Yeah|you) )([A-Z]\w+)(?=[,.!?]| -|$)"
)

Signals = dict[str, float]


def score(signals: Signals) -> float:
    return sum(WEIGHTS[name] * value for name, value in signals.items())


def read_signals(intent: Intent, pool: Pool) -> dict[Place, Signals]:
    keys = {place: _matched(entry, intent, pool) for place, entry in pool.entries.items()}
    match = {place: math.fsum(pool.weights[key] for key in keys[place]) for place in keys}
    best = max(match.values(), default=0) or 1.0
    floor = min(pool.similarity.values(), default=0)
    similar = {place: value - floor for place, value in pool.similarity.items()}
    found = {}
    for sitting in _sittings(pool):
        topic = _topic(sitting, keys, pool)
        near = {place: match[place] / best for place in sitting}
        topic_similar = max(similar.get(place, 0) for place in sitting)
        for place in sitting:
            line = pool.entries[place].line
            text = line.text[:600]
            before = pool.entries.get(place - 1)
            answers = place - 1 in near and before is not None and "?" in before.line.text
            dated = bool(cues.TIME.search(text))
            late = intent.period.days_after(line.at.date()) if intent.period else -1
            found[place] = {
                "match": near[place],
                "share": math.sqrt(near[place]),
                "answers_match": near[place - 1] if answers else 0,
                "after_match": near.get(place - 1, 0),
                "before_match": near.get(place + 1, 0),
                "two_after_match": near.get(place - 2, 0),
                "topic": topic[place] / best,
                "subject": author(line) in intent.subjects,
                "in_period": late == 0,
                "after_period": 0 < late <= 7,
                "length": math.log(min(max(len(text), 60), 300) / 60),
                "first_person": bool(cues.FIRST_PERSON.search(text)),
                "dated": dated,
                "dated_for_when": dated and intent.asks_when,
                "names_something": bool(_NAME_OR_NUMBER.search(text)),
                "ends_asking": text.endswith(("?", "？")),
                "opens_sitting": place - sitting[0] < 2 and sitting[0] - 1 in pool.entries,
                "similar": similar.get(place, 0),
                "answers_similar": similar.get(place - 1, 0) if answers else 0,
                "topic_similar": topic_similar,
            }
    return found


def _matched(entry: Entry, intent: Intent, pool: Pool) -> frozenset[str]:
    keys = entry.keys.intersection(pool.weights)
    if keys & intent.names:  # "Thanks, Ana!" is not about Ana
        keys -= intent.names.intersection(terms(" ".join(_ADDRESSED.findall(entry.line.text))))
    return keys


def _sittings(pool: Pool) -> Iterator[list[Place]]:
    sitting: list[Place] = []
    for place in sorted(pool.entries):
        if sitting:
            pause = pool.entries[place].line.at - pool.entries[sitting[-1]].line.at
            if abs(pause) > SITTING_GAP or place - sitting[-1] > 25:
                yield sitting
                sitting = []
        sitting.append(place)
    if sitting:
        yield sitting


def _topic(
    sitting: Sequence[Place], keys: dict[Place, frozenset[str]], pool: Pool
) -> dict[Place, float]:
    """How much of the question is spoken of around each line, fading with distance."""
    topic = dict.fromkeys(sitting, 0.0)
    for key, weight in pool.weights.items():
        hits = [place for place in sitting if key in keys[place]]
        passed = 0
        for place in sitting if hits else ():
            while passed + 1 < len(hits) and hits[passed + 1] - place < place - hits[passed]:
                passed += 1
            topic[place] += weight * FADE_PER_LINE ** abs(place - hits[passed])
    return topic
