"""Having a local server read the known part of the next prompt while the player types."""

from datetime import timedelta

from django.utils import timezone

from ...agent.chat import Message
from ...agent.lines import Role
from ...engine.threads import on_reactor
from ...llm import FallbackClient
from ...memory.context import context_in
from ...models import ArchivedLine
from .. import queue
from ..scene import Scene, capture
from ..snapshot import prompt_for

# After so long a silence, no next line is expected.
TALK_ENDS_AFTER = timedelta(minutes=5)


class ReadAhead:
    """For a worker thread. Call it again after other work: it sends only a changed prompt."""

    def __init__(self, conversation_id: int, model: FallbackClient) -> None:
        self._conversation_id, self._model = conversation_id, model
        self._sent: list[Message] = []

    def __call__(self) -> None:
        if self._model.reads_ahead and (scene := on_reactor(self._likely_next)):
            prompt = prompt_for(scene, model=self._model)
            if prompt.messages != self._sent:
                self._sent = prompt.messages
                self._model.read_ahead(prompt.messages, prompt.tools)

    def _likely_next(self) -> Scene | None:
        """The scene for whoever was just answered, unless another line is waiting already."""
        lines = ArchivedLine.objects.filter(conversation_id=self._conversation_id)
        last = lines.select_related("speaker").order_by("-number").first()
        if last is None or last.role != Role.NPC or last.answers is None:
            return None
        ctx = context_in(self._conversation_id, speaker=last.speaker)
        is_over = timezone.now() - last.at > TALK_ENDS_AFTER
        return None if is_over or not ctx.npc or ctx.npc.pk in queue.busy_npcs() else capture(ctx)
