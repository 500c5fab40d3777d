"""How long-term memory came to be: consolidations, and the guardian's log."""

import secrets

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from ..agent.facts import Audience, Kind, Outcome
from .archive import ArchivedLine, Memory, Speaker
from .entries import AUDIENCES, Entry
from .lore import Lore

KINDS = [(kind.value, kind.name) for kind in Kind]


def new_key() -> str:
    """For a sitting. The first migration imports it from here."""
    return secrets.token_hex(4)


class Consolidation(models.Model):
    """One run. The facts it set aside point here, which is all that undoing it needs."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="consolidations")
    at = models.DateTimeField(default=timezone.now)
    merged = models.PositiveIntegerField(default=0)
    retired = models.PositiveIntegerField(default=0)
    undone = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"{self.merged} merged, {self.retired} retired"


class _UnerasedLog(models.Manager):
    def get_queryset(self) -> models.QuerySet:
        line = Q(line=None) | Exists(ArchivedLine.objects.filter(pk=OuterRef("line")))
        fact = Q(fact=None) | Exists(Entry.objects.filter(pk=OuterRef("fact")))
        return super().get_queryset().filter(line, fact, memory__deleted=False)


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
    fact = models.ForeignKey(Entry, models.CASCADE, null=True, blank=True, related_name="audit")
    lore = models.ForeignKey(Lore, models.CASCADE, null=True, blank=True, related_name="audit")

    objects = _UnerasedLog()
    with_hidden = models.Manager()

    class Meta:
        verbose_name = "guardian's log entry"
        verbose_name_plural = "guardian's log"

    def __str__(self) -> str:
        return f"entry {self.pk}, {self.outcome}"
