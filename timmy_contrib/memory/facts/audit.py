"""The guardian's log."""

from typing import Any

from ...agent.facts import Outcome
from ...models.facts import AuditEntry, Fact
from ...models.purging import purge

KEPT_ENTRIES = 2000  # for each NPC


def log(memory_id: int, outcome: Outcome, reason: str, **details: Any) -> None:
    AuditEntry.objects.create(memory_id=memory_id, outcome=outcome, reason=reason, **details)


def log_fact(fact: Fact, outcome: Outcome, reason: str) -> None:
    if fact.memory_id is None:  # a book's lore is in no NPC's log
        return
    log(
        *(fact.memory_id, outcome, reason),
        fact=fact,
        kind=fact.kind,
        text=fact.text,
        audience=fact.audience,
        speaker_id=fact.speaker_id,
    )


def trim(memory_id: int) -> None:
    entries = AuditEntry.objects.filter(memory_id=memory_id)
    for surplus in entries.order_by("-id").values_list("id", flat=True)[KEPT_ENTRIES:][:1]:
        purge(entries.filter(id__lte=surplus))
