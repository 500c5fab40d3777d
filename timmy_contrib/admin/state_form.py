"""Editing the summary and working memory of a conversation that goes on meanwhile."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core import signing

from ..agent import edits, note_owners
from ..agent.lines import Role
from ..agent.note_owners import Entries, Owner
from ..agent.notes import GOAL, KINDS, Notes
from ..agent.summary import sections
from ..memory import moderation
from ..memory.editing import Edit
from ..models import Conversation
from ..text.text import Counter, one_line

MAX_SUMMARY_CHARS = 20_000
LATEST_LINES = 30  # whoever spoke in these can be given a goal
_SALT = "timmy.state"

Group = tuple[Owner, str, Entries]  # with the owner's name


def _groups(
    conversation: Conversation, notes: Notes, extra_kinds: Iterable[str], reader: Any
) -> list[Group]:
    """The fields to offer: each player's goal and entries, the reader's first, and everyone's."""
    owners = note_owners.by_owner(notes)
    latest = conversation.lines.filter(
        number__gt=conversation.last_number - LATEST_LINES, role=Role.PLAYER, redacted=False
    )
    ids = list(dict.fromkeys([*owners, *latest.values_list("speaker", flat=True)]))
    speakers = conversation.memory.speakers.filter(pk__in=ids)
    rows = speakers.values_list("pk", "name", "character__db_account")
    groups: list[Group] = [
        (pk, name, {GOAL: [], **owners.get(pk, {})})
        for pk, name, _ in sorted(rows, key=lambda row: (row[2] != reader.pk, ids.index(row[0])))
    ]
    empty: Entries = {kind: [] for kind in (*KINDS, *extra_kinds)}
    groups.append((None, "", {**empty, **owners.get(None, {})}))
    return groups


class StateForm(forms.Form):
    """It carries the state that it showed, so that only what staff changed is saved."""

    shown = forms.CharField(widget=forms.HiddenInput)
    summary = forms.CharField(
        required=False, max_length=MAX_SUMMARY_CHARS, widget=forms.Textarea({"rows": 8})
    )

    def __init__(
        self, conversation: Conversation, extra_kinds: Iterable[str], reader: Any, data: Any
    ) -> None:
        super().__init__(data and data.copy(), label_suffix="")
        self.current, self.refused = conversation.state(), 0
        groups = _groups(conversation, self.current.notes, extra_kinds, reader)
        state = {"summary": self.current.summary, "groups": groups}
        try:
            self.state = signing.loads(self.data.get("shown", ""), salt=_SALT)
        except signing.BadSignature:
            self.state = state
            self.data["shown"] = ""
        self.fields["shown"].error_messages["required"] = "Reload the page, then edit again."
        self.initial = {"shown": _sealed(state), "summary": state["summary"]}
        for owner, _, entries in self.state["groups"]:
            for kind, texts in entries.items():
                self.fields[_field(owner, kind)] = forms.CharField(
                    label=note_owners.label(kind, owner),
                    required=False,
                    initial="\n".join(texts),
                    widget=forms.Textarea({"rows": min(len(texts) + (kind != GOAL), 6) or 1}),
                )

    def note_groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [
            (name, [self[_field(owner, kind)] for kind in entries])
            for owner, name, entries in self.state["groups"]
        ]

    @property
    def is_summary_edited(self) -> bool:
        return _tidy(self["summary"].value() or "") != _tidy(self.state["summary"])

    def tokens(self, count: Counter) -> dict[str, int]:
        """Of the summary as typed, and of staff's sentences in it."""
        learned = {each.text for each in self.current.sentences if not each.by_staff}
        seen = {each.text for each in edits.sentences_in(self.state["summary"], known=learned)}
        staffs = {each.text for each in self.current.sentences if each.by_staff}
        typed = _tidy(self["summary"].value() or "")
        written = sections.write(
            each for each in edits.sentences_in(typed, known=seen) if each.text not in seen - staffs
        )
        return {"staff": count(written) if written else 0, "all": count(typed) if typed else 0}

    def save(self, conversation_id: int) -> bool:
        """For the game's thread. Whether anything changed; a refusal is added to `errors`."""
        with moderation.editing(conversation_id) as edit:
            changes = self._changed_notes(edit)
            if self.errors:
                self.data["shown"] = _sealed(self.state)
                return False
            if self.is_summary_edited:
                edit.summary(_tidy(self.cleaned_data["summary"]), seen=self.state["summary"])
            for owner, kind, wanted, seen in changes:
                edit.notes(kind, wanted, seen=seen, owner=owner)
        self.refused += len(edit.refused)
        return bool(edit.changed)

    def _changed_notes(self, edit: Edit) -> list[tuple[Owner, str, list[str], list[str]]]:
        now, changes = note_owners.by_owner(edit.conversation.state().notes), []
        known = {None, *edit.conversation.memory.speakers.values_list("pk", flat=True)}
        for owner, _, entries in self.state["groups"]:
            for kind, seen in entries.items():
                field, held = _field(owner, kind), now.get(owner, {}).get(kind, [])
                try:
                    wanted = edits.checked_texts(kind, self.cleaned_data[field].split("\n"))
                except ValueError as error:
                    self.add_error(field, str(error))
                    continue
                if wanted == [one_line(text) for text in seen]:
                    continue
                if owner not in known:
                    self.refused += 1
                elif kind == GOAL and held and held not in (seen, wanted):
                    entries[kind] = held
                    newer = f"Meanwhile this goal changed to “{'; '.join(held)}”."
                    self.add_error(field, f"{newer} Save again to use yours.")
                else:
                    changes.append((owner, kind, wanted, seen))
        return changes


def _field(owner: Owner, kind: str) -> str:
    return f"notes{owner or ''}-{kind}"


def _sealed(state: dict[str, Any]) -> str:
    return str(signing.dumps(state, salt=_SALT, compress=True))


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
