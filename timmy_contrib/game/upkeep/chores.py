"""The background work on one conversation: measure, read, compress, embed, close sittings."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone
from evennia.utils import logger

from ... import conf
from ...agent.chat import ModelError, WindowShrank
from ...agent.prompt import Prompt
from ...engine import staff
from ...engine.runtime import runtime
from ...engine.threads import on_reactor
from ...memory import saved_prompts, sittings
from ...memory.attributes import current_context
from ...models import Conversation, SavedPrompt
from ...search import semantic
from ..metering import budget_spent, client_for, count_usage
from ..scene import Scene, capture
from . import compression, note_taking, pressure, read_ahead

FIRST_RETRY = timedelta(seconds=5)
LONGEST_RETRY = timedelta(minutes=10)


@dataclass(frozen=True)
class RetryState:
    """Each chore backs off alone, so that one which keeps failing does not hold up the others."""

    failures: int
    retry_at: datetime
    unquoted: str  # the error; this outlives an erasure


def run(conversation_id: int) -> None:
    """For a worker thread, and one at a time for each conversation."""
    try:
        upkeep = on_reactor(_Upkeep, conversation_id)
        upkeep.work()
        on_reactor(upkeep.finish)
    except Conversation.DoesNotExist:
        runtime.retries.pop(conversation_id, None)


def catch_up(conversation_id: int) -> bool:
    """Do everything now, as if the sitting had ended. False if something failed, and waits."""
    runtime.retries.pop(conversation_id, None)
    runtime.reread.pop(conversation_id, None)
    while True:
        upkeep = on_reactor(_Upkeep, conversation_id, now=True)
        upkeep.work()
        on_reactor(upkeep.finish)
        if not any(at <= timezone.now() for at in upkeep.wanted):
            return upkeep.may_spend and not upkeep.retries


class _Upkeep:
    def __init__(self, conversation_id: int, *, now: bool = False) -> None:
        self.id, self.now = conversation_id, now
        self.ctx = current_context(conversation_id)
        self.scene = capture(self.ctx)
        self.began_due_at = self.ctx.conversation.due_at
        self.retries = runtime.retries.pop(conversation_id, {})
        self.wanted: list[datetime] = []
        self.erasures = self.ctx.memory.erasures
        self.errors: dict[str, ModelError] = {}  # of this run, by chore
        self.talker = client_for(self.ctx)
        self.worker = client_for(self.ctx, background=True)
        self.may_spend = not budget_spent()
        # Saved together at the end, since the game waits for the disk at each commit.
        self.pressure = self.ctx.conversation.pressure
        self.read = note_taking.Progress()
        self.old_prompts: list[int] = []

    def work(self) -> None:
        prompt = self._measure(self.scene)
        self.old_prompts = saved_prompts.surplus(self.id)
        if not self.may_spend:
            self.wanted.append(timezone.now() + LONGEST_RETRY)
            return
        self._try("Taking notes", self._take_notes)
        self._try("Compression", lambda: self._compress(prompt))
        if not self.wanted or min(self.wanted) > timezone.now():  # nothing more to do at once
            self._try("Reading ahead", lambda: read_ahead.after_upkeep(self.id, self.talker))
        if conf.get("EMBEDDINGS"):
            self._try("Embedding", self._embed)
        if self.ctx.config.long_term_memory:
            self._try("Listing recent conversations", self._close_sittings)

    def finish(self) -> None:
        if self.retries:
            runtime.retries[self.id] = self.retries
        due_at = min(
            [*self.wanted, *(each.retry_at for each in self.retries.values())], default=None
        )
        worst = max(self.retries, key=lambda name: self.retries[name].failures, default=None)
        this = Conversation.objects.filter(pk=self.id)
        with transaction.atomic():
            # If `due_at` has moved, lines came in meanwhile, and the Script has to look again.
            this.filter(due_at=self.began_due_at).update(due_at=due_at)
            this.update(pressure=self.pressure)
            self.read.save()
            if self.old_prompts:
                SavedPrompt.objects.filter(pk__in=self.old_prompts).delete()
            if worst and self.errors:
                this.update(
                    failures=self.retries[worst].failures,
                    last_error=self._problem(worst),
                    failed_at=timezone.now(),
                )
            elif self.ctx.conversation.failures and not worst:
                this.update(failures=0)
                this.filter(failed_replies=0).update(last_error="")
            if (self.worker.spent_tokens or self.errors) and this.exists():
                tokens = self.worker.spent_tokens
                count_usage(self.ctx.memory.pk, tokens=tokens, failures=len(self.errors))

    def _measure(self, scene: Scene) -> Prompt:
        prompt = pressure.measure(scene, model=self.talker)
        self.pressure = prompt.pressure
        return prompt

    def _take_notes(self) -> None:
        self.read = note_taking.take_notes(self.ctx, model=self.worker, now=self.now)
        self._again_at(self.read.again_at)
        if not self.read.again_at:
            self._again_at(note_taking.read_skipped(self.ctx, model=self.worker, now=self.now))

    def _compress(self, prompt: Prompt) -> None:
        if compression.compress_if_due(self.ctx, prompt, model=self.worker):
            self._measure(on_reactor(lambda: capture(current_context(self.id))))

    def _embed(self) -> None:
        if semantic.embed_pending(self.id):
            self.wanted.append(timezone.now())

    def _close_sittings(self) -> None:
        self._again_at(sittings.close_sittings(self.ctx.conversation, now=self.now))

    def _again_at(self, at: datetime | None) -> None:
        if at:
            self.wanted.append(at)

    def _try(self, name: str, chore: Callable[[], None]) -> None:
        retry = self.retries.get(name)
        if retry and retry.retry_at > timezone.now():
            return
        self.retries.pop(name, None)
        try:
            chore()
            return
        except WindowShrank:
            self.wanted.append(timezone.now())
            return
        except ModelError as error:
            self.errors[name] = error
        except Conversation.DoesNotExist:
            raise
        except Exception as error:
            logger.log_trace(f"Timmy: {name} failed.")
            cause = f"{type(error).__name__}; the server log has the traceback."
            self.errors[name] = ModelError(cause)
        earlier = retry.failures if retry else 0
        wait = min(FIRST_RETRY * 2 ** min(earlier, 10), LONGEST_RETRY)
        unquoted = self.errors[name].unquoted
        self.retries[name] = RetryState(earlier + 1, timezone.now() + wait, unquoted)
        on_reactor(lambda: staff.report_once(self.ctx.npc, self._problem(name)))

    def _problem(self, name: str) -> str:
        error = self.errors.get(name) or ModelError(self.retries[name].unquoted)
        cause = staff.cause_of(error, self.ctx.conversation, erasures=self.erasures)
        return f"{name} failed, and is tried again later: {cause}"
