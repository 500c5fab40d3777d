"""Remaking a conversation's summary and notes once some of its lines are erased."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from ..agent import summary_edits, working_memory
from ..engine import staff
from ..models import Checkpoint, Conversation
from ..models.purging import purge
from . import attributes, checkpoints
from .context import context_in, npcs_of

# A summary is rebuilt from at most this many lines; older ones can still be recalled.
REBUILD_LINES = 400
REBUILD_EDITS = 20  # game code may edit a summary on every turn

_STAFF_TEXT_STAYS = "What staff wrote in the summary stays: check that it repeats nothing erased."
_STRUCK_TEXT_MAY_RETURN = "The rest is written anew, so what staff took out of it may come back."


def rebuild(conversation_id: int, *, first_number: int, keep_notes: bool = True) -> None:
    """Take the summary back to before the first erased line, for the Script to make anew."""
    ctx = context_in(conversation_id)
    conversation, npcs = ctx.conversation, npcs_of(ctx.memory)
    for npc in npcs:
        attributes.adopt_edits(replace(ctx, npc=npc))
    covered = conversation.covered_through
    later = conversation.checkpoints.filter(last_number__gte=first_number)
    struck = _struck_by_staff(later)
    purge(later)
    earlier = conversation.checkpoints.order_by("pk").last() or Checkpoint(covered_through=0)
    learned = summary_edits.learned_part(earlier.summary, earlier.staff_summary)
    conversation.staff_summary = conversation.staff_summary if keep_notes else ""
    conversation.summary = summary_edits.joined(
        conversation.staff_summary, summary_edits.without(learned, struck)
    )
    conversation.covered_through = max(earlier.covered_through, covered - REBUILD_LINES)
    conversation.notes = _supported_notes(conversation) if keep_notes else []
    is_remade = conversation.covered_through < covered
    cautions = [_STAFF_TEXT_STAYS] if conversation.staff_summary else []
    cautions += [_STRUCK_TEXT_MAY_RETURN] if struck and is_remade and keep_notes else []
    checkpoints.commit(conversation, Checkpoint.Reason.ERASURE, problems=cautions)
    this = Conversation.objects.filter(pk=conversation_id)
    this.update(due_at=timezone.now(), compress_requested=is_remade and keep_notes)
    if not keep_notes:
        this.update(pressure=0, failures=0, failed_replies=0)
    for npc in npcs:
        attributes.show(npc, conversation)
    if cautions:
        staff.report_once(ctx.npc, f"Lines were erased. {' '.join(cautions)}")


def _struck_by_staff(later: QuerySet) -> set[str]:
    struck: set[str] = set()
    for edit in later.filter(reason=Checkpoint.Reason.EDIT).order_by("-pk")[:REBUILD_EDITS]:
        if previous := checkpoints.before(edit):
            learned = summary_edits.learned_part(previous.summary, previous.staff_summary)
            struck |= summary_edits.removed(edit.summary, seen=learned)
    return struck


def _supported_notes(conversation: Conversation) -> list[dict[str, Any]]:
    """Those whose lines are all still there, and staff's unless their player is forgotten."""
    notes = working_memory.load(conversation.notes)
    lines = conversation.lines.filter(redacted=False)
    sources = lines.filter(number__in={n for note in notes for n in note.lines})
    left = set(sources.values_list("number", flat=True))
    owners = {note.speaker for note in notes if not note.lines}
    present = {pk for pk in owners if pk is None or lines.filter(speaker=pk).exists()}
    return working_memory.dump(
        tuple(n for n in notes if (left.issuperset(n.lines) if n.lines else n.speaker in present))
    )
