"""Finding the facts and earlier sittings for a prompt, or for a player's commands."""

from datetime import datetime
from typing import NamedTuple

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, When

from ...agent.facts import STAFF_KINDS, Audience, Kind, StoredFact
from ...agent.knowledge import Knowledge, is_standing
from ...agent.lines import Role
from ...agent.sittings import TABLE_ROWS
from ...models import prepared
from ...models.archive import ArchivedLine
from ...models.facts import FACT_COLUMNS, Fact, RecentConversation, plain_facts
from ...text.terms import is_small_talk, terms
from .. import visibility

LOADED_FACTS = 80
SEARCHED_FACTS = 30
SEARCHED_TERMS = 12
# A sitting tends to open with a greeting, and get to "where were we?" a line later.
LEFT_OFF_REPLIES = 2


class Told(NamedTuple):
    """As much of a fact as its player is shown. There can be thousands."""

    kind: str
    text: str
    topic: str
    audience: str
    said_at: datetime


def gather(
    memory_id: int, *, speaker_id: int | None, text: str, whispered: bool, per_player: bool
) -> Knowledge:
    """Two queries, and a search as well once the NPC knows more than is worth loading."""
    scope = {"whispered": whispered, "per_player": per_player}
    facts = list(plain_facts(_foremost(memory_id, speaker_id or 0, most=LOADED_FACTS, **scope)))
    found: list[StoredFact] = []
    if len(facts) == LOADED_FACTS:
        visible = _in_order(memory_id, speaker_id or 0, **scope)
        if is_standing(facts[-1]):  # they left no room for the speaker's own
            own = visible.filter(speaker_id=speaker_id or 0).order_by("-confirmed_at", "id")
            found += own[:SEARCHED_FACTS].plain()
        if not is_small_talk(text):
            rest = visible.exclude(pk__in=[fact.id for fact in facts + found])
            found += _search(rest, text).plain()
    left_off, left_off_at = _left_off(speaker_id, whispered=whispered) if speaker_id else ("", None)
    return Knowledge(
        facts=tuple(facts),
        found=tuple(found),
        speaker=speaker_id,
        left_off=left_off,
        left_off_at=left_off_at,
    )


@prepared.select
def _foremost(memory_id: int, speaker_id: int, *, most: int, **scope: bool) -> QuerySet:
    return _in_order(memory_id, speaker_id, **scope).values_list(*FACT_COLUMNS)[:most]


def _in_order(memory_id: int, speaker_id: int, **scope: bool) -> QuerySet:
    """Those for every prompt first, then the speaker's own, then the rest."""
    facts = visibility.facts_for_prompt(memory_id, speaker_id, **scope)
    general = Q(kind__in=STAFF_KINDS) | Q(kind=Kind.MEMORY, speaker=None)
    standing = Q(audience=Audience.EVERYONE) & general
    rank = Case(When(standing, then=0), When(speaker_id=speaker_id, then=1), default=2)
    return facts.order_by(rank, "-confirmed_at", "id")


def facts_about(memory_id: int, speaker_id: int | None) -> list[Told]:
    """All that this player told the NPC or that staff noted about them, whispers included."""
    facts = Fact.objects.current().filter(memory_id=memory_id, speaker_id=speaker_id or 0)
    return list(map(Told._make, facts.order_by("-said_at", "-id").values_list(*Told._fields)))


def recent_conversations(memory_id: int, speaker_id: int | None) -> list[RecentConversation]:
    """The player's own rows, newest first: further back than the recent turns, that is all."""
    rows = RecentConversation.objects.filter(
        conversation__memory_id=memory_id, speaker_id=speaker_id or 0
    )
    return list(rows.select_related("conversation", "speaker")[:TABLE_ROWS])


def _search(facts: QuerySet, text: str) -> QuerySet:
    longest = sorted(dict.fromkeys(terms(text)), key=len, reverse=True)[:SEARCHED_TERMS]
    hits = sum(Case(When(terms__contains=f" {term} ", then=1), default=0) for term in longest)
    found = facts.alias(hits=hits).filter(hits__gt=0)
    return found.order_by("-hits", "-trusted", "-confirmed_at", "id")[:SEARCHED_FACTS]


def _left_off(speaker_id: int, *, whispered: bool) -> tuple[str, datetime | None]:
    for summary, at, moved_on in _last_sitting(speaker_id, whispered=whispered):
        if not moved_on:
            return summary, at
    return "", None


@prepared.select
def _last_sitting(speaker_id: int, *, whispered: bool) -> QuerySet:
    rows = visibility.sittings_for_prompt(speaker_id, whispered=whispered)
    replies = ArchivedLine.objects.filter(
        conversation=OuterRef("conversation"),
        number__gt=OuterRef("last_number"),
        speaker_id=speaker_id,
        role=Role.NPC,
    )
    enough = Subquery(replies.values("id")[LEFT_OFF_REPLIES - 1 : LEFT_OFF_REPLIES])
    return rows.annotate(moved_on=enough).values_list("summary", "last_at", "moved_on")[:1]
