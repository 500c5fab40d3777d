"""One waiting line: capture the scene, think on a worker, then commit and speak."""

import contextlib
import time
from dataclasses import replace
from typing import Any, NamedTuple

from django.db import DatabaseError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from evennia.utils import logger

from ..agent.chat import ContentRefused, ModelError, SmallModels, ToolCall
from ..agent.lines import FAILED, INTERRUPTED, Role
from ..agent.repeats import gist
from ..agent.reply import Replier, Reply, Result
from ..agent.snapshot import Snapshot
from ..agent.tools import Say
from ..engine import staff, threads
from ..engine.runtime import runtime
from ..llm.screening import ScreeningClient
from ..memory import archive, attributes, concealing, saved_prompts
from ..memory.context import ConversationContext
from ..models import ArchivedLine, Conversation, Memory, reusable
from ..text import poses
from ..text.text import one_line
from . import attention, hooks, snapshot, speaking, tool_calls
from .metering import SPENT, account_of, budget_spent, client_for, count_usage
from .scene import Scene, capture

MOST_RETHINKS = 2

# A reply that is whole by then is spoken in one piece.
PATIENCE_SECONDS = 1.5
OFFER_SECONDS = 300

Outcome = Reply | Exception

_STATE = [f"conversation__{name}" for name in ("memory__erasures", *archive.CHANGING)]


class _Offer(NamedTuple):
    """What the NPC has asked a player to confirm."""

    calls: tuple[ToolCall, ...]
    asked_in: int  # the numbers of the player's line, and of the NPC's question
    made_in: int
    until: float


class Withdrawn(Exception):
    """The line was erased or redacted, or its NPC deleted, while it waited."""


class BudgetSpent(Exception):
    """The day's tokens ran out while the line waited."""


