"""One waiting line, from the snapshot to the spoken answer."""

import time
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from evennia.utils import logger

from .. import conf
from ..agent.chat import ContentRefused, ModelError, ToolCall
from ..agent.lines import Role
from ..agent.prompt import HEARSAY_PARTS
from ..agent.reply import Reply, answer
from ..agent.snapshot import Snapshot
from ..engine import staff
from ..engine.threads import on_reactor
from ..llm import FallbackClient
from ..memory import archive, attributes
from ..memory.checkpoints import CHANGING, set_changing
from ..memory.context import ConversationContext
from ..models import ArchivedLine, Conversation, Memory, SavedPrompt, prepared
from ..text.text import one_line
from . import attention, speaking, tool_calls
from .metering import account_of, client_for, count_usage
from .scene import snapshot_for

MOST_RETHINKS = 2
NOT_KEPT = "(Hearsay is not kept here, since its source may forget it.)"

Outcome = Reply | str | Exception  # a str is game code's own answer


class Withdrawn(Exception):
    """The line was erased or redacted, or its NPC deleted, while it waited."""


class Turn:
    """`think` runs on a worker thread, and everything else on the reactor's."""

    def __init__(
        self, ctx: ConversationContext, row: ArchivedLine, *, answer: str | None = None
    ) -> None:
        self.ctx, self.npc, self.row, self.coded_answer = ctx, ctx.npc, row, answer
        self.character_id = ctx.character and ctx.character.pk
        self.account = account_of(ctx.character)
        self.heard_at = time.monotonic()
        self.thinking: Any = None
        self.model: FallbackClient | None = None
        self.erasures = self.rethinks = 0

    def think(self) -> Outcome:
        if self.coded_answer is not None:
            return self.coded_answer
        try:
            self.model = self.model or client_for(
                self.ctx, answering=self.row.text, waiting_since=self.heard_at
            )
            steps = on_reactor(self._steps_left) if self.ctx.config.tools else 0
            return answer(look=self._look, act=self._act, model=self.model, steps=steps)
        except ContentRefused:
            return ModelError(f"The model server refused line {self.row.number}, or its answer.")
        except (ModelError, Withdrawn) as error:
            return error
        except Exception as error:
            logger.log_trace("Timmy: a reply failed.")
            return ModelError(f"{type(error).__name__}; the server log has the traceback.")

    def finish(self, outcome: Outcome) -> bool:
        """False if it has to think again. Never raises, since other lines wait behind this one."""
        try:
            if not self._settle(outcome):
                return False
        except Exception:
            logger.log_trace("Timmy: a reply could not be delivered.")
        if self.thinking is not None and self.thinking.active():
            self.thinking.cancel()
        return True

    def _settle(self, outcome: Outcome) -> bool:
        try:
            ctx = self._context()
            # What was made before an erasure may repeat what was erased.
            if isinstance(outcome, Reply) and ctx.memory.erasures != self.erasures:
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

    def show_thinking(self) -> None:
        self._tell_speaker("thinking_message")

    def _context(self) -> ConversationContext:
        found = _state_while_waiting(self.row.pk)
        if not self.npc.pk or not found:
            raise Withdrawn
        self.ctx.memory.erasures, *state = found[0]
        set_changing(self.ctx.conversation, state)
        attributes.adopt_edits(self.ctx)
        return self.ctx

    def _steps_left(self) -> int:
        # A task that a restart interrupted has already used some.
        later = self.ctx.conversation.lines.filter(number__gt=self.row.number)
        return int(self.ctx.config.max_steps - later.filter(answers=self.row.number).count())

    def _look(self) -> Snapshot:
        assert self.model is not None
        ctx, snapshot = snapshot_for(self._context, self.row.plain(), window=self.model.window)
        self.erasures = ctx.memory.erasures
        return snapshot

    def _act(self, call: ToolCall) -> None:
        on_reactor(lambda: tool_calls.run(self._context(), call, answers=self.row.number))

    def _deliver(self, text: str, result: Reply | None) -> None:
        ctx, character = self.ctx, self.ctx.character
        whisper = ctx.conversation.whispered
        text = text and staff.call_hook(self.npc, "at_pre_reply", text, character, whisper=whisper)
        text = one_line(str(text or ""))
        with transaction.atomic():
            if not archive.stop_waiting(self.row):
                raise Withdrawn
            if result:
                self._note_success()
            if text:
                self._archive(ctx, text, result)
        for warning in result.prompt.warnings if result else ():
            staff.report_once(self.npc, warning)
        if text and not whisper:
            attention.renew(ctx)
        if text:
            speaking.speak(ctx, text)

    def _note_success(self) -> None:
        conversation = self.ctx.conversation
        self._count(replies=1, reply_seconds=time.monotonic() - self.heard_at)
        if conversation.failed_replies or conversation.last_error:
            this = Conversation.objects.filter(pk=conversation.pk)
            this.update(failed_replies=0)
            this.filter(failures=0).update(last_error="")

    def _archive(self, ctx: ConversationContext, text: str, result: Reply | None) -> None:
        tokens = result and result.prompt.tokens
        reply = archive.append(ctx, Role.NPC, text, answers=self.row.number, prompt_tokens=tokens)
        if not (result and (most := conf.get("SAVED_PROMPTS"))):
            return
        prompt, conversation = result.prompt, ctx.conversation
        for [surplus] in _saved_prompt(conversation.pk, nth_newest=most):
            SavedPrompt.objects.filter(conversation=conversation, pk__lte=surplus).delete()
        SavedPrompt.objects.create(
            conversation=conversation,
            reply=reply,
            parts=[
                vars(part) | ({"text": NOT_KEPT} if part.name in HEARSAY_PARTS else {})
                for part in prompt.parts
            ],
            tokens=prompt.tokens,
            allowance=prompt.allowance,
            endpoint=result.completion.endpoint,
            seconds=result.completion.seconds,
        )

    def _fail(self, error: ModelError) -> None:
        cause = staff.cause_of(error, self.ctx.conversation, erasures=self.erasures)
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


@prepared.select
def _state_while_waiting(line_id: int) -> QuerySet:
    fields = (f"conversation__{name}" for name in ("memory__erasures", *CHANGING))
    return ArchivedLine.objects.filter(pk=line_id, awaiting_reply=True).values_list(*fields)


@prepared.select
def _saved_prompt(conversation_id: int, *, nth_newest: int) -> QuerySet:
    prompts = SavedPrompt.objects.filter(conversation_id=conversation_id).order_by("-pk")
    return prompts.values_list("pk")[nth_newest - 1 : nth_newest]
