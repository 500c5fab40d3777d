"""One waiting line: capture the scene, think on a worker, then commit and speak."""

import time
from typing import Any

from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from evennia.utils import logger

from ..agent.chat import ContentRefused, ModelError, ToolCall
from ..agent.lines import Role
from ..agent.reply import Reply, answer
from ..agent.snapshot import Snapshot
from ..engine import staff, threads
from ..llm import FallbackClient
from ..memory import archive, attributes, saved_prompts
from ..memory.context import ConversationContext
from ..models import ArchivedLine, Conversation, Memory, reusable
from ..text.text import one_line
from . import attention, snapshot, speaking, tool_calls
from .metering import account_of, client_for, count_usage
from .scene import Scene, capture

MOST_RETHINKS = 2

Outcome = Reply | str | Exception  # a str is game code's own answer

_STATE = [f"conversation__{name}" for name in ("memory__erasures", *archive.CHANGING)]


class Withdrawn(Exception):
    """The line was erased or redacted, or its NPC deleted, while it waited."""


class Turn:
    """`think` runs on a worker thread, and everything else on the game's."""

    def __init__(
        self, ctx: ConversationContext, row: ArchivedLine, *, answer: str | None = None
    ) -> None:
        self.ctx, self.npc, self.row = ctx, ctx.npc, row
        self.character_id = ctx.character and ctx.character.pk
        self.account = account_of(ctx.character)
        self.heard_at = time.monotonic()
        self.thinking: Any = None
        self.model: FallbackClient | None = None
        self.rethinks = 0
        self._outcome: Outcome | None = answer  # known without a model
        self._scene: Scene | None = None
        self._answered: tuple[Reply, ArchivedLine | None, float] | None = None

    def begin(self, *, has_waited: bool) -> None:
        """Before each `think`. Never raises, since other lines wait behind this one."""
        if self._outcome is not None:
            return
        try:
            attributes.sync(self.ctx)
            self._scene = capture(self._context() if has_waited else self.ctx, self.row.plain())
        except Exception as error:
            self._outcome = self._as_outcome(error)

    def think(self) -> Outcome:
        if self._outcome is not None:
            return self._outcome
        try:
            self.model = self.model or client_for(
                self.ctx, answering=self.row.text, waiting_since=self.heard_at
            )
            return answer(
                look=self._look, act=self._act, model=self.model, steps=self._steps_left()
            )
        except Exception as error:
            return self._as_outcome(error)

    def finish(self, outcome: Outcome) -> bool:
        """False if it has to think again. Never raises."""
        try:
            if not self._settle(outcome):
                return False
        except Exception:
            logger.log_trace("Timmy: a reply could not be delivered.")
        if self.thinking is not None and self.thinking.active():
            self.thinking.cancel()
        return True

    def show_thinking(self) -> None:
        self._tell_speaker("thinking_message")

    def _as_outcome(self, error: Exception) -> Exception:
        if isinstance(error, ContentRefused):
            return ModelError(f"The model server refused line {self.row.number}, or its answer.")
        if isinstance(error, ModelError | Withdrawn):
            return error
        logger.log_trace("Timmy: a reply failed.")
        return ModelError(f"{type(error).__name__}; the server log has the traceback.")

    def _settle(self, outcome: Outcome) -> bool:
        try:
            is_fresh = isinstance(outcome, Reply) and self._is_unerased()
            if not (is_fresh and self.npc.pk):
                self._context()
            # What was made before an erasure or a correction may repeat what is gone.
            if isinstance(outcome, Reply) and not is_fresh:
                self.rethinks += 1
                if self.rethinks <= MOST_RETHINKS:
                    return False
                outcome = ModelError("Lines were erased during each try at this reply.")
            if isinstance(outcome, Reply):
                self._deliver(outcome.text, outcome)
            elif isinstance(outcome, str):
                self._deliver(outcome, None)
            elif isinstance(outcome, ModelError):
                self._fail(outcome)
        except Withdrawn:
            if Memory.objects.filter(pk=self.ctx.memory.pk or 0).exists():
                self._count()
        return True

    @property
    def _erasures(self) -> int:
        return self._scene.erasures if self._scene else -1

    def _is_unerased(self) -> bool:
        return list(_erasures_of(self.ctx.memory.pk)) == [self._erasures]

    def _context(self) -> ConversationContext:
        waiting = ArchivedLine.objects.filter(pk=self.row.pk, awaiting_reply=True)
        if not (self.npc.pk and (found := list(waiting.values_list(*_STATE)))):
            raise Withdrawn
        self.ctx.memory.erasures, *state = found[0]
        for name, value in zip(archive.CHANGING, state, strict=True):
            setattr(self.ctx.conversation, name, value)
        attributes.sync(self.ctx)
        return self.ctx

    def _steps_left(self) -> int:
        if not self.ctx.config.tools:
            return 0
        # A task that a restart interrupted has already used some.
        later = self.ctx.conversation.lines.filter(number__gt=self.row.number)
        return int(self.ctx.config.max_steps - later.filter(answers=self.row.number).count())

    def _look(self) -> Snapshot:
        assert self.model and self._scene
        read = snapshot.read(self._scene, window=self.model.window)
        threads.done_reading()
        return read

    def _act(self, call: ToolCall) -> None:
        def act() -> None:
            tool_calls.run(self._context(), call, answers=self.row.number)
            self._scene = capture(self._context(), self.row.plain())

        threads.on_reactor(act)

    def _deliver(self, text: str, reply: Reply | None) -> None:
        ctx, character = self.ctx, self.ctx.character
        whisper = ctx.conversation.whispered
        text = text and staff.call_hook(self.npc, "at_pre_reply", text, character, whisper=whisper)
        text = one_line(str(text or ""))
        with transaction.atomic():
            if not archive.stop_waiting(self.row):
                raise Withdrawn
            row = self._archive(text, reply) if text else None
        self._answered = (reply, row, time.monotonic() - self.heard_at) if reply else None
        for warning in reply.prompt.warnings if reply else ():
            staff.report_once(self.npc, warning)
        if text and not whisper:
            attention.renew(ctx)
        if text:
            speaking.speak(ctx, text)

    def keep_records(self) -> None:
        """What only staff need, once the reply is on its way to the players. Never raises."""
        if not self._answered:
            return
        (reply, row, seconds), conversation = self._answered, self.ctx.conversation
        try:
            with transaction.atomic():
                if not (erasures := list(_erasures_of(self.ctx.memory.pk))):
                    return
                self._count(replies=1, reply_seconds=seconds)
                if row and erasures == [self._erasures]:
                    saved_prompts.save(row, reply)
                if conversation.failed_replies or conversation.last_error:
                    this = Conversation.objects.filter(pk=conversation.pk)
                    this.update(failed_replies=0)
                    this.filter(failures=0).update(last_error="")
        except DatabaseError:
            logger.log_trace("Timmy: a reply could not be counted.")

    def _archive(self, text: str, reply: Reply | None) -> ArchivedLine:
        return archive.append(
            *(self.ctx, Role.NPC, text),
            answers=self.row.number,
            prompt_tokens=reply and reply.prompt.tokens,
            drawn_on=reply and snapshot.drawn_on(reply),
        )

    def _fail(self, error: ModelError) -> None:
        cause = staff.cause_of(error, self.ctx.conversation, erasures=self._erasures)
        with transaction.atomic():
            archive.stop_waiting(self.row)
            Conversation.objects.filter(pk=self.ctx.conversation.pk).update(
                last_error=cause, failed_at=timezone.now(), failed_replies=F("failed_replies") + 1
            )
            self._count(failures=1)
        self._tell_speaker("failure_message")
        staff.report(self.npc, f"No reply: {cause}")

    def _count(self, **amounts: float) -> None:
        tokens = self.model.spent_tokens if self.model else 0
        count_usage(self.ctx.memory.pk, account=self.account, tokens=tokens, **amounts)

    def _tell_speaker(self, name: str) -> None:
        character = self.ctx.character
        if self.row.role == Role.PLAYER and speaking.is_near(self.npc, character):
            message = str(self.npc.attributes.get(name) or getattr(self.npc, name))
            character.msg(message.replace("{name}", self.npc.get_display_name(character)))


@reusable
def _erasures_of(memory_id: int) -> QuerySet:
    return Memory.objects.filter(pk=memory_id).values_list("erasures", flat=True)
