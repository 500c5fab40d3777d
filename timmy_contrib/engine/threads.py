"""Jobs wait for models on threads of their own, and touch the game only on the reactor's.

Without a running reactor, as in `evennia shell`, everything happens in the calling thread.
"""

import threading
from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from evennia.utils import logger
from twisted.internet import reactor as _reactor
from twisted.internet.threads import blockingCallFromThread

Result = TypeVar("Result")
reactor: Any = _reactor

_jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
_idle_workers = threading.Semaphore(0)


def on_reactor(step: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Run `step` where the database and game objects are safe to use, and wait for it."""
    if not reactor.running or threading.current_thread() is threading.main_thread():
        return step(*args, **kwargs)
    return blockingCallFromThread(reactor, step, *args, **kwargs)


def start_job(job: Callable[..., object], *args: Any) -> None:
    """A job never waits for another: it takes an idle thread, or a new one."""
    if not reactor.running:
        job(*args)
        return
    _jobs.put(partial(job, *args))
    if not _idle_workers.acquire(blocking=False):
        # Not Twisted's pool, nor Python's: a reload waits for those, and the game stays down.
        threading.Thread(target=_work, name="timmy", daemon=True).start()


def start_job_in(seconds: float, job: Callable[..., object], *args: Any) -> None:
    if reactor.running:
        reactor.callLater(seconds, start_job, job, *args)
    else:
        job(*args)


def _work() -> None:
    while True:
        try:
            _jobs.get()()
        except Exception:
            logger.log_trace("Timmy: a background job failed.")
        _idle_workers.release()
