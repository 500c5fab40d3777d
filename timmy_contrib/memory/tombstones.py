"""Marking erased lines, so that an import of an older export can erase them again.

An export that has any of a speaker's erased lines also has the first of those that went with it.
So only that one is marked.
"""

from django.db.models import F, Min, Q, QuerySet

from ..models import ArchivedLine, Speaker, Tombstone

Reason = Tombstone.Reason

_OF_LINE = {
    "character": F("speaker__character"),
    "kind": F("conversation__kind"),
    "memory": F("conversation__memory"),
}


def for_each(lines: QuerySet, reason: str) -> list[Tombstone]:
    rows = lines.values("number", "at", "speaker", **_OF_LINE)
    return [Tombstone(reason=reason, **row) for row in rows]


def for_first(lines: QuerySet, reason: str) -> list[Tombstone]:
    """For the first of each speaker's, in each conversation."""
    firsts = lines.order_by().values_list("conversation", "speaker").annotate(Min("number"))
    rows = (ArchivedLine.with_hidden.filter(conversation=c, number=n) for c, _, n in firsts)
    return [stone for row in rows for stone in for_each(row, reason)]


def of_lines_gone(speaker: Speaker) -> QuerySet:
    """Their lines that have expired or been reset. An import gives a character a new speaker."""
    theirs = Q(speaker=speaker.pk) | Q(character=speaker.character_id or 0)
    gone = (Reason.GONE, Reason.DELETED)
    return Tombstone.objects.filter(theirs, memory=speaker.memory_id, reason__in=gone)


def for_speaker(speaker: Speaker, reason: str) -> None:
    """Save them for all that the speaker has said, the lines that are gone already included."""
    gone = of_lines_gone(speaker)
    if reason == Reason.FORGOTTEN:
        gone.update(reason=reason)
    rows = gone.values("number", "at", "speaker", *_OF_LINE).distinct()
    stones = for_first(ArchivedLine.with_hidden.filter(speaker=speaker), reason)
    Tombstone.objects.bulk_create([*stones, *(Tombstone(reason=reason, **row) for row in rows)])
