"""One conversation: how full it is, what it remembers, and what its buttons do."""

from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from ..agent.budget import plan_budget
from ..agent.chat import ModelError
from ..agent.snapshot import State
from ..agent.working_memory import render, seen_by
from ..engine.threads import on_reactor
from ..files import export_lines
from ..game.metering import client_for
from ..game.snapshot import resting_prompt
from ..memory import erasure, moderation, profiles
from ..memory.attributes import current_context
from ..memory.context import ConversationContext
from ..models import Conversation
from ..search.substring import containing
from ..text.text import one_line
from . import charts
from .base import NO_CHANGE, TimmyAdmin, download, may, number_in, require, url, visible
from .lists import SEARCH_HELP
from .prompts import preview_form_for
from .state import StateForm, page_of

PAGE_LINES = 30

_REFUSED = (
    "Changes that were not saved, because what they reword has been erased or has ended since you "
    "loaded the page: {count}."
)
_TOO_LONG = (
    "Staff's sentences take {staff} tokens, and a prompt has room for {most}. "
    "Shorten them, or raise the profile's summary tokens."
)


def show(admin: TimmyAdmin, request: HttpRequest, row: Conversation) -> HttpResponse:
    if request.method == "POST":
        require(request, "change_conversation")
    ctx = on_reactor(current_context, row.pk)
    conversation = ctx.conversation
    form = _form(request, ctx)
    size = _size(ctx, form)
    if size and form.is_summary_edited and size["staff"] > size["most"]:
        form.add_error("summary", _TOO_LONG.format(**size))
    if form.is_valid():
        if on_reactor(form.save, row.pk):
            on_reactor(admin.log_change, request, row, "Edited the summary or working memory.")
            admin.message_user(request, "Saved, as a new checkpoint.", messages.SUCCESS)
            measure_again(row)
        elif not (form.errors or form.refused):
            admin.message_user(request, NO_CHANGE, messages.INFO)
        admin.warn(request, _REFUSED.format(count=form.refused) if form.refused else "")
        if not form.errors:
            return redirect(request.path)
    if not (may_change := may(request, "change_conversation")):
        for field in form.fields.values():
            field.widget.attrs["readonly"] = True
    return admin.page(
        request,
        "conversation",
        conversation,
        title=str(conversation),
        ctx=ctx,
        form=form,
        size=size,
        crowding=_overflow_warning(ctx, form.current),
        persona_source=on_reactor(profiles.persona_source, ctx.profile, ctx.npc),
        is_out_of_scope=conversation.kind not in (ctx.config.scope, Conversation.Kind.WHISPER),
        state=form.current,
        may_change=may_change,
        may_reset=may(request, "delete_conversation"),
        may_mute=may(request, "change_speaker"),
        may_see_players=may(request, "view_speaker"),
        may_see_npc=may(request, "view_memory"),
        may_see_facts=may(request, "view_fact"),
        preview_form=preview_form_for(request, conversation),
        saved_prompts=conversation.prompts.select_related("reply").defer("parts").order_by("-pk"),
        history=page_of(conversation, before=number_in(request.GET, "checkpoint")),
        **_context_in_use(ctx),
        search_help=SEARCH_HELP,
        **_archive(request, conversation),
    )


def summary_size(_: TimmyAdmin, request: HttpRequest, row: Conversation) -> HttpResponse:
    """The count beside the summary, for what is typed and not yet saved."""
    ctx = on_reactor(current_context, row.pk)
    size = _size(ctx, _form(request, ctx))
    return TemplateResponse(request, "timmy/summary_size.html", {"size": size})


def _form(request: HttpRequest, ctx: ConversationContext) -> StateForm:
    data = request.POST if request.method == "POST" else None
    return StateForm(ctx.conversation, ctx.config.extra_kinds, request.user, data)


def _size(ctx: ConversationContext, form: StateForm) -> dict[str, int] | None:
    if form["summary"].errors:
        return None
    try:
        model = client_for(ctx)
        most = plan_budget(ctx.config, window=model.known_window).summary
        return {**form.tokens(model.count), "most": most}
    except ModelError:
        return None


def _overflow_warning(ctx: ConversationContext, state: State) -> str:
    """Says so if the fullest player's working memory is more than a prompt has room for."""
    most, notes = ctx.config.working_memory_tokens, state.notes
    speaker = max(
        {note.speaker for note in notes}, key=lambda pk: len(seen_by(notes, pk)), default=None
    )
    shown = partial(render, notes, speaker=speaker, words=ctx.config.words)
    try:
        count = client_for(ctx).count
        if (tokens := count(shown(max_tokens=1, count=lambda _: 0))) <= most:
            return ""
        fitting = one_line(shown(max_tokens=most, count=count))
    except ModelError:
        return ""
    return (
        f"Working memory takes {tokens:,} tokens, and a prompt has room for {most:,}. Shorten it, "
        f"or raise the profile's working memory tokens. This much fits: “{fitting}”"
    )


