"""Long-term facts with their sources, and the guardian's log."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from ..models import AuditEntry
from .base import BY_NPC, TimmyAdmin, link, url

MOST_SHOWN = 20  # of a fact's sources, and of its log entries


LORE_FIELDS = ("topic", "keywords", "pinned", "lock", "aloud")


@admin.register(AuditEntry)
class AuditEntryAdmin(TimmyAdmin):
    list_display = ("at", "npc", "outcome", "reason", "text", "speaker", "about")
    list_filter = (BY_NPC, "outcome", "kind")
    list_select_related = ("memory", "speaker", "line")
    search_fields = ("text", "reason", "speaker__name")
    ordering = ("-pk",)
    fields = (*list_display, "kind", "audience")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="NPC")
    def npc(self, entry: AuditEntry) -> str:
        return str(entry.memory)

    @admin.display(description="see")
    def about(self, entry: AuditEntry) -> str | None:
        if line := entry.line:
            page = url("conversation_change", line.conversation_id)
            return link(f"{page}?line={line.number}#archive", "line")
        return None
