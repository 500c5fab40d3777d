"""Choosing the lines worth scoring, in a bounded number of bounded look-ups."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations

from ...text.thesaurus import GROUPS_ASKED
from .bursts import Burst, bursts_of, runs_on
from .index import QUESTION, Index, IndexEntry, Place, Probe, in_month, on_day, split_place
from .nicknames import greeted
from .query import Intent, Need

MATCHES_PER_PROBE = 100
CROWDED = 15  # with more matches than this, those of the people asked about are sought out
GROUP_WEIGHT = 0.6
MAX_GROUPS = 4
REACH = (0, 1, -1, 2, -2)
BURST_REACH = 3
STRONG_SHARE = 0.3
RARE_MATCH = 3.5  # in rarity: one word in 300 lines is about 5


@dataclass(frozen=True)
class Pool:
    bursts: list[Burst]  # in order
    matched: dict[Burst, frozenset[str]]  # the keys of `weights` that each has
    weights: dict[str, float]  # key: its rarity, times its part in the question
    full_weight: float  # of a line that had every term, even those that no line has
    content_weight: float  # likewise, for only the terms that say what the question is about
    similarity: dict[Burst, float]

    def weigh(self, keys: Iterable[str]) -> float:
        # Summed exactly, so that the order of a set cannot change a ranking.
        return math.fsum([self.weights.get(key, 0) for key in keys])


def rarity(places: Sequence[Place], sizes: Mapping[int, int]) -> float:
    """Inverse document frequency. Where matches were cut off, from how densely they lie."""
    numbers = defaultdict(list)
    for conversation, number in map(split_place, places):
        numbers[conversation].append(number)
    matches = 0.0
    for conversation, found in numbers.items():
        size = sizes[conversation]
        cut_off = len(found) >= MATCHES_PER_PROBE
        matches += len(found) * (size / max(len(found), size - found[-1] + 1) if cut_off else 1)
    # In a short talk every word would look common.
    return math.log(1 + (sum(sizes.values()) + 100) / (matches + 1))


def strong_match(content_weight: float) -> float:
    """How much of a line's weight another must share, to be recalled though nothing was asked."""
    return max(RARE_MATCH, STRONG_SHARE * content_weight)


def gather(
    intent: Intent,
    index: Index,
    *,
    max_lines: int,
    similar: Mapping[int, float],
    needless: Set[Place],
) -> Pool:
    parts = intent.weights | (_groups(intent) if intent.need is Need.QUESTION else {})
    probed = index.newest([(key,) for key in parts], limit=MATCHES_PER_PROBE)
    matches = dict(zip(parts, probed, strict=True))
    weights = {key: parts[key] * rarity(matches[key], index.sizes) for key in parts}
    full_weight = sum(weights.values())
    content_weight = math.fsum(weights[term] for term in intent.content)
    weights = {key: weight for key, weight in weights.items() if matches[key]}

    held: dict[Place, set[str]] = defaultdict(set)
    for key in weights:
        for place in matches[key]:
            held[place].add(key)
    narrower = _narrower_probes(intent, weights, matches)
    for probe, newest in zip(narrower, index.newest(narrower, limit=40), strict=True):
        for place in newest:
            held[place].update(probe)
    if intent.need is not Need.QUESTION:
        # Most lines are of this kind, so they read only what could be recalled.
        least = strong_match(content_weight)
        held = {
            place: keys
            for place, keys in held.items()
            if math.fsum(weights.get(key, 0) for key in keys & intent.content) >= least
        }

    bonus = max(weights.values(), default=1.0) / 2
    promise = {
        place: sum(weights.get(key, bonus) for key in sorted(keys)) for place, keys in held.items()
    }
    similarity = {place: similar[id] for id, place in index.locate(similar).items()}
    for rank, place in enumerate(sorted(similarity, key=lambda p: (-similarity[p], p))):
        promise[place] = promise.get(place, 0) + 4 * bonus / (1 + rank / 15)
    promise = {place: worth for place, worth in promise.items() if place not in needless}
    places = _around_the_best(promise, max_lines=max_lines) - needless
    keys = [*weights, QUESTION]
    entries = index.read(places, keys=keys) if places else {}
    if more := _rest_of_bursts(entries, promise, max_lines=max_lines) - places - needless:
        entries |= index.read(more, keys=keys)
    bursts = list(bursts_of(entries))
    matched = {burst: _matched(burst, intent, weights) for burst in bursts}
    nearness = {
        burst: max(known)
        for burst in bursts
        if (known := [similarity[place] for place in burst.entries if place in similarity])
    }
    return Pool(bursts, matched, weights, full_weight, content_weight, nearness)


