"""Keeping the table of recent conversations."""

from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from ... import conf
from ...agent import sittings
from ...engine.threads import on_reactor
from ...models.archive import ArchivedLine, Conversation, deleted_speakers, lines_between
from ...models.facts import RecentConversation, ReflectionCursor

# They are read on the reactor thread, so a long import is worked off a piece at a time.
LINES_AT_ONCE = 2 * sittings.LONGEST_SITTING_LINES


def close_sittings(conversation: Conversation, *, now: bool) -> datetime | None:
    """For a worker thread. Returns when to be called again. `now` ends the current sitting too."""
    last, last_at = conversation.last_number, conversation.last_at
    cursor = ReflectionCursor.objects.filter(pk=conversation.pk)
    closed = on_reactor(cursor.values_list("closed_through", flat=True).first) or 0
    if last_at is None or closed >= last:
        return None
    silence = timedelta(minutes=conf.get("SITTING_MINUTES"))
    ends_at: datetime = last_at + silence
    silent = now or ends_at <= timezone.now()
    if not silent and last - closed <= sittings.LONGEST_SITTING_LINES:
        return ends_at
    if not _close(conversation.pk, after=closed, last=last, silent=silent, silence=silence):
        return timezone.now()
    return None if silent else ends_at


def _close(
    conversation_id: int, *, after: int, last: int, silent: bool, silence: timedelta
) -> bool:
    """Returns whether it has caught up."""
    lines = on_reactor(lines_between, conversation_id, after, last, most=LINES_AT_ONCE)
    caught_up = len(lines) < LINES_AT_ONCE
    ended = sittings.ended_sittings(lines, silence=silence, silent=silent and caught_up)
    closed = sum(map(len, ended))
    if caught_up and closed == len(lines):
        through = last
    else:
        through = ended[-1][-1].number if ended else after
    if through <= after:
        return caught_up
    digests = [digest for sitting in ended for digest in sittings.digests(sitting)]
    return on_reactor(_commit, conversation_id, digests, after, through, closed) and caught_up


@transaction.atomic
def _commit(
    conversation_id: int, digests: list[sittings.Digest], after: int, through: int, lines: int
) -> bool:
    """False if a line was forgotten or redacted meanwhile, since a digest may quote it."""
    left = ArchivedLine.objects.after(conversation_id, after).filter(number__lte=through)
    conversation = Conversation.objects.filter(pk=conversation_id).first()
    if left.count() != lines or not conversation:
        return False
    gone = deleted_speakers(conversation.memory_id)
    for digest in digests:
        if digest.speaker not in gone:
            _enter(conversation_id, digest)
    ReflectionCursor.objects.update_or_create(
        conversation_id=conversation_id, defaults={"closed_through": through}
    )
    return True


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
