"""How full a conversation's prompt is, with a warning as it passes each level."""

from evennia.utils import logger

from ...agent.chat import ChatModel
from ...agent.prompt import Prompt
from ...engine import staff
from ...engine.threads import on_reactor
from ...memory.context import ConversationContext
from ...models import Conversation
from ..scene import Scene
from ..snapshot import prompt_for

LEVELS = {60: "filling", 75: "high", 85: "very high", 95: "critical"}


def level_of(pressure: float) -> int:
    """The highest level reached, or 0."""
    return max((level for level in LEVELS if pressure * 100 >= level), default=0)


def measure(scene: Scene, *, model: ChatModel) -> Prompt:
    """The pressure is saved only with a new level. Otherwise that is left to the caller."""
    ctx, prompt = scene.ctx, prompt_for(scene, model=model)
    pressure, warned = prompt.pressure, ctx.conversation.warned_level
    # Pressure wobbles from turn to turn; a level counts as left only well below it.
    level = max(level_of(pressure), min(warned, level_of(pressure + 0.05)))
    if level != warned:
        on_reactor(_move_to, level, ctx, pressure)
    return prompt


def _move_to(level: int, ctx: ConversationContext, pressure: float) -> None:
    conversation = ctx.conversation
    warned = conversation.warned_level
    Conversation.objects.filter(pk=conversation.pk).update(pressure=pressure, warned_level=level)
    for crossed in (each for each in LEVELS if warned < each <= level):
        logger.log_warn(f"Timmy: context pressure passed {crossed}% ({conversation}).")
        staff.call_hook(ctx.npc, "at_context_pressure", crossed, conversation)
