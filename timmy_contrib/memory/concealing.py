"""Moving an exchange that was spoken aloud into its player's whispers."""

from django.db import transaction

from ..agent.lines import Role
from ..models import ArchivedLine
from . import archive, erasure
from .context import ConversationContext, context_for


def conceal(
    ctx: ConversationContext, waiting: ArchivedLine, *, since: int
) -> tuple[ConversationContext, ArchivedLine]:
    """The player's lines from number `since` through `waiting`, with what answered them.

    Returns the whispered conversation, and the line that now waits there.
    """
    own = ctx.conversation.lines.shown().filter(speaker=ctx.speaker, number__gte=since)
    rows = [row for row in own.order_by("number") if (row.answers or row.number) <= waiting.number]
    rows = [row for row in rows if row.role != Role.EVENT or row.pk == waiting.pk]
    with transaction.atomic():
        whispered = context_for(ctx.npc, ctx.character, whisper=True)
        copies: dict[int, ArchivedLine] = {}
        for row in rows:
            kept = ("at", "tool", "arguments", "awaiting_reply", "prompt_tokens")
            details = {name: getattr(row, name) for name in kept}
            details["answers"] = copies[row.answers].number if row.answers in copies else None
            copies[row.number] = archive.append(whispered, Role(row.role), row.text, **details)
            if row.role == Role.TOOL:
                archive.set_result(whispered, copies[row.number], row.text)
    erasure.delete(ctx.memory.pk, [row.pk for row in rows])
    return whispered, copies[waiting.number]
