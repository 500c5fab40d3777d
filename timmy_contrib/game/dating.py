"""Telling the model when things were said, in the game's own calendar."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from ..agent.facts import StoredFact
from ..agent.knowledge import Knowledge
from ..agent.lines import Line, Role, speech
from ..agent.snapshot import Snapshot
from ..agent.wording import Wording, fill
from ..engine import staff
from ..engine.threads import on_reactor
from ..memory.context import ConversationContext
from ..models import ArchivedLine, Conversation, reusable
from ..text.dates import Mention, mentions, shortened
from . import hooks

ABSENCE = timedelta(hours=1)
REMINDED_LINES = 12  # for so many lines after an absence, the prompt tells of it


def date_label(ctx: ConversationContext, at: datetime) -> str:
    label = staff.call_hook(ctx.npc, "get_date_label", at)
    return f"{timezone.localtime(at):%Y-%m-%d}" if label is None else str(label)


def age_label(ctx: ConversationContext, at: datetime) -> str:
    return str(staff.call_hook(ctx.npc, "get_age_label", at) or date_label(ctx, at))


def labels(ctx: ConversationContext, dated: Iterable[Any], aged: Iterable[Any]) -> tuple[Any, Any]:
    """The date and the age of these moments. For a worker."""
    dated = list(dated)
    # Only a game's own hooks have to run on its thread.
    if dated and ctx.npc and hooks.overrides(ctx.npc, "get_date_label", "get_age_label"):
        return on_reactor(_labels, ctx, dated, aged)
    return _labels(ctx, dated, aged)


def age_in_days(at: datetime) -> str:
    days = (timezone.localdate(timezone.now()) - timezone.localdate(at)).days
    return "earlier today" if days < 1 else "yesterday" if days == 1 else f"{days} days ago"


def recent_times(speaker_id: int, conversations: Sequence[Conversation]) -> list[datetime]:
    """Of the speaker's latest lines and replies in these conversations, newest first."""
    times: list[datetime] = []
    for conversation in conversations if speaker_id else ():
        lines = conversation.lines.filter(speaker=speaker_id, awaiting_reply=False)
        times += lines.order_by("-number").values_list("at", flat=True)[:REMINDED_LINES]
    return sorted(times, reverse=True)[:REMINDED_LINES]


def is_first_visit(
    ctx: ConversationContext, conversations: Sequence[Conversation], noted_at: Sequence[datetime]
) -> bool:
    """Told only on the first line, a model welcomes them back on the third. A game note from
    before that line shows a past, and one on their first order does not."""
    now = timezone.now()
    firsts = (at for each in conversations for at in _said_at(each.pk or 0, ctx.speaker_id)[:1])
    first = min(firsts, default=now)
    return bool(ctx.speaker) and now - first < ABSENCE and all(at > first for at in noted_at)


@reusable
def _said_at(conversation_id: int, speaker_id: int) -> QuerySet:
    lines = ArchivedLine.objects.filter(conversation=conversation_id, speaker=speaker_id)
    return lines.order_by("number").values_list("at", flat=True)


def today(ctx: ConversationContext) -> str:
    if not ctx.config.know_time:
        return ""
    return speech(fill(ctx.config.words.today, date=date_label(ctx, timezone.now())))


def left_at(
    ctx: ConversationContext, conversations: Sequence[Conversation], turns: Sequence[Line]
) -> datetime | None:
    """When the speaker was last here, if they have only just come back from an absence."""
    if not ctx.config.know_time:
        return None
    own = [line.at for line in turns if line.speaker == ctx.speaker_id][-REMINDED_LINES:]
    if len(own) < REMINDED_LINES or len(conversations) > 1:
        own = recent_times(ctx.speaker_id, conversations)
    gaps = pairwise([timezone.now(), *sorted(own, reverse=True)])
    return next((old for new, old in gaps if new - old >= ABSENCE), None)


