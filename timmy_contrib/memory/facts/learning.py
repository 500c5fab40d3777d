"""Loading the facts that a reading is judged against, and carrying out the guardian's verdicts."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from ...agent.facts import Audience, Candidate, Kind, Outcome, StoredFact
from ...agent.guardian import Author, Verdict
from ...agent.lines import Line
from ...agent.notes import Note
from ...models import AuditEntry, Conversation, Fact
from . import audit

COMPARED_FACTS = 300

AUDIENCES = {"shared": Audience.EVERYONE, "player": Audience.SPEAKER, "whisper": Audience.WHISPER}


def peers(conversation: Conversation, line: Line) -> dict[StoredFact, Note]:
    """The speaker's facts and staff's, oldest first, each also as the reader takes it."""
    rows = Fact.objects.current().filter(
        Q(speaker_id=line.speaker) | Q(trusted=True), memory_id=conversation.memory_id
    )
    known = list(rows.exclude(kind=Kind.LORE).order_by("-confirmed_at")[:COMPARED_FACTS].plain())
    sources = Fact.sources.through.objects.filter(fact__in=[fact.id for fact in known])
    numbers = defaultdict(list)
    columns = ("fact_id", "archivedline__conversation", "archivedline__number")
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


def write(
    conversation: Conversation, verdicts: Sequence[tuple[Candidate, Verdict]], author: Author
) -> list[Fact]:
    """Call inside a transaction. Returns the new facts."""
    written = [_write(conversation, candidate, verdict, author) for candidate, verdict in verdicts]
    if verdicts:
        audit.trim(conversation.memory_id)
    return [fact for fact in written if fact]


def log_failure(memory_id: int, reason: str) -> None:
    """Once for a run of failures."""
    latest = AuditEntry.objects.filter(memory_id=memory_id).order_by("id").last()
    if latest is None or (latest.outcome, latest.reason) != (Outcome.FAILED, reason):
        audit.log(memory_id, Outcome.FAILED, reason)


def _write(
    conversation: Conversation, candidate: Candidate, verdict: Verdict, author: Author
) -> Fact | None:
    source, memory_id = candidate.source, conversation.memory_id
    details = {
        "kind": candidate.kind,
        "text": candidate.text,
        "audience": author.audience,
        "speaker_id": source.speaker,
    }
    fact = None
    if verdict.outcome is Outcome.MERGED:
        if fact := Fact.objects.filter(pk=verdict.repeats).first():
            fact.confirmed_at = max(fact.confirmed_at, source.at)
            fact.save(update_fields=["confirmed_at"])
    elif verdict.outcome is not Outcome.REFUSED:
        fact = Fact.objects.create(
            memory_id=memory_id,
            topic=candidate.topic,
            trusted=author.staff,
            said_at=source.at,
            confirmed_at=source.at,
            **details,
        )
    if fact:
        fact.sources.add(*conversation.lines.filter(number__in=candidate.numbers))
        replaced = Fact.objects.current().filter(pk__in=verdict.replaces)
        replaced.update(status=Fact.Status.SUPERSEDED, replaced_by=fact)
    audit.log(memory_id, verdict.outcome, verdict.reason, line_id=source.id, fact=fact, **details)
    return None if verdict.outcome is Outcome.MERGED else fact
