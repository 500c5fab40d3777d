"""The overview: the whole game at a glance, and every NPC with its load and cost."""

from datetime import timedelta
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.views.decorators.http import require_POST

from .. import conf
from ..llm import FallbackClient, check_now
from ..models import Checkpoint, Conversation, Memory, Usage
from .base import TimmyAdmin, for_each_row, gauge, link, may, mean_seconds, on_reactor, url, visible

_RELATED = {
    "conversation": "Conversations",
    "auditentry": "Guardian's log",
    "speaker": "Speakers",
}
_CARD_NEEDS = ("change_memory", "change_fact")
_EXPORT_NEEDS = ("view_conversation", "view_fact", "view_whispers")


@admin.register(Memory)
class MemoryAdmin(TimmyAdmin):
    list_display = (
        *("npc_name", "profile", "talks", "context", "compressions"),
        *("failures", "tokens", "replies", "reply_time"),
    )
    list_select_related = ("profile",)
    search_fields = ("name", "key")
    ordering = ("name",)
    actions = ("consolidate", "undo_consolidation")
    change_list_template = "timmy/overview.html"
    change_form_template = "timmy/npc.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet:
        talks = visible(request, Conversation.objects.all())
        compressions = visible(
            request, Checkpoint.objects.filter(reason=Checkpoint.Reason.COMPRESSION)
        )
        usage = {
            f"recent_{name}": for_each_row(recent_usage(), "memory", Sum(name))
            for name in ("tokens", "replies", "reply_seconds", "failures")
        }
        rows = super().get_queryset(request)
        return rows.annotate(
            talk_count=for_each_row(talks, "memory", Count("pk")),
            pressure=for_each_row(talks, "memory", Max("pressure")),
            compressed=for_each_row(compressions, "conversation__memory", Count("pk")),
            **usage,
        )

    def get_urls(self) -> list[URLPattern]:
        check = self.admin_site.admin_view(require_POST(check_endpoints))
        return [
            path("check/", check, name="timmy_contrib_memory_check"),
            self.route("preview", "prompts.preview", "view_conversation"),
            self.route("export", "conversation.export_npc", *_EXPORT_NEEDS),
            self.route("card", "npc.upload", *_CARD_NEEDS),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"title": "Timmy overview", **panels(request), **(extra_context or {})}
        return super().changelist_view(request, context)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], **options: Any
    ) -> HttpResponse:
        pk = context["original"].pk
        tools = {
            label: f"{url(f'{model}_changelist')}?memory__id__exact={pk}"
            for model, label in _RELATED.items()
            if may(request, f"view_{model}")
        }
        if may(request, "view_conversation"):
            tools["Lines"] = (
                f"{url('archivedline_changelist')}?conversation__memory__id__exact={pk}"
            )
            tools["Preview a prompt"] = url("memory_preview", pk)
        if all(may(request, each) for each in _EXPORT_NEEDS):
            tools["Export"] = url("memory_export", pk)
        if all(may(request, each) for each in _CARD_NEEDS):
            tools["Upload a character card"] = url("memory_card", pk)
        shown = {**context, "tools": tools, **on_reactor(_in_force, pk)}
        return super().render_change_form(request, shown, **options)

    def get_form(self, request: HttpRequest, obj: Any = None, **options: Any) -> Any:
        from .npc import NpcForm

        return super().get_form(request, obj, form=NpcForm, **options)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["profile", "own_persona"] if self.has_change_permission(request) else ["profile"]

    def save_model(self, request: HttpRequest, obj: Memory, form: Any, change: bool) -> None:
        from ..memory import profiles

        with profiles.changing() as warnings:
            obj.save(update_fields=["profile"])
        form.save_persona()
        self.warn(request, *warnings)
        if obj.profile and obj.profile.own_persona and profiles.with_own_persona([obj]):
            self.warn(request, f"{obj} keeps its own persona, in place of its profile's.")

    @admin.display(description="NPC", ordering="name")
    def npc_name(self, memory: Memory) -> str:
        return str(memory)

    @admin.display(description="conversations", ordering="talk_count")
    def talks(self, memory: Any) -> str:
        address = f"{url('conversation_changelist')}?memory__id__exact={memory.pk}"
        return link(address, memory.talk_count or 0)

    @admin.display(description="highest pressure", ordering="pressure")
    def context(self, memory: Any) -> str:
        return gauge(memory.pressure or 0)

    @admin.display(ordering="compressed")
    def compressions(self, memory: Any) -> str:
        return f"{memory.compressed or 0:,}"

    @admin.display(ordering="recent_failures")
    def failures(self, memory: Any) -> str:
        return f"{memory.recent_failures or 0:,}"

    @admin.display(ordering="recent_tokens")
    def tokens(self, memory: Any) -> str:
        return f"{memory.recent_tokens or 0:,}"

    @admin.display(ordering="recent_replies")
    def replies(self, memory: Any) -> str:
        return f"{memory.recent_replies or 0:,}"

    def reply_time(self, memory: Any) -> str | None:
        return mean_seconds(memory.recent_reply_seconds, memory.recent_replies)

    def has_consolidate_permission(self, request: HttpRequest) -> bool:
        """A run changes and counts whispered facts with the rest."""
        return may(request, "change_fact") and may(request, "view_whispers")

    @admin.action(description="Consolidate long-term facts", permissions=["consolidate"])
    def consolidate(self, request: HttpRequest, memories: QuerySet) -> None:
        from ..memory import consolidation

        for memory in list(memories):
            run = consolidation.consolidate(memory)
            level = messages.SUCCESS if run.merged or run.retired else messages.INFO
            self.message_user(request, f"{memory}: {run}.", level)

    @admin.action(description="Undo the last consolidation", permissions=["consolidate"])
    def undo_consolidation(self, request: HttpRequest, memories: QuerySet) -> None:
        from ..memory import consolidation

        for memory in list(memories):
            run = consolidation.undo_consolidation(memory)
            outcome = f"undid {run}" if run else "nothing to undo"
            self.message_user(request, f"{memory}: {outcome}.")


