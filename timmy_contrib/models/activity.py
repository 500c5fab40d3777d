"""What happened besides words: players' deeds, what the model was sent, and what it cost."""

from datetime import UTC, date, datetime

from django.db import models
from django.utils import timezone

from .archive import ArchivedLine, Conversation, Memory, Speaker


class SavedPrompt(models.Model):
    """The prompt behind one of a conversation's latest replies."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="prompts")
    reply = models.OneToOneField(ArchivedLine, models.CASCADE, related_name="prompt")
    at = models.DateTimeField(default=timezone.now)
    parts = models.JSONField()  # in the order sent; see `memory.saved_prompts`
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


class Deed(models.Model):
    """One reason for an NPC's regard. It holds none of a player's words, and outlasts its line."""

    class Kind(models.TextChoices):
        INSULT = "insult"
        THREAT = "threat"
        KINDNESS = "kindness"
        APOLOGY = "apology"
        GIFT = "gift"
        REPORTED = "reported"  # by game code

    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="deeds")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    line = models.ForeignKey(
        ArchivedLine, models.SET_NULL, null=True, blank=True, related_name="deeds"
    )
    at = models.DateTimeField(default=timezone.now)
    weight = models.SmallIntegerField()  # from -100 to 100, before any fading
    reason = models.CharField(max_length=200, blank=True)  # game code's, such as "offered a bribe"
    whispered = models.BooleanField(default=False)
    private = models.BooleanField(default=False)  # not in the shared conversation, so no gossip

    def __str__(self) -> str:
        return f"deed {self.pk}"
