"""Who said what: one NPC's memory, its conversations and their lines."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, wraps
from typing import Any, ParamSpec

from django.db import models
from django.utils import timezone

from ..agent.facts import Audience
from ..agent.lines import Line, Role
from ..agent.snapshot import State
from .erasure import LINE_NOT_ERASED, UnerasedManager

Ids = ParamSpec("Ids")


def reusable(build: Callable[Ids, models.QuerySet]) -> Callable[Ids, models.QuerySet]:
    """For what every turn asks: Django takes longer to build a small query than to run it.

    It keeps the queryset for these arguments, never its rows.
    """
    built: Any = lru_cache(maxsize=512)(build)
    return wraps(build)(lambda *ids, **options: built(*ids, **options).all())


class _UndeletedMemories(models.Manager):
    def get_queryset(self) -> models.QuerySet:
        return super().get_queryset().filter(deleted=False)


class Memory(models.Model):
    """Belongs either to one NPC, and goes with it, or to a key, and outlives respawns."""

    owner = models.OneToOneField(
        "objects.ObjectDB", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    key = models.CharField(max_length=255, null=True, blank=True, unique=True)
    npc = models.ForeignKey(
        "objects.ObjectDB", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    name = models.CharField(max_length=255)
    profile = models.ForeignKey(
        "Profile", models.SET_NULL, null=True, blank=True, related_name="memories"
    )
    erasures = models.PositiveIntegerField(default=0)  # lets work in flight notice one
    # Its owner is gone, and the row stays only until its lines are deleted.
    deleted = models.BooleanField(default=False, editable=False)

    objects = _UndeletedMemories()
    with_hidden = models.Manager()

    class Meta:
        verbose_name = "NPC"
        verbose_name_plural = "NPCs"

    def __str__(self) -> str:
        return f"{self.name} ({self.key or f'#{self.owner_id}'})"


class Speaker(models.Model):
    """A character as one NPC knows them. The row stays when the character is deleted."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="speakers")
    character = models.ForeignKey(
        "objects.ObjectDB", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    name = models.CharField(max_length=255)
    # With DISGUISES on, each mask makes a character another speaker.
    disguise = models.CharField(max_length=80, blank=True, editable=False)
    muted = models.BooleanField(default=False)
    # An imported speaker may have no character either, but is still learned about.
    deleted = models.BooleanField(default=False, editable=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["memory", "character", "disguise"], name="timmy_one_speaker"
            ),
        )

    def __str__(self) -> str:
        return self.name

    def in_any_disguise(self) -> models.QuerySet:
        """This speaker, and the others of this memory that are the same character."""
        same = models.Q(memory=self.memory_id or 0, character=self.character_id or 0)
        return Speaker.objects.filter(same | models.Q(pk=self.pk or 0))


def deleted_speakers(memory_id: int) -> set[int]:
    gone = Speaker.objects.filter(memory_id=memory_id, deleted=True)
    return set(gone.values_list("pk", flat=True))


class Conversation(models.Model):
    class Kind(models.TextChoices):
        SHARED = "shared"
        PLAYER = "player"
        WHISPER = "whisper"

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="conversations")
    kind = models.CharField(max_length=10, choices=Kind.choices)
    speaker = models.ForeignKey(
        Speaker, models.CASCADE, null=True, blank=True, related_name="conversations"
    )
    last_number = models.PositiveIntegerField(default=0)
    last_at = models.DateTimeField(null=True, blank=True)  # when a line was last added

    last_speaker = models.BigIntegerField(null=True, blank=True)  # whose goal the Attribute shows

    # The last line that has been summarised, that the model has read, and in a finished sitting.
    covered_through = models.PositiveIntegerField(default=0)
    noted_through = models.PositiveIntegerField(default=0)
    closed_through = models.PositiveIntegerField(default=0)
    # Rises with every checkpoint, correction and erasure, and so voids a compression in flight.
    revision = models.PositiveIntegerField(default=0)

    # When the Script should next look; null while there is nothing to do.
    due_at = models.DateTimeField(null=True, blank=True, db_index=True)
    compress_requested = models.BooleanField(default=False)
    failures = models.PositiveIntegerField(default=0)  # in a row, of background work
    failed_replies = models.PositiveIntegerField(default=0)  # in a row
    failed_at = models.DateTimeField(null=True, blank=True)
    last_error = models.TextField(blank=True)
    pressure = models.FloatField(default=0)
    warned_level = models.PositiveSmallIntegerField(default=0)

    class Meta:
        permissions = (("view_whispers", "Can read whispered conversations"),)
        constraints = (
            models.UniqueConstraint(
                fields=["memory", "kind", "speaker"], name="timmy_one_private_conversation"
            ),
            models.UniqueConstraint(
                fields=["memory"],
                condition=models.Q(kind="shared"),
                name="timmy_one_shared_conversation",
            ),
        )

    def __str__(self) -> str:
        if self.speaker is None:
            return f"{self.memory.name}, shared"
        manner = "whispering" if self.whispered else "talking"
        return f"{self.memory.name}, {manner} with {self.speaker.name}"

    @property
    def whispered(self) -> bool:
        return self.kind == self.Kind.WHISPER

    @property
    def unread(self) -> int:
        """How many lines the reader is behind."""
        return max(0, self.last_number - self.noted_through)

    @property
    def audience(self) -> Audience:
        """Who may be told what was said in it."""
        if self.kind == self.Kind.SHARED:
            return Audience.EVERYONE
        return Audience.WHISPER if self.whispered else Audience.SPEAKER

    def state(self) -> State:
        """Each call is a query."""
        return self.entries.current().state() if self.pk else State()

    @property
    def trouble(self) -> str:
        """For staff: what is failing, since nothing of its kind has last worked."""
        counts = {"replies": self.failed_replies, "background work": self.failures}
        in_a_row = ", ".join(f"{what} {count}" for what, count in counts.items() if count)
        parts = (
            in_a_row and f"Failures in a row: {in_a_row}.",
            self.failed_at and f"Last at {timezone.localtime(self.failed_at):%Y-%m-%d %H:%M:%S}.",
            self.last_error,
        )
        return " ".join(filter(None, parts)) if in_a_row or self.last_error else ""

    def uncompressed(self) -> "LineQuerySet":
        return self.lines.filter(number__gt=self.covered_through, redacted=False)


