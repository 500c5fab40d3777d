"""Every compression and edit is a checkpoint, so that any of them can be taken back."""

from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from ..models import Checkpoint, Conversation, Entry, Part, Status
from . import corrections, entries


@transaction.atomic(savepoint=False)
def commit(conversation: Conversation, reason: str, **details: Any) -> Checkpoint:
    """Save `covered_through`, list the entries, and void background work that began before."""
    Conversation.objects.filter(pk=conversation.pk).update(
        covered_through=conversation.covered_through, revision=F("revision") + 1
    )
    conversation.revision += 1
    return Checkpoint.objects.create(
        conversation=conversation,
        reason=reason,
        last_number=conversation.last_number,
        covered_through=conversation.covered_through,
        entries=conversation.state().ids,
        **details,
    )


def before(checkpoint: Checkpoint) -> Checkpoint | None:
    earlier = Checkpoint.objects.filter(
        conversation=checkpoint.conversation_id, pk__lt=checkpoint.pk
    )
    return earlier.order_by("pk").last()


def restore(conversation: Conversation, checkpoint: Checkpoint, *, to_before: bool) -> set[int]:
    """Go back to what a checkpoint made, or to what it replaced. The caller commits.

    What has ended or been corrected stays so, unless this takes back the very edit that did it.
    Notes that were learned since stay too. Returns the conversations that changed.
    """
    target = (before(checkpoint) if to_before else checkpoint) or Checkpoint(covered_through=0)
    changed, undone = {conversation.pk}, set[int]()
    for entry in Entry.objects.filter(pk__in=checkpoint.withdrawn).select_related("replaced_by"):
        if to_before and entry.status in (Status.REWORDED, Status.RETIRED):
            changed |= corrections.reinstate(entry)
            undone |= _versions(entry.replaced_by)
        elif not to_before and entry.status == Status.CURRENT:
            changed |= _withdraw_again(entry)
    rows = Entry.objects.select_related("replaced_by").in_bulk(target.entries)
    wanted = [_present(rows[pk]) for pk in target.entries if pk in rows]

    def is_in_checkpoints(entry: Entry) -> bool:
        return entry.part == Part.SUMMARY or (entry.part == Part.NOTE and entry.staff_edited)

    held = conversation.entries.current()
    gone = {e.pk for e in held if e.part == Part.SUMMARY or (e.part == Part.NOTE and not e.details)}
    entries.shelve(gone | undone)
    entries.shelve((entry.pk for entry in wanted if is_in_checkpoints(entry)), shelved=False)
    sentences = (entry for entry in wanted if entry.part == Part.SUMMARY)
    entries.reorder({entry.pk: at for at, entry in enumerate(sentences)})
    conversation.covered_through = target.covered_through
    # Finishing a backlog would undo the rollback.
    this = Conversation.objects.filter(pk=conversation.pk)
    this.update(compress_requested=False, due_at=timezone.now())
    return changed


def _withdraw_again(entry: Entry) -> set[int]:
    if (successor := entry.replaced_by) is None:
        return corrections.remove(entry)
    Entry.objects.filter(pk=entry.pk).update(status=Status.REWORDED)
    return corrections.correct(entry, new_text=successor.text, sparing=[successor.pk])


def _versions(entry: Entry | None) -> set[int]:
    """It, and its later rewordings."""
    found: set[int] = set()
    while entry and entry.pk not in found:
        found.add(entry.pk)
        entry = entry.replaced_by if entry.status == Status.REWORDED else None
    return found


def _present(entry: Entry) -> Entry:
    return entry if entry.status != Status.REWORDED else Entry.objects.get(pk=max(_versions(entry)))
