"""How far the reader has got in a conversation."""

from dataclasses import dataclass, replace

from ...memory.context import ConversationContext
from ...models import Checkpoint, Conversation, ReflectionCursor


@dataclass(frozen=True)
class Cursors:
    """There are two, since a rollback has lines read again for notes, but not for facts."""

    conversation: int
    noted: int
    learned: int | None  # None while long-term memory is off

    @classmethod
    def of(cls, ctx: ConversationContext) -> "Cursors":
        this = Conversation.objects.filter(pk=ctx.conversation.pk)
        noted, learned = this.values_list("noted_through", "reflection__gated_through").get()
        return cls(
            ctx.conversation.pk, noted, (learned or 0) if ctx.config.long_term_memory else None
        )

    @property
    def start(self) -> int:
        return self.noted if self.learned is None else min(self.noted, self.learned)

    def has_read(self, number: int) -> bool:
        """Whether the line was read once already, before a rollback."""
        if self.learned is not None:
            return number <= self.learned
        rollbacks = Checkpoint.objects.filter(reason=Checkpoint.Reason.ROLLBACK)
        return bool(rollbacks.filter(conversation=self.conversation, last_number__gte=number))

    def move(self, number: int) -> "Cursors | None":
        """Save both as at least `number`. None if something else has moved them meanwhile."""
        pk, moved = self.conversation, replace(self, noted=max(self.noted, number))
        this = Conversation.objects.filter(pk=pk, noted_through=self.noted)
        if not this.update(noted_through=moved.noted):
            return None
        if self.learned is None or self.learned >= number:
            return moved
        if not self.learned:
            ReflectionCursor.objects.get_or_create(conversation_id=pk)
        learned = ReflectionCursor.objects.filter(pk=pk, gated_through=self.learned)
        return replace(moved, learned=number) if learned.update(gated_through=number) else None
