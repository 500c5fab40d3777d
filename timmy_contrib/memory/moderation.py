"""What staff can do to a conversation or a speaker. Call these on the game's thread."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone

from ..models import ArchivedLine, Checkpoint, Conversation, Entry, Speaker, Status
from . import archive, attributes, checkpoints
from .editing import Edit


@contextmanager
def editing(conversation_id: int) -> Iterator[Edit]:
    """What the block changes becomes one checkpoint. Afterwards `edit.changed` tells if it did."""
    edit = Edit(attributes.current_context(conversation_id).conversation)
    with transaction.atomic():
        yield edit
        edit.commit()
        attributes.show_changes(edit.changed)


def roll_back(checkpoint: Checkpoint, *, to_before: bool, seen: int | None = None) -> Checkpoint:
    """Return to the state that a checkpoint made, or to the one that it replaced.

    `seen` is the latest checkpoint that the caller was shown. `ValueError` says why it refuses.
    """
    conversation = attributes.current_context(checkpoint.conversation_id).conversation
    if to_before and checkpoint.reason == Checkpoint.Reason.ERASURE:
        raise ValueError("An erasure cannot be taken back.")
    by_staff = conversation.checkpoints.exclude(reason=Checkpoint.Reason.COMPRESSION)
    if seen is not None and by_staff.filter(pk__gt=seen).exists():
        raise ValueError("Someone has changed it since you loaded the page. Look at that first.")
    with transaction.atomic():
        was = (conversation.state().ids, conversation.covered_through)
        changed = checkpoints.restore(conversation, checkpoint, to_before=to_before)
        made = checkpoints.commit(conversation, Checkpoint.Reason.ROLLBACK)
        if (made.entries, made.covered_through) == was:
            raise ValueError(
                "The summary and working memory are in that state already, apart from what has "
                "ended or been corrected. To take back an edit, go to before its checkpoint."
            )
        attributes.show_changes(changed)
    return made


def rollback_caveat(rollback: Checkpoint) -> str:
    """What staff should know about a rollback that has just been made, if anything."""
    if previous := checkpoints.before(rollback):
        gone = Entry.objects.filter(pk__in=set(previous.entries) - set(rollback.entries))
        if gone.filter(staff_edited=True, status=Status.CURRENT).exists():
            return f"That took out what staff had written. Checkpoint {previous.pk} still has it."
    return ""


@transaction.atomic
def set_muted(speaker: Speaker, *, muted: bool) -> bool:
    """Whether that changed anything. Lines that wait for an answer get none."""
    changed = speaker.in_any_disguise().exclude(muted=muted).update(muted=muted)
    if muted:
        # Few lines wait, and a filter by speaker would make SQLite read all of theirs.
        ids = set(speaker.in_any_disguise().values_list("pk", flat=True))
        for row in ArchivedLine.objects.filter(awaiting_reply=True):
            if row.speaker_id in ids:
                archive.stop_waiting(row)
    return bool(changed)


def request_compression(conversation_id: int) -> int:
    """How many lines it will take. `ValueError` says why there is nothing to do."""
    ctx = attributes.current_context(conversation_id)
    config = ctx.config
    if config.strategy != "summarize":
        raise ValueError(f"Its strategy is {config.strategy}, which uses no summary.")
    older: int = ctx.conversation.uncompressed().count() - config.recent_messages
    if older < 1:
        raise ValueError(f"Nothing to compress: the last {config.recent_messages} lines stay.")
    this = Conversation.objects.filter(pk=conversation_id)
    this.update(compress_requested=True, due_at=timezone.now())
    return older
