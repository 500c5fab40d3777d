"""Having the model read new lines, and storing what each one means.

The reading and judging happen on the worker; the game's thread only saves.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial

from django.db import transaction
from django.utils import timezone

from ... import conf
from ...agent import gate
from ...agent.asking import Asker
from ...agent.budget import plan_budget
from ...agent.chat import ChatModel, ModelError, RateLimited, WindowShrank
from ...agent.facts import Candidate, Outcome, StoredFact
from ...agent.guardian import Author, Verdict, judge
from ...agent.lines import FAILED, Line, Role
from ...agent.notes import INSTRUCTIONS, PROMISES, Note, Notes, note_from
from ...agent.reader.endings import ended_by, still_true, with_successor, without_served
from ...agent.reader.reading import Reading, labelling, read
from ...engine import staff
from ...engine.objects import may
from ...engine.runtime import runtime
from ...engine.threads import on_reactor
from ...memory import attributes, audit, corrections, learning, regard, visibility
from ...memory.attributes import current_context
from ...memory.context import ConversationContext
from ...models import ArchivedLine, AuditEntry, Conversation, Entry, Part
from ...models.archive import lines_between
from .. import tool_calls

CONTEXT_LINES = 8
# How long lines wait for others to share a call with, on a server that bills for each.
BATCH_WAIT = timedelta(minutes=1)
STINT_SECONDS = 15  # After so much reading, the conversation's other chores get a turn.


@dataclass(frozen=True)
class _Standing:
    """What one line is judged against."""

    author: Author
    name: str  # of the player who spoke, or was spoken to
    may_instruct: bool
    notes: Notes
    facts: dict[StoredFact, Note]
    asked_in: int  # the number of this line, or of the one that it answers


@dataclass(frozen=True)
class _Judgement:
    reading: Reading
    author: Author | None = None
    ended: Notes = ()
    outdated: frozenset[int] = frozenset()  # the numbers of lines
    verdicts: list[tuple[Candidate, Verdict]] = field(default_factory=list)
    skipped: bool = False  # the server fails on this line alone

    @property
    def is_unread(self) -> bool:
        return self.skipped or not self.reading.label

    @property
    def changes_something(self) -> bool:
        reading = self.reading
        found = reading.entries or self.ended or reading.deed or self.is_unread
        return bool(found) and not reading.line.corrected


class _Overtaken(Exception):
    """An erasure or another reader has overtaken this one."""


@dataclass(frozen=True)
class Progress:
    again_at: datetime | None = None  # when to read again, if no line comes first
    # Lines that left nothing are marked as read by the caller, in a commit that it makes anyway.
    save: Callable[[], object] = lambda: None


def take_notes(ctx: ConversationContext, *, model: ChatModel, now: bool) -> Progress:
    """Read for one stint. With `now`, a server that bills is not left waiting for a full batch."""
    conversation, size = ctx.conversation, conf.get("GATE_WINDOW")
    # Only as far as the conversation had got, so that steady talk cannot hold up compression.
    saved, last = conversation.noted_through, conversation.last_number
    if last <= saved:
        return Progress()
    if model.billed and not now and last - saved < size and conversation.last_at:
        due_at = conversation.last_at + BATCH_WAIT
        if due_at > timezone.now():
            return Progress(due_at)
    through, deadline = saved, time.monotonic() + STINT_SECONDS
    asker = Asker(model, plan_budget(ctx.config, window=model.window))
    try:
        for batch, earlier in _batches(conversation, size if model.billed else 1):
            for judgement in _judgements(ctx, batch, earlier, asker):
                if judgement.changes_something:
                    saved = on_reactor(_commit, conversation.pk, saved, judgement)
                through = judgement.reading.line.number
            if time.monotonic() > deadline:
                break
        else:
            # The last lines may have been erased.
            through = through if through > conversation.noted_through else last
    except _Overtaken:
        return Progress(timezone.now())
    except ModelError:
        if through > saved:
            on_reactor(_move_cursor, conversation.pk, saved, through)
        if ctx.config.long_term_memory:
            # A server's error can quote the prompt, so it is left out.
            reason = "no usable answer; the lines wait for another try"
            on_reactor(audit.log_failure, ctx.memory.pk, reason)
        raise
    save = partial(_move_cursor, conversation.pk, saved, through)
    return Progress(timezone.now() if through < last else None, save)


def read_skipped(ctx: ConversationContext, *, model: ChatModel, now: bool) -> datetime | None:
    """Give each skipped line one more try in this process, once the sitting has ended.

    Returns when to be called again.
    """
    conversation, tried = ctx.conversation, runtime.reread.get(ctx.conversation.pk, set())
    log = AuditEntry.objects.filter(memory=ctx.memory.pk, outcome=Outcome.SKIPPED)
    numbers = log.filter(line__conversation=conversation).values_list("line__number", flat=True)
    if not (waiting := set(numbers) - tried):
        return None
    ends_at = (conversation.last_at or timezone.now()) + timedelta(
        minutes=conf.get("SITTING_MINUTES")
    )
    if not now and ends_at > timezone.now():
        return ends_at
    number, asker = min(waiting), Asker(model, plan_budget(ctx.config, window=model.window))
    talk = lines_between(conversation.pk, number - CONTEXT_LINES - 1, number)
    earlier = [line for line in talk if line.number < number and not line.corrected]
    lines = [line for line in talk if line.number == number and not line.outdated_by]
    for judgement in _judgements(ctx, lines, earlier, asker, is_late=True):
        if not judgement.is_unread:
            with suppress(_Overtaken):
                on_reactor(_commit, conversation.pk, None, judgement)
    runtime.reread[conversation.pk] = {*tried, number}
    return timezone.now() if len(waiting) > 1 else None


def _batches(conversation: Conversation, size: int) -> Iterator[tuple[list[Line], list[Line]]]:
    """The unread lines, and with each batch those just before it."""
    start, most = conversation.noted_through, conf.get("GATE_BACKLOG")
    first, last = start - CONTEXT_LINES, conversation.last_number
    talk = lines_between(conversation.pk, first, last, most=most + CONTEXT_LINES)
    for at in range(sum(line.number <= start for line in talk), len(talk), size):
        earlier = talk[max(0, at - CONTEXT_LINES) : at]
        yield talk[at : at + size], [line for line in earlier if not line.corrected]


def _judgements(
    ctx: ConversationContext,
    lines: Sequence[Line],
    earlier: Sequence[Line],
    asker: Asker,
    *,
    is_late: bool = False,
) -> Iterator[_Judgement]:
    """Each after the last has been stored. A line that the model cannot take holds up no other."""
    done = 0
    try:
        for reading in _read(ctx, lines, earlier, asker):
            yield _judge(ctx, reading, asker, is_late=is_late)
            done += 1
        return
    except (RateLimited, WindowShrank):
        raise
    except ModelError:
        _try_an_example(ctx, asker)
    for at, line in list(enumerate(lines))[done:]:
        try:
            [reading] = _read(ctx, [line], [*earlier, *lines[:at]], asker)
            yield _judge(ctx, reading, asker, is_late=is_late)
        except (RateLimited, WindowShrank):
            raise
        except ModelError:
            _try_an_example(ctx, asker)
            yield _Judgement(Reading(line), skipped=True)


def _read(
    ctx: ConversationContext, lines: Sequence[Line], earlier: Sequence[Line], asker: Asker
) -> list[Reading]:
    def is_noted(line: Line) -> bool:
        return bool(Entry.objects.filter(sources=line.id, part=Part.NOTE).exists())

    def may_shape(line: Line) -> bool:
        row = ctx.conversation.lines.filter(pk=line.id).select_related("speaker").first()
        return bool(row) and _had_right(ctx, row, "shape", row.may_shape, otherwise=False)

    return read(
        *(lines, earlier), is_noted=is_noted, may_shape=may_shape, config=ctx.config, asker=asker
    )


def _try_an_example(ctx: ConversationContext, asker: Asker) -> None:
    """Raises `ModelError` if the fault is the server's, and not that of one line."""
    question = labelling(ctx.config)
    asker.choose(question, [question.examples[0][0]])


