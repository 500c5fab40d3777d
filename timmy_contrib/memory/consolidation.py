"""Consolidation: on demand, on a schedule, and undone.

Call these off the game's thread. They plan where they are called, and write in batches.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from cronsim import CronSim
from django.db import transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from .. import conf
from ..agent.consolidation import plan
from ..agent.facts import Outcome, StoredFact
from ..engine.threads import on_reactor
from ..models import Consolidation, Entry, Memory, Status
from ..models.batches import batches, pages
from . import audit

READ_AT_ONCE = 500
CHANGED_AT_ONCE = 20


def consolidate(memory: Memory, *, now: datetime | None = None) -> Consolidation:
    now = now or timezone.now()
    facts = Entry.objects.facts().current().filter(memory=memory).named()
    seen = {row.pk: row.as_fact() for page in pages(facts, READ_AT_ONCE) for row in page}
    newest_first = sorted(seen.values(), key=lambda f: (f.confirmed_at, f.id), reverse=True)
    planned = plan(newest_first, now=now)
    changes = [*planned.merged.items(), *((pk, None) for pk in planned.retired)]
    run = on_reactor(_begin, memory, now)
    for batch in batches(changes, CHANGED_AT_ONCE):
        on_reactor(_set_aside, run, batch, seen)
    return run


def undo_consolidation(memory: Memory) -> Consolidation | None:
    """Undo the latest run that changed anything. Returns it, or None if there is none left."""
    runs = Consolidation.objects.filter(memory=memory, undone=False).exclude(merged=0, retired=0)
    run: Consolidation | None = runs.order_by("id").last()
    while run and not run.undone:
        on_reactor(_restore_some, run)
    return run


def run_schedule(now: datetime | None = None) -> Iterator[Consolidation]:
    """Consolidate NPCs that have had no run since the schedule last came due, in TIME_ZONE.

    So a run that fell while the game was down is made up for. A job for `housekeeping`.
    """
    expression, now = conf.get("CONSOLIDATE_CRON"), now or timezone.now()
    if expression is None:
        return
    due_at = next(CronSim(expression, timezone.localtime(now), reverse=True), None)
    if due_at is None:
        return
    waiting = Memory.objects.filter(
        Exists(Entry.objects.facts().filter(memory=OuterRef("pk"))),
        ~Exists(Consolidation.objects.filter(memory=OuterRef("pk"), at__gte=due_at)),
    )
    while memory := waiting.first():
        yield consolidate(memory, now=now)


@transaction.atomic
def _begin(memory: Memory, now: datetime) -> Consolidation:
    Consolidation.objects.filter(memory=memory, merged=0, retired=0).delete()
    run = Consolidation(memory=memory, at=now)
    if Memory.objects.filter(pk=memory.pk).exists():
        run.save()
    return run


@transaction.atomic
def _set_aside(
    run: Consolidation, changes: Sequence[tuple[int, int | None]], seen: Mapping[int, StoredFact]
) -> None:
    """A fact or its twin may have been confirmed, edited or erased since the plan was made."""
    this = Consolidation.objects.filter(pk=run.pk or 0, undone=False)
    if not this.exists():
        return
    rows = Entry.objects.current().filter(pk__in=[pk for pair in changes for pk in pair if pk])
    unchanged = {fact.id for fact in rows.plain() if fact == seen[fact.id]}
    facts, counts = rows.in_bulk(), {"merged": 0, "retired": 0}
    for pk, twin in changes:
        if unchanged.issuperset(filter(None, (pk, twin))):
            status = Status.MERGED if twin else Status.RETIRED
            fact = Entry.with_hidden.filter(pk=pk)
            fact.update(status=status, replaced_by=twin, consolidation=run)
            reason = "a duplicate" if twin else "stale"
            audit.log_fact(facts[pk], Outcome(status), f"consolidation: {reason}")
            counts[status] += 1
    this.update(**{name: F(name) + count for name, count in counts.items()})
    run.refresh_from_db()
    audit.trim(run.memory_id)


@transaction.atomic
def _restore_some(run: Consolidation) -> None:
    facts = list(run.facts.select_related("replaced_by")[:CHANGED_AT_ONCE])
    for fact in facts:
        twin, fact.consolidation = fact.replaced_by, None
        if twin and twin.status != Status.CURRENT:
            # What has since made its twin untrue holds for this one as well.
            fact.status, fact.replaced_by_id = twin.status, twin.replaced_by_id
        else:
            fact.status, fact.replaced_by = Status.CURRENT, None
            audit.log_fact(fact, Outcome.RESTORED, "consolidation undone")
        fact.save(update_fields=["status", "replaced_by", "consolidation"])
    audit.trim(run.memory_id)
    if len(facts) < CHANGED_AT_ONCE:
        run.undone = True
        Consolidation.objects.filter(pk=run.pk).update(undone=True)
