"""Prompts, part by part: the one behind a reply, and the one that a line would send."""

import re
from typing import Any

from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from evennia.objects.models import ObjectDB

from .. import conf
from ..agent.chat import ModelError
from ..agent.lines import Role
from ..agent.prompt import Part, Prompt
from ..engine.threads import on_reactor
from ..game.handler import preview_prompt
from ..memory import saved_prompts
from ..memory.context import npc_of
from ..models import Conversation, Memory
from . import charts
from .base import TimmyAdmin, may


class PreviewForm(forms.Form):
    character = forms.CharField(
        label="Speaker", widget=forms.TextInput({"placeholder": "A name or #id"})
    )
    text = forms.CharField(label="Line")
    whisper = forms.BooleanField(label="Whispered", required=False)

    def __init__(self, request: HttpRequest, data: Any = None, **initial: Any) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        if not may(request, "view_whispers"):
            del self.fields["whisper"]

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if len(text) > (most := conf.get("MAX_LINE_CHARS")):
            raise forms.ValidationError(f"An NPC takes in {most} characters at most.")
        return text

    def clean_character(self) -> Any:
        given = self.cleaned_data["character"]
        dbref = re.search(r"#(\d{1,9})$", given)
        rows = ObjectDB.objects.filter(**{"pk": dbref[1]} if dbref else {"db_key__iexact": given})
        found: list[Any] = on_reactor(list, rows.order_by("pk")[:10])
        if not found:
            raise forms.ValidationError("Nobody in the game has this name or #id.")
        if len(found) > 1:
            choices = ", ".join(f"#{each.pk}" for each in found)
            raise forms.ValidationError(f"Several have this name. Give one of {choices}.")
        return found[0]


def preview_form_for(request: HttpRequest, conversation: Conversation) -> PreviewForm:
    """Filled in with whoever spoke last."""
    lines = conversation.lines.filter(role=Role.PLAYER).select_related("speaker")
    latest = lines.order_by("number").last()
    speaker = conversation.speaker or (latest and latest.speaker)
    character = f"{speaker} #{speaker.character_id}" if speaker and speaker.character_id else ""
    return PreviewForm(request, character=character, whisper=conversation.whispered)


def preview(admin: TimmyAdmin, request: HttpRequest, memory: Memory) -> HttpResponse:
    if request.POST.get("whisper") and not may(request, "view_whispers"):
        raise PermissionDenied
    form = PreviewForm(request, request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"title": "Preview a prompt", "preview_form": form}
    if form.is_valid():
        try:
            prompt = _unsent(memory, **form.cleaned_data)
        except ModelError as error:
            form.add_error(None, str(error))
        else:
            context.update(_shown(prompt.parts, prompt), warnings=prompt.warnings)
    return admin.page(request, "preview", memory, **context)


def why(
    admin: TimmyAdmin, request: HttpRequest, conversation: Conversation, *, number: int
) -> HttpResponse:
    saved = conversation.prompts.select_related("reply").get(reply__number=number)
    return admin.page(
        request,
        "why",
        conversation,
        title="Why did it say that?",
        asked=conversation.lines.filter(number=saved.reply.answers or 0).first(),
        **_shown(saved_prompts.parts_of(saved), saved),
    )


def _unsent(memory: Memory, *, character: Any, text: str, whisper: bool = False) -> Prompt:
    if (npc := on_reactor(npc_of, memory)) is None:
        raise ModelError("No NPC in the game has this memory at present.")
    return preview_prompt(npc, character, text, whisper=whisper)


def _shown(parts: tuple[Part, ...], prompt: Any) -> dict[str, Any]:
    bar = charts.of_prompt(parts, tokens=prompt.tokens, allowance=prompt.allowance)
    return {"prompt": prompt, "parts": parts, "bar": bar}
