"""Every change to a summary is a checkpoint, so that any of them can be taken back."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from ..agent import summary_edits, working_memory
from ..models import Checkpoint, Conversation
from ..models.archive import lines_between
from ..text.text import printable

STATE = ("summary", "staff_summary", "covered_through", "notes", "noted_through")
# What another step may have changed since a conversation was loaded.
CHANGING = (*STATE, "revision", "last_number", "failed_replies")
# The rules run on the reactor thread, so a rollback has them read only the newest lines again.
REPLAYED_LINES = 2000


def set_changing(conversation: Conversation, values: Iterable[Any]) -> None:
    """Set the `CHANGING` fields, from a query that the caller had to make anyway."""
    for name, value in zip(CHANGING, values, strict=True):
        setattr(conversation, name, value)


@transaction.atomic(savepoint=False)
def commit(conversation: Conversation, reason: str, **details: Any) -> Checkpoint:
    """Save the state set on `conversation`, and void background work that began before."""
    conversation.revision += 1
    conversation.save(update_fields=[*STATE, "revision"])
    return Checkpoint.objects.create(
        conversation=conversation,
        reason=reason,
        last_number=conversation.last_number,
        **{name: getattr(conversation, name) for name in STATE},
        **details,
    )


def restore(conversation: Conversation, checkpoint: Checkpoint | None) -> None:
    """Set, without saving, the state of a checkpoint (or of the start) plus the lines since."""
    source = checkpoint or Checkpoint(last_number=0, covered_through=0, noted_through=0)
    for name in STATE:
        setattr(conversation, name, getattr(source, name))
    notes = working_memory.load(source.notes)
    after = max(source.last_number, conversation.last_number - REPLAYED_LINES)
    for line in lines_between(conversation.pk, after, conversation.last_number):
        notes = working_memory.observe(notes, line)
    conversation.notes = working_memory.dump(notes)


def set_summary(conversation: Conversation, edited: str) -> None:
    """Set, without saving, a summary that staff or game code edited."""
    edited = printable(edited)
    conversation.staff_summary = summary_edits.written_by_staff(
        edited, summary=conversation.summary, staff=conversation.staff_summary
    )
    conversation.summary = edited


def before(checkpoint: Checkpoint) -> Checkpoint | None:
    earlier = Checkpoint.objects.filter(
        conversation=checkpoint.conversation_id, pk__lt=checkpoint.pk
    )
    return earlier.order_by("pk").last()
