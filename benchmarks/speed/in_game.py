"""Set-up and probes that run inside the game's Server."""

from datetime import timedelta
from typing import Any

import evennia
from django.db import transaction
from django.db.models import Sum
from django.utils import timezone
from evennia.contrib.rpg.llm.llm_npc import CmdLLMTalk

from timmy_contrib import search
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.memory import lore
from timmy_contrib.memory.context import context_for
from timmy_contrib.models import ArchivedLine, Checkpoint, Conversation, Usage

LINES_A_SITTING = 30


class StockCommands(evennia.CmdSet):
    key = "stock"
    priority = 5

    def at_cmdset_creation(self) -> None:
        self.add(CmdLLMTalk)


@transaction.atomic
def fill_archive(npc: Any, character: Any, texts: list[str], *, lines: int, of: int) -> None:
    """Add old lines, already compressed and reflected on, as months of play would leave them."""
    ctx = context_for(npc, character)
    first, now = ctx.conversation.last_number, timezone.now()
    rows = ArchivedLine.objects.bulk_create(
        ArchivedLine(
            conversation=ctx.conversation,
            number=number + 1,
            role="npc" if number % 2 else "player",
            speaker=ctx.speaker,
            name=npc.key if number % 2 else character.key,
            text=texts[number % len(texts)],
            at=now - timedelta(hours=2 * (1 + (of - number) // LINES_A_SITTING)),
        )
        for number in range(first, first + lines)
    )
    search.index_many(rows)
    last = first + lines
    Conversation.objects.filter(pk=ctx.conversation.pk).update(
        last_number=last, covered_through=last, noted_through=last, closed_through=last
    )


def archived(npc: Any) -> list[tuple[str, str]]:
    lines = ArchivedLine.objects.filter(conversation__memory__npc=npc).order_by("number")
    return list(lines.values_list("role", "text"))


def reply_seconds_and_compressions() -> tuple[float, int]:
    sums = Usage.objects.aggregate(seconds=Sum("reply_seconds"), count=Sum("replies"))
    compressions = Checkpoint.objects.filter(reason=Checkpoint.Reason.COMPRESSION).count()
    return sums["seconds"] / sums["count"], compressions


def fill_book(npc: Any, texts: list[str]) -> None:
    lore.sync("town", (LoreEntry(text=text) for text in texts), source="benchmark")
    npc.db.lore_books = ["town"]
