"""Django's permissions. Every row that a page shows or counts comes through `visible`."""

from contextlib import suppress

from django.db.models import QuerySet
from django.http import HttpRequest

from ..memory.visibility import without_whispers
from ..models import Conversation, Speaker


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
    if rows.model in (Conversation, Speaker):  # a deleted NPC's stay until its lines are gone
        rows = rows.filter(memory__deleted=False)
    return rows if may(request, "view_whispers") else without_whispers(rows)