def with_dates(
    ctx: ConversationContext,
    snapshot: Snapshot,
    knowledge: Knowledge,
    *,
    summary_at: datetime | None,
    left_at: datetime | None,
) -> Snapshot:
    """For a worker. Recalled lines get headings, and all that is older than today its date."""
    recalled = [line for each in snapshot.found for line in (each.line, each.corrects) if line]
    dated_roles = (Role.PLAYER, Role.EVENT)
    turns = [line for line in snapshot.turns if line.role in dated_roles]
    facts = [fact for fact in knowledge.shown() if fact.speaker]
    said = [(line.text, line.at) for line in (*recalled, *turns)]
    said += [(fact.text, fact.confirmed_at) for fact in facts if fact.confirmed_at]
    said += [("", knowledge.left_off_at)] if knowledge.left_off_at else []
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    old = {
        (text, at): mentions(text, said_at=timezone.localtime(at))
        for text, at in said
        if ctx.config.know_time and at < midnight
    }
    times = {line.at for line in recalled} | {at for _, at in old}
    times |= {each.at for found in old.values() for each in found}
    aged = {fact.confirmed_at for fact in facts} | {knowledge.left_off_at}
    summary_at = summary_at if summary_at and snapshot.today and summary_at < midnight else None
    absences = set(filter(None, (summary_at, left_at)))
    times, aged = times | absences, (aged & times) | absences
    dates, ages = labels(ctx, times, aged)
    words, today, last_met = ctx.config.words, snapshot.today, ""
    notes = _DateNotes(words, old, dates, ages)
    if summary_at:
        today += " " + speech(fill(words.summary_age, age=ages[summary_at]))
    if left_at and ctx.speaker:
        when = {"age": ages[left_at], "date": dates[left_at]}
        last_met = speech(fill(words.last_met, name=ctx.speaker.name, **when))
    return replace(
        snapshot,
        today=today,
        last_met=last_met,
        undated={line.id: line.text for line in turns},
        turns=[notes.on_turn(x) if x.role in dated_roles else x for x in snapshot.turns],
        found=[
            replace(
                each,
                line=notes.on_recalled(each.line),
                corrects=each.corrects and notes.on_recalled(each.corrects),
            )
            for each in snapshot.found
        ],
        date_labels=dates,
        knowledge=notes.on_knowledge(knowledge),
    )


def _labels(ctx: ConversationContext, dated: Iterable[Any], aged: Iterable[Any]) -> Any:
    return {at: date_label(ctx, at) for at in dated}, {at: age_label(ctx, at) for at in aged}


class _DateNotes:
    """Each goes after its text, so that the text stays word for word."""

    def __init__(
        self,
        words: Wording,
        old: Mapping[tuple[str, datetime], list[Mention]],
        dates: Mapping[datetime, str],
        ages: Mapping[datetime, str],
    ) -> None:
        self.words, self.old, self.dates, self.ages = words, old, dates, ages

    def on_turn(self, line: Line) -> Line:
        note = self._note(line.text, line.at, self.dates.get)
        return replace(line, text=line.text + note) if note else line

    def on_recalled(self, line: Line) -> Line:
        return replace(line, text=line.text + self._note(line.text, line.at, lambda _: None))

    def on_knowledge(self, knowledge: Knowledge) -> Knowledge:
        def aged(fact: StoredFact) -> str:
            return self._note(fact.text, fact.confirmed_at, self.ages.get)

        left_off = knowledge.left_off + self._note("", knowledge.left_off_at, self.ages.get)
        ages = {fact: aged(fact) for fact in knowledge.shown()}
        return replace(knowledge, ages=ages, left_off=left_off)

    def _note(self, text: str, at: datetime | None, label: Callable[[datetime], str | None]) -> str:
        if at is None or (text, at) not in self.old:
            return ""
        parts = [fill(self.words.said_when, when=when)] if (when := label(at)) else []
        parts += (
            fill(self.words.meaning, phrase=each.phrase, date=self._period(each))
            for each in self.old[text, at]
        )
        return f" ({'; '.join(parts)})" if parts else ""

    def _period(self, mention: Mention) -> str:
        label = self.dates[mention.at]
        short = shortened(label, mention)
        return (
            short
            if short != label or mention.unit == "day"
            else fill(self.words.roughly, date=label)
        )