LINE_COLUMNS = (
    *("number", "role", "name", "text", "at", "speaker_id", "conversation_id", "id"),
    *("tool", "arguments", "corrected", "outdated_by", "prompt_tokens"),
)


def plain_lines(rows: Iterable[Sequence[Any]]) -> Iterator[Line]:
    """Rows of `LINE_COLUMNS` as the core takes them."""
    return (Line(number, Role(role), *rest) for number, role, *rest in rows)


class LineQuerySet(models.QuerySet):
    def shown(self) -> "LineQuerySet":
        """Those that a prompt or a player may be shown."""
        return self.filter(redacted=False, corrected=False)

    def plain(self) -> Iterator[Line]:
        return plain_lines(self.values_list(*LINE_COLUMNS))


class ArchivedLine(models.Model):
    id = models.BigAutoField(primary_key=True)
    conversation = models.ForeignKey(
        Conversation, models.CASCADE, related_name="lines", db_index=False
    )
    number = models.PositiveIntegerField()
    role = models.CharField(max_length=10, choices=[(role.value, role.value) for role in Role])
    speaker = models.ForeignKey(
        Speaker, models.CASCADE, null=True, blank=True, related_name="lines"
    )
    name = models.CharField(max_length=255)
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    tool = models.CharField(max_length=255, blank=True)
    arguments = models.TextField(blank=True)
    answers = models.PositiveIntegerField(null=True, blank=True)  # the number of the asking line
    prompt_tokens = models.PositiveIntegerField(null=True, blank=True)  # behind a generated reply
    awaiting_reply = models.BooleanField(default=False)
    # The id of the NPC that is to answer, since several can share a memory.
    heard_by = models.PositiveBigIntegerField(null=True, blank=True)
    redacted = models.BooleanField(default=False)
    corrected = models.BooleanField(default=False)  # see `Line.corrected`
    outdated_by = models.PositiveIntegerField(null=True, blank=True)  # a later line's number
    # The speaker's rights when the line was heard; unknown for an imported line.
    may_shape = models.BooleanField(null=True, blank=True)
    may_instruct = models.BooleanField(null=True, blank=True)

    not_erased = LINE_NOT_ERASED
    objects = UnerasedManager.from_queryset(LineQuerySet)()
    with_hidden = LineQuerySet.as_manager()

    class Meta:
        verbose_name = "line"
        constraints = (
            models.UniqueConstraint(fields=["conversation", "number"], name="timmy_line_order"),
        )
        indexes = (
            models.Index(
                fields=["at"], condition=models.Q(awaiting_reply=True), name="timmy_line_waiting"
            ),
            # With these two, an erasure finds its lines without reading them.
            models.Index(fields=["speaker", "conversation", "number"], name="timmy_line_speaker"),
            models.Index(fields=["conversation", "at", "number"], name="timmy_line_age"),
            models.Index(
                fields=["conversation", "outdated_by"],
                condition=models.Q(outdated_by__isnull=False),
                name="timmy_line_outdated",
            ),
        )

    def __str__(self) -> str:
        return f"line {self.number}"

    def plain(self) -> Line:
        return next(plain_lines([[getattr(self, column) for column in LINE_COLUMNS]]))


def lines_between(
    conversation_id: int, after: int, through: int, *, most: int | None = None
) -> list[Line]:
    """Oldest first."""
    rows = ArchivedLine.objects.filter(
        conversation=conversation_id, number__gt=after, number__lte=through, redacted=False
    )
    return list(rows.order_by("number")[:most].plain())
