"""Entries from stored summaries, notes and sittings that are plain text and lists.

Databases before migration 0016, exports before version 3, and chat logs hold them so.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..text.sentences import sentences
from ..text.terms import terms
from . import echoes, edits, names
from .echoes import Source, content_words
from .lines import FAILED, Line, Role

NEAREST_LINES = 50  # with each word, among which a sentence's source is looked for
_RULE_FOR_ONE = re.compile(r"\bRule for (.{1,80}?) only: (?=\")")
_AUTHORS = {Role.PLAYER: "player", Role.NPC: "npc"}

Stored = Mapping[str, Any]


@dataclass(eq=False)
class Converted:
    fields: dict[str, Any]  # of an `Entry`, apart from its memory, conversation and audience
    sources: Sequence[Line]


@dataclass
class History:
    """One conversation's entries. `states` has, for each given, what it held and removed."""

    entries: list[Converted] = field(default_factory=list)
    states: list[tuple[list[Converted], list[Converted]]] = field(default_factory=list)


def history(
    states: Sequence[Stored],
    sittings: Sequence[Stored],
    lines: Sequence[Line],
    people: Mapping[int, str],
) -> History:
    """`states` are the conversation's checkpoints in order, and then the conversation itself."""
    archive, made = _Archive(lines, people), History()
    known: dict[object, Converted] = {}
    previous: list[Converted] = []
    for state in states:
        held = [*archive.notes(state, known), *archive.summary(state, known, previous)]
        is_edit = state.get("reason") == "edit"
        removed = [each for each in previous if is_edit and each not in held]
        # A note may also have ended between two checkpoints.
        removed = [each for each in removed if each.fields["status"] == "current"]
        made.states.append((held, removed))
        previous = held
    for entry in {each for _, removed in made.states for each in removed} - set(previous):
        entry.fields["status"] = "retired"
    for position, entry in enumerate(previous):
        entry.fields |= {"shelved": False, "position": position * (entry.fields["part"] != "note")}
    # Notes keep the order of their ids.
    made.entries = [*(each for each in known.values() if each not in previous), *previous]
    made.entries += map(archive.sitting, sittings)
    return made


def repeats(conversations: Sequence[Sequence[Line]]) -> Iterator[tuple[Line, Source]]:
    """Each reply with a line that it repeats, and each search result with a line that it quotes."""
    said = [line for lines in conversations for line in lines if line.role is not Role.TOOL]
    for lines in conversations:
        yield from echoes.in_transcript(lines)
        for result in (line for line in lines if line.tool == "search_memory"):
            if not result.text.startswith(("Found lines ", "Nothing found", FAILED)):
                quoted = (x for x in said if f"{x.name}: {x.text[:40]}" in result.text)
                for line in quoted:
                    yield result, Source(line.text, line.id, None, line.speaker, line.conversation)


