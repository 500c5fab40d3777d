"""Every line of every conversation, for moderators to search."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import Truncator

from ..models import ArchivedLine
from .access import may
from .base import NpcFilter, TimmyAdmin, link, url

SHOWN_CHARS = 300
SEARCH_HELP = 'Parts of words count. Use "quotes" for a phrase, and from:Ana for one speaker.'
BY_SPEAKER = "speaker__id__exact"


@admin.register(ArchivedLine)
class LineAdmin(TimmyAdmin):
    list_display = ("at", "who", "said", "where")
    list_display_links = None
    list_filter = (("conversation__memory", NpcFilter), "role", "redacted")
    list_select_related = ("conversation__memory", "conversation__speaker")
    search_fields = ("text",)
    search_help_text = SEARCH_HELP
    show_full_result_count = False
    ordering = ("-pk",)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "view_conversation")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        offered = ("conversation__memory__id", "role", "redacted", "speaker__id")
        return lookup.removesuffix("__exact") in offered

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        from ..search.substring import containing

        if search_term.strip():
            queryset = containing(queryset, search_term, by_name=True)
        return queryset, False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Lines", **(extra_context or {})})

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        return self.guarded("lines.show_in_its_conversation")(request, object_id)

    @admin.display(ordering="name")
    def who(self, line: ArchivedLine) -> str:
        if line.role != "player" or not line.speaker_id:
            return str(line.name)
        return link(f"?{BY_SPEAKER}={line.speaker_id}&role__exact=player", line.name)

    def said(self, line: ArchivedLine) -> str:
        return "(redacted) " * line.redacted + str(Truncator(line.text).chars(SHOWN_CHARS))

    def where(self, line: ArchivedLine) -> str:
        return link(_address(line), f"{line.conversation}, line {line.number}")


def show_in_its_conversation(_: TimmyAdmin, __: HttpRequest, line: ArchivedLine) -> HttpResponse:
    return redirect(_address(line))


def _address(line: ArchivedLine) -> str:
    return f"{url('conversation_change', line.conversation_id)}?line={line.number}#archive"
