"""Adding lines to a conversation. Each step is one transaction."""

from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from .. import search
from ..agent import working_memory
from ..agent.lines import Line, Role
from ..engine.locks import may
from ..models import ArchivedLine, Conversation, prepared
from ..text.text import printable
from . import attributes, checkpoints
from .context import ConversationContext


@transaction.atomic(savepoint=False)
def append(ctx: ConversationContext, role: Role, text: str, **details: Any) -> ArchivedLine:
    """Archive a line, apply the rules to it, and have the Script look at the conversation."""
    conversation = ctx.conversation
    # Writing first takes the lock, so that a shell and the server never share a number.
    this, now = Conversation.objects.filter(pk=conversation.pk), timezone.now()
    if not this.update(last_number=F("last_number") + 1, last_at=now, due_at=now):
        raise Conversation.DoesNotExist
    _reload(conversation)
    conversation.last_number -= 1  # an edit's checkpoint comes before this line
    attributes.adopt_edits(ctx)
    conversation.last_number += 1
    if role is Role.PLAYER and ctx.character and ctx.npc:
        # The line is read later, when its speaker may have logged off and so lost their rights.
        details |= {f"may_{r}": may(ctx.character, ctx.npc, r) for r in ("shape", "instruct")}
    if details.get("awaiting_reply") and ctx.npc:
        details["heard_by"] = ctx.npc.pk
    row: ArchivedLine = ArchivedLine.objects.create(
        conversation=conversation,
        number=conversation.last_number,
        role=role,
        speaker=ctx.speaker,
        name=ctx.speaker.name if ctx.speaker and role is Role.PLAYER else ctx.npc_name,
        text=printable(text),
        **details,
    )
    if role is Role.TOOL:
        return row  # `set_result` does the rest
    # A waiting line stays out of the index, or it would be its own best match.
    if not row.awaiting_reply:
        search.index(row)
    _observe(ctx, row)
    return row


def stop_waiting(row: ArchivedLine) -> bool:
    """False if the line was no longer waiting: answered, redacted or erased."""
    with transaction.atomic(savepoint=False):
        waiting = ArchivedLine.objects.filter(pk=row.pk, awaiting_reply=True)
        was_waiting = bool(waiting.update(awaiting_reply=False))
        if was_waiting:
            search.index(row)
    return was_waiting


@transaction.atomic(savepoint=False)
def set_result(ctx: ConversationContext, row: ArchivedLine, result: str) -> None:
    """Complete a tool line, which is archived before its tool runs."""
    row.text = printable(result)
    if ArchivedLine.objects.filter(pk=row.pk).update(text=row.text):
        search.index(row)
        # The tool may have recorded lines, or edited the Attributes.
        _reload(ctx.conversation)
        attributes.adopt_edits(ctx)
        _observe(ctx, row)


def notes_after(ctx: ConversationContext, line: Line) -> list[dict[str, Any]]:
    """The conversation's notes once the rules have seen `line`."""
    notes = working_memory.load(ctx.conversation.notes)
    notes = working_memory.of_kinds(notes, ctx.config.extra_kinds)
    return working_memory.dump(working_memory.observe(notes, line))


def _reload(conversation: Conversation) -> None:
    if not (found := _changing_state(conversation.pk)):
        raise Conversation.DoesNotExist
    checkpoints.set_changing(conversation, found[0])


@prepared.select
def _changing_state(conversation_id: int) -> QuerySet:
    return Conversation.objects.filter(pk=conversation_id).values_list(*checkpoints.CHANGING)


def _observe(ctx: ConversationContext, row: ArchivedLine) -> None:
    conversation = ctx.conversation
    notes = notes_after(ctx, row.plain())
    if notes != conversation.notes:
        conversation.notes = notes
        conversation.save(update_fields=["notes"])
    attributes.show(ctx.npc, conversation)
