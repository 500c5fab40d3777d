"""Keeping what players did to an NPC, and reading its regard from that."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, QuerySet
from django.db.models.functions import TruncDate
from django.utils import timezone

from ..agent import regard
from ..agent.lines import Line, Role
from ..agent.regard import PlainDeed, Reason, Regard
from ..agent.wording import DEFAULT_WORDING
from ..models import ArchivedLine, Deed, Speaker, reusable
from ..text.text import one_line
from . import visibility
from .context import ConversationContext

REASON_CHARS = 200
MOST_REPORTED = 100  # kept for one player; the oldest give way
MOST_STEPS = 10  # repeats fade, so more deeds of one reason would add next to nothing
_COLUMNS = ("kind", "reason", "weight", "at")


def note(ctx: ConversationContext, line: ArchivedLine | Line, kind: str) -> None:
    """Count a line toward its speaker's standing, unless the day has had enough of its kind."""
    line = line.plain() if isinstance(line, ArchivedLine) else line
    if not ctx.config.regard or not Speaker.objects.filter(pk=line.speaker, deleted=False).exists():
        return
    # Whispers have a count of their own, or they would keep a spoken deed from counting.
    alike = {"speaker_id": line.speaker, "kind": kind, "whispered": ctx.conversation.whispered}
    same_day = Deed.objects.filter(at__range=_day_of(line.at), **alike)
    counted = list(same_day.values_list("line", flat=True))
    if line.id in counted or len(counted) >= regard.DAILY[kind]:
        return
    if weight := _mended(ctx, line) if kind == Deed.Kind.APOLOGY else regard.WEIGHTS[kind]:
        deed = {"at": line.at, "weight": weight, **alike}
        Deed.objects.create(line_id=line.id, private=bool(ctx.conversation.speaker_id), **deed)
        Deed.objects.filter(speaker=line.speaker, at__lt=_horizon()).delete()


def _mended(ctx: ConversationContext, line: Line) -> int:
    rows = _deeds_since(_horizon(), line.speaker or 0, whispered=ctx.conversation.whispered)
    return regard.mended_by_apology((PlainDeed(*row) for row in rows.order_by("pk")), now=line.at)


def report(speaker: Speaker, change: int, reason: str, *, whispered: bool, at: datetime) -> None:
    """A deed that game code saw. Raises `ValueError` for one that cannot be kept."""
    if not 0 < abs(change) <= regard.MOST:
        raise ValueError(f"The change must be from -{regard.MOST} to {regard.MOST}, and not 0.")
    alike = {"speaker": speaker, "kind": Deed.Kind.REPORTED, "whispered": whispered}
    Deed.objects.create(weight=change, reason=_checked(reason), at=at, **alike)
    kept = Deed.objects.filter(**alike).order_by("-at", "-pk").values_list("pk", flat=True)
    Deed.objects.filter(**alike).exclude(pk__in=list(kept[:MOST_REPORTED])).delete()


@transaction.atomic
def set_to(speaker: Speaker, score: int, reason: str = "") -> int:
    """Staff's word on the standing aloud, in place of their last. It fades, and is no gossip.

    Returns the score that was reached. Raises `ValueError`.
    """
    if abs(score) > regard.MOST:
        raise ValueError(f"A standing is from -{regard.MOST} to {regard.MOST}.")
    by_staff = {"speaker": speaker, "kind": Deed.Kind.REPORTED, "private": True}
    Deed.objects.filter(**by_staff).delete()
    gap = score - sum(each.weight for each in toward(speaker.pk, whispered=False).reasons)
    reason = _checked(reason or ("earned goodwill" if gap > 0 else "gave offence"))
    # The gap can be wider than one deed weighs, and each repeat counts for less.
    for share in (regard.REPEAT**nth for nth in range(MOST_STEPS)):
        if weight := max(-regard.MOST, min(regard.MOST, round(gap / share))):
            Deed.objects.create(weight=weight, reason=reason, **by_staff)
        if abs(weight) < regard.MOST:
            break
        gap -= weight * share
    return toward(speaker.pk, whispered=False).score


def _checked(reason: str) -> str:
    if not 0 < len(reason := one_line(reason).rstrip(". ")) <= REASON_CHARS:
        raise ValueError(f"The reason must have from 1 to {REASON_CHARS} characters.")
    return reason


