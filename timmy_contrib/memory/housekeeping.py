"""Long jobs that belong to no one conversation. They visit the game's thread in short batches.

A job is a generator that yields after each batch and keeps its progress in the database.
"""

import time
from collections.abc import Callable, Iterable

from django.db import transaction

from ..engine.runtime import runtime
from ..engine.threads import on_reactor, reactor, start_job
from ..search import reindexing
from .sweeping import sweep

Job = Callable[[], Iterable[object]]

# Leaves the game's thread, and SQLite's one write lock, free for others between batches.
PAUSE_SECONDS = 0.02


def start(job: Job) -> None:
    """With no server running, the job is done when this returns."""
    if reactor.running:
        # The job could not see the caller's changes before that.
        transaction.on_commit(lambda: on_reactor(_start, job))
    else:
        finish(job)


def finish_all() -> None:
    """Do the erasing and indexing that is left, in this thread."""
    for job in RESUMED:
        finish(job)


def finish(job: Job) -> None:
    """Run the job in this thread."""
    for _ in job():
        if reactor.running:
            time.sleep(PAUSE_SECONDS)


RESUMED: tuple[Job, ...] = (sweep, reindexing.rebuild)  # whenever they have work left


def _start(job: Job) -> None:
    was_running = job in runtime.jobs
    runtime.jobs[job] = was_running
    if not was_running:
        start_job(_run, job)


def _run(job: Job) -> None:
    try:
        finish(job)
    finally:
        on_reactor(_ended, job)


def _ended(job: Job) -> None:
    if runtime.jobs.pop(job):
        _start(job)
