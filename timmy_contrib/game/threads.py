"""Jobs wait for models on threads of their own, and touch the game only on the reactor's.

Without a running reactor, as in `evennia shell`, everything happens in the calling thread.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from evennia.utils import logger
from twisted.internet import reactor as _reactor
from twisted.internet.threads import blockingCallFromThread

Result = TypeVar("Result")
reactor: Any = _reactor


def on_reactor(step: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Run `step` where the database and game objects are safe to use, and wait for it."""
    if not reactor.running or threading.current_thread() is threading.main_thread():
        return step(*args, **kwargs)
    return blockingCallFromThread(reactor, step, *args, **kwargs)


def start_job(job: Callable[..., object], *args: Any) -> None:
    if not reactor.running:
        job(*args)
        return

    def run() -> None:
        try:
            job(*args)
        except Exception:
            logger.log_trace("Timmy: a background job failed.")

    # Not Twisted's pool: a reload waits for those threads, and the game then stays down.
    threading.Thread(target=run, name="timmy", daemon=True).start()
