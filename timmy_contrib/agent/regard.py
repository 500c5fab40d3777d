"""How an NPC feels about a player: a sum of their deeds, in which old and repeated ones count less.

It changes only with a new deed or a new day, so its words in a prompt hold still.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from .lines import speech
from .wording import Wording, fill

MOST = 100  # the score runs from -MOST to MOST
WEIGHTS = {"insult": -25, "threat": -40, "kindness": 5, "gift": 12}
OFFENCES = ("insult", "threat")
MENDED = 0.4  # the share of an offence that an apology takes back
# How many of each kind count in one day.
DAILY = {"insult": 3, "threat": 3, "kindness": 1, "gift": 1, "apology": 1}
HALF_LIFE_DAYS = 30
FADED_DAYS = 6 * HALF_LIFE_DAYS
# Each repeat counts for this share of the one before, so all together for four times the first.
REPEAT = 0.75
LEAST_WEIGHT = 1
REASONS_IN_A_PROMPT = 3
WELL_KNOWN_DAYS = 4
WELL_KNOWN_LINES = 100
KNOWN_AS = {"stranger": "a stranger", "acquaintance": "an acquaintance", "regular": "a regular"}


class PlainDeed(NamedTuple):
    kind: str
    text: str  # game code's phrase, or empty
    weight: int
    at: datetime


@dataclass(frozen=True)
class Reason:
    """All the deeds that repeat one another."""

    kind: str
    text: str
    weight: float  # today
    times: int
    at: datetime  # of the latest


@dataclass(frozen=True)
class Regard:
    reasons: tuple[Reason, ...] = ()  # the weightiest first
    knows: str = "stranger"  # one of KNOWN_AS

    @property
    def score(self) -> int:
        return max(-MOST, min(MOST, round(sum(reason.weight for reason in self.reasons))))

    @property
    def feeling(self) -> str:
        mild, strong = ("warm", "devoted") if self.score > 0 else ("cold", "hostile")
        return strong if abs(self.score) >= 50 else mild if abs(self.score) >= 10 else "neutral"


def weigh(deeds: Iterable[PlainDeed], *, now: datetime) -> tuple[Reason, ...]:
    alike: dict[tuple[str, str, bool], list[PlainDeed]] = defaultdict(list)
    for deed in deeds:
        alike[deed.kind, deed.text, deed.weight > 0].append(deed)
    reasons = []
    for (kind, text, _), same in alike.items():
        faded = sorted((_faded(deed, now) for deed in same), key=abs, reverse=True)
        weight = sum(each * REPEAT**nth for nth, each in enumerate(faded))
        if abs(weight) >= LEAST_WEIGHT:
            reasons.append(Reason(kind, text, weight, len(same), max(deed.at for deed in same)))
    return tuple(sorted(reasons, key=lambda reason: (-abs(reason.weight), reason.at)))


def mended_by_apology(deeds: Iterable[PlainDeed], *, now: datetime) -> int:
    """Part of what the offences since the last apology still cost. Saying it again adds nothing."""
    ordered = sorted(deeds, key=lambda deed: deed.at)
    last = max((at for at, deed in enumerate(ordered) if deed.kind == "apology"), default=-1)

    def cost(some: Iterable[PlainDeed]) -> float:
        return -sum(each.weight for each in weigh(some, now=now) if each.kind in OFFENCES)

    return min(MOST, round(MENDED * (cost(ordered) - cost(ordered[: last + 1]))))


def _faded(deed: PlainDeed, now: datetime) -> float:
    return float(deed.weight * 0.5 ** (max((now - deed.at).days, 0) / HALF_LIFE_DAYS))


def familiarity(*, days: int, lines: int) -> str:
    """From the earlier days on which the player spoke to the NPC, and their lines on those."""
    if days >= WELL_KNOWN_DAYS or lines >= WELL_KNOWN_LINES:
        return "regular"
    return "acquaintance" if days else "stranger"


def phrase(reason: Reason, words: Wording, *, whom: str) -> str:
    """What the player did, without a subject: "insulted Borin"."""
    deed = reason.text or fill(getattr(words, f"deed_{reason.kind}"), whom=whom)
    return fill(words.deed_repeated, deed=deed) if reason.times > 1 else deed


def in_words(regard: Regard, words: Wording, *, name: str) -> str:
    """For a prompt. Empty for a stranger who has done nothing."""
    deeds = (
        fill(words.deed, name=name, deed=phrase(reason, words, whom=words.deed_listener))
        for reason in regard.reasons[:REASONS_IN_A_PROMPT]
    )
    knows, feeling = (
        fill(getattr(words, f"regard_{each}", ""), name=name)
        for each in (regard.knows, regard.feeling)
    )
    return speech(" ".join((knows, *deeds, feeling)))
