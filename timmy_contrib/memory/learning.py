"""Storing what the reader found in a line: notes, facts, and what they end."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from ..agent import working_memory
from ..agent.facts import Candidate, Outcome, StoredFact
from ..agent.guardian import Author as Teller
from ..agent.guardian import Verdict
from ..agent.lines import Line
from ..agent.notes import Note, Notes
from ..agent.reader.reading import Reading
from ..models import Author, Conversation, Entry
from . import audit, corrections, entries, visibility
from .context import ConversationContext

COMPARED_FACTS = 300


def peers(conversation: Conversation, line: Line) -> dict[StoredFact, Note]:
    """The speaker's facts and staff's, oldest first, each also as the reader takes it."""
    rows = Entry.objects.current().facts().filter(memory=conversation.memory_id)
    rows = rows.filter(Q(about=line.speaker) | Q(author=Author.STAFF))
    known = list(rows.order_by("-confirmed_at")[:COMPARED_FACTS].plain())
    sources = Entry.sources.through.objects.filter(entry__in=[fact.id for fact in known])
    numbers = defaultdict(list)
    columns = ("entry", "archivedline__conversation", "archivedline__number")
    for fact_id, said_in, number in sources.values_list(*columns):
        # Asked to test this, SQLite walks all of the conversation's lines for each fact.
        if said_in == conversation.pk:
            numbers[fact_id].append(number)
    return {
        # Line 0 stands for a source elsewhere.
        fact: Note(
            fact.topic or "fact", fact.text, line.speaker, line.name, (*numbers[fact.id],) or (0,)
        )
        for fact in reversed(known)
    }


def write_notes(ctx: ConversationContext, reading: Reading, ended: Notes) -> set[int]:
    """Returns the conversations in which something has ended."""
    before = visibility.notes_to_revise(ctx)
    after = working_memory.apply(before, reading, ended, extra_kinds=ctx.config.extra_kinds)
    over = {note.id for note in before if note in ended and note not in after}
    left = tuple(note for note in before if note.id not in over)
    new = entries.save_notes(ctx.conversation, left, after)
    changed = set[int]()
    for entry in Entry.objects.filter(pk__in=over):
        successor = next((each for each in new if each.kind == entry.kind), None)
        changed |= corrections.end(entry, by=reading.line, successor=successor)
    return changed


def write_facts(
    conversation: Conversation, verdicts: Sequence[tuple[Candidate, Verdict]], teller: Teller
) -> tuple[list[StoredFact], set[int]]:
    """Returns the new facts, and the conversations in which something has ended."""
    learned, changed = [], set[int]()
    for candidate, verdict in verdicts:
        if (fact := _write(conversation, candidate, verdict, teller)) is None:
            continue
        for old in Entry.objects.current().filter(pk__in=verdict.replaces):
            changed |= corrections.end(old, by=candidate.source, successor=fact)
        if verdict.outcome is not Outcome.MERGED:
            learned.append(fact.as_fact())
    if verdicts:
        audit.trim(conversation.memory_id)
    return learned, changed


def _write(
    conversation: Conversation, candidate: Candidate, verdict: Verdict, teller: Teller
) -> Entry | None:
    source, fact = candidate.source, None
    lines = list(conversation.lines.filter(number__in=candidate.numbers).plain())
    details = {"kind": candidate.kind, "text": candidate.text, "audience": teller.audience}
    if verdict.outcome is Outcome.MERGED:
        if fact := Entry.objects.filter(pk=verdict.repeats).first():
            fact.confirmed_at = max(fact.confirmed_at, source.at)
            fact.save(update_fields=["confirmed_at"])
            fact.sources.add(*(line.id for line in lines))
    elif verdict.outcome is not Outcome.REFUSED:
        fact = Entry(
            memory_id=conversation.memory_id,
            key=candidate.topic,
            about_id=source.speaker,
            author=Author.STAFF if teller.staff else Author.PLAYER,
            said_at=source.at,
            confirmed_at=source.at,
            **details,
        )
        entries.add([(fact, lines)])
    logged = {"line_id": source.id, "fact": fact, "speaker_id": source.speaker, **details}
    audit.log(conversation.memory_id, verdict.outcome, verdict.reason, **logged)
    return fact
