"""The entry that each sitting leaves, for `history/recent` and for a player's return."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from .. import conf
from ..agent import sittings
from ..agent.lines import Line, Role
from ..engine.threads import on_reactor
from ..models import ArchivedLine, Conversation, Entry, Part
from ..models.archive import deleted_speakers, lines_between
from ..models.facts import new_key
from . import corrections, entries

LINES_AT_ONCE = 2 * sittings.LONGEST_SITTING_LINES
# A sitting tends to open with a greeting, and get to "where were we?" a line later.
LEFT_OFF_REPLIES = 2


def of_player(speaker_id: int) -> list[Entry]:
    """Their own, newest first: further back than the recent turns, that is all."""
    rows = Entry.objects.visible_to(speaker_id, aloud=False).filter(part=Part.SITTING)
    own = rows.filter(about=speaker_id).named()
    return list(own.order_by("-said_at", "-pk")[: sittings.TABLE_ROWS])


def is_last_time(sitting: Entry, turns: Sequence[Line]) -> bool:
    """Whether its player has only just come back. `turns` may spare the query."""
    after = sitting.details["last_number"]
    since = {"conversation": sitting.conversation_id, "speaker": sitting.about_id, "role": Role.NPC}
    seen = [t for t in turns if t.number > after and all(getattr(t, n) == since[n] for n in since)]
    if len(seen) >= LEFT_OFF_REPLIES:
        return False
    replies = ArchivedLine.objects.filter(number__gt=after, **since)
    return not replies[LEFT_OFF_REPLIES - 1 :].exists()


def close_sittings(conversation: Conversation, *, now: bool) -> datetime | None:
    """For a worker thread. Returns when to be called again. `now` ends the current sitting too."""
    last, last_at = conversation.last_number, conversation.last_at
    closed = conversation.closed_through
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
    lines = lines_between(conversation_id, after, last, most=LINES_AT_ONCE)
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
    is_saved = on_reactor(_commit, conversation_id, digests, lines[:closed], after, through)
    return is_saved and caught_up


@transaction.atomic
def _commit(
    conversation_id: int,
    digests: list[sittings.Digest],
    lines: list[Line],
    after: int,
    through: int,
) -> bool:
    """False if a line was erased, corrected or outdated meanwhile, since a digest may quote it."""
    conversation = Conversation.objects.filter(pk=conversation_id, closed_through=after).first()
    if not conversation or lines_between(conversation_id, after, through) != lines:
        return False
    gone = deleted_speakers(conversation.memory_id)
    for digest in (each for each in digests if each.speaker not in gone):
        _enter(conversation, digest, [line for line in lines if line.number in digest.numbers])
    Conversation.objects.filter(pk=conversation_id).update(closed_through=through)
    return True


def _enter(conversation: Conversation, digest: sittings.Digest, sources: list[Line]) -> None:
    table = conversation.entries.current().filter(part=Part.SITTING).order_by("-said_at", "-pk")
    own = table.filter(about=digest.speaker)
    resumed = next((e for e in own if sittings.same_topic(e.details["tags"], digest.tags)), None)
    details = {
        "tags": list(digest.tags),
        "updated": resumed is not None,
        "first_number": digest.first_number,
        "last_number": digest.last_number,
    }
    fields = {"key": resumed.key if resumed else new_key(), "said_at": digest.last_at}
    draft = entries.draft(
        conversation, Part.SITTING, sources, text=digest.summary, details=details, **fields
    )
    corrections.catch_up(entries.add([draft]))
    entries.shelve([resumed.pk] if resumed else [])
    entries.shelve(table.values_list("pk", flat=True)[sittings.TABLE_ROWS :])