def _in_force(memory_id: int) -> dict[str, Any]:
    from ..memory import context, profiles

    memory = Memory.objects.get(pk=memory_id)
    npc = context.npc_of(memory)
    profile = context.profile_of(memory, npc)
    return {
        "profile_in_force": profile,
        "persona": context.config_of(profile, npc).persona,
        "persona_source": profiles.persona_source(profile, npc),
    }


DAYS = 7
CONVERSATIONS_SHOWN = 5


def recent_usage() -> QuerySet:
    return Usage.objects.filter(day__gt=Usage.today() - timedelta(days=DAYS))


def panels(request: HttpRequest) -> dict[str, Any]:
    problems = list(conf.problems())
    sums = recent_usage().aggregate(
        today=Sum("tokens", filter=Q(day=Usage.today()), default=0),
        **{f"all_{name}": Sum(name, default=0) for name in ("tokens", "replies", "failures")},
        seconds=Sum("reply_seconds"),
    )
    daily = None if problems else conf.get("DAILY_TOKENS")
    return {
        "problems": problems,
        "days": DAYS,
        "figures": {
            "tokens today" + (f", of {daily:,}" if daily else ""): f"{sums['today']:,}",
            f"tokens in {DAYS} days": f"{sums['all_tokens']:,}",
            f"replies in {DAYS} days": f"{sums['all_replies']:,}",
            "mean reply time": mean_seconds(sums["seconds"], sums["all_replies"]) or "–",
            f"failures in {DAYS} days": f"{sums['all_failures']:,}",
        },
        "endpoints": [] if problems else FallbackClient(conf.endpoints()).health(),
        "may_check": may(request, "change_memory"),
        "pressing": _pressing(request) if may(request, "view_conversation") else None,
    }


def check_endpoints(request: HttpRequest) -> HttpResponse:
    """It waits for the servers, on the view's own thread."""
    if not may(request, "change_memory"):
        raise PermissionDenied
    for endpoint in () if any(conf.problems()) else conf.endpoints():
        began = timezone.now()
        health = check_now(endpoint)
        if health.failures_in_a_row:
            messages.error(request, f"Endpoint {health.name} fails: {health.last_error}")
        elif health.last_answer_at and health.last_answer_at >= began:
            messages.success(request, f"Endpoint {health.name} answers.")
        else:
            messages.warning(request, f"Endpoint {health.name} did not answer. Try again.")
    return redirect(url("memory_changelist"))


def _pressing(request: HttpRequest) -> list[tuple[Conversation, str]]:
    rows = visible(request, Conversation.objects.select_related("memory", "speaker"))
    worst = rows.order_by(-(F("failures") + F("failed_replies")), "-pressure")[:CONVERSATIONS_SHOWN]
    return [(conversation, gauge(conversation.pressure)) for conversation in worst]