def _move_cursor(conversation_id: int, start: int, through: int) -> bool:
    """False if something else has moved it meanwhile."""
    this = Conversation.objects.filter(pk=conversation_id, noted_through=start)
    return bool(this.update(noted_through=through))


def _judge(
    ctx: ConversationContext, reading: Reading, asker: Asker, *, is_late: bool
) -> _Judgement:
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
    if is_late:  # It ends nothing that was said after it.
        newer = [n for f, n in facts.items() if f.confirmed_at and f.confirmed_at > line.at]
        later = lines_between(
            line.conversation,
            line.number,
            ctx.conversation.last_number,
            most=conf.get("GATE_BACKLOG"),
        )
        later = [x for x in later if x.speaker == line.speaker and x.role is not Role.NPC]
        entries = still_true(entries, held, later, asker=asker, words=ctx.config.words)
        reading, held = replace(reading, entries=entries), tuple(x for x in held if x not in newer)
    held += _unnoted_line(reading, held)
    ended = ended_by(reading, held, asker=asker, words=ctx.config.words)
    reading = with_successor(reading, ended)
    calls = tool_calls.made_for(ctx, standing.asked_in) if reading.entries else []
    if done := [call for call in calls if not call.text.startswith(FAILED)]:
        reading = without_served(reading, done[-1], asker=asker, words=ctx.config.words)

    gone = [fact for fact, note in facts.items() if note in ended]
    found = gate.candidates(reading, ended=gone, staff=author.staff) if learns else []
    verdicts = [(each, judge(each, list(standing.facts), author)) for each in found]
    # A line stays true for as long as anything else that it said does.
    standing_lines = {note.last_line for note in held if note not in ended}
    if ended and line.role is not Role.PLAYER:  # It ends no fact, so none of those is held.
        standing_lines |= {
            note.last_line for note in learning.peers(ctx.conversation, line).values()
        }
    outdated = frozenset(note.last_line for note in ended) - standing_lines - {0, line.number}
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
        visibility.notes_to_revise(ctx),
        learning.peers(conversation, line) if with_facts else {},
        row.answers or row.number,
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


