from typing import Any

from django.db.models import QuerySet

from .. import search
from ..agent.facts import Audience
from ..agent.lines import Line
from ..engine.threads import on_reactor, start_job
from ..game import dating
from ..memory import sittings, visibility
from ..memory.context import ConversationContext
from ..search.substring import containing
from .base import Refusal, TimmyCommand
from .display import Page

PAGE_LINES = 20
SEARCHED_AT_ONCE = 10_000  # lines, since on SQLite the game cannot write during a query
MOST_NEAREST = 5


class CmdHistory(TimmyCommand):
    """
    read back over a conversation

    Usage:
      history [<npc>] [<page>]
      history/search [<npc> [<page>] =] <words>
      history/recent [<npc>]

    Shows the character's summary of the earlier talk, and then the recent
    turns. Page 2 and on go further back, where you see only your own
    exchanges. Your whispers are listed apart, and no other player sees them.

    |w/search|n finds the lines that hold all the words, or parts of words, among
    those that you may read. |w/recent|n lists the last ten conversations.

    The name can be left out when only one such character is here.
    """

    key = "history"
    switch_names = ("search", "recent")
    usage = "/search [<npc> =] <words>"

    def run(self) -> None:
        page = Page(self.caller)
        if "search" in self.switches:
            self.search()
            return
        if "recent" in self.switches:
            self.list_recent(page, self.contexts(self.find_npc(self.args))[0])
        else:
            name, number = self.name_and_page(self.args)
            self.list_turns(page, self.contexts(self.find_npc(name)), name, number)
        self.msg(str(page))

    def name_and_page(self, text: str) -> tuple[str, int]:
        """Reads `[<npc>] [page] [<number>]`."""
        *words, last = text.replace("=", " ").split() or [""]
        is_name = any(npc.key.lower() == text.lower() for npc in self.nearby_npcs())
        if is_name or not (last.isascii() and last.isdecimal() and len(last) <= 9):
            return text, 1
        if int(last) < 1:
            raise Refusal("Pages start at 1.")
        return " ".join(words[:-1] if words[-1:] == ["page"] else words), int(last)

    def search(self) -> None:
        target, words = self.name_and_text()
        name, number = self.name_and_page(target)
        contexts = self.contexts(self.find_npc(name))
        more = f"{self.key}/search {name} {number + 1} = {words}"
        start_job(_search_and_show, self.caller, contexts, words, number, more)

    def list_turns(
        self, page: Page, contexts: list[ConversationContext], name: str, number: int
    ) -> None:
        has_more = False
        for ctx in contexts:
            summary = ctx.conversation.state().summary
            if number == 1 and summary and visibility.sees_state(self.caller, ctx):
                page.heading(f"Summary of {page.title_of(ctx)}")
                page.block(summary)
            recent = min(ctx.config.recent_messages, PAGE_LINES)
            start = 0 if number == 1 else recent + (number - 2) * PAGE_LINES
            size = recent if number == 1 else PAGE_LINES
            lines = visibility.newest_for_player(self.caller, ctx, start, start + size + 1)
            has_more = has_more or len(lines) > size
            if lines:
                part = "Recent turns" if number == 1 else f"Page {number}"
                page.heading(f"{part} of {page.title_of(ctx)}")
                page.lines(ctx, reversed(lines[:size]))
        if not page.rows:
            page.text("Nothing has been said yet." if number == 1 else "It goes back no further.")
        elif has_more:
            page.text(f"For older lines: {self.key} {name} {number + 1}")

    def list_recent(self, page: Page, ctx: ConversationContext) -> None:
        rows = sittings.of_player(ctx.speaker_id)
        page.heading(f"Recent conversations with {page.name_of(ctx.npc)}")
        if not rows:
            page.text("None has ended yet.", indent="  ")
        for position, row in enumerate(rows, 1):
            marks = [dating.date_label(ctx, row.said_at)]
            marks += ["resumed"] * row.details["updated"]
            marks += ["whispered"] * (row.audience == Audience.WHISPER)
            tags = ", ".join(row.details["tags"])
            page.text(f"{position}. {tags} ({', '.join(marks)})", indent="  ")
            page.text(row.rendered, indent="     ")


def _search_and_show(
    reader: Any, contexts: list[ConversationContext], words: str, number: int, more: str
) -> None:
    """For a worker thread. `number` is the page, and `more` the command for the next one."""

    def numbers_in(lines: QuerySet, after: int) -> list[int]:
        stretch = lines.filter(number__gt=after, number__lte=after + SEARCHED_AT_ONCE)
        return list(containing(stretch, words).values_list("number", flat=True))

    found = []
    for ctx in contexts:
        starts = range(0, ctx.conversation.last_number, SEARCHED_AT_ONCE)
        lines = on_reactor(visibility.lines_for_player, reader, ctx)
        numbers = [each for after in starts for each in numbers_in(lines, after)]
        found.append((ctx, sorted(numbers, reverse=True)))
    on_reactor(_show_matches, reader, found, words, number, more)


def _show_matches(
    reader: Any,
    found: list[tuple[ConversationContext, list[int]]],
    words: str,
    number: int,
    more: str,
) -> None:
    page, start = Page(reader), (number - 1) * PAGE_LINES
    most = max(len(numbers) for _, numbers in found)
    for ctx, numbers in found:
        if shown := numbers[start : start + PAGE_LINES]:
            part = f", {start + 1} to {start + len(shown)} from the newest" * (shown != numbers)
            page.heading(f"Found in {page.title_of(ctx)}: {len(numbers)}{part}")
            lines = visibility.lines_for_player(reader, ctx).filter(number__in=shown)
            page.lines(ctx, lines.order_by("number").plain())
        elif not most and (nearest := _nearest(reader, ctx, words)):
            page.heading(f"No line has all of that. The nearest in {page.title_of(ctx)}")
            page.lines(ctx, nearest)
    if most > start + PAGE_LINES:
        page.text(f"For older matches: {more}")
    elif not page.rows:
        nothing = f"Nothing that you may read matches: {words}"
        page.text("It goes back no further." if most else nothing)
    reader.msg(str(page))


def _nearest(reader: Any, ctx: ConversationContext, words: str) -> list[Line]:
    if not ctx.conversation.pk:
        return []
    where = [ctx.conversation.pk]
    found = search.matches(words, where, limit=MOST_NEAREST)
    if not visibility.sees_archive(reader, ctx):
        # Other players' matches must not crowd out their own.
        found += search.matches(words, where, only_speaker=ctx.speaker_id, limit=MOST_NEAREST)
    allowed = visibility.lines_for_player(reader, ctx).filter(pk__in=[line.id for line in found])
    return list(allowed.order_by("number").plain())
