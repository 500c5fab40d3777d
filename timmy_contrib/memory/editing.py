"""An edit of a conversation's summary and working memory, by staff or by game code."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..agent import edits
from ..agent.guardian import wording
from ..agent.notes import GOAL
from ..models import Checkpoint, Conversation, Entry, Part, Status
from ..text.text import one_line
from . import checkpoints, corrections, entries

ANYONE: Any = object()
SHELVED_SENTENCES = 200  # the newest, in case a compression has dropped one since it was shown


class Edit:
    """Each step changes only what differs from what the editor had `seen`, so news since stays.

    Use it inside a transaction, and end with `commit`. A rewording keeps the sources of what it
    rewords, and so is erased with them.
    """

    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self.changed: set[int] = set()  # conversations
        self.refused: list[str] = []  # rewordings of what has been erased or has ended since
        self._withdrawn: list[int] = []
        self._written: list[int] = []
        self._held = list(conversation.entries.current().named().order_by("position", "pk"))

    def summary(self, edited: str, *, seen: str) -> None:
        sentences = self.conversation.entries.filter(part=Part.SUMMARY, status=Status.CURRENT)
        shelved = sentences.filter(shelved=True).named().order_by("-pk")
        held = _by_text([*reversed(shelved[:SHELVED_SENTENCES]), *self._held], Part.SUMMARY)
        shown = {text: rows[-1] for text, rows in held.items() if not rows[-1].shelved}
        before = [each.text for each in edits.sentences_in(seen, known=held)]
        after = edits.sentences_in(edited, known={*before, *shown})
        places = {
            each.text: {"kind": each.section, "position": at, "details": {"lead": each.lead}}
            for at, each in enumerate(after)
        }
        self._move({shown[text]: places[text] for text in places.keys() & shown.keys()})
        removed = [text for text in before if text not in places]
        unchanged = {*before, *shown}
        added = {text: place for text, place in places.items() if text not in unchanged}
        self._replace(Part.SUMMARY, held, added, removed, edits.rewordings(removed, list(added)))

    def notes(
        self, kind: str, wanted: Sequence[str], *, seen: Sequence[str], owner: Any = ANYONE
    ) -> None:
        """`owner` is a speaker, or None for everyone. With `ANYONE`, new notes are for all."""
        rows = [e for e in self._held if e.kind == kind and owner in (ANYONE, e.about_id)]
        held, seen = _by_text(rows, Part.NOTE), list(map(one_line, seen))
        removed = [text for text in seen if text not in wanted]
        about = None if owner is ANYONE else owner
        standing = {text for text, same in held.items() if any(e.about_id == about for e in same)}
        added = [text for text in wanted if text not in seen and text not in standing]
        reworded = edits.rewordings(removed, added)
        if kind == GOAL and owner is ANYONE:
            # One goal was shown, so a player whose goal reads the same keeps theirs.
            latest = self.conversation.last_speaker
            held = {
                t: [max(same[::-1], key=lambda e: e.about_id == latest)] for t, same in held.items()
            }
            removed += [text for text in standing if added and text not in removed]
        elif kind == GOAL and removed:
            reworded = dict.fromkeys(added, removed)
        fields = {text: {"kind": kind, "about_id": about} for text in added}
        self._replace(Part.NOTE, held, fields, removed, reworded)

    def reword(self, entry: Entry, text: str) -> None:
        """One note or sentence, however little of it is left. An empty text removes it."""
        if text == (old := one_line(entry.rendered)):
            return
        place = {"kind": entry.kind, "position": entry.position}
        if entry.part == Part.SUMMARY:
            place["details"] = {"lead": entry.details.get("lead", "")}
        self._replace(
            entry.part, {old: [entry]}, {text: place} if text else {}, [old], {text: [old]}
        )

    def commit(self) -> Checkpoint | None:
        """None if nothing has changed."""
        if self.conversation.pk not in self.changed:
            return None
        reason = Checkpoint.Reason.EDIT
        return checkpoints.commit(self.conversation, reason, withdrawn=self._withdrawn)

    def _replace(
        self,
        part: str,
        held: Mapping[str, Sequence[Entry]],
        added: Mapping[str, dict[str, Any]],
        removed: Sequence[str],
        reworded: Mapping[str, Sequence[str]],
    ) -> None:
        drafts = {}
        for text, fields in added.items():
            if not held.keys() >= set(reworded.get(text, ())):
                self.refused.append(text)
                continue
            old = [held[each][-1] for each in reworded.get(text, ())]
            sources = list({line for entry in old for line in entry.sources.plain()})
            own = {"about_id": old[0].about_id} if len(old) == 1 else {}
            given = {**fields, **own, "text": text, "staff_edited": True}
            drafts[text] = entries.draft(self.conversation, part, sources, **given)
        written = dict(zip(drafts, entries.add(list(drafts.values())), strict=True))
        self._written += [entry.pk for entry in written.values()]
        for text in removed:
            successors = [written[new] for new in written if text in reworded.get(new, ())]
            for entry in held.get(text, ()):
                self._withdraw(entry, successors)
        if written:
            self.changed.add(self.conversation.pk)

    def _withdraw(self, entry: Entry, successors: Sequence[Entry]) -> None:
        self._withdrawn.append(entry.pk)
        self.changed.add(self.conversation.pk)
        if not successors:
            self.changed |= corrections.remove(entry)
            return
        new_text = " ".join(each.rendered for each in successors)
        if wording(new_text) != wording(entry.rendered):
            self.changed |= corrections.correct(entry, new_text=new_text, sparing=self._written)
        this = Entry.objects.filter(pk=entry.pk)
        this.update(status=Status.REWORDED, replaced_by=successors[0])

    def _move(self, places: Mapping[Entry, Mapping[str, Any]]) -> None:
        moved = []
        for entry, place in places.items():
            was = (entry.kind, entry.position, entry.details.get("lead", ""))
            entry.kind, entry.position = place["kind"], place["position"]
            entry.details |= place["details"]
            if (entry.kind, entry.position, entry.details["lead"]) != was:
                moved.append(entry)
                self.changed.add(self.conversation.pk)
        Entry.with_hidden.bulk_update(moved, ["kind", "position", "details"], batch_size=100)


def _by_text(rows: Iterable[Entry], part: str) -> dict[str, list[Entry]]:
    found: dict[str, list[Entry]] = {}
    for entry in (each for each in rows if each.part == part):
        found.setdefault(one_line(entry.rendered), []).append(entry)
    return found
