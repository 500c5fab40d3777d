"""Workers read Timmy's own tables and wait for models. All else is for the game's thread.

That is every write, since SQLite takes one at a time, and every game object, since Evennia's cache
of them is not thread-safe. Without a running reactor, as in `evennia shell`, everything happens in
the calling thread.
"""

import threading
from collections.abc import Callable
from functools import partial
from itertools import count
from queue import SimpleQueue
from typing import Any, TypeVar

from django.db import DatabaseError, connection
from evennia.utils import logger
from twisted.internet import reactor as _reactor
from twisted.internet.threads import blockingCallFromThread

Result = TypeVar("Result")
reactor: Any = _reactor

# Each worker that reads has a connection of its own, and PostgreSQL allows 100 by default.
KEPT_CONNECTIONS = 32

_idle: list[SimpleQueue[Callable[[], object]]] = []  # each worker's inbox, the latest used last
_numbers = count()
_worker = threading.local()


def on_reactor(step: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Run `step` on the game's thread, and wait for it."""
    if not reactor.running or threading.current_thread() is threading.main_thread():
        return step(*args, **kwargs)
    return blockingCallFromThread(reactor, step, *args, **kwargs)


def start_job(job: Callable[..., object], *args: Any) -> None:
    """A job never waits for another: it takes an idle thread, or a new one."""
    if not reactor.running:
        job(*args)
        return
    try:
        inbox = _idle.pop()
    except IndexError:
        inbox = SimpleQueue()
        # Not Twisted's pool, nor Python's: a reload waits for those, and the game stays down.
        threading.Thread(target=_work, args=[inbox], name="timmy", daemon=True).start()
    inbox.put(partial(job, *args))


def start_job_in(seconds: float, job: Callable[..., object], *args: Any) -> None:
    if reactor.running:
        reactor.callLater(seconds, start_job, job, *args)
    else:
        job(*args)


def soon(step: Callable[..., None], *args: Any) -> None:
    """On the game's thread, after the command that caused it has shown its own messages."""

    def run() -> None:
        try:
            step(*args)
        except DatabaseError:
            logger.log_trace("Timmy: an event could not be archived.")

    if reactor.running:
        reactor.callFromThread(run)
    else:
        run()


def done_reading() -> None:
    """Call before a long wait. All but the first workers then give up their connection."""
    if getattr(_worker, "number", 0) >= KEPT_CONNECTIONS:
        connection.close()


def _work(inbox: SimpleQueue[Callable[[], object]]) -> None:
    _worker.number = next(_numbers)
    while True:
        job = inbox.get()
        try:
            if connection.connection and not connection.is_usable():
                connection.close()
            job()
        except Exception:
            logger.log_trace("Timmy: a background job failed.")
        del job  # It may hold words that are later erased.
        done_reading()
        _idle.insert(0 if _worker.number >= KEPT_CONNECTIONS else len(_idle), inbox)
