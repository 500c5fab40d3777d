"""Telling staff which line, fact or summary a content filter refused, without quoting it."""

import re

from ..engine import staff
from ..memory.context import ConversationContext
from ..models import ArchivedLine, Entry, Lore, Part

SEARCHED_LINES = 20_000  # the newest, since this runs on the reactor thread
SEARCHED_ENTRIES = 500
# A prompt changes spacing and markup, and clips long texts, but leaves a run of words as it is.
_RUN_OF_WORDS = re.compile(r"\w[\w ,']{0,60}")


def report(ctx: ConversationContext, text: str) -> None:
    staff.report_once(
        ctx.npc,
        f"The model server or its content filter refused {_source(ctx, text)}. It is left out of "
        "prompts, and tried again later. Remove or reword it to keep it out for good.",
    )


def _source(ctx: ConversationContext, text: str) -> str:
    run = max(_RUN_OF_WORDS.findall(text), key=len, default=text).strip()
    conversation = ctx.conversation.pk or 0
    newest = ArchivedLine.objects.filter(
        conversation_id=conversation,
        number__gt=ctx.conversation.last_number - SEARCHED_LINES,
        redacted=False,
    ).order_by("-number")
    numbers = newest.values_list("number", flat=True)
    if number := numbers.filter(text=text).first():
        return f"line {number} of conversation {conversation}"
    entries = Entry.objects.current().filter(memory=ctx.memory.pk or 0).named().order_by("-pk")
    holding = (each for each in entries[:SEARCHED_ENTRIES] if run in each.rendered)
    ids = {entry.part: entry.pk for entry in holding}
    if fact := ids.get(Part.FACT):
        return f"fact {fact}"
    if lore := Lore.objects.current().filter(memory=ctx.memory.pk or 0, text__contains=run).first():
        return f"lore {lore.pk}"
    if number := numbers.filter(text__contains=run).first():
        return f"line {number} of conversation {conversation}"
    if Part.SUMMARY in ids:
        return f"a sentence in the summary of conversation {conversation}"
    return f"part of the persona, notes or game state in conversation {conversation}"
