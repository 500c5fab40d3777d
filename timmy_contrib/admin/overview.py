"""The overview: the whole game at a glance, and every NPC with its load and cost."""

from datetime import timedelta
from typing import Any

from django.contrib import admin, messages
from django.db.models import Count, F, Max, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils import timezone
from django.views.decorators.http import require_POST

from .. import conf
from ..llm import FallbackClient, check_now
from ..memory import consolidation, profiles
from ..models import Checkpoint, Conversation, Memory, Usage
from .base import TimmyAdmin, count_column, for_each_row, gauge, link, may, require, url, visible

DAYS = 7
CONVERSATIONS_SHOWN = 5
CARD_NEEDS = ("change_memory", "change_fact")
EXPORT_NEEDS = ("view_memory", "view_conversation", "view_fact", "view_whispers")


@admin.register(Memory)
class MemoryAdmin(TimmyAdmin):
    list_display = (
        *("npc_name", "profile_in_use", "talks", "context"),
        count_column("compressions", "compressed"),
        *(count_column(name, f"recent_{name}") for name in ("failures", "tokens", "replies")),
        "reply_time",
    )
    search_fields = ("name", "key")
    ordering = ("name",)
    actions = ("consolidate", "undo_consolidation")
    list_title = "Timmy overview"
    own_page = "npc.show"
    change_list_template = "timmy/overview.html"

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """An NPC's page is the way to its facts and lore. It shows each part by its own right."""
        return any(may(request, each) for each in ("view_memory", "view_fact", "add_fact"))

    def get_list_display(self, request: HttpRequest) -> tuple[Any, ...]:
        return self.list_display if may(request, "view_memory") else ("npc_name",)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        used, named = profiles.in_use(), profiles.names_given()
        for memory in listing.result_list:
            memory.used, memory.named = used.get(memory), named.get(memory)
        return listing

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
        return [
            self.path_to("check", require_POST(self.check_endpoints)),
            self.path_to("books", self.books),
            self.route("preview", "prompts.preview", "view_memory", "view_conversation"),
            self.route("export", "npc.export", *EXPORT_NEEDS),
            self.route("card", "npc.upload", *CARD_NEEDS),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {"may_see_books": may(request, "view_fact")}
        context |= panels(request) if may(request, "view_memory") else {}
        return super().changelist_view(request, context | (extra_context or {}))

    def books(self, request: HttpRequest) -> HttpResponse:
        from .npc import show

        if not may(request, "add_fact"):
            require(request, "view_fact")
        return show(self, request, None)

    def check_endpoints(self, request: HttpRequest) -> HttpResponse:
        """It waits for the servers, on the view's own thread."""
        require(request, "change_memory")
        for endpoint in () if any(conf.problems()) else conf.endpoints():
            began = timezone.now()
            health = check_now(endpoint)
            if health.failures_in_a_row:
                outcome, level = f"fails: {health.last_error}", messages.ERROR
            elif health.last_answer_at and health.last_answer_at >= began:
                outcome, level = "answers.", messages.SUCCESS
            else:
                outcome, level = "did not answer. Try again.", messages.WARNING
            self.message_user(request, f"Endpoint {health.name} {outcome}", level)
        return redirect(url("memory_changelist"))

    @admin.display(description="profile")
    def profile_in_use(self, memory: Any) -> str | None:
        if memory.named and memory.named != getattr(memory.used, "name", None):
            return f"{memory.used or 'none'} (no profile is called {memory.named})"
        return memory.used and str(memory.used)

    @admin.display(description="NPC", ordering="name")
    def npc_name(self, memory: Memory) -> str:
        return str(memory)

    @admin.display(description="talks", ordering="talk_count")
    def talks(self, memory: Any) -> str:
        address = f"{url('conversation_changelist')}?memory__id__exact={memory.pk}"
        return link(address, memory.talk_count or 0)

    @admin.display(description="top pressure", ordering="pressure")
    def context(self, memory: Any) -> str:
        return gauge(memory.pressure or 0)

    def reply_time(self, memory: Any) -> str | None:
        return mean_seconds(memory.recent_reply_seconds, memory.recent_replies)

    def has_consolidate_permission(self, request: HttpRequest) -> bool:
        """A run changes and counts whispered facts with the rest."""
        return may(request, "view_memory", "change_fact", "view_whispers")

    @admin.action(description="Consolidate long-term facts", permissions=["consolidate"])
    def consolidate(self, request: HttpRequest, memories: QuerySet) -> None:
        for memory in list(memories):
            run = consolidation.consolidate(memory)
            level = messages.SUCCESS if run.merged or run.retired else messages.INFO
            self.message_user(request, f"{memory}: {run}.", level)

    @admin.action(description="Undo the last consolidation", permissions=["consolidate"])
    def undo_consolidation(self, request: HttpRequest, memories: QuerySet) -> None:
        for memory in list(memories):
            run = consolidation.undo_consolidation(memory)
            outcome = f"undid {run}" if run else "nothing to undo"
            self.message_user(request, f"{memory}: {outcome}.")


def recent_usage() -> QuerySet:
    return Usage.objects.filter(day__gt=Usage.today() - timedelta(days=DAYS))


def mean_seconds(seconds: float | None, replies: int | None) -> str | None:
    return f"{(seconds or 0) / replies:.1f} s" if replies else None


def panels(request: HttpRequest) -> dict[str, Any]:
    problems = list(conf.problems())
    sums = recent_usage().aggregate(
        today=Sum("tokens", filter=Q(day=Usage.today()), default=0),
        **{f"all_{name}": Sum(name, default=0) for name in ("tokens", "replies", "failures")},
        seconds=Sum("reply_seconds"),
    )
    behind = visible(request, Conversation.objects.filter(last_number__gt=F("noted_through")))
    unread = behind.aggregate(lines=Sum(F("last_number") - F("noted_through"), default=0))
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
            "lines not yet read": f"{unread['lines']:,}",
        },
        "endpoints": [] if problems else FallbackClient(conf.endpoints()).health(),
        "may_check": may(request, "change_memory"),
        "pressing": _failing_or_fullest(request) if may(request, "view_conversation") else None,
    }


def _failing_or_fullest(request: HttpRequest) -> list[tuple[Conversation, str]]:
    rows = visible(request, Conversation.objects.select_related("memory", "speaker"))
    worst = rows.order_by(-(F("failures") + F("failed_replies")), "-pressure")[:CONVERSATIONS_SHOWN]
    return [(conversation, gauge(conversation.pressure)) for conversation in worst]
