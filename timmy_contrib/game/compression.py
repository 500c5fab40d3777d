"""Starting a compression when it is due, and committing its pieces."""

from django.db import transaction

from ..agent import working_memory
from ..agent.budget import plan_budget
from ..agent.chat import ChatModel
from ..agent.context_compressor import Compression, compress, should_compress
from ..agent.lines import Line
from ..agent.prompt import Prompt
from ..models import Checkpoint, Conversation
from . import checkpoints, mirror, pressure, staff
from .editing import current_seat
from .seats import Seat
from .threads import on_reactor

PIECE_LINES = 500
# When compressing cannot bring the pressure down, it waits for this many lines to take.
SMALLEST_FUTILE_BATCH = 10


def catch_up(conversation_id: int, prompt: Prompt, *, talker: ChatModel, worker: ChatModel) -> None:
    cut = on_reactor(_plan, conversation_id, prompt)
    if cut is None:
        return
    tokens_before = prompt.demand
    while True:
        seat, lines = on_reactor(_uncovered, conversation_id, cut)
        if not lines:
            break
        result = compress(
            seat.conversation.summary,
            lines,
            working_memory.load(seat.conversation.notes),
            model=worker,
            budget=plan_budget(seat.tuning, window=worker.window),
        )
        if not on_reactor(_commit, seat, result, tokens_before):
            return
    on_reactor(_set_requested, conversation_id, False)
    pressure.measure(conversation_id, model=talker)


def _plan(conversation_id: int, prompt: Prompt) -> int | None:
    """The number of the last line to cover, if it is time."""
    seat = current_seat(conversation_id)
    conversation, tuning = seat.conversation, seat.tuning
    uncovered = conversation.lines.filter(number__gt=conversation.covered_through, redacted=False)
    numbers = list(uncovered.order_by("number").values_list("number", flat=True))
    older = numbers[: -tuning.recent_messages]
    if conversation.compress_requested:
        return older[-1] if older else 0
    latest = conversation.checkpoints.order_by("-pk").values_list("reason", "last_number").first()
    if latest == (Checkpoint.Reason.ROLLBACK, conversation.last_number):
        return None
    futile = prompt.floor >= tuning.compress_at * prompt.allowance
    waits = futile and len(older) < SMALLEST_FUTILE_BATCH
    if waits or not should_compress(
        pressure=prompt.pressure, older_messages=len(older), tuning=tuning
    ):
        return None
    # Remembered, so that a backlog is finished after a failure or a restart.
    _set_requested(conversation_id, True)
    return int(older[-1])


def _set_requested(conversation_id: int, requested: bool) -> None:
    Conversation.objects.filter(pk=conversation_id).update(compress_requested=requested)


def _uncovered(conversation_id: int, cut: int) -> tuple[Seat, list[Line]]:
    seat = current_seat(conversation_id)
    rows = seat.conversation.lines.filter(
        number__gt=seat.conversation.covered_through, number__lte=cut, redacted=False
    )
    return seat, list(rows.order_by("number")[:PIECE_LINES].plain())


def _commit(began: Seat, result: Compression, tokens_before: int) -> bool:
    """False if an edit, a rollback or an erasure has made the result stale."""
    with transaction.atomic():
        seat = current_seat(began.conversation.pk)
        conversation = seat.conversation
        if conversation.revision != began.conversation.revision:
            return False
        conversation.summary, conversation.covered_through = result.summary, result.through
        checkpoint = checkpoints.commit(
            conversation,
            Checkpoint.Reason.COMPRESSION,
            verdict=result.verdict,
            problems=list(result.problems),
            tokens_before=tokens_before,
        )
        mirror.show(seat.npc, conversation)
    staff.call_hook(seat.npc, "at_compression", checkpoint)
    return True
