"""One conversation: how full it is, what it remembers, and how it came to."""

from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from ..agent.budget import plan_budget
from ..agent.chat import ModelError
from ..game.metering import client_for
from ..game.snapshot import resting_prompt
from ..memory import profiles
from ..memory.attributes import current_context
from ..memory.context import ConversationContext
from ..models import Conversation
from ..search.substring import containing
from ..text.text import one_line
from . import bars, chart, history
from .access import may
from .actions import measure_again
from .base import NO_CHANGE, TimmyAdmin, number_in, on_reactor
from .lines import SEARCH_HELP
from .prompts import preview_form_for
from .state_form import StateForm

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
    ctx = on_reactor(current_context, row.pk)
    conversation = ctx.conversation
    form = _form(request, ctx)
    size = _size(ctx, form)
    is_edited = form.is_summary_edited
    if size and is_edited and size["staff"] > size["most"]:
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
        persona_source=on_reactor(profiles.persona_source, ctx.profile, ctx.npc),
        is_out_of_scope=conversation.kind not in (ctx.config.scope, Conversation.Kind.WHISPER),
        state=form.current,
        may_change=may_change,
        may_reset=may(request, "delete_conversation"),
        may_mute=may(request, "change_speaker"),
        may_see_npc=may(request, "view_memory"),
        may_see_facts=may(request, "view_fact"),
        preview_form=preview_form_for(request, conversation),
        saved_prompts=conversation.prompts.select_related("reply").defer("parts").order_by("-pk"),
        history=history.page_of(conversation, before=number_in(request.GET, "checkpoint")),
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


def _context_in_use(ctx: ConversationContext) -> dict[str, Any]:
    try:
        model = client_for(ctx)
        prompt = resting_prompt(ctx, model=model)
    except ModelError as error:
        return {"unmeasured": str(error)}
    budget = plan_budget(ctx.config, window=model.known_window)
    threshold = bars.threshold(ctx.config, budget)
    return {
        "pressure_percent": round(prompt.pressure * 100),
        "bar": bars.of_prompt(
            prompt.parts,
            tokens=prompt.tokens,
            allowance=prompt.allowance,
            reserve=budget.reserve,
            threshold=threshold,
        ),
        "chart": chart.of(ctx.conversation, now=prompt.tokens, threshold=threshold),
        "budget": budget,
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
