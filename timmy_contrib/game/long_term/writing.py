"""Carrying out the guardian's verdicts."""

from collections.abc import Sequence

from django.db.models import Q

from ...models.archive import Conversation, Speaker
from ...models.facts import Fact
from ...reflection.facts import Audience, Candidate, Outcome
from ...reflection.guardian import judge
from ..access import may
from . import audit

COMPARED_FACTS = 300

_AUDIENCES = {"shared": Audience.EVERYONE, "player": Audience.SPEAKER, "whisper": Audience.WHISPER}


def write_facts(conversation: Conversation, candidates: Sequence[Candidate]) -> list[Fact]:
    """Call inside a transaction. Returns the new facts."""
    if not candidates:
        return []
    npc = conversation.memory.npc
    staff = {
        speaker.pk
        for speaker in Speaker.objects.filter(pk__in={each.source.speaker for each in candidates})
        if npc and speaker.character and may(speaker.character, npc, "shape")
    }
    audience = _AUDIENCES[conversation.kind]
    written = [
        _write(conversation.memory_id, each, audience, staff=each.source.speaker in staff)
        for each in candidates
    ]
    audit.trim(conversation.memory_id)
    return [fact for fact in written if fact]


def _write(memory_id: int, candidate: Candidate, audience: Audience, *, staff: bool) -> Fact | None:
    source = candidate.source
    peers = Fact.objects.current().filter(
        Q(speaker=source.speaker) | Q(trusted=True), memory_id=memory_id, kind=candidate.kind
    )
    known = peers.order_by("-confirmed_at")[:COMPARED_FACTS].known()
    verdict = judge(candidate, known, audience=audience, staff=staff)
    details = {
        "kind": candidate.kind,
        "text": candidate.text,
        "audience": audience,
        "speaker_id": source.speaker,
    }
    fact = None
    if verdict.outcome is Outcome.MERGED:
        fact = peers.get(pk=verdict.others[0])
        fact.confirmed_at = max(fact.confirmed_at, source.at)
        fact.save(update_fields=["confirmed_at"])
    elif verdict.outcome is not Outcome.REFUSED:
        fact = Fact.objects.create(
            memory_id=memory_id,
            topic=candidate.topic,
            trusted=staff,
            said_at=source.at,
            confirmed_at=source.at,
            **details,
        )
        peers.filter(pk__in=verdict.others).update(status=Fact.Status.SUPERSEDED, replaced_by=fact)
    if fact:
        fact.sources.add(source.id)
    audit.log(memory_id, verdict.outcome, verdict.reason, line_id=source.id, fact=fact, **details)
    return None if verdict.outcome is Outcome.MERGED else fact
