"""An NPC's own page: its profile, and the persona that it has in `db.persona`."""

from typing import Any

from django import forms

from .base import on_reactor
from .merging import MergingForm, TextField

MAX_PERSONA_CHARS = 100_000


class NpcForm(MergingForm):
    own_persona = TextField(
        required=False,
        max_length=MAX_PERSONA_CHARS,
        widget=forms.Textarea({"rows": 5, "class": "vLargeTextField"}),
        help_text="Its db.persona, which comes before any profile's. Clear it to use that one.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        from ..memory.context import npc_of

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
