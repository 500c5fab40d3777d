"""Editing the summary and working memory of a conversation that goes on meanwhile."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core import signing

from ..agent import note_edits, note_owners, summary_edits, working_memory
from ..agent.lines import Role
from ..agent.note_owners import Entries, Owner
from ..agent.notes import GOAL, KINDS, Notes
from ..memory import editing
from ..models import Conversation
from ..text.text import Counter, one_line

MAX_SUMMARY_CHARS = 20_000
LATEST_LINES = 30  # whoever spoke in these can be given a goal
_SALT = "timmy.state"

Group = tuple[Owner, str, Entries]  # with the owner's name


def state_of(conversation: Conversation, extra_kinds: Iterable[str], reader: Any) -> dict[str, Any]:
    """The fields to offer: each player's goal and entries, the reader's first, and everyone's."""
    owners = note_owners.by_owner(working_memory.load(conversation.notes))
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
    return {"summary": conversation.summary, "groups": groups}


class StateForm(forms.Form):
    """It carries the state that it showed, so that only what staff changed is saved."""

    shown = forms.CharField(widget=forms.HiddenInput)
    summary = forms.CharField(
        required=False, max_length=MAX_SUMMARY_CHARS, widget=forms.Textarea({"rows": 8})
    )

    def __init__(self, state: dict[str, Any], data: Any = None) -> None:
        super().__init__(data and data.copy(), label_suffix="")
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

    def summary_for(self, conversation: Conversation) -> str:
        """What saving would make of the conversation's summary as it is now."""
        typed, seen = _tidy(self["summary"].value() or ""), self.state["summary"]
        if typed == _tidy(seen):
            return str(conversation.summary)
        return summary_edits.rebased(typed, seen=seen, now=conversation.summary)

    def tokens(self, conversation: Conversation, count: Counter) -> dict[str, int]:
        summary = self.summary_for(conversation)
        written = summary_edits.written_by_staff(
            summary, summary=conversation.summary, staff=conversation.staff_summary
        )
        return {"staff": count(written) if written else 0, "all": count(summary) if summary else 0}

    def save(self, conversation_id: int) -> bool:
        """For the reactor thread. Whether anything changed; a refusal is added to `errors`."""
        conversation = editing.current_context(conversation_id).conversation
        current = working_memory.load(conversation.notes)
        summary = self.summary_for(conversation)
        self._check_summary(conversation, summary)
        notes = self._edited(current)
        if self.errors:
            self.data["shown"] = _sealed(self.state)
        elif (summary, notes) != (conversation.summary, current):
            editing.edit(conversation_id, summary=summary, notes=notes)
            return True
        return False

    def _check_summary(self, conversation: Conversation, merged: str) -> None:
        typed, now = self.cleaned_data["summary"], conversation.summary
        if summary_edits.clashes(typed, seen=self.state["summary"], now=now):
            self.state["summary"], self.data["summary"] = now, merged
            self.add_error(
                "summary",
                "What you changed has itself changed since you loaded the page. The box now holds "
                "your sentences and the newer summary: check it, then save again.",
            )

    def _edited(self, notes: Notes) -> Notes:
        now = note_owners.by_owner(notes)
        for owner, name, entries in self.state["groups"]:
            for kind, seen in entries.items():
                field, held = _field(owner, kind), now.get(owner, {}).get(kind, [])
                wanted = list(filter(None, map(one_line, self.cleaned_data[field].split("\n"))))
                if wanted == [one_line(text) for text in seen]:
                    continue
                if kind == GOAL and held not in (seen, wanted):
                    entries[kind] = held
                    newer = f"changed to “{'; '.join(held)}”" if held else "ended"
                    self.add_error(field, f"Meanwhile this goal {newer}. Save again to use yours.")
                    continue
                try:
                    notes = note_edits.with_entries(
                        notes, kind, wanted, seen=seen, owner=owner, name=name
                    )
                except ValueError as error:
                    self.add_error(field, str(error))
        return notes


def _field(owner: Owner, kind: str) -> str:
    return f"notes{owner or ''}-{kind}"


def _sealed(state: dict[str, Any]) -> str:
    return str(signing.dumps(state, salt=_SALT, compress=True))


def _tidy(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
