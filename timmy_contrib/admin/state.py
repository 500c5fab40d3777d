"""A conversation's summary and working memory: editing them, and their checkpoints."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django import forms
from django.core import signing

from ..agent import edits, note_owners
from ..agent.lines import Role
from ..agent.note_owners import Entries, Owner
from ..agent.notes import GOAL, KINDS, Note, Notes
from ..agent.snapshot import State
from ..agent.summary import sections
from ..memory import moderation
from ..memory.editing import Edit
from ..memory.players import with_names
from ..models import Checkpoint, Conversation, Entry
from ..models.entries import state_of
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


PAGE_CHECKPOINTS = 8
REWORDED_LIKENESS = 0.6
VERDICTS = {
    "accepted": "The model's first summary passed every check.",
    "retried": "The model's first summary failed a check, and a later one passed.",
    "repaired": "What the lines did not support was taken out of the model's summary.",
    "extracted": "The model gave no acceptable summary, so this is in the lines' own words.",
    "unchanged": "The lines held nothing to summarise.",
}


@dataclass(frozen=True)
class Piece:
    change: str  # "same", "removed" or "added"
    text: str


@dataclass(frozen=True)
class Step:
    checkpoint: Checkpoint
    is_current: bool
    meaning: str  # of the verdict
    summary: list[Piece]  # empty if it did not change
    notes: list[Piece]


@dataclass(frozen=True)
class CheckpointPage:
    steps: list[Step]
    older: int | None  # the `before` of the next page
    is_first: bool
    latest: int | None


def page_of(conversation: Conversation, *, before: int | None) -> CheckpointPage:
    rows = conversation.checkpoints.order_by("-pk")
    found = list((rows.filter(pk__lt=before) if before else rows)[: PAGE_CHECKPOINTS + 1])
    shown = found[:PAGE_CHECKPOINTS]
    listed = Entry.objects.filter(pk__in=[0, *{pk for each in found for pk in each.entries}])
    held = {entry.pk: entry for entry in with_names(listed.named())}
    states = [state_of(held[pk] for pk in each.entries if pk in held) for each in found] + [State()]
    steps = [
        Step(
            checkpoint=this,
            is_current=not before and this is found[0],
            meaning=VERDICTS.get(this.verdict, ""),
            summary=diff(previous.summary, state.summary),
            notes=_note_changes(previous, state),
        )
        for this, state, previous in zip(shown, states, states[1:], strict=False)
    ]
    older = shown[-1].pk if found != shown else None
    latest = rows.values_list("pk", flat=True).first()
    return CheckpointPage(steps, older, is_first=not before, latest=latest)


def diff(old: str, new: str) -> list[Piece]:
    """Line by line, and word by word where a line was only reworded."""
    if old == new:
        return []
    pieces = []
    for was, now in _runs(*([f"{row}\n" for row in text.splitlines()] for text in (old, new))):
        words = [re.findall(r"\n|[^\S\n]*\S+|[^\S\n]+", text) for text in (was, now)]
        is_reworded = SequenceMatcher(a=words[0], b=words[1]).ratio() > REWORDED_LIKENESS
        for before, after in _runs(*words) if is_reworded else [(was, now)]:
            changed = [Piece("removed", before), Piece("added", after)]
            pieces += [Piece("same", after)] if before == after else changed
    return [piece for piece in pieces if piece.text]


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        yield "".join(old[start:end]), "".join(new[new_start:new_end])


def _note_changes(previous: State, this: State) -> list[Piece]:
    old, new = (dict.fromkeys(map(_described, state.notes)) for state in (previous, this))
    removed = [Piece("removed", text) for text in old if text not in new]
    return removed + [Piece("added", text) for text in new if text not in old]


def _described(note: Note) -> str:
    whose = f" ({note.name})" if note.name else ""
    return f"{note_owners.label(note.kind, note.speaker)}{whose}: {note.text}"
