"""The gate: which entries of a reading are lasting facts, and of which kind."""

from collections.abc import Sequence

from ..text.references import holds
from ..text.terms import terms
from .facts import Candidate, Kind, StoredFact
from .lines import Role
from .notes import INSTRUCTIONS, Note, note_from
from .reader import reading as labels
from .reader.reading import Reading

_KINDS = {
    **dict.fromkeys(labels.TOPICS, Kind.USER),
    labels.PLACE: Kind.MEMORY,
    labels.IDENTITY: Kind.IDENTITY,
    labels.ALIAS: Kind.TOOLS,
}


def candidates(reading: Reading, *, ended: Sequence[StoredFact], staff: bool) -> list[Candidate]:
    """`ended` are the facts that the model says this line has ended. Each gets a successor."""
    if reading.line.role is not Role.PLAYER:
        return []
    entries = reading.entries or (note_from(reading.line, labels.OVER, reading.line.text),)
    kinds = {entry: _kind(entry, staff=staff) for entry in entries}
    successors = {fact: _successor(fact, kinds) for fact in ended}
    found = []
    for entry, kind in kinds.items():
        replaced = [fact for fact in ended if successors[fact] == entry]
        # "I paid him back" is no fact of its own, but is the news that took a debt's place.
        if kind := kind or next((fact.kind for fact in replaced), None):
            found.append(
                Candidate(
                    kind=kind,
                    text=entry.text,
                    source=reading.line,
                    numbers=entry.lines,
                    topic=entry.kind if entry.kind in labels.TOPICS else "",
                    replaces=tuple(fact.id for fact in replaced),
                )
            )
    return found


def _kind(entry: Note, *, staff: bool) -> Kind | None:
    if entry.kind == INSTRUCTIONS:  # what staff ask for themselves is only their request
        return Kind.SOUL if staff and not holds(entry.text, entry.name) else None
    return _KINDS.get(entry.kind)


def _successor(fact: StoredFact, kinds: dict[Note, Kind | None]) -> Note:
    about = set(terms(fact.text))

    def likeness(entry: Note) -> tuple[bool, bool, int]:
        shared = len(about.intersection(terms(entry.text)))
        return kinds[entry] is fact.kind, entry.kind == fact.topic, shared

    return max(kinds, key=likeness)