class Turn:
    """`think` runs on a worker thread, and everything else on the game's."""

    def __init__(
        self, ctx: ConversationContext, row: ArchivedLine, *, answer: Say | ModelError | None = None
    ) -> None:
        self.ctx, self.npc, self.row = ctx, ctx.npc, row
        self.character_id = ctx.character and ctx.character.pk
        self.account = account_of(ctx.character)
        self.heard_at = time.monotonic()
        self.thinking: Any = None
        self.model: ScreeningClient | None = None
        self.rethinks = 0
        self._say = answer if isinstance(answer, Say) else None
        self._outcome: Outcome | None = answer if isinstance(answer, ModelError) else None
        if self._say and not self._say.voiced:
            self._outcome = Reply(self._say.words)
        self._offer: _Offer | None = None
        self._small: SmallModels | None = None
        self._is_over = False
        self._spoken = Reply("")  # ahead of the rest
        self._scene: Scene | None = None
        self._answered: tuple[Reply, ArchivedLine | None, float] | None = None

    def begin(self, *, has_waited: bool) -> None:
        """Before each `think`. Never raises, since other lines wait behind this one."""
        if self.row.role == Role.PLAYER and not self.rethinks:
            self._offer = self._take_offer()
        if self._outcome is not None:
            return
        try:
            if has_waited and not self.rethinks and budget_spent(self.account):
                self._outcome = Reply(self._say.words) if self._say else BudgetSpent()
                return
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
            assert self._scene
            self._small = snapshot.small_models_for(self._scene, self.model)
            # A hook that may change the reply has to see all of it first.
            may_start = not hooks.overrides(self.npc, "at_pre_reply")
            replier = Replier(
                look=self._look,
                act=self._act,
                model=self.model,
                words=self.ctx.config.words,
                steps=self._steps_left(),
                small=self._small,
                on_sentence=self._start_soon if may_start else None,
            )
            return replier.answer(offer=self._offer.calls if self._offer else (), say=self._say)
        except Exception as error:
            failure = self._as_outcome(error)
            is_voiced = self._say and isinstance(failure, ModelError)
            return Reply(self._say.words) if self._say and is_voiced else failure

    def finish(self, outcome: Outcome) -> bool:
        """False if it has to think again. Never raises."""
        try:
            if not self._settle(outcome):
                return False
        except Exception:
            logger.log_trace("Timmy: a reply could not be delivered.")
        self._is_over = True
        self._stop_thinking()
        return True

    def _stop_thinking(self) -> None:
        if self.thinking is not None and self.thinking.active():
            self.thinking.cancel()

    def _take_offer(self) -> _Offer | None:
        """Only the first line after the question can answer it."""
        key = (self.ctx.conversation.pk, self.ctx.speaker_id)
        offer: _Offer | None = runtime.offers.get(key)
        if offer is None or offer.made_in > self.row.number:
            return None
        del runtime.offers[key]
        return offer if time.monotonic() < offer.until else None

    def _start_soon(self, start: Reply) -> None:
        reactor, tries = threads.reactor, self.rethinks
        if reactor.running:
            wait = max(0, self.heard_at + PATIENCE_SECONDS - time.monotonic())
            reactor.callFromThread(reactor.callLater, wait, self._start, start, tries)

    def _start(self, start: Reply, tries: int) -> None:
        with contextlib.suppress(Withdrawn, DatabaseError):  # The whole reply will meet it too.
            if not (self._is_over or tries != self.rethinks) and self._is_unerased():
                self._context()
                self._spoken = start
                self._stop_thinking()
                speaking.speak(self.ctx, start.text)

    def show_thinking(self) -> None:
        if self.npc.pk:
            self._tell_speaker(self._message("thinking_message"))

    def _as_outcome(self, error: Exception) -> Exception:
        if isinstance(error, ContentRefused):
            return ModelError(f"The model server refused line {self.row.number}, or its answer.")
        if isinstance(error, ModelError | Withdrawn):
            return error
        logger.log_trace("Timmy: a reply failed.")
        return ModelError(f"{type(error).__name__}; the server log has the traceback.")

    def _settle(self, outcome: Outcome) -> bool:
        try:
            is_worded = isinstance(outcome, Reply) and outcome.prompt is not None
            is_fresh = is_worded and self._is_unerased()
            if not (is_fresh and self.npc.pk):
                self._context()
            # What was made before an erasure or a correction may repeat what is gone.
            if is_worded and not is_fresh:
                self.rethinks += 1
                if self.rethinks <= MOST_RETHINKS and not self._spoken.text:
                    return False
                outcome = ModelError("Lines were erased during each try at this reply.")
            if isinstance(outcome, Reply):
                self._deliver(outcome)
            elif isinstance(outcome, ModelError):
                self._fail(outcome)
            elif isinstance(outcome, BudgetSpent):
                archive.stop_waiting(self.row)
                self._tell_speaker(SPENT)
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
        if not (self._scene and self._scene.snapshot.actions):
            return 0
        # A task that a restart interrupted has already used some.
        later = self.ctx.conversation.lines.filter(number__gt=self.row.number)
        return int(self.ctx.config.max_steps - later.filter(answers=self.row.number).count())

    def _look(self) -> Snapshot:
        assert self.model and self._scene
        read = snapshot.read(self._scene, window=self.model.window, wide=self._small is not None)
        threads.done_reading()
        return read

    def _act(self, call: ToolCall) -> Result:
        def act() -> Result:
            context = tool_calls.context_of(self._context())
            result = tool_calls.run(self.ctx, call, context, answers=self.row.number)
            if context.concealed and self.ctx.character and not context.whisper:
                offer = self._offer
                since = offer.asked_in if offer and call in offer.calls else self.row.number
                self.ctx, self.row = concealing.conceal(self._context(), self.row, since=since)
            self._scene = capture(self._context(), self.row.plain())
            return result

        return threads.on_reactor(act)

    def _deliver(self, reply: Reply) -> None:
        ctx, character, text = self.ctx, self.ctx.character, reply.text
        whisper = ctx.conversation.whispered
        text = text and staff.call_hook(self.npc, "at_pre_reply", text, character, whisper=whisper)
        rest = text = one_line(str(text or ""))
        if spoken := set(map(gist, poses.pieces(self._spoken.text))):
            rest = " ".join(piece for piece in poses.pieces(text) if gist(piece) not in spoken)
            text = f"{self._spoken.text} {rest}".strip()
        with transaction.atomic():
            if not archive.stop_waiting(self.row):
                raise Withdrawn
            row = self._archive(text, reply) if text else None
        if self.model:
            self._answered = (reply, row, time.monotonic() - self.heard_at)
        if row and reply.offer:
            offer = _Offer(
                reply.offer, self.row.number, row.number, time.monotonic() + OFFER_SECONDS
            )
            runtime.offers[ctx.conversation.pk, ctx.speaker_id] = offer
        for warning in reply.prompt.warnings if reply.prompt else ():
            staff.report_once(self.npc, warning)
        if text and not whisper:
            attention.renew(ctx, heard_at=self.heard_at)
        if rest:
            speaking.speak(ctx, rest)

    def keep_records(self) -> None:
        """What only staff need, once the reply is on its way to the players. Never raises."""
        if not (self._answered and self.model):
            return
        (reply, row, seconds), conversation = self._answered, self.ctx.conversation
        try:
            with transaction.atomic():
                if not (erasures := list(_erasures_of(self.ctx.memory.pk))):
                    return
                self._count(replies=1, reply_seconds=seconds)
                if row and erasures == [self._erasures]:
                    saved_prompts.save(row, reply, as_sent=self.model.screened)
                if conversation.failed_replies or conversation.last_error:
                    this = Conversation.objects.filter(pk=conversation.pk)
                    this.update(failed_replies=0)
                    this.filter(failures=0).update(last_error="")
        except DatabaseError:
            logger.log_trace("Timmy: a reply could not be counted.")

    def _archive(self, text: str, reply: Reply) -> ArchivedLine:
        prompt, seen = reply.prompt, reply.snapshot
        return archive.append(
            *(self.ctx, Role.NPC, text),
            answers=self.row.number,
            prompt_tokens=prompt and prompt.tokens,
            drawn_on=snapshot.drawn_on(prompt, seen) if prompt and seen else None,
            evidence=snapshot.evidence(seen) if seen else (),
        )

    def _fail(self, error: ModelError) -> None:
        cause = staff.cause_of(error, self.ctx.conversation, erasures=self._erasures)
        self._spoken = self._spoken if self._is_unerased() else Reply("")
        # Told to try again, the player would order it twice.
        if done := self._what_was_done():
            self._deliver(replace(self._spoken, text=done))
            self._answered = None  # It counts as a failure.
        with transaction.atomic():
            if archive.stop_waiting(self.row) and self._spoken.text:
                self._archive(self._spoken.text, self._spoken)
            Conversation.objects.filter(pk=self.ctx.conversation.pk).update(
                last_error=cause, failed_at=timezone.now(), failed_replies=F("failed_replies") + 1
            )
            self._count(failures=1)
        if not done:
            self._tell_speaker(self._message("failure_message"))
        staff.report(self.npc, f"No reply: {cause}")

    def _what_was_done(self) -> str:
        """In plain words. Empty if no call is known to have worked or failed."""
        words, calls = self.ctx.config.words, tool_calls.made_for(self.ctx, self.row.number)
        failed = [call.text.startswith(FAILED) for call in calls if call.text != INTERRUPTED]
        if all(failed):
            return words.plain_refusal if failed else ""
        return f"{words.plain_done} {words.plain_partly}" if any(failed) else words.plain_done

    def _count(self, **amounts: float) -> None:
        tokens = self.model.spent_tokens if self.model else 0
        count_usage(self.ctx.memory.pk, account=self.account, tokens=tokens, **amounts)

    def _message(self, name: str) -> str:
        return str(self.npc.attributes.get(name) or getattr(self.npc, name))

    def _tell_speaker(self, message: str) -> None:
        character = self.ctx.character
        if self.row.role == Role.PLAYER and speaking.is_near(self.npc, character):
            character.msg(message.replace("{name}", self.npc.get_display_name(character)))


@reusable
def _erasures_of(memory_id: int) -> QuerySet:
    return Memory.objects.filter(pk=memory_id).values_list("erasures", flat=True)
