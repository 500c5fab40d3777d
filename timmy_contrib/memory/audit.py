"""The guardian's log."""

from typing import Any

from ..agent.facts import Kind, Outcome
from ..models import AuditEntry, Entry, Lore

KEPT_ENTRIES = 2000  # for each NPC


def log(memory_id: int, outcome: Outcome, reason: str, **details: Any) -> None:
    AuditEntry.with_hidden.create(memory_id=memory_id, outcome=outcome, reason=reason, **details)


def log_fact(fact: Entry, outcome: Outcome, reason: str) -> None:
    details = {"kind": fact.kind, "audience": fact.audience, "speaker_id": fact.about_id}
    log(fact.memory_id, outcome, reason, fact=fact, text=fact.rendered, **details)


def log_lore(row: Lore, outcome: Outcome, reason: str) -> None:
    if row.memory_id:  # a book's lore is in no NPC's log
        log(row.memory_id, outcome, reason, lore=row, kind=Kind.LORE, text=row.text)


def log_failure(memory_id: int, reason: str) -> None:
    """Once for a run of failures."""
    latest = AuditEntry.with_hidden.filter(memory_id=memory_id).order_by("id").last()
    if latest is None or (latest.outcome, latest.reason) != (Outcome.FAILED, reason):
        log(memory_id, Outcome.FAILED, reason)


def trim(memory_id: int) -> None:
    entries = AuditEntry.with_hidden.filter(memory_id=memory_id)
    for surplus in entries.order_by("-id").values_list("id", flat=True)[KEPT_ENTRIES:][:1]:
        entries.filter(id__lte=surplus).delete()