def _commit(conversation_id: int, start: int | None, judgement: _Judgement) -> int:
    """`start` is where the cursor stands, or None for a line that it has skipped."""
    reading, line = judgement.reading, judgement.reading.line
    ctx = current_context(conversation_id)
    conversation, learned = ctx.conversation, list[StoredFact]()
    with transaction.atomic():
        # Lines may have been erased, redacted or corrected while the model was at work.
        sources = {line.number}.union(*(entry.lines for entry in reading.entries))
        left = conversation.lines.shown().filter(number__in=sources).count()
        if start is None:
            is_ours, _ = AuditEntry.objects.filter(line=line.id, outcome=Outcome.SKIPPED).delete()
        else:
            is_ours = _move_cursor(conversation_id, start, line.number)
        if left < len(sources) or not is_ours:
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
        if reading.deed:
            regard.note(ctx, line, reading.deed)
        cause = (
            "the model fails on it, and answers others"
            if judgement.skipped
            else "the model's reading of it made no sense"
        )
        problem = (
            f"The reader skipped line {line.number} of conversation {conversation.pk}: {cause}."
        )
        if judgement.is_unread:  # `read_skipped` finds it by this.
            audit.log(ctx.memory.pk, Outcome.SKIPPED, problem, line_id=line.id)
            audit.trim(ctx.memory.pk)
    if judgement.skipped:
        staff.report(ctx.npc, problem)
    for fact in learned:
        staff.call_hook(ctx.npc, "at_fact_learned", fact)
    return line.number
