"""The lists of conversations, lines, the guardian's log and players, with their routes."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html_join
from django.utils.text import Truncator

from ..engine.threads import on_reactor
from ..memory.moderation import set_muted
from ..memory.players import identity_of, name_of
from ..models import ArchivedLine, AuditEntry, Checkpoint, Conversation, Speaker
from ..search.substring import containing
from .base import (
    BY_NPC,
    NpcFilter,
    TimmyAdmin,
    address_of,
    and_back,
    count_column,
    for_each_row,
    gauge,
    link,
    may,
    require,
    url,
    visible,
)

_CHANGE = "change_conversation"


@admin.register(Conversation)
class ConversationAdmin(TimmyAdmin):
    list_display = (
        *("__str__", "context", count_column("lines said", "last_number")),
        *(count_column("compressions", "compressed"), "trouble", "last_line"),
    )
    list_filter = (BY_NPC, "kind")
    search_fields = ("memory__name", "speaker__name")
    search_help_text = "By NPC or player. To search what was said, see Lines."
    ordering = ("-last_at",)
    actions = ("compress",)
    own_page = "conversation.show"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        compressions = Checkpoint.objects.filter(reason=Checkpoint.Reason.COMPRESSION)
        rows = super().get_queryset(request).select_related("memory", "speaker")
        return rows.annotate(compressed=for_each_row(compressions, "conversation", Count("pk")))

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("compress", "conversation.compress", _CHANGE, post_only=True),
            self.route(
                "rollback/<int:checkpoint_id>", "conversation.roll_back", _CHANGE, post_only=True
            ),
            self.route("redact/<int:number>", "conversation.redact", _CHANGE),
            self.route("reset", "conversation.reset", "delete_conversation"),
            self.route("export", "conversation.export"),
            self.route("size", "conversation.summary_size", _CHANGE, post_only=True),
            self.route("why/<int:number>", "prompts.why"),
            *super().get_urls(),
        ]

    @admin.display(description="context pressure", ordering="pressure")
    def context(self, conversation: Conversation) -> str:
        return gauge(conversation.pressure)

    @admin.display(description="failures", ordering=F("failures") + F("failed_replies"))
    def trouble(self, conversation: Conversation) -> str | None:
        return Truncator(conversation.trouble).chars(160) or None

    @admin.display(ordering="last_at")
    def last_line(self, conversation: Conversation) -> Any:
        return conversation.last_at

    def do(self, request: HttpRequest, row: Conversation, *step_and_done: Any) -> HttpResponse:
        from .conversation import measure_again

        response = super().do(request, row, *step_and_done)
        measure_again(row)
        return response

    @admin.action(description="Compress now", permissions=["change"])
    def compress(self, request: HttpRequest, conversations: QuerySet) -> None:
        from .conversation import request_compression

        for conversation in list(conversations):
            request_compression(self, request, conversation)


SHOWN_CHARS = 300
SEARCH_HELP = 'Parts of words count. Use "quotes" for a phrase, and from:Ana for one speaker.'
BY_SPEAKER = "speaker__id__exact"


@admin.register(ArchivedLine)
class LineAdmin(TimmyAdmin):
    list_display = ("at", "who", "said", "where")
    list_display_links = None
    list_filter = (("conversation__memory", NpcFilter), "role", "redacted")
    list_select_related = ("conversation__memory", "conversation__speaker")
    list_title = "Lines"
    own_page = "lists.show_in_its_conversation"
    search_fields = ("text",)
    search_help_text = SEARCH_HELP
    show_full_result_count = False
    ordering = ("-pk",)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "view_conversation")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_list_display(self, request: HttpRequest) -> tuple[Any, ...]:
        def moderate(line: ArchivedLine) -> Any:
            tools = []
            if line.role == "player" and line.speaker_id and may(request, "change_speaker"):
                tools.append((url("speaker_mute", line.speaker_id), "Mute…"))
            if not line.redacted and may(request, _CHANGE):
                tools.append(
                    (url("conversation_redact", line.conversation_id, line.number), "Redact…")
                )
            links = ((link(and_back(address, request), label),) for address, label in tools)
            return format_html_join(" ", "{}", links)

        return (*self.list_display, moderate)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        offered = ("conversation__memory__id", "role", "redacted", "speaker__id")
        return lookup.removesuffix("__exact") in offered

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        if search_term.strip():
            queryset = containing(queryset, search_term, by_name=True)
        return queryset, False

    @admin.display(ordering="name")
    def who(self, line: ArchivedLine) -> str:
        if line.role != "player" or not line.speaker_id:
            return str(line.name)
        return link(f"?{BY_SPEAKER}={line.speaker_id}&role__exact=player", line.name)

    def said(self, line: ArchivedLine) -> str:
        return "(redacted) " * line.redacted + str(Truncator(line.text).chars(SHOWN_CHARS))

    def where(self, line: ArchivedLine) -> str:
        return link(address_of(line), f"{line.conversation}, line {line.number}")


def show_in_its_conversation(_: TimmyAdmin, __: HttpRequest, line: ArchivedLine) -> HttpResponse:
    return redirect(address_of(line))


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
        if entry.fact_id or entry.lore_id:
            editor = f"entry={entry.fact_id}" if entry.fact_id else f"lore={entry.lore_id}"
            return link(f"{url('memory_change', entry.memory_id)}?{editor}", entry.kind or "fact")
        return link(address_of(entry.line), "line") if entry.line else None


@admin.register(Speaker)
class PlayerAdmin(TimmyAdmin):
    """A speaker is a player as one NPC knows them. Any of a player's leads to the same page."""

    list_display = ("player", "identity", "known_to")
    list_filter = (BY_NPC, "muted")
    list_title = "Players"
    own_page = "player.show"
    search_fields = ("name", "character__db_key")
    show_facets = admin.ShowFacets.NEVER  # These two would count speakers.
    show_full_result_count = False
    ordering = ("name",)
    actions = ("mute", "unmute")

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        return super().get_queryset(request).annotate(key=F("character__db_key"))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet, search_term: str
    ) -> tuple[QuerySet, bool]:
        """Django calls this last, even with no search, so it picks each player's first row."""
        rows, _ = super().get_search_results(request, queryset, search_term)
        earlier = rows.filter(character=OuterRef("character"), pk__lt=OuterRef("pk"))
        return rows.filter(~Exists(earlier)), False

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        everywhere = self._everywhere(request, listing.result_list)
        for row in listing.result_list:
            row.selves = [each for each in everywhere if _person(each) == _person(row)]
        return listing

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("forget", "player.forget", "delete_speaker"),
            self.route("export", "player.export", "view_conversation", "view_fact"),
            self.route("mute", "player.mute", "change_speaker"),
            self.route("regard", "player.set_regard", "change_speaker", post_only=True),
            self.route("pardon", "player.pardon", "change_speaker"),
            self.route("deed/<int:deed_id>", "player.remove_deed", "change_speaker"),
            self.route("note/<int:note_id>", "player.remove_note", "change_speaker"),
            *super().get_urls(),
        ]

    def history_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        """It also lists what staff did to whispered deeds and notes."""
        require(request, "view_whispers")
        return super().history_view(request, object_id, **options)

    @admin.display(ordering="name")
    def player(self, speaker: Speaker) -> str:
        return name_of(speaker)

    @admin.display(description="character")
    def identity(self, speaker: Speaker) -> str:
        return identity_of(speaker)

    def known_to(self, speaker: Any) -> str:
        npcs = (each.memory.name + " (muted)" * each.muted for each in speaker.selves)
        return ", ".join(dict.fromkeys(npcs))

    def _everywhere(self, request: HttpRequest, speakers: Iterable[Speaker]) -> list[Speaker]:
        same = Q(pk__in=[each.pk for each in speakers])
        same |= Q(character__in=[each.character_id for each in speakers])
        rows = visible(request, Speaker.objects.filter(same))
        return list(rows.select_related("memory").order_by("memory__name", "pk"))

    @admin.action(
        description="Mute: every NPC that knows them stops listening", permissions=["change"]
    )
    def mute(self, request: HttpRequest, speakers: QuerySet) -> None:
        self._set_muted(request, self._everywhere(request, list(speakers)), muted=True)

    @admin.action(description="Unmute", permissions=["change"])
    def unmute(self, request: HttpRequest, speakers: QuerySet) -> None:
        self._set_muted(request, self._everywhere(request, list(speakers)), muted=False)

    def _set_muted(self, request: HttpRequest, speakers: list[Speaker], *, muted: bool) -> None:
        done = "Muted" if muted else "Unmuted"
        changed = [speaker for speaker in speakers if on_reactor(set_muted, speaker, muted=muted)]
        for speaker in changed:
            on_reactor(self.log_change, request, speaker, f"{done}.")
        if changed:
            self.message_user(request, f"{done} at NPCs: {len(changed)}.", messages.SUCCESS)
        if unchanged := len(speakers) - len(changed):
            self.message_user(request, f"{done} already: {unchanged}.")


def _person(speaker: Speaker) -> int:
    return int(speaker.character_id or -speaker.pk)
