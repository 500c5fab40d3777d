"""What the model was sent and what it cost, for staff and for the daily budgets."""

from datetime import UTC, date, datetime

from django.db import models
from django.utils import timezone

from .archive import ArchivedLine, Conversation, Memory


class SavedPrompt(models.Model):
    """The prompt behind one of a conversation's latest replies."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="prompts")
    reply = models.OneToOneField(ArchivedLine, models.CASCADE, related_name="prompt")
    at = models.DateTimeField(default=timezone.now)
    parts = models.JSONField()  # [{"name", "text", "tokens"}], in the order sent
    tokens = models.PositiveIntegerField()
    allowance = models.PositiveIntegerField()
    endpoint = models.CharField(max_length=255)
    seconds = models.FloatField()

    def __str__(self) -> str:
        return f"prompt {self.pk}"


class Usage(models.Model):
    """One UTC day of one NPC, for one account. Background work has no account."""

    day = models.DateField()
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="usage")
    account = models.BigIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    replies = models.PositiveIntegerField(default=0)
    reply_seconds = models.FloatField(default=0)
    failures = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["day", "account", "memory"], name="timmy_one_usage"),
        )

    def __str__(self) -> str:
        return f"usage on {self.day}"

    @staticmethod
    def today() -> date:
        return datetime.now(UTC).date()
