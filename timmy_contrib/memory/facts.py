"""Long-term facts: finding them, and staff's changes, which pass no guardian but are logged."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Case, Q, QuerySet, When

from ..agent import names
from ..agent.facts import MAX_FACT_CHARACTERS, STAFF_KINDS, Audience, Kind, Outcome, StoredFact
from ..agent.knowledge import is_standing
from ..models import Author, Entry, Memory, Status
from ..text.terms import is_small_talk, terms
from ..text.text import one_line
from . import attributes, audit, corrections, entries

LOADED_FACTS = 80
SEARCHED_FACTS = 30
SEARCHED_TERMS = 12


def foremost(held: Sequence[Entry], speaker_id: int) -> list[StoredFact]:
    """Those for every prompt first, then the speaker's own, then the rest; each newest first."""
    rows = sorted(held, key=lambda row: (row.confirmed_at, -row.pk), reverse=True)
    newest = [row.as_fact() for row in rows]
    return sorted(
        newest, key=lambda f: 0 if is_standing(f) else 1 if f.speaker == speaker_id else 2
    )


def among_many(
    visible: QuerySet, speaker_id: int, text: str
) -> tuple[list[StoredFact], list[StoredFact]]:
    """From more facts than are worth loading: the `foremost`, and others for this line."""
    general = Q(kind__in=STAFF_KINDS) | Q(kind=Kind.MEMORY, about=None)
    standing = Q(audience=Audience.EVERYONE) & general
    rank = Case(When(standing, then=0), When(about=speaker_id, then=1), default=2)
    facts = list(visible.order_by(rank, "-confirmed_at", "id")[:LOADED_FACTS].plain())
    found: list[StoredFact] = []
    if len(facts) < LOADED_FACTS:
        return facts, found
    if is_standing(facts[-1]):  # they left no room for the speaker's own
        own = visible.filter(about=speaker_id).order_by("-confirmed_at", "id")
        found += own[:SEARCHED_FACTS].plain()
    if not is_small_talk(text):
        rest = visible.exclude(pk__in=[fact.id for fact in facts + found])
        longest = sorted(dict.fromkeys(terms(text)), key=len, reverse=True)[:SEARCHED_TERMS]
        hits = sum(Case(When(terms__contains=f" {term} ", then=1), default=0) for term in longest)
        best = ("-hits", Case(When(author=Author.STAFF, then=0), default=1), "-confirmed_at", "id")
        found += rest.alias(hits=hits).filter(hits__gt=0).order_by(*best)[:SEARCHED_FACTS].plain()
    return facts, found


def about(speaker_id: int, *, aloud: bool) -> QuerySet:
    """All that this player told the NPC or that staff noted about them, newest first."""
    rows = Entry.objects.visible_to(speaker_id, aloud=aloud).facts().filter(about=speaker_id)
    shown = rows.only("text", "key", "about", "audience", "said_at")
    return shown.named().order_by("-said_at", "-id")


@transaction.atomic
def add(memory: Memory, *, by: str, author: str = Author.STAFF, **fields: Any) -> Entry:
    [fact] = entries.add([(Entry(memory=memory, author=author, staff_edited=True, **fields), ())])
    audit.log_fact(fact, Outcome.WRITTEN, f"by {by}")
    return fact


@transaction.atomic
def edit(
    fact: Entry, *, text: str | None = None, retire: bool | None = None, by: str = "staff"
) -> Entry:
    """Reword it, retire it or (`retire=False`) bring it back. Speaker, sources and audience stay.

    It compares with the stored row, so `fact` may already hold a form's changes.
    """
    fact, changed = Entry.objects.get(pk=fact.pk), set[int]()
    if text is not None and (text := checked(text)) != fact.rendered:
        changed |= corrections.correct(fact, new_text=text)
        called = {fact.name: fact.about_id} if fact.about_id else {}
        fact.text = names.in_entry(text, list(fact.sources.plain()), called)
        fact.staff_edited = True
        audit.log_fact(fact, Outcome.EDITED, f"by {by}")
    if retire is not None and retire == (fact.status == Status.CURRENT):
        if retire:
            changed |= corrections.correct(fact)
        elif fact.status == Status.RETIRED and not fact.staff_edited:
            changed |= corrections.reinstate(fact)
        fact.status = Status.RETIRED if retire else Status.CURRENT
        fact.replaced_by = fact.ended_by = fact.consolidation = None
        audit.log_fact(fact, Outcome.RETIRED if retire else Outcome.RESTORED, f"by {by}")
    fact.save()
    attributes.show_changes(changed)
    return fact


def caveats(fact: Entry, *, retired: bool) -> list[str]:
    """What staff should know after rewording or retiring it."""
    found = []
    if not retired and fact.status != Status.CURRENT:
        found.append(f"This fact is {fact.status}, so its new wording reaches no prompt.")
    if fact.sources.exists():
        found.append(
            "The lines that it came from, and whatever repeats them, are no longer recalled "
            "or shown to players."
        )
    return found


def checked(text: str) -> str:
    text = one_line(text)
    if not text:
        raise ValueError("A fact cannot be empty.")
    if len(text) > MAX_FACT_CHARACTERS:
        raise ValueError(
            f"A fact holds at most {MAX_FACT_CHARACTERS} characters, and this has {len(text)}. "
            "Split it up."
        )
    return text
