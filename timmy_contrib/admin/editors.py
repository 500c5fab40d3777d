"""The forms that open on an NPC's page, for an entry or a piece of lore. For the game's thread."""

import re
from dataclasses import replace
from typing import Any

from django import forms
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from evennia.typeclasses.tags import Tag

from ..agent import edits
from ..agent.lore import LoreEntry
from ..memory import facts, game_notes, lore, moderation, players, profiles
from ..models import Entry, Lore, Memory, Part, Status
from ..text.text import one_line
from .base import MergingForm, TextField, may, number_in, require, visible

MOST_SHOWN = 20  # of its sources, and of its log entries
# Whose rights hold for each part: `view_fact` and `change_fact` for a fact, and so on.
RIGHTS = {Part.FACT: "fact", Part.GAME_NOTE: "speaker"} | dict.fromkeys(
    (Part.NOTE, Part.SUMMARY, Part.SITTING), "conversation"
)
_PERMISSION = re.compile(r"\bp?perm(?:_above)?\( ?([^(),]+?) ?\)")


def open_for(request: HttpRequest, memory: Memory | None, data: Any) -> "Editor | None":
    """The one that `?entry=` or `?lore=` asks for. None if its row is gone, or is a whisper."""
    by = request.user.get_username()
    if request.GET.get("lore") == "new":
        require(request, "add_fact")
        return LoreEditor(Lore(memory=memory), data, by=by)
    if "lore" in request.GET:
        require(request, "view_fact")
        rows = Lore.objects.filter(Q(memory=memory) | Q(memory=None))
        row = rows.filter(pk=number_in(request.GET, "lore")).first()
        return row and LoreEditor(row, data, by=by)
    rows = visible(request, Entry.objects.filter(memory=memory).named())
    if entry := rows.filter(pk=number_in(request.GET, "entry")).first():
        require(request, f"view_{RIGHTS[entry.part]}")
    return entry and EntryEditor(entry, data, by=by)


class Editor(MergingForm, forms.Form):
    text = TextField(widget=forms.Textarea({"rows": 3}))
    right = "change_fact"
    logged_on: Any = None  # whose history notes a change; facts and lore have the guardian's log

    def __init__(self, row: Any, data: Any, *, by: str, **initial: Any) -> None:
        super().__init__(data, initial=initial)
        self.row, self.by = row, by

    @property
    def retire(self) -> bool | None:
        return not self.cleaned_data["in_use"] if "in_use" in self.changed_data else None

    def clean(self) -> None:
        try:
            if not self.errors:
                self.check()
        except ValueError as error:
            raise forms.ValidationError(str(error)) from error

    def check(self) -> None:
        """Raises `ValueError`."""

    def provenance(self, request: HttpRequest) -> dict[str, Any]:
        if not (self.row.pk and may(request, "view_auditentry")):
            return {}
        return {"log": visible(request, self.row.audit.order_by("-pk"))[:MOST_SHOWN]}


class EntryEditor(Editor):
    in_use = forms.BooleanField(
        required=False, help_text="Clear this to retire it. It is kept, but in no prompt."
    )

    def __init__(self, row: Entry, data: Any, *, by: str) -> None:
        is_current = row.status == Status.CURRENT
        super().__init__(row, data, by=by, text=row.rendered, in_use=is_current)
        self.title = ", ".join(filter(None, (row.get_part_display(), players.state_of(row))))
        self.right = f"change_{RIGHTS[row.part]}"
        self.logged_on = row.conversation
        if row.part == Part.GAME_NOTE:
            self.logged_on = row.about
            in_use = self.fields["in_use"]
            in_use.help_text = "Clear this to remove it. Game code may write it again."

    @property
    def is_fixed(self) -> bool:
        """Only a fact can be brought back here, and a sitting follows from its lines."""
        row = self.row
        return bool(row.part == Part.SITTING or (row.part != Part.FACT and players.state_of(row)))

    def check(self) -> None:
        row, text = self.row, self.cleaned_data["text"]
        if self.is_fixed:
            raise ValueError("This is no longer in use, or cannot be edited. Nothing was saved.")
        if "text" not in self.changed_data:
            return
        if row.part == Part.FACT:
            facts.checked(text)
        elif row.part == Part.GAME_NOTE:
            game_notes.checked(text)
        else:
            edits.checked_texts(row.kind or row.part, [text])

    @transaction.atomic
    def save(self) -> list[str]:
        """Returns warnings."""
        row, text = self.row, one_line(self.cleaned_data["text"])
        if row.part == Part.FACT:
            reworded = text if "text" in self.changed_data else None
            saved = facts.edit(row, text=reworded, retire=self.retire, by=self.by)
            if self.retire or reworded:
                return facts.caveats(saved, retired=bool(self.retire))
        elif row.part == Part.GAME_NOTE:
            row.delete()
            if not self.retire:
                game_notes.keep(row.about, text, key=row.key, whispered=row.audience == "whisper")
        else:
            with moderation.editing(row.conversation_id) as edit:
                edit.reword(row, "" if self.retire else text)
        return []

    def provenance(self, request: HttpRequest) -> dict[str, Any]:
        found = super().provenance(request)
        successors = visible(request, Entry.objects.filter(pk=self.row.replaced_by_id or 0))
        readable = [part for part, right in RIGHTS.items() if may(request, f"view_{right}")]
        found["successor"] = successors.filter(part__in=readable).first()
        if may(request, "view_conversation"):
            found["sources"] = visible(request, self.row.sources.order_by("-pk"))[:MOST_SHOWN]
        return found