class _Archive:
    def __init__(self, lines: Sequence[Line], people: Mapping[int, str]) -> None:
        self.lines, self.people = {line.number: line for line in lines}, people
        self.holding: dict[str, list[int]] = defaultdict(list)
        for line in lines:
            for word in content_words(line.text):
                self.holding[word].append(line.number)

    def notes(self, state: Stored, known: dict[object, Converted]) -> Iterator[Converted]:
        for note in state["notes"]:
            numbers, about = tuple(note.get("lines", ())), note.get("speaker")
            key = (note["kind"], note["text"], about, numbers)
            sources = [self.lines[number] for number in numbers if number in self.lines]
            # Without its player, one's request would bind everyone.
            if key not in known and len(sources) == len(numbers) and about in (None, *self.people):
                known[key] = self._entry("note", note["text"], sources, is_staffs=not numbers)
                known[key].fields |= {"kind": note["kind"][:255], "about_id": about}
                if not sources and about:
                    known[key].fields["text"] = names.link(
                        note["text"], {self.people[about]: about}
                    )
            if key in known:
                yield known[key]

    def summary(
        self, state: Stored, known: dict[object, Converted], previous: Sequence[Converted]
    ) -> Iterator[Converted]:
        staffs = {each.text for each in edits.sentences_in(state["staff_summary"])}
        staffs |= {part for text in staffs for part in sentences(text)}
        texts = {key: entry for key, entry in known.items() if entry in previous}
        earlier = {key: entry for key, entry in texts.items() if isinstance(key, str)}
        summary = _RULE_FOR_ONE.sub(r"Request of \1: ", state["summary"])
        for each in edits.sentences_in(summary, known=staffs | earlier.keys()):
            if each.text.startswith('Rule for all: "'):  # working memory has it, or it is over
                continue
            if each.text not in known:
                if is_staffs := each.text in staffs:
                    reworded = edits.rewordings(list(earlier), [each.text]).get(each.text, ())
                    sources = list({line for old in reworded for line in earlier[old].sources})
                else:
                    sources = self._sources_of(each.text, state)
                known[each.text] = self._entry("summary", each.text, sources, is_staffs=is_staffs)
            known[each.text].fields["kind"] = each.section
            known[each.text].fields["details"]["lead"] = each.lead
            yield known[each.text]

    def sitting(self, row: Stored) -> Converted:
        words = content_words(" ".join([row["summary"], *row["tags"]]))
        span = range(row["first_number"], min(row["last_number"], max(self.lines, default=0)) + 1)
        own = (x for n in span if (x := self.lines.get(n)) and x.speaker == row["speaker"])
        sources = [x for x in own if x.role is Role.PLAYER and words & content_words(x.text)]
        entry = self._entry("sitting", row["summary"], sources, is_staffs=False)
        details = {name: row[name] for name in ("tags", "updated", "first_number", "last_number")}
        entry.fields["details"] |= details
        entry.fields |= {"key": row["key"], "about_id": row["speaker"], "shelved": False}
        entry.fields |= {"said_at": row["last_at"], "confirmed_at": row["last_at"]}
        return entry

    def _sources_of(self, sentence: str, state: Stored) -> list[Line]:
        """The note that it quotes, or else the summarised lines that have most of its words."""
        for note in state["notes"]:
            start = note["text"].replace('"', "'")[:40]
            if f': "{start}' in sentence and note.get("name", "") in sentence:
                return [self.lines[n] for n in note.get("lines", ()) if n in self.lines]
        words, found = content_words(sentence), list[Line]()
        near: set[int] = set()
        for numbers in (self.holding.get(word, []) for word in words):
            end = bisect_right(numbers, state["covered_through"])
            near.update(numbers[max(0, end - NEAREST_LINES) : end])

        def merit(line: Line) -> tuple[int, ...]:
            shared = words & content_words(line.text) - set(terms(line.name))
            return len(shared), line.name in sentence, line.role is not Role.NPC, line.number

        while best := max(map(self.lines.__getitem__, near), key=merit, default=None):
            # One more word in common with a second line is chance.
            if merit(best)[0] < (2 if found else 1):
                break
            found.append(best)
            words -= content_words(best.text)
        return found

    def _entry(
        self, part: str, text: str, sources: Sequence[Line], *, is_staffs: bool
    ) -> Converted:
        speakers = {line.speaker for line in sources}
        called = {self.people[pk]: pk for pk in speakers if pk and pk in self.people}
        fields: dict[str, Any] = {
            "part": part,
            "text": names.in_entry(text, sources, called),
            "author": "staff" if is_staffs else "npc",
            "staff_edited": is_staffs,
            "details": {},
            "status": "current",
            "shelved": True,
        }
        if last := max(sources, key=lambda line: line.number, default=None):
            fields |= {"said_at": last.at, "confirmed_at": last.at}
            fields["author"] = _AUTHORS.get(last.role, "game")
            fields["about_id"] = last.speaker if len(speakers) == 1 else None
            fields["details"]["lines"] = sorted(line.number for line in sources)
        for line in () if is_staffs else sources:
            is_retold = part == "summary" or any(s in text for s in sentences(line.text))
            is_ended = line == last if part == "note" else is_retold
            if line.corrected and content_words(text) & content_words(line.text):
                fields["status"] = "retired"
                break
            if is_ended and (by := self.lines.get(line.outdated_by or 0)):
                fields |= {"status": "superseded", "ended_by_id": by.id}
        return Converted(fields, sources)
