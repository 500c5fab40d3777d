"""Having a local server read the known part of the next prompts while the player types."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.utils import timezone
from evennia.utils import logger

from ... import conf
from ...agent import actions, finder, sorter, topics, vetting
from ...agent.asking import Asker, Question, request
from ...agent.budget import plan_budget
from ...agent.chat import Message, ModelError
from ...agent.check import about_claims
from ...agent.config import NpcConfig
from ...agent.lines import Role
from ...agent.reader.endings import about_changes
from ...agent.reader.reading import labelling
from ...agent.reply import prompt_of
from ...agent.snapshot import Snapshot
from ...engine.runtime import runtime
from ...engine.threads import on_reactor, reactor, start_job
from ...llm import FallbackClient
from ...llm.client import Interruption
from ...memory.context import ConversationContext, context_in
from ...models import ArchivedLine
from ...search import finder_models
from .. import snapshot
from ..metering import client_for
from ..scene import Scene, capture
from ..speaking import is_near

# After so long a silence, no next line is expected.
TALK_ENDS_AFTER = timedelta(minutes=5)


def after_upkeep(conversation_id: int, model: FallbackClient) -> None:
    """New notes or a new summary change the prompt. For a worker. It gives way to reading for
    an NPC who has just answered, since a companion who only looks on comes here too."""
    if model.reads_ahead and (scene := on_reactor(_likely_next, conversation_id)):
        prompt = prompt_of(snapshot.read(scene, window=model.window), model)
        model.read_ahead((prompt.messages, prompt.tools), is_due=False)


def _likely_next(conversation_id: int) -> Scene | None:
    """The scene for whoever was just answered, unless another line is waiting already."""
    lines = ArchivedLine.objects.filter(conversation_id=conversation_id)
    last = lines.select_related("speaker").order_by("-number").first()
    if last is None or not (last.answers or (last.role == Role.EVENT and last.speaker)):
        return None
    ctx = context_in(conversation_id, speaker=last.speaker)
    is_talking = timezone.now() - last.at <= TALK_ENDS_AFTER and ctx.npc
    return _scene_unless_busy(ctx) if is_talking and is_near(ctx.npc, ctx.character) else None


def start(ctx: ConversationContext) -> None:
    """This player may be about to speak. One job for each NPC, however many come and go."""
    if reactor.running:
        is_running = ctx.npc.pk in runtime.reading_ahead or ctx.npc.pk in runtime.being_read
        runtime.reading_ahead[ctx.npc.pk] = ctx
        if not is_running:
            start_job(_read_all, ctx.npc.pk)


def stop_elsewhere(character: Any) -> None:
    """Reading for an NPC that this player has walked past would hold up the one they walked to."""
    for ctx, interruption in runtime.being_read.values():
        if ctx.character == character and not is_near(ctx.npc, character):
            interruption()


def _read_all(npc_id: int) -> None:
    while reading := on_reactor(_take_latest, npc_id):
        try:
            _read_for(*reading)
        except Exception:
            logger.log_trace("Timmy: reading ahead failed.")


def _take_latest(npc_id: int) -> tuple[ConversationContext, Interruption] | None:
    runtime.being_read.pop(npc_id, None)
    if not (ctx := runtime.reading_ahead.pop(npc_id, None)):
        return None
    runtime.being_read[npc_id] = reading = (ctx, Interruption())
    return reading


def _read_for(ctx: ConversationContext, interruption: Interruption) -> None:
    try:
        model = client_for(ctx)
    except ModelError:
        return  # A reply will report it.
    finder_models.current_models()
    # Elsewhere it would push out the prompt of someone who is talking.
    is_kept = model.window and model.keeps_several_prompts
    if not (is_kept and (scene := on_reactor(_scene_unless_busy, ctx))):
        return
    seen = snapshot.read(scene, window=model.window)
    prompt = prompt_of(seen, model)
    chooses = seen.actions and model.chooses_actions
    orders = [(_request(*actions.front(seen)), ())] if chooses else []
    model.read_ahead((prompt.messages, prompt.tools), *orders, interruption=interruption)
    # In a job of its own, or the next reading would wait behind this background work.
    start_job(_prepare, ctx, seen, model)


def _prepare(ctx: ConversationContext, seen: Snapshot, model: FallbackClient) -> None:
    """What a player might otherwise wait for later. If it is left out, the next reply brings it."""
    if not runtime.preparing.acquire(blocking=False):
        return
    try:
        with suppress(ModelError):
            budget = plan_budget(ctx.config, window=model.window)
            if model.chooses_actions:
                actions.lookups(seen, Asker(client_for(ctx, background=True), budget))
        _warm(model, _questions(ctx.config))
    finally:
        runtime.preparing.release()


def _scene_unless_busy(ctx: ConversationContext) -> Scene | None:
    is_free = ctx.npc and ctx.npc.pk and ctx.npc.pk not in runtime.queues
    return capture(ctx, ahead=True) if is_free else None


def at_start() -> None:
    """A CPU takes minutes over the questions' examples, so it starts before any player comes."""
    model, config = FallbackClient(conf.endpoints()), conf.npc_defaults()
    model.probe_early()
    if not model.hints:
        return
    # Each NPC's own version of the first one differs only at its end.
    questions = [actions.ordering(Snapshot("", config)), *_questions(config)]
    # Extra kinds change the reader's instruction, and so all that follows it.
    questions += (labelling(profile.config) for profile in conf.profiles().values())
    if model.keeps_several_prompts:
        model.restore([_request(question, ".") for question in dict.fromkeys(questions)])
    sorter.learn(finder_models.current_models())
    _warm(model, questions)


def _questions(config: NpcConfig) -> list[Question]:
    """Those that are the same for every NPC. A player waits for the first ones."""
    words = config.words
    finding = [finder.about_answer(words), finder.about_shown(words)]
    return [
        *(topics.about_past(words), vetting.about_deeds(words)),
        *(actions.wishing(words), actions.about_effects(words)),
        *(finding[:1] if finder_models.are_on() else finding),
        *(about_claims(words), labelling(config), about_changes(words)),
    ]


def _warm(model: FallbackClient, questions: list[Question]) -> None:
    for question in questions if model.keeps_several_prompts and model.hints else ():
        if not model.warm(_request(question, ".")):
            return


def _request(question: Question, case: str) -> list[Message]:
    return request(question.instruction, question.examples, case)
