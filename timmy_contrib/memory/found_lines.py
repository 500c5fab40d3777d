"""The result of `search_memory`. It is archived as line numbers, and read afresh for each prompt.

A copy of the lines would sit in the asker's exchange, where erasing their speaker does not reach.
"""

import re
from collections.abc import Sequence

from ..agent.lines import Line, Role
from ..models import ArchivedLine, Conversation
from .context import ConversationContext
from .visibility import only_speaker

TOOL = "search_memory"
NOTHING = "Nothing found."
_FOUND = "Found lines "
_REFERENCE = re.compile(r"(whispered |shared |player )?([0-9]{1,9})")


def refer_to(
    lines: Sequence[Line], ctx: ConversationContext, searched: Sequence[Conversation]
) -> str:
    """Numbers and not ids, since those survive an export."""
    labels = {each.pk: _label(each, ctx) for each in searched}
    names = (f"{labels[line.conversation]}{line.number}" for line in lines)
    return f"{_FOUND}{', '.join(names)}." if lines else NOTHING


def is_reference(line: Line) -> bool:
    return line.role is Role.TOOL and line.tool == TOOL and line.text.startswith(_FOUND)


def read(
    results: Sequence[Line], ctx: ConversationContext, searched: Sequence[Conversation]
) -> dict[int, list[Line]]:
    """For each result's id, those of its lines that are still there."""
    ids = {_label(each, ctx): each.pk for each in searched}
    wanted = {
        result.id: [
            (ids.get(label, 0), int(number))
            for label, number in _REFERENCE.findall(result.text[:1000])
        ]
        for result in results
    }
    numbers = {number for places in wanted.values() for _, number in places}
    rows = ArchivedLine.objects.filter(conversation__in=searched)
    rows = rows.filter(speaker=only) if (only := only_speaker(ctx, searched)) else rows
    found = rows.shown().filter(number__in=numbers).plain()
    left = {(line.conversation, line.number): line for line in found}
    return {pk: [left[at] for at in places if at in left] for pk, places in wanted.items()}


def _label(conversation: Conversation, ctx: ConversationContext) -> str:
    if conversation.whispered:
        return "whispered "
    return "" if conversation.kind == ctx.config.scope else f"{conversation.kind} "
