"""Changes that staff make by hand. They pass no guardian, but are logged like the rest."""

from typing import Any

from django.db import transaction

from ...agent.facts import MAX_FACT_CHARACTERS, Outcome
from ...models.archive import Memory
from ...models.facts import Fact
from ...text.text import one_line
from . import audit, sources


@transaction.atomic
def add_fact(memory: Memory, *, by: str, trusted: bool = True, **fields: Any) -> Fact:
    fact: Fact = Fact.objects.create(memory=memory, trusted=trusted, staff_edited=True, **fields)
    audit.log_fact(fact, Outcome.WRITTEN, f"by {by}")
    return fact


@transaction.atomic
def edit_fact(
    fact: Fact, *, text: str | None = None, retire: bool | None = None, by: str = "staff"
) -> Fact:
    """Reword it, retire it or (`retire=False`) bring it back. Speaker, sources and audience stay.

    It compares with the stored row, so `fact` may already hold a form's changes.
    """
    fact = Fact.objects.get(pk=fact.pk)
    if text is not None and checked(text) != fact.text:
        fact.text, fact.staff_edited = checked(text), True
        sources.set_aside(fact)
        audit.log_fact(fact, Outcome.EDITED, f"by {by}")
    if retire is not None and retire == (fact.status == Fact.Status.CURRENT):
        fact.status = Fact.Status.RETIRED if retire else Fact.Status.CURRENT
        fact.replaced_by = fact.consolidation = None
        audit.log_fact(fact, Outcome.RETIRED if retire else Outcome.RESTORED, f"by {by}")
        if retire:
            sources.set_aside(fact)
        elif not fact.staff_edited:
            sources.bring_back(fact)
    fact.save()
    return fact


def caveats(fact: Fact, *, retired: bool) -> list[str]:
    """What staff should know after rewording or retiring it."""
    found = []
    if not retired and fact.status != Fact.Status.CURRENT:
        found.append(f"This fact is {fact.status}, so its new wording reaches no prompt.")
    if fact.sources.exists():
        found.append(
            "The lines that it came from are no longer recalled, and leave the summary. "
            "A note in working memory that repeats them stays until you edit it."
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
