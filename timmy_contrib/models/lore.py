"""What builders teach. It has keywords and locks, and no source line."""

from django.db import models
from django.utils import timezone

from ..agent.lore import MAX_BOOK_CHARACTERS, LoreEntry
from .archive import Memory


class LoreQuerySet(models.QuerySet):
    def current(self) -> "LoreQuerySet":
        return self.filter(retired=False)


class Lore(models.Model):
    """It is one NPC's own, or stands in a book, which many NPCs read."""

    memory = models.ForeignKey(
        Memory, models.CASCADE, null=True, blank=True, related_name="lore", db_index=False
    )
    book = models.CharField(max_length=MAX_BOOK_CHARACTERS, blank=True)
    text = models.TextField()
    subject = models.CharField(max_length=255, blank=True)
    keywords = models.JSONField(default=list, blank=True)
    pinned = models.BooleanField(default=False)
    lock = models.CharField(max_length=255, blank=True)
    aloud = models.BooleanField(default=False)
    retired = models.BooleanField(default=False)
    dropped = models.BooleanField(default=False)  # retired by its file, which may bring it back

    source = models.CharField(max_length=255, blank=True)  # the file that it was read from
    # What that file last said. Where the row differs, staff have changed it since.
    as_read = models.JSONField(null=True, blank=True, editable=False)
    added_at = models.DateTimeField(default=timezone.now)
    # Search reads a row again when this moves, so whatever changes the wording has to move it.
    changed_at = models.DateTimeField(auto_now=True)

    objects = LoreQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "lore"
        default_permissions = ()  # those of facts hold for it
        indexes = (
            # With these, a turn sees that no lore has changed without reading any.
            models.Index(fields=["memory", "retired", "changed_at"], name="timmy_lore_own"),
            models.Index(fields=["book", "retired", "changed_at"], name="timmy_lore_book"),
        )

    def __str__(self) -> str:
        return f"lore {self.pk}"

    def entry(self) -> LoreEntry:
        return LoreEntry(
            text=self.text,
            subject=self.subject,
            keywords=tuple(self.keywords),
            pinned=self.pinned,
            lock=self.lock,
            aloud=self.aloud,
        )

    def set_entry(self, entry: LoreEntry) -> None:
        self.text, self.subject, self.keywords = entry.text, entry.subject, list(entry.keywords)
        self.pinned, self.lock, self.aloud = entry.pinned, entry.lock, entry.aloud


class LoreVector(models.Model):
    lore = models.OneToOneField(Lore, models.CASCADE, primary_key=True, related_name="vector")
    model = models.CharField(max_length=255)
    changed_at = models.DateTimeField()  # the lore's, when it was embedded
    passages = models.PositiveIntegerField()
    values = models.BinaryField()  # one vector for each passage, end to end

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"embedding of lore {self.pk}"
