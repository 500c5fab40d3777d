"""The players whom each NPC knows, for muting and forgetting."""

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import URLPattern

from ..models import Speaker
from .base import BY_NPC, TimmyAdmin, on_reactor


@admin.register(Speaker)
class SpeakerAdmin(TimmyAdmin):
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
        return [self.route("forget", "actions.forget", "delete_speaker"), *super().get_urls()]

    @admin.display(description="character")
    def dbref(self, speaker: Speaker) -> str:
        return f"#{speaker.character_id}" if speaker.character_id else "deleted"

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
        done = "Muted" if muted else "Unmuted"
        for speaker in speakers:
            on_reactor(Speaker.objects.filter(pk=speaker.pk).update, muted=muted)
            on_reactor(self.log_change, request, speaker, f"{done}.")
        self.message_user(request, f"{done} {len(speakers)}.", messages.SUCCESS)
