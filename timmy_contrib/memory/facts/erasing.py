"""Removing all that stems from lines which are about to be erased or redacted."""

from collections import defaultdict
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from ...models.facts import AuditEntry, Fact, RecentConversation
from ...models.purging import in_batches, purge, purge_ids


def erase(
    memory_id: int, *, lines: QuerySet, speaker_id: int | None = None, sparing: Q | None = None
) -> None:
    """Call in the transaction that hides the lines, before it does.

    Each query starts from the NPC's facts and not from the lines, of which there may be far more.
    """
    theirs = Q() if speaker_id is None else Q(speaker_id=speaker_id)
    sources = Fact.sources.through.objects.filter(Exists(lines.filter(pk=OuterRef("archivedline"))))
    facts = Fact.objects.filter(memory_id=memory_id)
    stemming = Q(Exists(sources.filter(fact=OuterRef("pk"))))
    _delete(facts.filter(stemming | theirs).exclude(sparing or Q()), memory_id)
    purge(sources.filter(fact__in=facts))
    logged = Q(Exists(lines.filter(pk=OuterRef("line"))))
    purge(AuditEntry.objects.filter(logged | theirs, memory_id=memory_id))
    quoted = lines.filter(
        conversation=OuterRef("conversation"),
        speaker=OuterRef("speaker"),
        number__gte=OuterRef("first_number"),
        number__lte=OuterRef("last_number"),
    )
    rows = RecentConversation.objects.filter(conversation__memory_id=memory_id)
    purge(rows.filter(Q(Exists(quoted)) | theirs))


def _delete(facts: QuerySet, memory_id: int) -> None:
    """What a deleted fact had displaced comes back, unless something newer displaced both."""
    standing = ("status", "replaced_by_id", "consolidation_id")
    doomed = {row[0]: row[1:] for row in facts.values_list("pk", *standing)}
    displaced = Fact.objects.filter(memory_id=memory_id).exclude(replaced_by=None)
    heirs: dict[tuple[Any, ...], list[int]] = defaultdict(list)
    for pk, successor in displaced.values_list("pk", "replaced_by") if doomed else ():
        if pk not in doomed and successor in doomed:
            heirs[_last_in_chain(successor, doomed)].append(pk)
    for values, ids in heirs.items():
        for batch in in_batches(ids):
            Fact.objects.filter(pk__in=batch).update(**dict(zip(standing, values, strict=True)))
    purge_ids(Fact, list(doomed))


def _last_in_chain(pk: int, doomed: dict[int, tuple[Any, ...]]) -> tuple[Any, ...]:
    for _ in doomed:  # an imported chain could be a circle
        if doomed[pk][1] not in doomed:
            break
        pk = doomed[pk][1]
    return doomed[pk]
