"""Adding lines to a conversation. Each step is one transaction."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, Q
from django.utils import timezone

from .. import search
from ..agent import echoes, working_memory
from ..agent.echoes import Link, Source
from ..agent.lines import Role
from ..engine.objects import may
from ..models import ArchivedLine, Conversation, Echo, Entry
from ..text.text import printable
from . import attributes, entries
from .context import ConversationContext

# What another step may have changed since a conversation was loaded.
CHANGING = ("revision", "last_number", "last_speaker", "covered_through", "failed_replies")


@transaction.atomic(savepoint=False)
def append(
    ctx: ConversationContext,
    role: Role,
    text: str,
    *,
    drawn_on: Mapping[str, Any] | None = None,
    evidence: Sequence[Source] = (),
    **details: Any,
) -> ArchivedLine:
    """Archive a line, apply the rules to it, and have the Script look at the conversation.

    `drawn_on` is for a reply that had a prompt: the arguments of `echoes.repeated`. It rests on
    its `evidence` in any case.
    """
    conversation = ctx.conversation
    speaker = ctx.speaker_id if role is Role.PLAYER else None
    is_new_speaker = _take_number(ctx, speaker)
    if role is Role.PLAYER and ctx.character and ctx.npc:
        # The line is read later, when its speaker may have logged off and so lost their rights.
        details |= {f"may_{r}": may(ctx.character, ctx.npc, r) for r in ("shape", "instruct")}
    if details.get("awaiting_reply") and ctx.npc:
        details["heard_by"] = ctx.npc.pk
    row = ArchivedLine(
        conversation=conversation,
        number=conversation.last_number,
        role=role,
        speaker=ctx.speaker,
        name=ctx.speaker.name if ctx.speaker and role is Role.PLAYER else ctx.npc_name,
        text=printable(text),
        **details,
    )
    row.save()
    if role is Role.TOOL:
        return row  # `set_result` does the rest
    # A waiting line stays out of the index, or it would be its own best match.
    if not row.awaiting_reply:
        search.index(row)
    if role is Role.NPC:
        _link_echoes(row, drawn_on, evidence)
    # Another NPC with the same key may have heard something since.
    if _observe(ctx, row) or is_new_speaker or ctx.memory.key:
        attributes.show(ctx.npc, conversation)
    return row


def stop_waiting(row: ArchivedLine) -> bool:
    """False if the line was no longer waiting: answered, redacted or erased."""
    with transaction.atomic(savepoint=False):
        waiting = ArchivedLine.objects.filter(pk=row.pk, awaiting_reply=True)
        was_waiting = bool(waiting.update(awaiting_reply=False))
        if was_waiting:
            search.index(row)
    return was_waiting


@transaction.atomic(savepoint=False)
def set_result(ctx: ConversationContext, row: ArchivedLine, result: str) -> None:
    """Complete a tool line, which is archived before its tool runs."""
    row.text = printable(result)
    if ArchivedLine.objects.filter(pk=row.pk).update(text=row.text):
        search.index(row)
        # The tool may have recorded lines, or edited the Attributes.
        ctx.conversation.refresh_from_db(fields=CHANGING)
        attributes.sync(ctx)
        if _observe(ctx, row):
            attributes.show(ctx.npc, ctx.conversation)


def _take_number(ctx: ConversationContext, speaker: int | None) -> bool:
    """Returns whether the latest speaker may have changed."""
    conversation, now = ctx.conversation, timezone.now()
    values = {"last_at": now, "due_at": now} | ({"last_speaker": speaker} if speaker else {})
    known = {"last_number": conversation.last_number, "revision": conversation.revision}
    # Writing first takes the lock, so that a shell and the server never share a number.
    unchanged = Conversation.objects.filter(pk=conversation.pk, **known)
    is_fresh = unchanged.update(last_number=conversation.last_number + 1, **values)
    if not is_fresh:
        this = Conversation.objects.filter(pk=conversation.pk)
        this.update(last_number=F("last_number") + 1, **values)
        conversation.refresh_from_db(fields=CHANGING)
        conversation.last_number -= 1
    attributes.sync(ctx)  # an edit's checkpoint comes before this line
    conversation.last_number += 1
    is_new_speaker = bool(speaker) and not (is_fresh and conversation.last_speaker == speaker)
    conversation.last_speaker = speaker or conversation.last_speaker
    return is_new_speaker


def _observe(ctx: ConversationContext, row: ArchivedLine) -> bool:
    """Whether the rules changed working memory. Most lines hold nothing for them."""
    line = row.plain()
    if not working_memory.observe((), line):
        return False
    before = ctx.conversation.state().notes
    after = working_memory.observe(before, line)
    entries.save_notes(ctx.conversation, before, after)
    return after != before


def _link_echoes(
    reply: ArchivedLine, drawn_on: Mapping[str, Any] | None, evidence: Sequence[Source]
) -> None:
    if not (evidence or echoes.content_words(reply.text)):
        return
    if drawn_on is None:
        rows = reply.conversation.lines.shown().filter(number__lt=reply.number).order_by("-number")
        before = list(rows[: echoes.UNPROMPTED_LINES].plain())[::-1]
        drawn_on = echoes.unprompted(before, reply.speaker_id)
    found = echoes.repeated(reply.text, **drawn_on)
    earlier = _echoed_by([source for source in found if source.by_npc])
    # What retells the NPC's own words only passes on where they came from.
    direct = (source for source in found if source.line or not source.by_npc)
    sources = [*direct, *echoes.passed_on(reply.text, found, earlier)]
    sources += (*evidence, *echoes.retold(reply.text, **drawn_on))
    places = {(each.line, each.entry): each for each in sources}
    Echo.objects.bulk_create(Echo.of(reply.pk, source) for source in places.values())


def _echoed_by(own: Sequence[Source]) -> dict[Source, list[Link]]:
    """What each of these replies, or those behind each of these entries, rests on."""
    replies = [(source.line, source) for source in own if source.line]
    if retold := {source.entry: source for source in own if source.entry}:
        links = Entry.sources.through.objects.filter(entry__in=retold)
        replies += ((line, retold[pk]) for line, pk in links.values_list("archivedline", "entry"))
    if not replies:
        return {source: [] for source in own}
    rows = Echo.objects.filter(Q(entry__isnull=False) | Q(conversation__isnull=False))
    rows = rows.filter(reply__in=[pk for pk, _ in replies])
    columns = ("line__text", "entry__text", "line", "entry", "speaker", "conversation")
    by_reply: dict[int, list[Link]] = defaultdict(list)
    for pk, to, line, entry, *rest in rows.values_list("reply", "reply__speaker", *columns):
        by_reply[pk].append(Link(Source(line or entry or "", *rest), to))
    return {x: [link for pk, each in replies if each == x for link in by_reply[pk]] for x in own}
