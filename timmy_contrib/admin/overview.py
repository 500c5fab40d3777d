"""The panels above the list of NPCs: the whole game at a glance."""

from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import F, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from .. import conf
from ..llm import FallbackClient, check_now
from ..models import Conversation, Usage
from .access import may, visible
from .base import url
from .columns import gauge, mean_seconds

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
