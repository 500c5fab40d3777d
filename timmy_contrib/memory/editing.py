"""What staff can do to a conversation's state. Call these on the reactor thread."""

from django.db import transaction
from django.utils import timezone

from ..agent import summary_edits, working_memory
from ..agent.notes import Notes
from ..models import ArchivedLine, Checkpoint, Conversation, Speaker
from . import archive, attributes, checkpoints
from .context import ConversationContext, context_in


def current_context(conversation_id: int) -> ConversationContext:
    ctx = context_in(conversation_id)
    attributes.adopt_edits(ctx)
    return ctx


@transaction.atomic
def edit(conversation_id: int, *, summary: str, notes: Notes) -> Checkpoint:
    ctx = current_context(conversation_id)
    ctx.conversation.notes = working_memory.dump(notes)
    checkpoints.set_summary(ctx.conversation, summary)
    return _commit(ctx, Checkpoint.Reason.EDIT)


def roll_back(checkpoint: Checkpoint, *, to_before: bool, seen: int | None = None) -> Checkpoint:
    """Return to the state that a checkpoint made, or to the one that it replaced.

    `seen` is the latest checkpoint that the caller was shown. `ValueError` says why it refuses.
    """
    ctx = current_context(checkpoint.conversation_id)
    conversation = ctx.conversation
    if to_before and checkpoint.reason == Checkpoint.Reason.ERASURE:
        raise ValueError("An erasure cannot be taken back.")
    by_staff = conversation.checkpoints.exclude(reason=Checkpoint.Reason.COMPRESSION)
    if seen is not None and by_staff.filter(pk__gt=seen).exists():
        raise ValueError("Someone has changed it since you loaded the page. Look at that first.")
    was = _in_prompts(conversation)
    checkpoints.restore(conversation, checkpoints.before(checkpoint) if to_before else checkpoint)
    if _in_prompts(conversation) == was:
        raise ValueError("The summary and working memory are in that state already.")
    with transaction.atomic():
        # Finishing a backlog would undo the rollback.
        Conversation.objects.filter(pk=conversation.pk).update(compress_requested=False)
        return _commit(ctx, Checkpoint.Reason.ROLLBACK)


def rollback_caveat(rollback: Checkpoint) -> str:
    """What staff should know about a rollback that has just been made, if anything."""
    previous = checkpoints.before(rollback)
    if previous and (
        summary_edits.removed(rollback.staff_summary, seen=previous.staff_summary)
        or any(not note["lines"] and note not in rollback.notes for note in previous.notes)
    ):
        return f"That took out what staff had written. Checkpoint {previous.pk} still has it."
    return ""


@transaction.atomic
def set_muted(speaker: Speaker, *, muted: bool) -> bool:
    """Whether that changed anything. Lines that wait for an answer get none."""
    changed = speaker.in_any_disguise().exclude(muted=muted).update(muted=muted)
    if muted:
        lines = ArchivedLine.objects.filter(speaker__in=speaker.in_any_disguise())
        for row in lines.filter(awaiting_reply=True):
            archive.stop_waiting(row)
    return bool(changed)


def request_compression(conversation_id: int) -> int:
    """How many lines it will take. `ValueError` says why there is nothing to do."""
    ctx = current_context(conversation_id)
    config = ctx.config
    if config.strategy != "summarize":
        raise ValueError(f"Its strategy is {config.strategy}, which uses no summary.")
    older: int = ctx.conversation.uncompressed().count() - config.recent_messages
    if older < 1:
        raise ValueError(f"Nothing to compress: the last {config.recent_messages} lines stay.")
    this = Conversation.objects.filter(pk=conversation_id)
    this.update(compress_requested=True, due_at=timezone.now())
    return older


def _in_prompts(conversation: Conversation) -> tuple[object, ...]:
    return conversation.prompt_summary, conversation.covered_through, conversation.notes


def _commit(ctx: ConversationContext, reason: str) -> Checkpoint:
    checkpoint = checkpoints.commit(ctx.conversation, reason)
    attributes.show(ctx.npc, ctx.conversation)
    # So that the Script measures its pressure again.
    Conversation.objects.filter(pk=ctx.conversation.pk).update(due_at=timezone.now())
    return checkpoint
