"""The buttons. Each change happens on the reactor thread, and goes into the admin's history."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from django.contrib import messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from ..agent.chat import ModelError
from ..files import export_lines
from ..game.metering import client_for
from ..game.snapshot import resting_prompt
from ..memory import attributes, erasure, moderation
from ..models import Conversation, Memory, Speaker
from .access import may, visible
from .base import TimmyAdmin, number_in, on_reactor, url


def request_compression(
    admin: TimmyAdmin, request: HttpRequest, conversation: Conversation
) -> None:
    done = "Compression requested. It runs in the background; reload the page to see it."
    try:
        step = partial(moderation.request_compression, conversation.pk)
        do_and_log(admin, request, conversation, step, done)
    except ValueError as error:
        admin.message_user(request, f"{conversation}. {error}", messages.WARNING)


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
        if caveat := moderation.rollback_caveat(made):
            admin.message_user(request, caveat, messages.WARNING)

    done = f"Rolled back to {'before ' if to_before else ''}checkpoint {checkpoint_id}."
    try:
        return do_and_log(admin, request, conversation, step, done)
    except ValueError as error:
        admin.message_user(request, f"Nothing was rolled back. {error}", messages.WARNING)
        return redirect(url("conversation_change", conversation.pk))


def redact(
    admin: TimmyAdmin, request: HttpRequest, conversation: Conversation, *, number: int
) -> HttpResponse:
    line = conversation.lines.get(number=number)
    if line.redacted:
        admin.message_user(request, f"Line {number} was redacted already.")
        return redirect(url("conversation_change", conversation.pk))
    if request.method == "POST":
        done = f"Line {number} is redacted."
        return do_and_log(admin, request, conversation, lambda: erasure.redact(line), done)
    effect = (
        "It will never be recalled or shown to a player again; staff can still read it here. "
        "What was learned or summarised from it is deleted, and replies that repeat it are "
        "redacted too."
    )
    shown = {
        "line": line,
        "facts": visible(request, line.entries.facts()) if may(request, "view_fact") else (),
    }
    title = f"Redact line {number}"
    return admin.page(request, "confirm", conversation, title=title, effect=effect, **shown)


def reset(admin: TimmyAdmin, request: HttpRequest, conversation: Conversation) -> HttpResponse:
    if request.method == "POST":
        done = "The conversation is reset."
        return do_and_log(admin, request, conversation, lambda: erasure.reset(conversation), done)
    effect = (
        "All its lines, its summary, working memory and checkpoints, and the facts learned from "
        "it are deleted. Export it first if you may want it back."
    )
    return admin.page(request, "confirm", conversation, title="Reset conversation", effect=effect)


def forget(admin: TimmyAdmin, request: HttpRequest, speaker: Speaker) -> HttpResponse:
    if request.method == "POST":
        # How many lines went is not reported: that would count the whispered ones.
        do_and_log(
            admin, request, speaker, lambda: erasure.forget(speaker), "The player is forgotten."
        )
        return redirect(url("speaker_changelist"))
    effect = (
        f"Everything that {speaker} has said or whispered to {speaker.memory.name} is deleted, "
        "with the replies and all that was learned from it."
    )
    return admin.page(request, "confirm", speaker, title="Forget player", effect=effect)


def export_conversation(_: TimmyAdmin, __: HttpRequest, conversation: Conversation) -> Any:
    return _download(conversation.memory, [conversation], name=str(conversation))


def export_npc(_: TimmyAdmin, __: HttpRequest, memory: Memory) -> Any:
    return _download(memory, None, name=memory.name)


def measure_again(conversation: Conversation) -> None:
    """So that the next page is true. The Script would get to it a moment later."""
    with suppress(ModelError, Conversation.DoesNotExist):
        ctx = on_reactor(attributes.current_context, conversation.pk)
        prompt = resting_prompt(ctx, model=client_for(ctx))
        on_reactor(Conversation.objects.filter(pk=conversation.pk).update, pressure=prompt.pressure)


def _download(
    memory: Memory, conversations: list[Conversation] | None, *, name: str
) -> StreamingHttpResponse:
    disposition = content_disposition_header(True, f"{slugify(name) or 'timmy'}.jsonl")
    return StreamingHttpResponse(
        export_lines(memory, conversations=conversations),
        content_type="application/jsonl; charset=utf-8",
        headers={"Content-Disposition": disposition, "X-Content-Type-Options": "nosniff"},
    )


def do_and_log(
    admin: TimmyAdmin, request: HttpRequest, row: Model, step: Callable[[], object], done: str
) -> HttpResponse:
    """`done` must quote nobody: Django's log keeps it, out of reach of forgetting."""
    on_reactor(step)
    on_reactor(admin.log_change, request, row, done)
    if isinstance(row, Conversation):
        measure_again(row)
    admin.message_user(request, done, messages.SUCCESS)
    return redirect(url(f"{admin.opts.model_name}_change", row.pk))
