"""One NPC: its profile and persona, and uploading a character card."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from ..files.cards import apply_card, read_card
from ..files.file_kinds import MAX_FILE_BYTES
from ..files.textfiles import FileProblem
from ..memory.context import npc_of
from ..models import Memory
from .base import MergingForm, TextField, TimmyAdmin, on_reactor

MAX_PERSONA_CHARS = 100_000


class NpcForm(MergingForm):
    own_persona = TextField(
        required=False,
        max_length=MAX_PERSONA_CHARS,
        widget=forms.Textarea({"rows": 5, "class": "vLargeTextField"}),
        help_text="Its db.persona, which comes before any profile's. Clear it to use that one.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.npc = on_reactor(npc_of, self.instance)
        if "own_persona" not in self.fields:
            return
        if self.npc:
            self.initial["own_persona"] = on_reactor(lambda: str(self.npc.db.persona or ""))
        else:
            self.fields["own_persona"].disabled = True
            self.fields["own_persona"].help_text = "No NPC in the game has this memory at present."

    def save_persona(self) -> None:
        """For the reactor thread."""
        if "own_persona" in self.changed_data:
            self.npc.db.persona = self.cleaned_data["own_persona"] or None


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
