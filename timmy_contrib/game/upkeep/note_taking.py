"""Having the model read new lines, and storing what each one means.

The reading and judging happen on the worker; the game's thread only saves.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from ... import conf
from ...agent import gate, working_memory
from ...agent.budget import plan_budget
from ...agent.chat import ChatModel, ModelError
from ...agent.facts import Candidate, Outcome, StoredFact
from ...agent.guardian import Author, Verdict, judge
from ...agent.lines import Line, Role
from ...agent.notes import INSTRUCTIONS, PROMISES, Note, Notes, note_from
from ...agent.reader import Reading, labels, read, weigh
from ...engine import staff
from ...engine.objects import may
from ...engine.threads import on_reactor
from ...memory import attributes, audit, corrections, learning, regard
from ...memory.attributes import current_context
from ...memory.context import ConversationContext
from ...models import ArchivedLine, Conversation
from ...models.archive import lines_between

CONTEXT_LINES = 8
# How long lines wait for others to share a call with, on a server that bills for each.
BATCH_WAIT = timedelta(minutes=1)


@dataclass(frozen=True)
class _Standing:
    """What one line is judged against."""

    author: Author
    name: str  # of the player who spoke, or was spoken to
    may_instruct: bool
    notes: Notes
    facts: dict[StoredFact, Note]


@dataclass(frozen=True)
class _Judgement:
    reading: Reading
    author: Author | None = None
    ended: Notes = ()
    outdated: frozenset[int] = frozenset()  # the numbers of lines
    verdicts: list[tuple[Candidate, Verdict]] = field(default_factory=list)


class _Overtaken(Exception):
    """An erasure or another reader has overtaken this one."""


@dataclass(frozen=True)
class Progress:
    again_at: datetime | None = None  # when to read again, if no line comes first
    # Lines that left nothing are marked as read by the caller, in a commit that it makes anyway.
    save: Callable[[], object] = lambda: None


def take_notes(ctx: ConversationContext, *, model: ChatModel, now: bool) -> Progress:
    """Read one batch. With `now`, it neither waits for a full one nor skips a long backlog."""
    conversation, size = ctx.conversation, conf.get("GATE_WINDOW")
    start = conversation.noted_through
    unread = conversation.last_number - start
    if unread <= 0:
        return Progress()
    if model.billed and not now and unread < size and conversation.last_at:
        due_at = conversation.last_at + BATCH_WAIT
        if due_at > timezone.now():
            return Progress(due_at)
    try:
        if not now and unread > conf.get("GATE_BACKLOG"):
            start = on_reactor(_skip, ctx, start, unread - conf.get("GATE_BACKLOG"))
        return _read_batch(ctx, start, size, model)
    except _Overtaken:
        return Progress(timezone.now())
    except ModelError:
        if ctx.config.long_term_memory:
            # A server's error can quote the prompt, so it is left out.
            reason = "no usable answer; the lines wait for another try"
            on_reactor(audit.log_failure, ctx.memory.pk, reason)
        raise


def _read_batch(ctx: ConversationContext, start: int, size: int, model: ChatModel) -> Progress:
    conversation = ctx.conversation
    # Only as far as the conversation had got, so that steady talk cannot hold up compression.
    last = conversation.last_number
    talk = lines_between(conversation.pk, start - CONTEXT_LINES, last, most=size + CONTEXT_LINES)
    earlier = [line for line in talk if line.number <= start and not line.corrected]
    lines = [line for line in talk if line.number > start][:size]
    budget = plan_budget(ctx.config, window=model.window)
    for reading in read(lines, earlier=earlier, config=ctx.config, model=model, budget=budget):
        judgement = _judge(ctx, reading, model)
        found = reading.entries or judgement.ended or _is_deed(reading) or _is_unsettled(reading)
        if found and not reading.line.corrected:
            start = on_reactor(_commit, conversation.pk, start, judgement)
    through = lines[-1].number if len(lines) == size else last
    save = partial(_move_cursor, conversation.pk, start, through)
    return Progress(timezone.now() if through < last else None, save)


def _move_cursor(conversation_id: int, start: int, through: int) -> bool:
    """False if something else has moved it meanwhile."""
    this = Conversation.objects.filter(pk=conversation_id, noted_through=start)
    return bool(this.update(noted_through=through))


def _is_deed(reading: Reading) -> bool:
    return reading.line.role is Role.PLAYER and reading.label in labels.CONDUCT


def _is_unsettled(reading: Reading) -> bool:
    """Whether a reading that found nothing has a cue to withdraw, or a failure to log."""
    return bool(working_memory.observe((), reading.line)) or not reading.understood


def _judge(ctx: ConversationContext, reading: Reading, model: ChatModel) -> _Judgement:
    line = reading.line
    if line.corrected or not reading.is_earnest:
        return _Judgement(reading)
    learns = ctx.config.long_term_memory
    standing = _standing(ctx, line, with_facts=learns and line.role is Role.PLAYER)
    if standing is None:
        return _Judgement(replace(reading, entries=()))
    author = standing.author
    entries = tuple(
        replace(entry, name=standing.name) if entry.kind == PROMISES else entry
        for entry in reading.entries
        if standing.may_instruct or author.staff or entry.kind != INSTRUCTIONS
    )
    reading = replace(reading, entries=entries)
    facts = {fact: note for fact, note in standing.facts.items() if author.may_displace(fact)}
    held = (*standing.notes, *facts.values())
    held += _unnoted_line(reading, held)
    budget = plan_budget(ctx.config, window=model.window)
    reading, ended = weigh(reading, held, config=ctx.config, model=model, budget=budget)

    gone = [fact for fact, note in facts.items() if note in ended]
    found = gate.candidates(reading, ended=gone, staff=author.staff) if learns else []
    verdicts = [(each, judge(each, list(standing.facts), author)) for each in found]
    # A line stays true for as long as anything else that it said does.
    still_true = {note.last_line for note in held if note not in ended}
    outdated = frozenset(note.last_line for note in ended) - still_true - {0, line.number}
    return _Judgement(reading, author, ended, outdated, verdicts)


def _unnoted_line(reading: Reading, held: Notes) -> Notes:
    """A correction can be of the line just before, though nothing was kept from it."""
    previous = reading.previous
    if previous is None or any(note.last_line == previous.number for note in held):
        return ()
    return (note_from(previous, "line", previous.text),) if reading.says_over else ()


def _standing(ctx: ConversationContext, line: Line, *, with_facts: bool) -> _Standing | None:
    """None if the line is gone, or its speaker has been deleted."""
    conversation = ctx.conversation
    row = conversation.lines.filter(pk=line.id).select_related("speaker").first()
    if row is None or (row.speaker and row.speaker.deleted):
        return None
    shapes = _had_right(ctx, row, "shape", row.may_shape, otherwise=False)
    return _Standing(
        Author(line.speaker, conversation.audience, staff=shapes),
        row.speaker.name if row.speaker else "",
        ctx.config.take_instructions
        and _had_right(ctx, row, "instruct", row.may_instruct, otherwise=True),
        conversation.state().notes,
        learning.peers(conversation, line) if with_facts else {},
    )


def _had_right(
    ctx: ConversationContext, row: ArchivedLine, right: str, had: bool | None, *, otherwise: bool
) -> bool:
    """An imported line does not say what rights its speaker had, so today's count."""
    if had is not None:
        return had
    if not (row.speaker and row.speaker.character_id and ctx.npc):
        return otherwise
    return on_reactor(lambda: may(row.speaker.character, ctx.npc, right))


