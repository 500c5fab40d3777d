"""The signs that a line holds the answer. `score` says what each is worth."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import pairwise

from ...text.sentences import restates
from .bursts import Burst
from .candidates import Pool
from .index import QUESTION
from .phrasing import READ_CHARS, Phrasing, phrasing
from .query import Intent

Features = dict[str, float]

SITTING_GAP = timedelta(minutes=30)
SITTING_LINES = 25  # lines further apart than this, with none read between, are on other things
FADE = 0.85  # for each step away
FEEDBACK_LINES = 8
TOLD_LATE_DAYS = 7

_SILENCE = phrasing("")


def read_features(intent: Intent, pool: Pool) -> dict[Burst, Features]:
    said = {burst: phrasing(burst.text) for burst in pool.bursts}
    best = max(map(pool.weigh, pool.matched.values()), default=0) or 1.0
    found: dict[Burst, Features] = {}
    for sitting in _sittings(pool.bursts):
        steps = _steps(sitting)
        at = {step: burst for burst, step in steps.items()}
        topics = _topics(steps, pool)
        mentioned: set[str] = set()
        for burst, step in steps.items():
            keys, own = pool.matched[burst], said[burst]
            before = at.get(step - 1)
            heard = said[before] if before else _SILENCE
            two_away = (pool.matched[at[n]] for n in (step - 2, step + 2) if n in at)
            shares = {
                "match": keys if QUESTION not in burst.keys else (),
                "match_of_self": keys & own.told_of_self,
                "match_with_time": keys & own.told_with_time if intent.asks_when else (),
                "first_mention": keys - mentioned,
                "answers_match": pool.matched[before] & heard.asked if before else (),
                "match_two_away": max(two_away, key=pool.weigh, default=()),
            }
            found[burst] = {
                **{name: pool.weigh(held) / best for name, held in shares.items()},
                "any_match": bool(keys - intent.names),
                "same_phrase": not own.pairs.isdisjoint(intent.pairs),
                "topic": topics[burst] / 10,
                "topic_share": topics[burst] / (pool.full_weight or 1),
                "echo": len(own.topics & heard.topics) / (len(own.topics) + 2),
                **_who_and_when(burst, own, intent),
                **_kind(burst, own, intent),
            }
            if QUESTION not in burst.keys:
                mentioned |= keys
        for burst, nearness in _nearness(steps, pool) if pool.similarity else ():
            found[burst] |= nearness
    last_word = _last_word(intent, pool)
    for burst, feedback in _feedback(found, said, pool).items():
        found[burst] |= {"feedback": feedback, "last_word": burst is last_word}
    return found


def _who_and_when(burst: Burst, own: Phrasing, intent: Intent) -> Features:
    late = intent.period.days_after(burst.lines[0].at.date()) if intent.period else math.inf
    return {
        "subject": burst.author in intent.subjects,
        "in_period": late == 0,
        "after_period": 1 / late if late > 0 else 0,
        "dated_near_period": -1 <= late <= TOLD_LATE_DAYS and bool(own.told_with_time),
    }


def _kind(burst: Burst, own: Phrasing, intent: Intent) -> Features:
    return {
        "length": math.log(min(max(len(burst.text), 80), 1000) / 80),
        "only_asks": QUESTION in burst.keys,
        "first_person": math.log1p(min(own.first_persons, 10)),
        "specific": math.log1p(min(own.names_and_numbers, 10)),
        "specific_for_which": intent.asks_which and own.names_and_numbers > 0,
        "dated_for_when": intent.asks_when and bool(own.told_with_time),
    }


def _sittings(bursts: Sequence[Burst]) -> Iterator[Sequence[Burst]]:
    start = 0
    for end, (before, burst) in enumerate(pairwise(bursts), 1):
        pause = abs(burst.lines[0].at - before.lines[-1].at)
        if pause > SITTING_GAP or burst.first - before.last > SITTING_LINES:
            yield bursts[start:end]
            start = end
    if bursts:
        yield bursts[start:]


def _steps(sitting: Sequence[Burst]) -> dict[Burst, int]:
    """Positions in which a burst takes one step, as does each line that was not read."""
    steps = {sitting[0]: 0}
    for before, burst in pairwise(sitting):
        steps[burst] = steps[before] + burst.first - before.last
    return steps


def _spread(values: Mapping[Burst, float], steps: Mapping[Burst, int]) -> dict[Burst, float]:
    """For each burst, the greatest value in its sitting after fading with distance."""
    spread = {burst: values.get(burst, 0.0) for burst in steps}
    for order in (steps, reversed(list(steps))):
        for source, burst in pairwise(order):
            carried = spread[source] * FADE ** abs(steps[burst] - steps[source])
            spread[burst] = max(spread[burst], carried)
    return spread


def _topics(steps: Mapping[Burst, int], pool: Pool) -> dict[Burst, float]:
    """How much of the question is spoken of around each burst."""
    topics = dict.fromkeys(steps, 0.0)
    for key, weight in pool.weights.items():
        if hits := {burst: weight for burst in steps if key in pool.matched[burst]}:
            for burst, value in _spread(hits, steps).items():
                topics[burst] += value
    return topics


def _nearness(steps: Mapping[Burst, int], pool: Pool) -> Iterator[tuple[Burst, Features]]:
    cosines = sorted(pool.similarity.values(), reverse=True)
    own = {burst: pool.similarity.get(burst, cosines[-1]) for burst in steps}
    scaled = {b: (own[b] - cosines[-1]) / (cosines[0] - cosines[-1] or 1) for b in steps}
    around, in_sitting = _spread(scaled, steps), max(scaled.values())
    answers = {steps[burst] + 1: scaled[burst] for burst in steps if burst.asks}
    for burst, step in steps.items():
        features = {
            "similar": 4 * (own[burst] - cosines[-1]),
            "similar_rank": -math.log1p(cosines.index(own[burst])) / 3,
            "answers_similar": answers.get(step, 0.0),
            "similar_around": around[burst],
            "similar_in_sitting": in_sitting,
        }
        yield burst, features


def _feedback(
    found: Mapping[Burst, Features], said: Mapping[Burst, Phrasing], pool: Pool
) -> dict[Burst, float]:
    """How many rare words each burst shares with the best matches, beyond the question's own."""
    lines_with = Counter(term for own in said.values() for term in own.topics)
    sizes = {burst: math.sqrt(len(own.topics) + 5) for burst, own in said.items()}

    def promise(burst: Burst) -> float:
        signs = found[burst]
        return signs["match"] + signs["topic_share"] / 2 + signs["subject"] / 3

    lent: dict[str, dict[Burst, float]] = defaultdict(dict)
    for burst in heapq.nlargest(FEEDBACK_LINES, found, key=promise):
        for term in said[burst].topics.difference(pool.weights):
            rarity = math.log((len(said) + 1) / lines_with[term])
            lent[term][burst] = found[burst]["match"] * rarity / sizes[burst]

    def shared(burst: Burst) -> float:
        lenders = (lent[term] for term in said[burst].topics if term in lent)
        return math.fsum(worth for by in lenders for b, worth in by.items() if b is not burst)

    return {burst: math.log1p(shared(burst) / sizes[burst]) for burst in found}


def _last_word(intent: Intent, pool: Pool) -> Burst | None:
    """Where the best matches fill the same blank, the newest holds."""
    told = {
        burst: pool.weigh(pool.matched[burst])
        for burst in pool.bursts
        if QUESTION not in burst.keys and (burst.author in intent.subjects or not intent.subjects)
    }
    if not (most := max(told.values(), default=0)):
        return None
    best = (burst for burst in told if told[burst] == most)
    *older, newest = sorted(best, key=lambda burst: (burst.lines[0].at, burst.lines[0].id))
    said = newest.text[:READ_CHARS]
    return newest if any(restates(said, burst.text[:READ_CHARS]) for burst in older) else None