def described(deed: Deed, *, whom: str) -> str:
    once = Reason(deed.kind, deed.reason, deed.weight, 1, deed.at)
    return f"{regard.phrase(once, DEFAULT_WORDING, whom=whom)} ({deed.weight:+})"


def pardon(speaker: Speaker, *, whispered: bool) -> None:
    """Drop the deeds, and keep the lines. With `whispered`, the whispered deeds go too."""
    visibility.own_rows(Deed.objects.all(), speaker.pk, whispered=whispered).delete()


def toward(speaker_id: int, *, whispered: bool) -> Regard:
    """As it holds aloud, or with `whispered`, in that player's whispers."""
    now = timezone.now()
    deeds = _deeds_since(_horizon(), speaker_id, whispered=whispered)
    reasons = regard.weigh((PlainDeed(*row) for row in deeds), now=now)
    # Today's lines are left out, so that nobody becomes a regular in the course of a talk.
    times = _times_before(_day_of(now)[0], speaker_id, whispered=whispered)
    days = [timezone.localdate(at) for [at] in times]
    return Regard(reasons, regard.familiarity(days=len(set(days)), lines=len(days)))


def toward_each(ids: Collection[int], *, whispered: bool) -> dict[int, Regard]:
    """As `toward`, for staff's pages: three queries for any number of speakers."""
    deeds = _since(_horizon()).filter(speaker__in=ids)
    lines = _lines_before(_day_of(timezone.now())[0]).filter(speaker__in=ids)
    if not whispered:
        deeds, lines = map(visibility.without_whispers, (deeds, lines))
    reasons = _weighed(deeds)
    said = dict(lines.values_list("speaker").annotate(Count("pk")))
    # Dates are slow to work out, and matter only for those with few lines.
    few = lines.filter(speaker__in=[0, *(pk for pk in said if said[pk] < regard.WELL_KNOWN_LINES)])
    days = dict(few.values_list("speaker").annotate(days=Count(TruncDate("at"), distinct=True)))
    known = {pk: regard.familiarity(days=days.get(pk, 0), lines=said[pk]) for pk in said}
    return {pk: Regard(reasons.get(pk, ()), known.get(pk, Regard.knows)) for pk in ids}


def for_prompt(ctx: ConversationContext, speaker_id: int, *, name: str) -> str:
    if not (ctx.config.regard and speaker_id):
        return ""
    standing = toward(speaker_id, whispered=ctx.conversation.whispered)
    return regard.in_words(standing, ctx.config.words, name=name)


def seen_aloud(speakers: Iterable[Speaker]) -> list[tuple[Speaker, Reason]]:
    """What these speakers did that their NPCs may pass on, the weightiest first."""
    by_id = {speaker.pk: speaker for speaker in speakers}
    rows = _since(_horizon()).filter(speaker__in=by_id, whispered=False, private=False)
    found = [(by_id[pk], reason) for pk, reasons in _weighed(rows).items() for reason in reasons]
    return sorted(found, key=lambda pair: (-abs(pair[1].weight), pair[1].at))


def _weighed(deeds: QuerySet) -> dict[int, tuple[Reason, ...]]:
    """By speaker."""
    now, own = timezone.now(), defaultdict(list)
    for speaker_id, *row in deeds.values_list("speaker", *_COLUMNS):
        own[speaker_id].append(PlainDeed(*row))
    return {pk: regard.weigh(each, now=now) for pk, each in own.items()}


@reusable
def _deeds_since(at: datetime, speaker_id: int, *, whispered: bool) -> QuerySet:
    return visibility.own_rows(_since(at), speaker_id, whispered=whispered).values_list(*_COLUMNS)


@reusable
def _times_before(at: datetime, speaker_id: int, *, whispered: bool) -> QuerySet:
    lines = visibility.own_rows(_lines_before(at), speaker_id, whispered=whispered)
    return lines.values_list("at")[: regard.WELL_KNOWN_LINES]


def _lines_before(at: datetime) -> QuerySet:
    return ArchivedLine.objects.filter(role=Role.PLAYER, redacted=False, at__lt=at)


def _since(at: datetime) -> QuerySet:
    return Deed.objects.filter(at__gte=at)


def _horizon() -> datetime:
    return _day_of(timezone.now())[0] - timedelta(days=regard.FADED_DAYS)


def _day_of(at: datetime) -> tuple[datetime, datetime]:
    start = timezone.localtime(at).replace(hour=0, minute=0, second=0, microsecond=0)
    return start, start + timedelta(days=1, microseconds=-1)
