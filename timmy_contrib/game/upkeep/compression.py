"""Starting a compression when it is due, and committing its pieces."""

from dataclasses import replace

from django.db import transaction
from django.utils import timezone

from ...agent.budget import plan_budget
from ...agent.chat import ChatModel
from ...agent.context_compressor import Compression, causes, compress, find_cut, should_compress
from ...agent.lines import Line
from ...agent.prompt import Prompt
from ...agent.snapshot import State
from ...agent.summary.sections import SummaryEntry
from ...engine import staff
from ...engine.threads import on_reactor
from ...memory import attributes, checkpoints, corrections, entries
from ...memory.attributes import current_context
from ...memory.context import ConversationContext
from ...models import Checkpoint, Conversation

PIECE_LINES = 500
JOINING_TOKENS = 2
# When compressing cannot bring the pressure down, it waits for this many lines to take.
SMALLEST_FUTILE_BATCH = 10

Piece = tuple[ConversationContext, int]  # with the number of the last line to cover


def compress_if_due(ctx: ConversationContext, prompt: Prompt, *, model: ChatModel) -> bool:
    """Whether there was anything to compress."""
    conversation = ctx.conversation
    # Most turns end here, without a query. Forgotten lines can only make it fewer.
    at_most = conversation.last_number - conversation.covered_through
    if not (conversation.compress_requested or _is_due(ctx, prompt, at_most)):
        return False
    piece = on_reactor(_plan, conversation.pk, prompt)
    if piece is None:
        return False
    while piece is not None:
        ctx, cut = piece
        state = ctx.conversation.state()
        learned = [sentence for sentence in state.sentences if not sentence.by_staff]
        rows = ctx.conversation.uncompressed().filter(number__lte=cut).order_by("number")
        if not (lines := list(rows[:PIECE_LINES].plain())):  # They have just been erased.
            break
        result = _compress(ctx, state, lines, model)
        piece = on_reactor(_commit, ctx, learned, result, cut, prompt.demand)
    return True


def _compress(
    ctx: ConversationContext, state: State, lines: list[Line], model: ChatModel
) -> Compression:
    """The compressor never sees what staff wrote or corrected, and gets the room that is left."""
    written = state.staff_summary
    budget = plan_budget(ctx.config, window=model.window)
    room = budget.summary - (model.count(written) + JOINING_TOKENS if written else 0)
    if room < (least := budget.summary // 4):
        problem = "What staff wrote leaves the summary little room. Shorten it, or raise "
        on_reactor(staff.report_once, ctx.npc, f"{problem}SUMMARY_TOKENS.")
    return compress(
        [sentence for sentence in state.sentences if not sentence.by_staff],
        [replace(line, text="") if line.corrected else line for line in lines],
        state.notes,
        model=model,
        budget=replace(budget, summary=max(room, least)),
        wording=ctx.config.words,
    )


def _plan(conversation_id: int, prompt: Prompt) -> Piece | None:
    """None unless it is time."""
    ctx = current_context(conversation_id)
    conversation, recent = ctx.conversation, ctx.config.recent_messages
    uncovered = conversation.uncompressed()
    is_due = _is_due(ctx, prompt, uncovered.count()) and not _just_rolled_back(conversation)
    if not (is_due or conversation.compress_requested):
        return None
    newest = list(uncovered.order_by("-number")[: recent + 2].plain())[::-1]
    taken = find_cut(newest, recent_messages=recent)
    cut = newest[taken - 1].number if taken else 0
    return _next_piece(ctx, cut)


def _is_due(ctx: ConversationContext, prompt: Prompt, uncovered: int) -> bool:
    config = ctx.config
    older = uncovered - config.recent_messages
    if prompt.floor >= config.compress_at * prompt.allowance and older < SMALLEST_FUTILE_BATCH:
        return False
    return should_compress(pressure=prompt.pressure, older_messages=older, config=config)


def _just_rolled_back(conversation: Conversation) -> bool:
    """A rollback stands at least until the next line."""
    latest = conversation.checkpoints.order_by("-pk").values_list("reason", "last_number").first()
    return bool(latest == (Checkpoint.Reason.ROLLBACK, conversation.last_number))


def _next_piece(ctx: ConversationContext, cut: int) -> Piece | None:
    conversation = ctx.conversation
    is_left = conversation.uncompressed().filter(number__lte=cut).exists()
    # Remembered, so that a backlog is finished after a failure or a restart.
    Conversation.objects.filter(pk=conversation.pk).update(compress_requested=is_left)
    return (ctx, cut) if is_left else None


def _commit(
    began: ConversationContext,
    before: list[SummaryEntry],
    result: Compression,
    cut: int,
    tokens_before: int,
) -> Piece | None:
    with transaction.atomic():
        ctx = current_context(began.conversation.pk)
        conversation = ctx.conversation
        if conversation.revision != began.conversation.revision:
            # An edit, a rollback or an erasure has made the result stale, so start over.
            Conversation.objects.filter(pk=conversation.pk).update(due_at=timezone.now())
            return None
        corrections.catch_up(entries.save_summary(conversation, before, result.sentences))
        conversation.covered_through = result.through
        checkpoint = checkpoints.commit(
            conversation,
            Checkpoint.Reason.COMPRESSION,
            verdict=result.verdict,
            problems=causes(result.problems),
            tokens_before=tokens_before,
        )
        attributes.show(ctx.npc, conversation)
        piece = _next_piece(ctx, cut)
    staff.call_hook(ctx.npc, "at_compression", checkpoint)
    return piece
