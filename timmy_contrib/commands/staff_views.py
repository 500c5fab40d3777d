"""What the staff command shows."""

from collections.abc import Callable
from datetime import datetime

from django.db.models import Sum
from django.utils import timezone

from ..agent.chat import ModelError
from ..agent.prompt import Prompt
from ..engine.threads import on_reactor, start_job
from ..game.handler import preview_prompt
from ..game.metering import client_for
from ..game.snapshot import resting_prompt
from ..memory import profiles
from ..memory.context import ConversationContext
from ..models import Conversation, Usage
from .base import Refusal
from .display import Page
from .staff_request import StaffRequest

LISTED_CONVERSATIONS = 10


def status(request: StaffRequest) -> None:
    ctx, page = request.context(), request.page
    conversation, config = ctx.conversation, ctx.config
    page.heading(f"{page.name_of(ctx.npc)} (#{ctx.npc.pk})")
    page.text(f"Profile: {ctx.profile or '(settings)'}; scope {config.scope}, {config.strategy}")
    page.text(f"Persona: {profiles.persona_source(ctx.profile, ctx.npc)}")
    today = ctx.memory.usage.filter(day=Usage.today())
    spent = today.aggregate(**{f"all_{n}": Sum(n) for n in ("replies", "tokens", "failures")})
    page.text("Today: " + ", ".join(f"{n[4:]} {total or 0}" for n, total in spent.items()))
    if muted := ctx.memory.speakers.filter(muted=True).values_list("name", flat=True):
        page.text(f"Muted: {', '.join(muted)}")
    _list_conversations(request)
    page.heading(str(conversation))
    page.text(f"Last line: {conversation.last_number}; compressed: {conversation.covered_through}")
    if conversation.unread:
        unread = conversation.lines.filter(number__gt=conversation.noted_through)
        since = unread.order_by("number").values_list("at", flat=True).first()
        page.text(
            f"Unread lines: {conversation.unread}" + (f", since {_moment(since)}" if since else "")
        )
    if conversation.trouble:
        page.text(conversation.trouble)
    page.text("Working memory:")
    page.notes(ctx)
    page.text("Summary:")
    page.block(conversation.state().summary or "None yet.")

    def finish(prompt: Prompt) -> None:
        page.gauge(prompt)
        for warning in prompt.warnings:
            page.text(warning)
        _list_endpoints(page, ctx)

    _show_when_built(request, lambda: resting_prompt(ctx), finish)


def _list_conversations(request: StaffRequest) -> None:
    rows = request.readable(request.memory.conversations.all())
    rows = rows.filter(last_at__isnull=False).select_related("memory", "speaker")
    request.page.text(f"Conversations: {rows.count()}")
    for row in rows.order_by("-last_at")[:LISTED_CONVERSATIONS]:
        marks = f"last line {row.last_number}, {row.pressure:.0%} full"
        marks += f", {row.unread} unread" if row.unread else ""
        request.page.text(f"{row}: {marks}" + ", failing" * bool(row.trouble), indent="  ")


def _list_endpoints(page: Page, ctx: ConversationContext) -> None:
    page.heading("Endpoints")
    for health in client_for(ctx).health():
        window = min(health.claimed_window, health.learned_window or health.claimed_window)
        figures = f"window {window}, calls {health.calls}, failures {health.failures}"
        page.text(f"{health.name}: {health.state}; {figures}", indent="  ")
        if health.last_answer_at:
            page.text(f"Last answer: {_moment(health.last_answer_at)}", indent="    ")
        if at := health.last_error_at:
            page.text(f"Last error, {_moment(at)}: {health.last_error}", indent="    ")
        if health.quirks:
            page.text(f"Guessed, for an hour: {'; '.join(health.quirks)}", indent="    ")


def _moment(at: datetime) -> str:
    return f"{timezone.localtime(at):%Y-%m-%d %H:%M:%S}"


def prompt(request: StaffRequest) -> None:
    ctx, page = request.context(), request.page
    character = ctx.character
    if request.text and not character:
        raise Refusal("That speaker has no character in this game, and so cannot say a line.")

    def build() -> Prompt:
        if not request.text:
            return resting_prompt(ctx)
        return preview_prompt(ctx.npc, character, request.text, whisper=ctx.conversation.whispered)

    def finish(prompt: Prompt) -> None:
        page.heading(f"Prompt of {prompt.tokens} tokens, out of {prompt.allowance}")
        for part in prompt.parts:
            page.heading(f"{part.name.capitalize()} ({part.tokens} tokens)")
            page.block(part.text)

    _show_when_built(request, build, finish)


def _show_when_built(
    request: StaffRequest, build: Callable[[], Prompt], finish: Callable[[Prompt], None]
) -> None:
    """Counting tokens may mean asking the model's server, so the page is sent later."""
    page, request.page = request.page, Page(request.caller)

    def job() -> None:
        try:
            on_reactor(finish, build())
        except ModelError as error:
            on_reactor(page.text, f"No prompt can be built: {error}")
        on_reactor(request.caller.msg, str(page))

    start_job(job)


def lines(request: StaffRequest) -> None:
    ctx = request.begun_context()
    rows = ctx.conversation.lines.filter(redacted=False)
    title = str(ctx.conversation)
    if request.player_name and ctx.speaker and ctx.conversation.kind == Conversation.Kind.SHARED:
        rows, title = rows.filter(speaker=ctx.speaker_id), f"{title}: {ctx.speaker}'s exchanges"
    with request.paging(title, rows, "number") as shown:
        request.page.lines(ctx, [row.plain() for row in shown], numbered=True)


def checkpoints(request: StaffRequest) -> None:
    conversation, page = request.begun_context().conversation, request.page
    with request.paging(f"Checkpoints: {conversation}", conversation.checkpoints.all()) as shown:
        for row in shown:
            marks = filter(None, (row.reason, f"through line {row.covered_through}", row.verdict))
            at = f"{timezone.localtime(row.at):%Y-%m-%d %H:%M}"
            page.text(f"{row.pk}. {at} {', '.join(marks)}", indent="  ")
            if summary := row.summary:
                page.text(summary[:65] + "..." * (len(summary) > 65), indent="      ")
