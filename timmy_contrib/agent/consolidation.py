"""Planning a tidy-up: which facts repeat another, and which have gone stale."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta

from .facts import Kind, StoredFact
from .guardian import wording

STALE_AFTER = timedelta(days=180)
FACTS_PER_PLAYER = 40
# A name or an allergy holds until it is contradicted; these fade unless they are said again.
_FADING_TOPICS = ("goal", "money")


@dataclass(frozen=True)
class Plan:
    merged: dict[int, int]  # each duplicate, and the fact that stands for it
    retired: list[int]


def plan(facts: Iterable[StoredFact], *, now: datetime) -> Plan:
    """`facts` come newest first. No fact is rewritten, so none can reach a wider audience."""
    merged, retired = {}, []
    kept: dict[object, list[StoredFact]] = defaultdict(list)
    said: dict[object, int] = {}
    for fact in facts:
        owner = (fact.kind, fact.speaker, fact.audience, fact.trusted)
        content = (owner, fact.staff_edited, wording(fact.text))
        if content in said:
            merged[fact.id] = said[content]
        elif _is_stale(fact, now, newer=len(kept[owner])):
            retired.append(fact.id)
        else:
            said[content] = fact.id
            kept[owner].append(fact)
    return Plan(merged, retired)


def _is_stale(fact: StoredFact, now: datetime, *, newer: int) -> bool:
    is_claim = fact.kind is Kind.MEMORY and not fact.trusted
    if fact.staff_edited or not (is_claim or fact.kind is Kind.USER):
        return False
    if newer >= FACTS_PER_PLAYER and fact.topic not in ("name", "health"):
        return True
    old = fact.confirmed_at is not None and now - fact.confirmed_at > STALE_AFTER
    return old and (is_claim or fact.topic in _FADING_TOPICS)
