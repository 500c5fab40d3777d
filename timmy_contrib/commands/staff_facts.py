"""The staff command's part in long-term memory."""

import re
from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet

from ..agent.facts import Audience
from ..engine.threads import on_reactor, start_job
from ..files import marks
from ..memory import consolidation, facts
from ..memory import lore as stored_lore
from .base import Refusal
from .staff_request import StaffRequest

_AUDIENCES = {Audience.SPEAKER: "private", Audience.WHISPER: "whispered"}


def list_facts(request: StaffRequest) -> None:
    rows = request.readable(request.memory.entries.current().facts().named())
    if request.player_name:
        rows = rows.filter(about=request.player().pk or 0)
    if "remove" in request.command.switches:
        fact = facts.edit(_numbered(request, rows), retire=True, by=request.caller.key)
        for sentence in (f"Removed: {fact.rendered}", *facts.caveats(fact, retired=True)):
            request.page.text(sentence)
        return
    with request.paging(f"Facts that {request.memory.name} holds", rows) as shown:
        for fact in shown:
            labels = (fact.kind.upper(), fact.name, _AUDIENCES.get(fact.audience))
            _show(request, fact.pk, fact.rendered, *labels)


def lore(request: StaffRequest) -> None:
    rows = request.memory.lore.current()
    if "remove" in request.command.switches:
        row = stored_lore.edit(_numbered(request, rows), retire=True, by=request.caller.key)
        request.page.text(f"Removed: {row.text}")
    elif not request.text or request.text.lstrip("#").isdecimal():
        with request.paging(f"{request.memory.name}'s lore", rows) as shown:
            for row in shown:
                _show(request, row.pk, row.text, row.subject, marks.as_comment(row.entry()))
        for book in stored_lore.books_of(request.npc):
            entries = stored_lore.stored(book).current().count()
            request.page.text(f"It also reads the book {book}, which has {entries} entries.")
    else:
        known = rows.count()
        with request.refusing():
            fact = stored_lore.add(request.memory, request.text, by=request.caller.key)
        done = "It is there already," if rows.count() == known else "Added"
        request.page.text(f"{done} as lore {fact.pk}: {fact.text}")


def mark_lore(request: StaffRequest) -> None:
    """The marks are those of a lore file, and take the place of the entry's own."""
    given = re.fullmatch(r"#?(\d{1,9})(?:[ :]+(.*))?", request.text)
    row = given and request.memory.lore.current().filter(pk=given[1]).first()
    if not (given and row):
        raise Refusal("After = goes the number of an entry, and then its marks.")
    with request.refusing():
        if (found := marks.from_comment(given[2]) if given[2] else marks.Marks()) is None:
            raise ValueError("Give keywords: a, b; pinned; lock: perm(Builder); aloud. Or none.")
        row = stored_lore.edit(row, by=request.caller.key, **vars(found.on(row.entry())))
    request.page.text(f"Lore {row.pk} now has: {marks.as_comment(row.entry()) or 'no marks'}")


def consolidate(request: StaffRequest) -> None:
    memory = request.memory
    _answer_from_worker(request, lambda: f"Consolidated: {consolidation.consolidate(memory)}.")


def undo(request: StaffRequest) -> None:
    memory = request.memory

    def work() -> str:
        run = consolidation.undo_consolidation(memory)
        return f"Undone: {run}." if run else "There is no consolidation to undo."

    _answer_from_worker(request, work)


def _answer_from_worker(request: StaffRequest, work: Callable[[], str]) -> None:
    caller = request.caller
    start_job(lambda: on_reactor(caller.msg, work()))


def _show(request: StaffRequest, number: int, text: str, *labels: str | None) -> None:
    about = ", ".join(filter(None, labels))
    request.page.text(f"{number}. {f'({about}) ' if about else ''}{text}", indent="  ")


def _numbered(request: StaffRequest, rows: QuerySet) -> Any:
    if row := rows.filter(pk=request.number("the entry to remove") or 0).first():
        return row
    raise Refusal("After = goes the number of an entry, as the list shows it.")