def _context_in_use(ctx: ConversationContext) -> dict[str, Any]:
    try:
        prompt = resting_prompt(ctx)
    except ModelError as error:
        return {"unmeasured": str(error)}
    budget = plan_budget(ctx.config, window=client_for(ctx).known_window)
    threshold = charts.threshold(ctx.config, budget)
    by_count = charts.sooner_by_count(
        ctx.config, prompt, threshold, ctx.conversation.uncompressed().count()
    )
    threshold = None if by_count else threshold
    return {
        "pressure_percent": round(prompt.pressure * 100),
        "bar": charts.of_prompt(
            prompt.parts,
            tokens=prompt.tokens,
            allowance=prompt.allowance,
            reserve=budget.reserve,
            threshold=threshold,
        ),
        "chart": charts.over_time(ctx.conversation, now=prompt.tokens, threshold=threshold),
        "budget": budget,
        "by_count": by_count,
    }


def _archive(request: HttpRequest, conversation: Conversation) -> dict[str, Any]:
    """Pages go by line number, since counting or skipping rows slows down as they grow."""
    rows = conversation.lines.select_related("speaker", "prompt").defer("prompt__parts")
    if query := one_line(request.GET.get("q", "")):
        found = containing(rows, query, by_name=True).order_by("-number")
        matches = Paginator(found, PAGE_LINES).get_page(number_in(request.GET, "page"))
        return {"query": query, "lines": list(matches), "matches": matches}
    marked = number_in(request.GET, "line")
    through = number_in(request.GET, "through") or conversation.last_number
    if marked:
        through = max(marked + PAGE_LINES // 2, PAGE_LINES)
    newest_first = list(rows.filter(number__lte=through).order_by("-number")[: PAGE_LINES + 1])
    later = conversation.lines.filter(number__gt=through).order_by("number")
    return {
        "lines": newest_first[:PAGE_LINES][::-1],
        "is_marked_gone": marked and not any(line.number == marked for line in newest_first),
        "marked": marked,
        "older": newest_first[-1].number if len(newest_first) > PAGE_LINES else None,
        "newer": max(later.values_list("number", flat=True)[:PAGE_LINES], default=None),
    }


def request_compression(
    admin: TimmyAdmin, request: HttpRequest, conversation: Conversation
) -> None:
    done = "Compression requested. It runs in the background; reload the page to see it."
    try:
        step = partial(moderation.request_compression, conversation.pk)
        admin.do(request, conversation, step, done)
    except ValueError as error:
        admin.warn(request, f"{conversation}. {error}")


def compress(admin: TimmyAdmin, request: HttpRequest, conversation: Conversation) -> HttpResponse:
    request_compression(admin, request, conversation)
    return redirect(url("conversation_change", conversation.pk))


def roll_back(
    admin: TimmyAdmin, request: HttpRequest, conversation: Conversation, *, checkpoint_id: int
) -> HttpResponse:
    to_before = request.POST.get("to") == "before"
    seen = number_in(request.POST, "seen")

    def step() -> None:
        checkpoint = conversation.checkpoints.get(pk=checkpoint_id)
        made = moderation.roll_back(checkpoint, to_before=to_before, seen=seen)
        admin.warn(request, moderation.rollback_caveat(made))

    done = f"Rolled back to {'before ' if to_before else ''}checkpoint {checkpoint_id}."
    try:
        return admin.do(request, conversation, step, done)
    except ValueError as error:
        admin.warn(request, f"Nothing was rolled back. {error}")
        return redirect(url("conversation_change", conversation.pk))


def redact(
    admin: TimmyAdmin, request: HttpRequest, conversation: Conversation, *, number: int
) -> HttpResponse:
    line = conversation.lines.get(number=number)
    if line.redacted:
        admin.message_user(request, f"Line {number} was redacted already.")
        return redirect(admin.way_back(request, conversation))
    effect = (
        "It will never be recalled or shown to a player again; staff can still read it here. "
        "What was learned or summarised from it is deleted, and replies that repeat it are "
        "redacted too."
    )
    facts = visible(request, line.entries.facts().named()) if may(request, "view_fact") else ()
    shown = {"title": f"Redact line {number}", "effect": effect, "line": line, "facts": facts}
    step, done = partial(erasure.redact, line), f"Line {number} is redacted."
    return admin.confirm(request, conversation, step, done, **shown)


def reset(admin: TimmyAdmin, request: HttpRequest, conversation: Conversation) -> HttpResponse:
    effect = (
        "All its lines, its summary, working memory and checkpoints, and the facts learned from "
        "it are deleted. Export it first if you may want it back."
    )
    step, done = partial(erasure.reset, conversation), "The conversation is reset."
    return admin.confirm(
        request, conversation, step, done, title="Reset conversation", effect=effect
    )


def export(_: TimmyAdmin, __: HttpRequest, conversation: Conversation) -> HttpResponse:
    lines = export_lines(conversation.memory, conversations=[conversation])
    return download(lines, name=str(conversation))


def measure_again(conversation: Conversation) -> None:
    """So that the next page is true. The Script would get to it a moment later."""
    with suppress(ModelError, Conversation.DoesNotExist):
        prompt = resting_prompt(on_reactor(current_context, conversation.pk))
        on_reactor(Conversation.objects.filter(pk=conversation.pk).update, pressure=prompt.pressure)
