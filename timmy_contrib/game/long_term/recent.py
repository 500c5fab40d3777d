"""Keeping the table of recent conversations."""

from datetime import timedelta

from django.db import transaction

from ...models.archive import ArchivedLine
from ...models.facts import RecentConversation, ReflectionCursor
from ...reflection import sittings

# This runs on the reactor thread, so a long import is worked off a piece at a time.
LINES_AT_ONCE = 2 * sittings.LONGEST_SITTING_LINES


def close_sittings(
    conversation_id: int, *, after: int, last: int, silent: bool, silence: timedelta
) -> bool:
    """Returns whether it has caught up."""
    unread = ArchivedLine.objects.filter(
        conversation_id=conversation_id, number__gt=after, redacted=False
    )
    lines = list(unread.order_by("number")[:LINES_AT_ONCE].plain())
    caught_up = len(lines) < LINES_AT_ONCE
    ended = sittings.ended_sittings(lines, silence=silence, silent=silent and caught_up)
    if caught_up and sum(map(len, ended)) == len(lines):
        through = last
    else:
        through = ended[-1][-1].number if ended else after
    if through > after:
        with transaction.atomic():
            for sitting in ended:
                for digest in sittings.digests(sitting):
                    _enter(conversation_id, digest)
            ReflectionCursor.objects.update_or_create(
                conversation_id=conversation_id, defaults={"closed_through": through}
            )
    return caught_up


def _enter(conversation_id: int, digest: sittings.Digest) -> None:
    table = RecentConversation.objects.filter(conversation_id=conversation_id)
    own = table.filter(speaker_id=digest.speaker)
    row = next((row for row in own if sittings.same_topic(row.tags, digest.tags)), None)
    if row is None:
        row = RecentConversation(conversation_id=conversation_id, speaker_id=digest.speaker)
    # Nothing of the earlier sitting's text stays, so erasing need only look at these lines.
    row.updated = row.pk is not None
    row.tags, row.summary, row.last_at = list(digest.tags), digest.summary, digest.last_at
    row.first_number, row.last_number = digest.first_number, digest.last_number
    row.save()
    table.filter(pk__in=list(table.values_list("pk", flat=True)[sittings.TABLE_ROWS :])).delete()
