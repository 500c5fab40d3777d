"""One NPC's page: its profile and persona, all that it knows, and its character card."""

from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from .. import conf
from ..engine.threads import on_reactor
from ..files import export_lines
from ..files.cards import apply_card, read_card
from ..files.file_kinds import MAX_FILE_BYTES
from ..files.textfiles import FileProblem
from ..memory import profiles
from ..memory.context import config_of, npc_of, profile_of
from ..models import Memory, Profile
from . import editors, tables
from .base import NO_CHANGE, MergingForm, TextField, TimmyAdmin, download, may, require, url
from .overview import CARD_NEEDS, EXPORT_NEEDS

MAX_PERSONA_CHARS = 100_000


class NpcForm(MergingForm, forms.Form):
    """For the game's thread."""

    profile = forms.ModelChoiceField(
        Profile.objects.order_by("name"),
        required=False,
        help_text="With none, it uses the one that its db.timmy_profile names, else the default "
        "profile, else settings.",
    )
    own_persona = TextField(
        required=False,
        max_length=MAX_PERSONA_CHARS,
        widget=forms.Textarea({"rows": 3}),
        help_text="Its db.persona, which comes before any profile's. Clear it to use that one.",
    )

    def __init__(self, memory: Memory, data: Any) -> None:
        self.memory, self.npc, self.logged_on = memory, npc_of(memory), memory
        persona = str((self.npc and self.npc.db.persona) or "")
        super().__init__(data, initial={"profile": memory.profile_id, "own_persona": persona})
        if not self.npc:
            self.fields["own_persona"].disabled = True
            self.fields["own_persona"].help_text = "No NPC in the game has this memory at present."

    def clean(self) -> None:
        if self.errors or not (persona := self.cleaned_data["own_persona"]):
            return
        profile = profile_of(Memory(profile=self.cleaned_data["profile"]), self.npc)
        config = replace(config_of(profile, None), persona=persona)
        faults = conf.profile_problems(config, profile.endpoint_names if profile else ())
        if self.has_changed() and "persona" in faults:
            self.add_error("own_persona", f"This {faults['persona']}.")

    def save(self) -> list[str]:
        """Returns warnings."""
        memory = self.memory
        memory.profile = self.cleaned_data["profile"]
        with profiles.changing() as warnings:
            memory.save(update_fields=["profile"])
        if "own_persona" in self.changed_data:
            self.npc.db.persona = self.cleaned_data["own_persona"] or None
        if memory.profile and memory.profile.own_persona and self.cleaned_data["own_persona"]:
            warnings.append(f"{memory} keeps its own persona, in place of its profile's.")
        return warnings


def show(admin: TimmyAdmin, request: HttpRequest, memory: Memory | None) -> HttpResponse:
    """One form is open at a time. With no NPC, this is the page of all books."""
    context = on_reactor(_form, admin, request, memory)
    if context is None:
        return admin.gone(request, memory)
    if context.get("is_saved"):
        kept = tables.with_parameters(request, entry=None, lore=None)
        return redirect(request.path + kept.removesuffix("?"))
    context |= tables.of_npc(request, memory)
    if memory and may(request, "view_memory"):
        context |= on_reactor(_in_force, memory) | {"tools": _tools(request, memory.pk)}
    return admin.page(request, "npc", memory, title=str(memory or "Books"), **context)


def _form(admin: TimmyAdmin, request: HttpRequest, memory: Memory | None) -> dict[str, Any] | None:
    """It checks and saves in one visit to the game's thread, so that no erasure comes between."""
    data = request.POST if request.method == "POST" else None
    context: dict[str, Any] = {}
    if request.GET.keys() & {"entry", "lore"}:
        form: Any
        if (form := editors.open_for(request, memory, data)) is None:
            return None
        context, right = {"editor": form, **form.provenance(request)}, form.right
    elif memory:
        form, right = NpcForm(memory, data), "change_memory"
    else:
        return context
    context |= {"form": form if may(request, right) else None}
    if data is not None:
        require(request, right)
    if form.is_valid():
        if form.has_changed():
            admin.warn(request, *form.save())
            if row := form.logged_on:
                admin.log_change(request, row, f"Changed {' and '.join(form.changed_data)}.")
            admin.message_user(request, "Saved.", messages.SUCCESS)
        else:
            admin.message_user(request, NO_CHANGE)
        context["is_saved"] = True
    return context


def _in_force(memory: Memory) -> dict[str, Any]:
    npc = npc_of(memory)
    profile = profile_of(memory, npc)
    return {
        "profile_in_force": profile,
        "persona": config_of(profile, npc).persona,
        "persona_source": profiles.persona_source(profile, npc),
    }


def _tools(request: HttpRequest, pk: int) -> dict[str, str]:
    def own(model: str, by: str = "memory") -> str:
        return f"{url(f'{model}_changelist')}?{by}__id__exact={pk}"

    tools = [
        ("Conversations", own("conversation"), "view_conversation"),
        ("Lines", own("archivedline", "conversation__memory"), "view_conversation"),
        ("Players", own("speaker"), "view_speaker"),
        ("Guardian's log", own("auditentry"), "view_auditentry"),
        ("Preview a prompt", url("memory_preview", pk), "view_conversation"),
        ("Export", url("memory_export", pk), *EXPORT_NEEDS),
        ("Upload a character card", url("memory_card", pk), *CARD_NEEDS),
        ("History", url("memory_history", pk)),
    ]
    return {label: address for label, address, *needs in tools if may(request, *needs)}


def export(_: TimmyAdmin, __: HttpRequest, memory: Memory) -> HttpResponse:
    return download(export_lines(memory), name=memory.name)


class CardForm(forms.Form):
    file = forms.FileField(
        label="Card",
        widget=forms.FileInput({"accept": ".json,.png"}),
        help_text=f"JSON or PNG, of version 1, 2 or 3, up to {MAX_FILE_BYTES // 10**6} MB.",
    )

    def clean_file(self) -> Any:
        file = self.cleaned_data["file"]
        if file.size > MAX_FILE_BYTES:
            raise forms.ValidationError(
                f"This is larger than the limit of {MAX_FILE_BYTES:,} bytes."
            )
        return file


def upload(admin: TimmyAdmin, request: HttpRequest, memory: Memory) -> HttpResponse:
    """The file is read on this thread, so that the game does not wait for it."""
    npc, report = on_reactor(npc_of, memory), []
    form = CardForm(request.POST, request.FILES) if request.method == "POST" else CardForm()
    if npc and form.is_valid():
        file, dry_run = form.cleaned_data["file"], "dry_run" in request.POST
        try:
            card = read_card(file.read(), name=file.name)
            report = apply_card(npc, card, dry_run=dry_run, game_is_running=True)
        except FileProblem as problem:
            form.add_error("file", f"{problem} Nothing was changed.")
        else:
            if not dry_run:
                on_reactor(admin.log_change, request, memory, "Read a character card.")
    shown = {"form": form, "report": report, "has_npc": bool(npc)}
    return admin.page(request, "card", memory, title="Upload a character card", **shown)
