"""Long-term memory: facts, how they came to be, and the table of recent conversations."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import models
from django.utils import timezone

from ..agent.facts import Audience, Kind, Outcome, StoredFact
from ..agent.lore import MAX_BOOK_CHARACTERS, LoreEntry
from ..text.terms import terms
from .archive import ArchivedLine, Conversation, Memory, Speaker

KINDS = [(kind.value, kind.name) for kind in Kind]
AUDIENCES = [(audience.value, audience.value) for audience in Audience]


class Consolidation(models.Model):
    """One run. The facts it set aside point here, which is all that undoing it needs."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="consolidations")
    at = models.DateTimeField(default=timezone.now)
    merged = models.PositiveIntegerField(default=0)
    retired = models.PositiveIntegerField(default=0)
    undone = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.merged} merged, {self.retired} retired"


_PLAIN_FIELDS = ("id", "text", "topic", "trusted", "staff_edited", "speaker", "confirmed_at")
FACT_COLUMNS = ("kind", "audience", "speaker__name", *_PLAIN_FIELDS)


def plain_facts(rows: Iterable[Sequence[Any]]) -> Iterator[StoredFact]:
    """Rows of `FACT_COLUMNS` as `reflection` takes them."""
    for kind, audience, name, *rest in rows:
        others = dict(zip(_PLAIN_FIELDS, rest, strict=True))
        yield StoredFact(kind=Kind(kind), audience=Audience(audience), name=name or "", **others)


class FactQuerySet(models.QuerySet):
    def current(self) -> "FactQuerySet":
        return self.filter(status=Fact.Status.CURRENT)

    def lore(self) -> "FactQuerySet":
        return self.filter(kind=Kind.LORE)

    def plain(self) -> Iterator[StoredFact]:
        return plain_facts(self.values_list(*FACT_COLUMNS))


class Fact(models.Model):
    """Something that one NPC knows. Lore may instead stand in a book, which many NPCs read."""

    class Status(models.TextChoices):
        CURRENT = "current"
        SUPERSEDED = "superseded"
        MERGED = "merged"
        RETIRED = "retired"

    memory = models.ForeignKey(
        Memory, models.CASCADE, null=True, blank=True, related_name="facts", db_index=False
    )
    kind = models.CharField(max_length=10, choices=KINDS)
    text = models.TextField()
    topic = models.CharField(max_length=255, blank=True)
    speaker = models.ForeignKey(
        Speaker, models.CASCADE, null=True, blank=True, related_name="facts"
    )
    audience = models.CharField(max_length=10, choices=AUDIENCES, default=Audience.EVERYONE.value)
    trusted = models.BooleanField(default=False, help_text="It came from staff.")
    staff_edited = models.BooleanField(
        default=False, help_text="Staff wrote or reworded it, so nothing learned replaces it."
    )
    sources = models.ManyToManyField(ArchivedLine, blank=True, related_name="facts")
    said_at = models.DateTimeField(default=timezone.now)
    confirmed_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=10, choices=Status.choices, default=Status.CURRENT)
    replaced_by = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="replaces"
    )
    consolidation = models.ForeignKey(
        Consolidation, models.SET_NULL, null=True, blank=True, related_name="facts"
    )
    # Search reads a row again when this moves, so whatever changes the wording has to move it.
    changed_at = models.DateTimeField(auto_now=True)

    # For lore only. Its subject is `topic`.
    book = models.CharField(max_length=MAX_BOOK_CHARACTERS, blank=True)
    keywords = models.JSONField(default=list, blank=True)
    pinned = models.BooleanField(default=False)
    lock = models.CharField(max_length=255, blank=True)
    aloud = models.BooleanField(default=False)
    source = models.CharField(max_length=255, blank=True)  # the file that it was read from
    # What that file last said. Where the row differs, staff have changed it since.
    as_read = models.JSONField(null=True, blank=True, editable=False)

    # The search terms of the text, each between spaces. `save` keeps it true.
    terms = models.TextField(blank=True, editable=False)

    objects = FactQuerySet.as_manager()

    class Meta:
        indexes = (
            # With these, a turn sees that no lore has changed without reading any.
            models.Index(fields=["memory", "status", "kind", "changed_at"], name="timmy_fact_own"),
            models.Index(fields=["book", "status", "changed_at"], name="timmy_fact_book"),
            models.Index(fields=["changed_at"], name="timmy_fact_changed"),
        )

    def __str__(self) -> str:
        return f"fact {self.pk}"  # Django's admin log keeps this, out of reach of forgetting.

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.terms = self.current_terms()
        super().save(*args, **kwargs)

    def entry(self) -> LoreEntry:
        return LoreEntry(
            text=self.text,
            subject=self.topic,
            keywords=tuple(self.keywords),
            pinned=self.pinned,
            lock=self.lock,
            aloud=self.aloud,
        )

    def set_entry(self, entry: LoreEntry) -> None:
        self.text, self.topic, self.keywords = entry.text, entry.subject, list(entry.keywords)
        self.pinned, self.lock, self.aloud = entry.pinned, entry.lock, entry.aloud

    def current_terms(self) -> str:
        """None for lore, which is indexed in memory."""
        return "" if self.kind == Kind.LORE else f" {' '.join(sorted(set(terms(self.text))))} "


class AuditEntry(models.Model):
    """What became of one candidate or one edit, and why. The reason never quotes anyone."""

    id = models.BigAutoField(primary_key=True)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="audit")
    at = models.DateTimeField(default=timezone.now)
    outcome = models.CharField(max_length=10, choices=[(o.value, o.value) for o in Outcome])
    reason = models.TextField()
    kind = models.CharField(max_length=10, choices=KINDS, blank=True)
    text = models.TextField(blank=True)
    audience = models.CharField(max_length=10, choices=AUDIENCES, default=Audience.EVERYONE.value)
    speaker = models.ForeignKey(Speaker, models.CASCADE, null=True, blank=True, related_name="+")
    line = models.ForeignKey(ArchivedLine, models.CASCADE, null=True, blank=True, related_name="+")
    fact = models.ForeignKey(Fact, models.CASCADE, null=True, blank=True, related_name="audit")

    class Meta:
        verbose_name = "guardian's log entry"
        verbose_name_plural = "guardian's log"

    def __str__(self) -> str:
        return f"entry {self.pk}, {self.outcome}"


def new_key() -> str:
    return secrets.token_hex(4)


class RecentConversation(models.Model):
    """One player's latest sitting on a topic. Its text comes from those lines alone."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="recent")
    speaker = models.ForeignKey(Speaker, models.CASCADE, related_name="recent")
    key = models.CharField(max_length=32, default=new_key)
    tags = models.JSONField(default=list, blank=True)
    summary = models.TextField()
    updated = models.BooleanField(default=False, help_text="A later sitting resumed the topic.")
    last_at = models.DateTimeField()
    first_number = models.PositiveIntegerField()
    last_number = models.PositiveIntegerField()

    class Meta:
        ordering = ("-last_at", "-id")

    def __str__(self) -> str:
        return self.key


class ReflectionCursor(models.Model):
    """The last line numbers that the gate has read, and that a closed sitting has covered."""

    conversation = models.OneToOneField(
        Conversation, models.CASCADE, primary_key=True, related_name="reflection"
    )
    gated_through = models.PositiveIntegerField(default=0)
    closed_through = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"cursor {self.pk}"