class KeywordsField(forms.CharField):
    def prepare_value(self, value: Any) -> str:
        return ", ".join(value) if isinstance(value, list | tuple) else str(value or "")

    def to_python(self, value: Any) -> Any:
        return tuple(word.strip() for word in self.prepare_value(value).split(",") if word.strip())

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(self.to_python(initial) != self.to_python(data))


class LoreEditor(Editor):
    book = forms.CharField(
        required=False, help_text="All whose db.lore_books has this name know it."
    )
    subject = forms.CharField(required=False)
    keywords = KeywordsField(
        required=False, help_text="Words that bring it up, with commas between."
    )
    lock = forms.CharField(
        required=False,
        help_text="Such as tag(guild). It is then only for those who pass, and only in whispers.",
    )
    aloud = forms.BooleanField(
        required=False, help_text="Though locked, it may be used in a reply that others hear."
    )
    pinned = forms.BooleanField(required=False, help_text="It is in every prompt.")
    in_use = EntryEditor.base_fields["in_use"]

    def __init__(self, row: Lore, data: Any, *, by: str) -> None:
        initial = vars(row.entry()) | {"keywords": row.keywords, "in_use": not row.retired}
        super().__init__(row, data, by=by, **initial)
        self.title = f"Lore {row.pk}" + f", in the book {row.book}" * bool(row.book)
        del self.fields["book" if row.pk else "in_use"]
        if not row.pk:
            self.title, self.right = "Add lore", "add_fact"
            self.fields["book"].required = not row.memory_id
            self.fields["book"].help_text += " Empty for this NPC alone." * bool(row.memory_id)

    def changes(self) -> dict[str, Any]:
        names = vars(self.row.entry()).keys() & self.changed_data
        return {name: self.cleaned_data[name] for name in names}

    def check(self) -> None:
        if not (changes := self.changes()):
            return
        for name, is_lock in (("keywords", lore.looks_like_lock), ("text", lore.has_lock)):
            if name in changes and is_lock(self[name].data):
                self.add_error(name, "This looks like a lock, and would not work as one. Use Lock.")
        if self.errors:
            return
        entry = lore.checked(replace(self.row.entry(), **changes))
        if (
            not self.row.pk
            and lore.stored(self._owner()).current().filter(text=entry.text).exists()
        ):
            raise ValueError("This NPC or book has that lore already.")

    def save(self) -> list[str]:
        """Returns warnings."""
        if self.row.pk:
            row = lore.edit(self.row, retire=self.retire, by=self.by, **self.changes())
        else:
            row = lore.add(self._owner(), LoreEntry(**self.changes()), by=self.by)
        warnings = [
            f"Nobody has the permission {name}, and it is no rank. Check its spelling."
            for name in _PERMISSION.findall(row.lock)
            if not _is_a_permission(name)
        ]
        read = {book for books in profiles.lists_of("lore_books").values() for book in books}
        if row.book and row.book not in read:
            warnings.append(
                f"No NPC reads the book {row.book} yet: none has it in db.lore_books. "
                f"Books that are read: {', '.join(sorted(read)) or 'none'}."
            )
        return warnings

    def _owner(self) -> Any:
        return self.cleaned_data["book"] or self.row.memory


def _is_a_permission(name: str) -> bool:
    """A game can make up its own, so one that nobody has yet is no fault."""
    is_rank = name.lower().removesuffix("s") in map(str.lower, settings.PERMISSION_HIERARCHY)
    return is_rank or Tag.objects.filter(db_key__iexact=name, db_tagtype="permission").exists()
