"""The profile's form. Which values are possible is for `Profile.clean` to say."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib.admin.widgets import FilteredSelectMultiple

from .. import conf
from ..models import Memory, Profile
from .merging import MergingForm, TextField


class KindsField(forms.CharField):
    """One `name: meaning` a line; or JSON, as pasted from settings."""

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return "\n".join(f"{name}: {meaning}" for name, meaning in value.items())
        return value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return (self.prepare_value(initial) or "").split() != (data or "").split()

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        if text.startswith("{"):
            try:
                return json.loads(text)
            except (ValueError, RecursionError) as error:
                raise forms.ValidationError(f"This is not valid JSON: {error}.") from error
        kinds = {}
        for number, line in enumerate(text.splitlines(), 1):
            if not line.strip():
                continue
            name, colon, meaning = (piece.strip() for piece in line.partition(":"))
            if not colon:
                raise forms.ValidationError(f'Line {number} must read like "debts: who owes what".')
            if name in kinds:
                raise forms.ValidationError(f"Line {number} repeats the kind {name}.")
            kinds[name] = meaning
        return kinds


def _checkboxes(help_text: str) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text=help_text
    )


class ProfileForm(MergingForm):
    npcs = forms.ModelMultipleChoiceField(
        Memory.objects.order_by("name"),
        label="NPCs",
        required=False,
        widget=FilteredSelectMultiple("NPCs", is_stacked=False),
        help_text="An NPC has one profile, so choosing it here takes it from any other.",
    )
    extra_kinds = KindsField(
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "vLargeTextField"}),
        help_text='Your own kinds of working memory, one a line: "debts: who owes what".',
    )
    tools = _checkboxes("What the NPC may do. With none ticked it has the TOOLS of settings.")
    endpoints = _checkboxes("Tried in the order of settings. With none ticked, all are used.")

    class Meta:
        model = Profile
        fields = "__all__"
        field_classes = {"persona": TextField}
        widgets = {"persona": forms.Textarea({"rows": 5, "class": "vLargeTextField"})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        from ..game import tool_calls

        super().__init__(*args, **kwargs)
        # A new one has its name from the link that tunes a profile of the code's.
        named = self.initial.get("name")
        self.code_name = named if named in conf.profiles() else ""
        if self.code_name:
            self.instance.name = self.code_name
        if self.instance.pk:
            self.initial["npcs"] = list(self.instance.memories.all())
        if "scope" in self.fields:
            self.fields[
                "scope"
            ].help_text += (
                " After a change, NPCs start afresh: earlier conversations reach no prompt."
            )
        self._offer(
            "tools", {name: _describe(tool) for name, tool in tool_calls.available().items()}
        )
        windows = {each.name: f"window of {each.context_window:,}" for each in conf.endpoints()}
        self._offer("endpoints", windows)
        for name, value in vars(self.instance.base.config).items():
            if name in self.fields:
                _show_inherited(self.fields[name], value)
        if self.instance.base.endpoints and "endpoints" in self.fields:
            used = ", ".join(self.instance.base.endpoints)
            self.fields["endpoints"].help_text = f"With none ticked it has those in code: {used}."

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name.lower() == "none" and name != self.instance.name:
            raise forms.ValidationError(
                'Choose another name: "timmy/profile <npc> = none" takes a profile away.'
            )
        return name

    def _offer(self, name: str, known: dict[str, str]) -> None:
        """A choice that has gone from settings stays in sight, so that it is not lost unseen."""
        if name in self.fields:
            gone = (each for each in getattr(self.instance, name) if each not in known)
            choices = {**known, **dict.fromkeys(gone, "no longer in settings")}
            self.fields[name].choices = [(key, f"{key}: {note}") for key, note in choices.items()]


def _describe(tool: Any) -> str:
    return str(tool.schema["function"].get("description", "")).split("\n")[0]


def _show_inherited(field: forms.Field, value: Any) -> None:
    if isinstance(field, forms.MultipleChoiceField):
        field.help_text += f" Those are: {', '.join(value) or 'none'}."
    elif isinstance(field, forms.NullBooleanField):
        inherit = f"Inherit ({'yes' if value else 'no'})"
        field.widget.choices = [("unknown", inherit), ("true", "Yes"), ("false", "No")]
    elif isinstance(field, forms.ChoiceField):
        field.choices = [("", f"Inherit ({value})"), *list(field.choices)[1:]]
    else:
        field.widget.attrs["placeholder"] = "off" if value is None else field.prepare_value(value)
