"""The part of `large` that runs inside the game's Server."""

import gc
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from timmy_contrib import search
from timmy_contrib.engine import threads
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.engine.threads import reactor
from timmy_contrib.game import queue
from timmy_contrib.memory import entries
from timmy_contrib.memory.context import context_for
from timmy_contrib.models import (
    ArchivedLine,
    AuditEntry,
    Checkpoint,
    Conversation,
    Echo,
    Entry,
    Erasure,
)

AGE_DAYS = 300  # of the first line; one follows each minute
LINES_A_CHECKPOINT = 50
FIRST_AT = timezone.now() - timedelta(days=AGE_DAYS)

_longest = {"cpu": 0.0, "clock": 0.0, "collecting": 0.0}
_collecting = 0.0
_process_time = 0.0  # at the last `spent`, and what polling has taken since


def watch() -> None:
    """Time all that the reactor does between two looks at its sockets."""
    # The first runs timers and workers' visits; the second handles what a socket has brought.
    for name in ("runUntilCurrent", "_doReadOrWrite"):
        setattr(reactor, name, _timed(getattr(reactor, name)))
    gc.callbacks.append(_time_collection)


def _time_collection(phase: str, _: Any) -> None:
    global _collecting
    _collecting += time.thread_time() * (1 if phase == "stop" else -1)


def _timed(step: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        cpu, clock, collected = time.thread_time(), time.perf_counter(), _collecting
        try:
            return step(*arguments)
        finally:
            if (spent := time.thread_time() - cpu) > _longest["cpu"]:
                _longest.update(cpu=spent, collecting=min(spent, _collecting - collected))
            _longest["clock"] = max(_longest["clock"], time.perf_counter() - clock)

    return run


def spent() -> dict[str, float]:
    """Milliseconds since the last call: the longest stretch, and the `total` CPU of all threads."""
    global _process_time
    seconds = _longest | {"total": time.process_time() - _process_time}
    _longest.update(dict.fromkeys(_longest, 0.0))
    _process_time = time.process_time()
    return {name: 1000 * each for name, each in seconds.items()}


def is_idle() -> bool:
    global _process_time
    began = time.thread_time()
    workers = sum(thread.name == "timmy" for thread in threading.enumerate())
    due = Conversation.objects.filter(due_at__lte=timezone.now())
    sweeping = runtime.jobs or Erasure.objects.exists()
    busy = queue.busy_npcs() or runtime.upkeep_running or due.exists()
    _process_time += time.thread_time() - began
    return not (busy or sweeping or workers > len(threads._idle))


def count_rows() -> tuple[int, int]:
    return ArchivedLine.with_hidden.count(), Entry.with_hidden.facts().count()


@transaction.atomic
def add_lines(npc: Any, characters: list[Any], texts: list[str], *, lines: int) -> None:
    """Exchanges with each character in turn, compressed and read as play would leave them."""
    speakers = [context_for(npc, character).speaker for character in characters]
    talk = context_for(npc, characters[0]).conversation
    numbers = range(talk.last_number + 1, talk.last_number + lines + 1)
    rows = ArchivedLine.objects.bulk_create(
        ArchivedLine(
            conversation=talk,
            number=number,
            role="player" if number % 2 else "npc",
            speaker=(speaker := speakers[(number - 1) // 2 % len(speakers)]),
            name=speaker.name if speaker and number % 2 else npc.key,
            text=texts[number % len(texts)],
            at=FIRST_AT + timedelta(minutes=number),
        )
        for number in numbers
    )
    search.index_many(rows)
    # Each reply repeats its line, and one in ten another player's too.
    Echo.objects.bulk_create(
        Echo(reply=reply, line=line, speaker=line.speaker_id, conversation=talk.pk)
        for at, reply in enumerate(rows)
        for line in (rows[at - 1], rows[at - 3])[: 1 + (at % 22 == 1)]
        if reply.role == "npc" and at > 3
    )
    entries.shelve(talk.entries.current().values_list("pk", flat=True))
    for start in range(0, len(rows), LINES_A_CHECKPOINT):
        told = [row.plain() for row in rows[start : start + LINES_A_CHECKPOINT : 12]]
        fields = {"kind": "Progress", "shelved": start + LINES_A_CHECKPOINT < len(rows)}
        drafts = [entries.draft(talk, "summary", [x], text=x.text[:150], **fields) for x in told]
        Checkpoint.objects.create(
            conversation=talk,
            reason="compression",
            entries=[entry.pk for entry in entries.add(drafts)],
            **dict.fromkeys(("last_number", "covered_through"), told[-1].number),
        )
    cursors = ("last_number", "covered_through", "noted_through", "closed_through")
    Conversation.objects.filter(pk=talk.pk).update(**dict.fromkeys(cursors, numbers[-1]))


@transaction.atomic
def add_facts(npc: Any, character: Any, *, facts: int) -> None:
    """All about one player and from their oldest lines, so that each erasure takes them all."""
    ctx = context_for(npc, character)
    lines = list(
        ArchivedLine.objects.filter(speaker=ctx.speaker).order_by("number")[:facts].plain()
    )
    own = {"memory": ctx.memory, "kind": "user"}
    rows = entries.add(
        [
            (Entry(**own, about=ctx.speaker, text=line.text[:200], confirmed_at=line.at), [line])
            for line in lines
        ]
    )
    AuditEntry.objects.bulk_create(
        AuditEntry(**own, outcome="written", text=fact.text, fact=fact, line_id=line.id)
        for fact, line in zip(rows, lines, strict=True)
    )
