"""Each NPC answers its waiting lines one at a time, in the order they were heard."""

from collections import deque
from datetime import timedelta
from typing import Any

from django.utils import timezone

from .. import conf
from ..agent.chat import ModelError
from ..agent.lines import Role
from ..agent.tools import Say
from ..engine.runtime import runtime
from ..engine.threads import on_reactor, reactor, start_job
from ..memory import archive
from ..memory.context import ConversationContext, context_in, npcs_of
from ..models import ArchivedLine
from .speaking import is_near
from .turn import Turn
from .upkeep import read_ahead

# After a restart, an answer to anything older would come out of the blue.
RESUME_WITHIN = timedelta(minutes=5)


def enqueue(
    ctx: ConversationContext, row: ArchivedLine, *, answer: Say | ModelError | None = None
) -> None:
    """With game code's `answer`, the line keeps its place, and a model at most voices it."""
    npc, turn = ctx.npc, Turn(ctx, row, answer=answer)
    if reactor.running and (seconds := conf.get("THINKING_SECONDS")) is not None:
        turn.thinking = reactor.callLater(seconds, turn.show_thinking)
    if npc.pk in runtime.queues:
        runtime.queues[npc.pk].append(turn)
    else:
        runtime.queues[npc.pk] = deque([turn])
        turn.begin(has_waited=False)
        start_job(_answer_all, npc.pk, turn)


def waiting_characters(npc: Any) -> list[int]:
    return [turn.character_id for turn in runtime.queues.get(npc.pk, ())]


def is_reacting(ctx: ConversationContext) -> bool:
    """Whether an event about this speaker is waiting for its answer, or getting it."""
    rows = (turn.row for turn in runtime.queues.get(ctx.npc.pk, ()))
    return any(row.role == Role.EVENT and (row.speaker_id or 0) == ctx.speaker_id for row in rows)


def busy_npcs() -> set[int]:
    return set(runtime.queues)


def resume() -> None:
    """Take up the lines that a reload, a crash or a database error left without an answer."""
    queued = {turn.row.pk for queue in runtime.queues.values() for turn in queue}
    rows = ArchivedLine.objects.filter(awaiting_reply=True).exclude(pk__in=queued)
    for row in sorted(rows.select_related("conversation__memory", "speaker"), key=lambda r: r.pk):
        npcs = npcs_of(row.conversation.memory)
        npc = next((each for each in npcs if row.heard_by in (each.pk, None)), None)
        ctx = npc and context_in(row.conversation_id, npc=npc, speaker=row.speaker)
        if ctx and timezone.now() - row.at < RESUME_WITHIN:
            enqueue(ctx, row)
        elif ctx and is_near(npc, ctx.character):
            enqueue(ctx, row, answer=ModelError("The line had waited too long to be answered."))
        else:
            archive.stop_waiting(row)


def _answer_all(npc_id: int, turn: Turn | None) -> None:
    while turn is not None:
        is_done = on_reactor(turn.finish, turn.think())
        # A visit of its own, so that the reply is sent first.
        turn = on_reactor(_next, npc_id, is_done=is_done)


def _next(npc_id: int, *, is_done: bool) -> Turn | None:
    queue = runtime.queues[npc_id]
    turn: Turn = queue[0]
    if is_done:
        queue.popleft().keep_records()
    if not queue:
        del runtime.queues[npc_id]
        # Not left to upkeep, which may be in the middle of other work until the next line comes.
        if turn.model and turn.model.keeps_several_prompts and turn.npc.pk:
            read_ahead.start(turn.ctx)
        return None
    following: Turn = queue[0]
    following.begin(has_waited=True)
    return following
