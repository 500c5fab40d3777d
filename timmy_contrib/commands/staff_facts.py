"""The staff command's part in long-term memory."""

import re
from collections.abc import Callable

from django.db.models import QuerySet

from ..agent.facts import Audience, Kind
from ..engine.threads import on_reactor, start_job
from ..files import marks
from ..memory import facts
from ..memory import lore as stored_lore
from ..models import Fact
from .base import Refusal
from .staff_request import StaffRequest

_AUDIENCES = {Audience.SPEAKER: "private", Audience.WHISPER: "whispered"}


def list_facts(request: StaffRequest) -> None:
    rows = _readable(request).exclude(kind=Kind.LORE)
    if request.player_name:
        rows = rows.filter(speaker=request.player().pk or 0)
    if "remove" in request.command.switches:
        _retire(request, rows)
    else:
        _list(request, f"Facts that {request.memory.name} holds", rows)


def lore(request: StaffRequest) -> None:
    rows = _readable(request).filter(kind=Kind.LORE)
    if "remove" in request.command.switches:
        _retire(request, rows)
    elif not request.text or request.text.lstrip("#").isdecimal():
        _list(request, f"{request.memory.name}'s lore", rows)
        for book in stored_lore.books_of(request.npc):
            entries = stored_lore.stored(book).current().count()
            request.page.text(f"It also reads the book {book}, which has {entries} entries.")
    else:
        known = rows.count()
        try:
            fact = stored_lore.add(request.memory, request.text, by=request.caller.key)
        except ValueError as error:
            raise request.refusal(str(error)) from error
        done = "It is there already," if rows.count() == known else "Added"
        request.page.text(f"{done} as lore {fact.pk}: {fact.text}")


def mark_lore(request: StaffRequest) -> None:
    """The marks are those of a lore file, and take the place of the entry's own."""
    given = re.fullmatch(r"#?(\d{1,9})(?:[ :]+(.*))?", request.text)
    row = given and _readable(request).lore().filter(pk=given[1]).first()
    if not (given and row):
        raise Refusal("After = goes the number of an entry, and then its marks.")
    try:
        if (found := marks.from_comment(given[2]) if given[2] else marks.Marks()) is None:
            raise ValueError("Give keywords: a, b; pinned; lock: perm(Builder); aloud. Or none.")
        row = stored_lore.edit(row, by=request.caller.key, **vars(found.on(row.entry())))
    except ValueError as error:
        raise request.refusal(str(error)) from error
    request.page.text(f"Lore {row.pk} now has: {marks.as_comment(row.entry()) or 'no marks'}")


def consolidate(request: StaffRequest) -> None:
    memory = request.memory
    _answer_from_worker(request, lambda: f"Consolidated: {facts.consolidate(memory)}.")


def undo(request: StaffRequest) -> None:
    memory = request.memory

    def work() -> str:
        run = facts.undo_consolidation(memory)
        return f"Undone: {run}." if run else "There is no consolidation to undo."

    _answer_from_worker(request, work)


def _answer_from_worker(request: StaffRequest, work: Callable[[], str]) -> None:
    caller = request.caller
    start_job(lambda: on_reactor(caller.msg, work()))


def _readable(request: StaffRequest) -> QuerySet:
    rows = Fact.objects.current().filter(memory=request.memory).select_related("speaker")
    return request.readable(rows)


def _list(request: StaffRequest, title: str, rows: QuerySet) -> None:
    with request.paging(title, rows) as shown:
        for fact in shown:
            label = fact.topic if fact.kind == Kind.LORE else fact.kind.upper()
            whose = (fact.speaker and fact.speaker.name, _AUDIENCES.get(fact.audience))
            about = ", ".join(filter(None, (label, *whose, marks.as_comment(fact.entry()))))
            request.page.text(
                f"{fact.pk}. {f'({about}) ' if about else ''}{fact.text}", indent="  "
            )


def _retire(request: StaffRequest, rows: QuerySet) -> None:
    fact = rows.filter(pk=request.number("the entry to remove") or 0).first()
    if fact is None:
        raise Refusal("After = goes the number of an entry, as the list shows it.")
    facts.edit_fact(fact, retire=True, by=request.caller.key)
    request.page.text(f"Removed: {fact.text}")
    for caveat in facts.editing.caveats(fact, retired=True):
        request.page.text(caveat)