@transaction.atomic
def _skip(ctx: ConversationContext, start: int, lines: int) -> int:
    if not _move_cursor(ctx.conversation.pk, start, start + lines):
        raise _Overtaken
    audit.log(ctx.memory.pk, Outcome.SKIPPED, f"{lines} lines were older than the backlog allows")
    return start + lines


def _commit(conversation_id: int, start: int, judgement: _Judgement) -> int:
    reading, line = judgement.reading, judgement.reading.line
    ctx = current_context(conversation_id)
    conversation, learned = ctx.conversation, list[StoredFact]()
    with transaction.atomic():
        # Lines may have been erased, redacted or corrected while the model was at work.
        sources = {line.number}.union(*(entry.lines for entry in reading.entries))
        left = conversation.lines.shown().filter(number__in=sources).count()
        if left < len(sources) or not _move_cursor(conversation_id, start, line.number):
            raise _Overtaken
        changed = learning.write_notes(ctx, reading, judgement.ended)
        if judgement.author:
            learned, ended = learning.write_facts(
                conversation, judgement.verdicts, judgement.author
            )
            changed |= ended
        changed |= corrections.outdate(conversation, judgement.outdated, by=line)
        attributes.show_changes(changed)
        attributes.show(ctx.npc, conversation)
        if _is_deed(reading):
            regard.note(ctx, line, reading.label)
        if not reading.understood:
            audit.log_failure(ctx.memory.pk, "the model's reading of a line made no sense")
    for fact in learned:
        staff.call_hook(ctx.npc, "at_fact_learned", fact)
    return line.number
