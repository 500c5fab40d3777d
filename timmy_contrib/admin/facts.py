"""Long-term facts with their sources, and the guardian's log."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from ..agent.facts import Kind
from ..agent.lore import LoreEntry
from ..models import AuditEntry, Fact
from .access import may, visible
from .base import BY_NPC, TimmyAdmin, link, url
from .merging import MergingForm

MOST_SHOWN = 20  # of a fact's sources, and of its log entries


LORE_FIELDS = ("topic", "keywords", "pinned", "lock", "aloud")


class KeywordsField(forms.CharField):
    def prepare_value(self, value: Any) -> str:
        return ", ".join(value) if isinstance(value, list) else str(value or "")

    def to_python(self, value: Any) -> Any:
        return [word.strip() for word in self.prepare_value(value).split(",") if word.strip()]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(initial) != self.to_python(data))


class FactForm(MergingForm):
    in_use = forms.BooleanField(
        required=False, help_text="Clear this to retire the fact. It is kept, but in no prompt."
    )

    class Meta:
        labels = {"memory": "NPC", "topic": "Subject"}
        help_texts = {
            "trusted": "Whether it came from staff.",
            "book": "In place of an NPC: all whose db.lore_books has this name know it.",
            "keywords": "Words that bring it up, with commas between them.",
            "pinned": "It is in every prompt.",
            "lock": "Such as tag(guild). It is then only for those who pass, and only in whispers.",
            "aloud": "Though locked, it may be used in a reply that others hear.",
        }
        widgets = {"text": forms.Textarea({"rows": 3, "class": "vLargeTextField"})}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["in_use"] = self.instance.status == Fact.Status.CURRENT
        if keywords := self.fields.get("keywords"):
            self.fields["keywords"] = KeywordsField(required=False, help_text=keywords.help_text)

    def entry(self) -> LoreEntry:
        given = self.cleaned_data
        options = {name: given[name] for name in ("text", "pinned", "lock", "aloud")}
        return LoreEntry(subject=given["topic"], keywords=tuple(given["keywords"]), **options)

    def owner(self) -> Any:
        return self.cleaned_data["memory"] or self.cleaned_data["book"]

    def clean(self) -> None:
        from ..memory import facts, lore

        super().clean()
        if self.errors:
            return
        try:
            if "lock" not in self.fields:
                facts.editing.checked(self.cleaned_data["text"])
                return
            entry = lore.checked(self.entry())
            if self.instance.pk:
                return
            if bool(self.cleaned_data["memory"]) == bool(self.cleaned_data["book"]):
                raise ValueError("Choose an NPC or name a book, and not both.")
            if lore.stored(self.owner()).current().filter(text=entry.text).exists():
                raise ValueError("This NPC or book has that lore already.")
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error


@admin.register(Fact)
class FactAdmin(TimmyAdmin):
    form = FactForm
    list_display = ("text", "npc", "kind", "speaker", "audience", "status", "confirmed_at")
    list_filter = (BY_NPC, "status", "kind", "audience", "book", "pinned")
    list_select_related = ("memory", "speaker")
    search_fields = ("text", "topic", "speaker__name")
    ordering = ("-pk",)
    change_form_template = "timmy/fact.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        return may(request, "add_fact")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        if obj and obj.kind == Kind.LORE:
            return ("npc", "kind", "source", "status", "changed_at")
        origin = ("npc", "kind", "topic", "speaker", "audience", "trusted", "staff_edited")
        return (*origin, "status", "said_at", "confirmed_at") if obj else ()

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        if obj is None:
            return ["memory", "book", "text", *LORE_FIELDS]
        editable = ["text", *(LORE_FIELDS if obj.kind == Kind.LORE else ())]
        editable += ["in_use"] if self.has_change_permission(request) else []
        return [*editable, *self.get_readonly_fields(request, obj)]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], **options: Any
    ) -> HttpResponse:
        if (fact := context["original"]) is None:
            return super().render_change_form(request, {**context, "title": "Add lore"}, **options)
        facts = visible(request, Fact.objects.all())
        context["successor"] = facts.filter(pk=fact.replaced_by_id).first()
        if may(request, "view_conversation"):
            context["sources"] = visible(request, fact.sources.order_by("-pk"))[:MOST_SHOWN]
        if may(request, "view_auditentry"):
            context["entries"] = visible(request, fact.audit.order_by("-pk"))[:MOST_SHOWN]
        return super().render_change_form(request, context, **options)

    def save_model(self, request: HttpRequest, obj: Fact, form: Any, change: bool) -> None:
        from ..memory import facts, lore

        by = request.user.get_username()
        retire = not form.cleaned_data["in_use"] if "in_use" in form.changed_data else None
        if not change:
            obj.pk = lore.add(form.owner(), form.entry(), by=by).pk
            return
        if obj.kind == Kind.LORE:
            saved = lore.edit(obj, retire=retire, by=by, **vars(form.entry()))
        else:
            saved = facts.edit_fact(obj, text=obj.text, retire=retire, by=by)
        if retire or "text" in form.changed_data:
            self.warn(request, *facts.editing.caveats(saved, retired=bool(retire)))

    @admin.display(description="NPC or book", ordering="memory__name")
    def npc(self, fact: Fact) -> str:
        return str(fact.memory or f"{fact.book} (book)")


@admin.register(AuditEntry)
class AuditEntryAdmin(TimmyAdmin):
    list_display = ("at", "npc", "outcome", "reason", "text", "speaker", "about")
    list_filter = (BY_NPC, "outcome", "kind")
    list_select_related = ("memory", "speaker", "line")
    search_fields = ("text", "reason", "speaker__name")
    ordering = ("-pk",)
    fields = (*list_display, "kind", "audience")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description="NPC")
    def npc(self, entry: AuditEntry) -> str:
        return str(entry.memory)

    @admin.display(description="see")
    def about(self, entry: AuditEntry) -> str | None:
        if entry.fact_id:
            return link(url("fact_change", entry.fact_id), "fact")
        if line := entry.line:
            page = url("conversation_change", line.conversation_id)
            return link(f"{page}?line={line.number}#archive", "line")
        return None
