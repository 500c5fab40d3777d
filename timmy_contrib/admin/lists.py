"""The lists of conversations, lines, the guardian's log and players, with their routes."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.text import Truncator

from ..models import ArchivedLine, AuditEntry, Checkpoint, Conversation, Speaker
from .base import (
    BY_NPC,
    MergingForm,
    NpcFilter,
    TimmyAdmin,
    for_each_row,
    gauge,
    link,
    may,
    on_reactor,
    url,
)

_CHANGE = "change_conversation"


@admin.register(Conversation)
class ConversationAdmin(TimmyAdmin):
    list_display = ("__str__", "context", "lines_said", "compressions", "trouble", "last_line")
    list_filter = (BY_NPC, "kind")
    search_fields = ("memory__name", "speaker__name")
    search_help_text = "By NPC or player. To search what was said, see Lines."
    ordering = ("-last_at",)
    actions = ("compress",)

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
            self.route("export", "conversation.export_conversation"),
            self.route("size", "conversation.summary_size", _CHANGE, post_only=True),
            self.route("why/<int:number>", "prompts.why"),
            *super().get_urls(),
        ]

    def change_view(self, request: HttpRequest, object_id: str, *_: Any, **__: Any) -> HttpResponse:
        needs = [_CHANGE] if request.method == "POST" else []
        return self.guarded("conversation.show", *needs)(request, object_id)

    @admin.display(description="context pressure", ordering="pressure")
    def context(self, conversation: Conversation) -> str:
        return gauge(conversation.pressure)

    @admin.display(ordering="last_number")
    def lines_said(self, conversation: Conversation) -> str:
        return f"{conversation.last_number:,}"

    @admin.display(ordering="compressed")
    def compressions(self, conversation: Any) -> int:
        return conversation.compressed or 0

    @admin.display(description="failures", ordering=F("failures") + F("failed_replies"))
    def trouble(self, conversation: Conversation) -> str | None:
        return Truncator(conversation.trouble).chars(160) or None

    @admin.display(ordering="last_at")
    def last_line(self, conversation: Conversation) -> Any:
        return conversation.last_at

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
        return self.guarded("lists.show_in_its_conversation")(request, object_id)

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


@admin.register(Speaker)
class SpeakerAdmin(TimmyAdmin):
    form = MergingForm
    list_display = ("name", "dbref", "npc", "is_muted")
    list_filter = (BY_NPC, "muted")
    list_select_related = ("memory",)
    search_fields = ("name",)
    ordering = ("name",)
    fields = ("dbref", "npc", "muted")
    readonly_fields = ("dbref", "npc")
    actions = ("mute", "unmute")
    change_form_template = "timmy/speaker.html"

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("forget", "conversation.forget", "delete_speaker"),
            self.route("pardon", "player.pardon", "change_speaker"),
            self.route("note/<int:note_id>", "player.remove_note", "change_speaker"),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], **options: Any
    ) -> HttpResponse:
        from .player import panels

        context.update(panels(request, context["original"]))
        return super().render_change_form(request, context, **options)

    def save_model(self, request: HttpRequest, obj: Speaker, form: Any, change: bool) -> None:
        from ..memory.moderation import set_muted

        set_muted(obj, muted=obj.muted)

    @admin.display(description="character")
    def dbref(self, speaker: Speaker) -> str:
        if speaker.character_id:
            return f"#{speaker.character_id}"
        return "deleted" if speaker.deleted else "unattached"

    @admin.display(description="NPC", ordering="memory__name")
    def npc(self, speaker: Speaker) -> str:
        return str(speaker.memory)

    @admin.display(description="muted", ordering="muted")
    def is_muted(self, speaker: Speaker) -> str | None:
        return "muted" if speaker.muted else None

    @admin.action(description="Mute: the NPC stops listening", permissions=["change"])
    def mute(self, request: HttpRequest, speakers: QuerySet) -> None:
        self._set_muted(request, list(speakers), muted=True)

    @admin.action(description="Unmute", permissions=["change"])
    def unmute(self, request: HttpRequest, speakers: QuerySet) -> None:
        self._set_muted(request, list(speakers), muted=False)

    def _set_muted(self, request: HttpRequest, speakers: list[Speaker], *, muted: bool) -> None:
        from ..memory.moderation import set_muted

        done = "Muted" if muted else "Unmuted"
        changed = [speaker for speaker in speakers if on_reactor(set_muted, speaker, muted=muted)]
        for speaker in changed:
            on_reactor(self.log_change, request, speaker, f"{done}.")
        if changed:
            self.message_user(request, f"{done} {len(changed)}.", messages.SUCCESS)
        if unchanged := len(speakers) - len(changed):
            self.message_user(request, f"{done} already: {unchanged}.")
