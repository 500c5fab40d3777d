"""The one Script that watches every conversation. Games store its path, so it never moves.

A conversation with work to do has a `due_at`, so idle NPCs cost nothing: each tick is one
query on an index, however many there are.
"""

import gc
import sys
from datetime import datetime, timedelta
from functools import cache

from django.db.models import QuerySet
from django.utils import timezone
from evennia.scripts.models import ScriptDB
from evennia.scripts.scripts import DefaultScript
from evennia.utils import create, logger

from .. import conf
from ..agent.chat import ModelError
from ..engine import database, staff
from ..engine.runtime import runtime
from ..engine.threads import on_reactor, reactor, start_job, start_job_in
from ..memory import consolidation, erasure, housekeeping
from ..models import Conversation
from . import queue, tool_calls
from .upkeep import chores, read_ahead

KEY = "timmy_watcher"
TICKS_A_MINUTE = 60
# Upkeep lets an NPC finish answering first, but not for ever.
MOST_TICKS_DEFERRED = 5
# Spread over the second, since jobs that start together also commit together, while players wait.
STARTS_A_TICK = 4
RETRY_AFTER_FAULT = timedelta(minutes=1)


class TimmyWatcher(DefaultScript):
    def at_script_creation(self) -> None:
        self.key = KEY
        self.desc = "Watches the token count of Timmy's conversations, and compresses them."
        self.interval = 1
        self.start_delay = True
        self.persistent = True

    def at_server_start(self) -> None:
        self.revive()
        for problem in conf.problems() or tool_calls.import_faults():
            logger.log_err(f"Timmy: {problem}")
        resume()
        if reactor.running and not conf.problems():
            start_job(read_ahead.at_start)

    def revive(self) -> None:
        _freeze_heap(len(sys.modules))
        # After a crash the Script says that it is active, but its timer is gone.
        if self.time_until_next_repeat() is None:
            self.start(interval=1)

    def at_repeat(self) -> None:
        _freeze_heap(len(sys.modules))
        if database.is_locked():
            return  # or the whole game would wait with it
        start_due_upkeep()
        self.ndb.ticks = (self.ndb.ticks or 0) + 1
        if self.ndb.ticks % TICKS_A_MINUTE == 0:
            resume()
            housekeeping.start(consolidation.run_schedule)
        if self.ndb.ticks % (60 * TICKS_A_MINUTE) == TICKS_A_MINUTE:
            erasure.expire_old_lines()


@cache
def _freeze_heap(_modules: int) -> None:
    """Python's full collections stop the game, and spend most of that time on loaded code.

    The model's client and the web pages are loaded late, so this runs again after each import.
    """
    gc.freeze()


def ensure_running() -> None:
    if runtime.script is None or not runtime.script.pk:
        runtime.script = ScriptDB.objects.filter(db_key=KEY).first() or create.create_script(
            TimmyWatcher
        )
        runtime.script.revive()


def resume() -> None:
    """Take up what a restart, a fault or an upgrade has left to do."""
    queue.resume()
    for job in housekeeping.RESUMED:
        housekeeping.start(job)


def start_due_upkeep() -> None:
    busy, deferred, started = queue.busy_npcs(), {}, 0
    most = min(conf.get("BACKGROUND_JOBS") - len(runtime.upkeep_running), STARTS_A_TICK)
    due = [each for each in _due(timezone.now()) if each[0] not in runtime.upkeep_running]
    # Each new line moves `due_at`, so by that alone a busy conversation would always be last.
    for conversation_id, npc_id in sorted(
        due, key=lambda each: -runtime.upkeep_deferred.get(each[0], 0)
    ):
        waited = runtime.upkeep_deferred.get(conversation_id, 0)
        if started >= most or (npc_id in busy and waited < MOST_TICKS_DEFERRED):
            deferred[conversation_id] = waited + 1
        else:
            runtime.upkeep_running.add(conversation_id)
            start_job_in(started / STARTS_A_TICK, _keep_up, conversation_id)
            started += 1
    runtime.upkeep_deferred = deferred


def _due(now: datetime) -> QuerySet:
    due = Conversation.objects.filter(due_at__lte=now).order_by("due_at")
    return due.values_list("pk", "memory__npc_id")[:200]


def _keep_up(conversation_id: int) -> None:
    try:
        chores.run(conversation_id)
    except Exception as error:
        if isinstance(error, ModelError):
            on_reactor(staff.report_once, None, str(error))
        else:
            logger.log_trace("Timmy: upkeep failed.")
        this = Conversation.objects.filter(pk=conversation_id)
        on_reactor(this.update, due_at=timezone.now() + RETRY_AFTER_FAULT)
    finally:
        on_reactor(runtime.upkeep_running.discard, conversation_id)
