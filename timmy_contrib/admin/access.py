"""What a member of staff may see. Every row that a page shows or counts comes through `visible`."""

from contextlib import suppress
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest

from ..models import ArchivedLine, AuditEntry, Checkpoint, Conversation, Fact, Speaker
from ..reflection.facts import Audience

_WHISPER = Conversation.Kind.WHISPER
_spoke_aloud = ArchivedLine.objects.filter(speaker=OuterRef("pk")).exclude(
    conversation__kind=_WHISPER
)
_WHISPERED: dict[Any, Q] = {
    Conversation: Q(kind=_WHISPER),
    ArchivedLine: Q(conversation__kind=_WHISPER),
    Checkpoint: Q(conversation__kind=_WHISPER),
    Fact: Q(audience=Audience.WHISPER),
    AuditEntry: Q(audience=Audience.WHISPER) | Q(line__conversation__kind=_WHISPER),
    Speaker: Q(~Exists(_spoke_aloud), muted=False),  # or the list would tell who has whispered
}


def may(request: HttpRequest, permission: str) -> bool:
    """As everywhere in Django admin, the right to change includes the right to view."""
    _drop_stale_permissions(request)
    enough = {permission}
    if permission != "view_whispers":
        enough.add(permission.replace("view_", "change_"))
    return any(request.user.has_perm(f"timmy_contrib.{each}") for each in enough)


def _drop_stale_permissions(request: HttpRequest) -> None:
    """Django caches them on the account, and Evennia keeps that object until the next reload."""
    if not hasattr(request, "timmy_checked"):
        request.timmy_checked = True
        for cache in ("_perm_cache", "_user_perm_cache", "_group_perm_cache"):
            with suppress(AttributeError):
                delattr(request.user, cache)


def visible(request: HttpRequest, rows: QuerySet) -> QuerySet:
    if rows.model not in _WHISPERED or may(request, "view_whispers"):
        return rows
    return rows.exclude(_WHISPERED[rows.model])
