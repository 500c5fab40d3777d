"""Profiles, with the budget that their values give. `Profile.clean` says what is possible."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.widgets import FilteredSelectMultiple
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.views.decorators.http import require_POST

from .. import conf
from ..agent.budget import FULL_WINDOW, plan_budget
from ..llm import FallbackClient
from ..memory import profiles
from ..models import Memory, Profile
from . import charts
from .base import SHOWN, MergingForm, TextField, TimmyAdmin, may, url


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


class NpcsField(forms.ModelMultipleChoiceField):
    def clean(self, value: Any) -> list[int]:
        """Their ids. Django would build a query for each, and then load them all."""
        known = {str(pk): pk for pk in self.queryset.values_list("pk", flat=True)}
        if gone := [each for each in value if each not in known]:
            raise forms.ValidationError(
                self.error_messages["invalid_choice"], "invalid_choice", {"value": gone[0]}
            )
        return [known[each] for each in value]


def _checkboxes(help_text: str) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        required=False, widget=forms.CheckboxSelectMultiple, help_text=help_text
    )


class ProfileForm(MergingForm, forms.ModelForm):
    npcs = NpcsField(
        Memory.objects.order_by("name"),
        label="NPCs",
        required=False,
        widget=FilteredSelectMultiple("NPCs", is_stacked=False),
        help_text="An NPC has one profile, so choosing it here takes it from any other.",
    )
    extra_kinds = KindsField(
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "vLargeTextField"}),
        help_text='Your own kinds of working memory, one a line: "debts: who owes what". '
        "They add to those that it inherits.",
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
        self.old_name = self.instance.name
        self.naming = profiles.naming(self.old_name)
        assigned = self.instance.memories.all() if self.instance.pk else ()
        self.initial["npcs"] = [*assigned, *self.naming]
        if "scope" in self.fields:
            self.fields["scope"].help_text += " After a change, players keep what is their own."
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
    return str(tool.schema()["function"].get("description", "")).split("\n")[0]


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


_NOT_IN_THE_BUDGET = ("name", "is_default", "npcs")


def _group(title: str, description: str, *fields: str) -> tuple[str, dict[str, Any]]:
    return title, {"description": description, "fields": fields}


@admin.register(Profile)
class ProfileAdmin(TimmyAdmin):
    form = ProfileForm
    list_display = ("name", "is_default", "npc_count", "strategy", "scope")
    search_fields = ("name",)
    ordering = ("name",)
    change_list_template = "timmy/profiles.html"
    change_form_template = "timmy/profile.html"
    fieldsets = (
        _group(
            "Character",
            "Only the name is needed. An empty field inherits the value shown in grey, from "
            "code or settings. Changes apply from the next line that an NPC hears.",
            *("name", "persona", "is_default", "npcs"),
        ),
        _group(
            "Compression",
            "When old lines give way to a summary. They stay in the archive, and can be recalled.",
            *("scope", "strategy", "compress_at", "summary_threshold", "recent_messages"),
        ),
        _group(
            "Token budget",
            "The most that each part may take. Recent turns get the rest of the window.",
            *("summary_tokens", "working_memory_tokens", "recall_tokens", "recall_cutoff"),
            *("fact_tokens", "lore_tokens", "hearsay_tokens", "sight_tokens"),
            *("generation_reserve", "reply_tokens"),
        ),
        _group(
            "In the room",
            "What it notices, and how it answers.",
            *("conversation_seconds", "notice_actions", "disguises", "know_time", "poses"),
            *("greet_arrivals", "initiative_seconds"),
        ),
        _group(
            "What it remembers",
            "Working memory always holds the goal, files, decisions, errors and instructions.",
            *("extra_kinds", "long_term_memory", "regard", "take_instructions"),
        ),
        _group(
            "Model, tools and limits",
            "Endpoints are defined in settings, and chosen here by name.",
            *("endpoints", "temperature", "tools", "max_steps", "lines_per_minute"),
        ),
    )

    class Media:
        js = ("timmy/redraw.js",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add_profile")

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return may(request, "delete_profile")

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        users = Counter(profile.name for profile in profiles.in_use().values() if profile)
        for profile in listing.result_list:
            profile.users = users[profile.name]
        untuned = (name for name, profile in profiles.by_name().items() if not profile.pk)
        listing.untuned = {name: users[name] for name in sorted(untuned)}
        return listing

    def get_urls(self) -> list[URLPattern]:
        return [self.path_to("budget", require_POST(self.budget_view)), *super().get_urls()]

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if self.has_module_permission(request) and (problems := " ".join(conf.problems())):
            self.message_user(request, f"Mend the settings first. {problems}", messages.ERROR)
            return redirect(url("profile_changelist"))
        response = super().changeform_view(request, *args, **kwargs)
        if saved := getattr(request, "timmy_saved", None):
            self._warn_if_unused(request, saved)  # It reads every NPC, so not on the game's thread.
        return response

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], **options: Any
    ) -> HttpResponse:
        if profile := context["original"]:
            users = profiles.users_of(profile)
            context.update(users=users, with_own_persona=profiles.with_own_persona(users))
        form = context["adminform"].form
        context.update(_budget(form), in_code=form.code_name)
        return super().render_change_form(request, context, **options)

    def budget_view(self, request: HttpRequest) -> HttpResponse:
        """The panel for values that are not saved yet."""
        if not (self.has_add_permission(request) or self.has_change_permission(request)):
            raise PermissionDenied
        typed = request.POST.copy()
        typed.pop(SHOWN, None)
        return TemplateResponse(request, "timmy/budget.html", _budget(ProfileForm(typed)))

    def save_model(self, request: HttpRequest, obj: Profile, form: Any, change: bool) -> None:
        with profiles.changing() as warnings:
            obj.save()
            chosen = set(form.cleaned_data["npcs"])
            dropped = [memory for memory in form.initial["npcs"] if memory.pk not in chosen]
            profiles.rename(form.old_name, None, only=dropped)
            assigned = chosen - {memory.pk for memory in form.naming}
            obj.memories.exclude(pk__in=assigned).update(profile=None)
            Memory.objects.filter(pk__in=assigned).update(profile=obj)
            is_renamed = form.old_name not in ("", obj.name)
            if count := is_renamed and profiles.rename(form.old_name, obj.name):
                self.warn(
                    request,
                    f"NPCs whose db.timmy_profile has the new name now: {count}. Change it too in "
                    "prototypes and code that set the old one.",
                )
        self.warn(request, *warnings)
        request.timmy_saved = obj

    def _warn_if_unused(self, request: HttpRequest, obj: Profile) -> None:
        if not (users := profiles.users_of(obj)):
            self.warn(request, "No NPC uses this profile yet.")
        elif obj.own_persona and (own := profiles.with_own_persona(users)):
            self.warn(
                request,
                f"This persona does not hold for {profiles.listed(own)}: an NPC's own db.persona "
                "comes first. Edit or clear that on the NPC's page.",
            )

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django calls this for both of its pages that ask before deleting."""
        for profile in () if request.POST.get("post") else objs:
            if profile.name in conf.profiles():
                self.warn(
                    request,
                    f'"{profile}" is defined in code, so only what staff changed in it is deleted. '
                    "NPCs that were given it here or by command lose it; those that name it in "
                    "db.timmy_profile keep it.",
                )
            elif users := profiles.users_of(profile):
                self.warn(
                    request,
                    f'"{profile}" is in use by {profiles.listed(users)}. Without it they use the '
                    "default profile or settings, whose persona and scope may differ.",
                )
        return super().get_deleted_objects(objs, request)

    def delete_model(self, request: HttpRequest, obj: Profile) -> None:
        self.delete_queryset(request, Profile.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        with profiles.changing() as warnings:
            queryset.delete()
        self.warn(request, *warnings)

    @admin.display(description="NPCs")
    def npc_count(self, profile: Any) -> int:
        return int(profile.users)

    @admin.display(description="NPCs")
    def npcs(self, profile: Profile) -> str:
        """In place of the form's field, for staff who may only view."""
        return ", ".join(
            map(str, [*profile.memories.order_by("name"), *profiles.naming(profile.name)])
        )


def _budget(form: ProfileForm) -> dict[str, Any]:
    from ..game import tool_calls

    faults = [
        f"{form[name].label}: {' '.join(errors)}"
        for name, errors in form.errors.items()
        if name in form.fields and name not in _NOT_IN_THE_BUDGET
    ]
    if faults:
        return {"faults": faults}
    config = form.instance.config()
    window = FallbackClient(conf.endpoints(form.instance.endpoint_names)).known_window
    budget = plan_budget(config, window=window)
    schemas = [
        tool.schema() for name, tool in tool_calls.available().items() if name in config.tools
    ]
    bar = charts.of_config(config, budget, schemas)
    return {"config": config, "budget": budget, "bar": bar, "is_scaled": window < FULL_WINDOW}
