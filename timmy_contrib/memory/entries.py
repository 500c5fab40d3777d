"""Writing entries. `corrections` withdraws them, and `erasure` deletes them."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection

from ..agent import names
from ..agent.lines import Line, Role
from ..agent.notes import Note, Notes
from ..agent.summary.sections import SummaryEntry
from ..models import Author, Conversation, Entry, Part, Speaker

Draft = tuple[Entry, Sequence[Line]]  # an unsaved entry, with its source lines

_AUTHORS = {Role.PLAYER: Author.PLAYER, Role.NPC: Author.NPC}


def add(drafts: Sequence[Draft]) -> list[Entry]:
    """Save them, with ids for the names of the players whom they are about or come from."""
    if not drafts:
        return []
    ids = {each for entry, sources in drafts for each in _people(entry, sources)}
    present = dict(Speaker.objects.filter(pk__in=ids).values_list("pk", "name")) if ids else {}
    rows = [entry for entry, _ in drafts]
    for entry, sources in drafts:
        called = {present[pk]: pk for pk in _people(entry, sources) if pk in present}
        entry.text = names.in_entry(entry.text, sources, called)
        entry.terms = entry.current_terms()
    if connection.features.can_return_rows_from_bulk_insert:
        Entry.with_hidden.bulk_create(rows, batch_size=500)
    else:
        for entry in rows:
            entry.save()
    link = Entry.sources.through
    link.objects.bulk_create(
        link(entry_id=entry.pk, archivedline_id=pk)
        for entry, sources in drafts
        for pk in {line.id for line in sources}
    )
    return rows


def _people(entry: Entry, sources: Sequence[Line]) -> set[int]:
    return set(filter(None, (entry.about_id, *(line.speaker for line in sources))))


def draft(conversation: Conversation, part: str, sources: Sequence[Line], **fields: Any) -> Draft:
    """Of an entry that belongs to a conversation. Without sources it is staff's."""
    own: dict[str, Any] = {"author": Author.STAFF, "staff_edited": True}
    if sources:
        last = max(sources, key=lambda line: line.number)
        speakers = {line.speaker for line in sources}
        own = {
            "author": _AUTHORS.get(last.role, Author.GAME),
            "about_id": last.speaker if len(speakers) == 1 else None,
            "said_at": last.at,
            "confirmed_at": last.at,
        }
        fields["details"] = fields.get("details", {}) | {"lines": sorted(x.number for x in sources)}
    entry = Entry(
        memory_id=conversation.memory_id,
        conversation_id=conversation.pk,
        audience=conversation.audience,
        part=part,
        **own | fields,
    )
    return entry, sources


def save_notes(conversation: Conversation, before: Notes, after: Notes) -> list[Entry]:
    """Shelve the notes that are no longer there, and return the entries for the new ones."""
    shelve({note.id for note in before} - {note.id for note in after})
    return add(
        [
            draft(conversation, Part.NOTE, lines, kind=n.kind, text=n.text, about_id=n.speaker)
            for n, lines in _with_sources(conversation, [note for note in after if not note.id])
        ]
    )


def save_summary(
    conversation: Conversation, before: Sequence[SummaryEntry], after: Sequence[SummaryEntry]
) -> list[Entry]:
    """As `save_notes`. A sentence that reads as before, and has the same sources, stays."""
    known = {(each, each.lines): each.id for each in before}
    kept = {pk: at for at, each in enumerate(after) if (pk := known.get((each, each.lines)))}
    shelve(set(known.values()) - kept.keys())
    reorder(kept)
    new = [each for each in after if (each, each.lines) not in known]
    drafts = []
    for each, lines in _with_sources(conversation, new):
        fields = {"kind": each.section, "text": each.text, "position": after.index(each)}
        # A sentence from an import may have no known source, and is not staff's for that.
        fields |= {} if lines else {"author": Author.NPC, "staff_edited": False}
        drafts.append(draft(conversation, Part.SUMMARY, lines, **fields))
    return add(drafts)


def _with_sources(
    conversation: Conversation, items: Sequence[Note] | Sequence[SummaryEntry]
) -> list[tuple[Any, list[Line]]]:
    """Without those that have lost a source line meanwhile."""
    numbers = {number for item in items for number in item.lines}
    rows = conversation.lines.shown().filter(number__in=numbers).plain() if numbers else ()
    lines = {line.number: line for line in rows}
    left = (item for item in items if lines.keys() >= set(item.lines))
    return [(item, [lines[number] for number in set(item.lines)]) for item in left]


def shelve(ids: Iterable[int], *, shelved: bool = True) -> None:
    if ids := list(ids):
        Entry.with_hidden.filter(pk__in=ids).update(shelved=shelved)


def reorder(positions: dict[int, int]) -> None:
    rows = [Entry(pk=pk, position=position) for pk, position in positions.items()]
    Entry.with_hidden.bulk_update(rows, ["position"], batch_size=200)
