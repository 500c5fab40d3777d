"""`history/search`: the lines that a player may read and that hold their words."""

from typing import Any

from django.db.models import QuerySet

from .. import search
from ..agent.lines import Line
from ..engine.threads import on_reactor
from ..memory import visibility
from ..memory.context import ConversationContext
from ..search.substring import containing
from .display import Page

PAGE_LINES = 20
SEARCHED_AT_ONCE = 10_000  # lines, since on SQLite the game cannot write during a query
MOST_NEAREST = 5


def show(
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
    found = search.matches(words, where, only_speaker=None, limit=MOST_NEAREST)
    if not visibility.sees_archive(reader, ctx):
        # Other players' matches must not crowd out their own.
        found += search.matches(words, where, only_speaker=ctx.speaker_id, limit=MOST_NEAREST)
    allowed = visibility.lines_for_player(reader, ctx).filter(pk__in=[line.id for line in found])
    return list(allowed.order_by("number").plain())