def _groups(intent: Intent) -> dict[str, float]:
    groups: dict[str, float] = {}
    for term, weight in intent.weights.items():
        for group in GROUPS_ASKED.get(term, ()):
            groups.setdefault(group, weight * GROUP_WEIGHT)
    return dict(list(groups.items())[:MAX_GROUPS])


def _matched(burst: Burst, intent: Intent, weights: Mapping[str, float]) -> frozenset[str]:
    keys = burst.keys.intersection(weights)
    return keys - greeted(burst.text) if keys & intent.names else keys


def _narrower_probes(
    intent: Intent, weights: Mapping[str, float], matches: Mapping[str, list[Place]]
) -> list[Probe]:
    """A common word's newest matches may all be wrong, so words are also tried together."""
    best = sorted((key for key in weights if key not in intent.names), key=lambda k: -weights[k])
    cut_off = {key for key in best if len(matches[key]) >= MATCHES_PER_PROBE}
    subjects = sorted(intent.subjects)[:2]
    probes: list[Probe] = [pair for pair in combinations(best[:3], 2) if cut_off.intersection(pair)]
    if len(best) > 2 and cut_off:
        probes.append(tuple(best[:5]))
    for subject in subjects:
        probes += [(key, subject) for key in best[:3] if len(matches[key]) > CROWDED]
        if len(best) > 1 and cut_off.issuperset(best[:2]):
            probes.append((*best[:2], subject))
    who = subjects if len(subjects) == 1 else []
    if period := intent.period:
        if (period.last - period.first).days < 14:
            # News is often told a few days late.
            days = range(-1, (period.last - period.first).days + 5)
            probes += [(on_day(period.first + timedelta(day)), *who) for day in days]
        else:
            month = in_month(period.first)
            probes += [(month, *who), *((month, key) for key in best[:3])]
    elif intent.content <= intent.names:
        probes += [(subject,) for subject in subjects]
    return probes


def _around_the_best(promise: Mapping[Place, float], *, max_lines: int) -> set[Place]:
    def with_neighbours(place: Place) -> tuple[float, Place]:
        beside = promise.get(place - 1, 0) + promise.get(place + 1, 0)
        return promise[place] + 0.2 * min(beside, promise[place]), place

    places: set[Place] = set()
    for rank, seed in enumerate(heapq.nlargest(max_lines, promise, key=with_neighbours)):
        reach: Sequence[int] = REACH if rank < max_lines // 10 else REACH[:2]
        if rank < min(3, max_lines // 20):
            reach = range(-4, 7)
        places.update(seed + step for step in reach if split_place(seed)[1] + step > 0)
        if len(places) >= max_lines:
            break
    return places


def _rest_of_bursts(
    entries: Mapping[Place, IndexEntry], promise: Mapping[Place, float], *, max_lines: int
) -> set[Place]:
    """Where people send short messages, the same stretch of talk takes more lines."""
    in_bursts = {
        at
        for place, entry in entries.items()
        if place + 1 in entries and runs_on(entry.line, entries[place + 1].line)
        for at in (place, place + 1)
    }
    seeds = sorted(in_bursts.intersection(promise), key=lambda place: (-promise[place], place))
    return {
        seed + step
        for seed in seeds[: max_lines // 4]
        for step in range(-BURST_REACH, BURST_REACH + 1)
        if split_place(seed)[1] + step > 0
    }
