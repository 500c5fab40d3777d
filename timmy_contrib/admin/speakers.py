"""The players whom each NPC knows, with their standing, for muting and forgetting."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern

from ..models import Speaker
from .base import BY_NPC, TimmyAdmin, on_reactor
from .merging import MergingForm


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
            self.route("forget", "actions.forget", "delete_speaker"),
            self.route("pardon", "standing.pardon", "change_speaker"),
            self.route("note/<int:note_id>", "standing.remove_note", "change_speaker"),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], **options: Any
    ) -> HttpResponse:
        from .standing import panels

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
