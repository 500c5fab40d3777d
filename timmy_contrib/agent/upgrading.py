"""Entries from stored summaries, notes and sittings that are plain text and lists.

Databases before migration 0016, exports before version 3, and chat logs hold them so.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..text.references import holds
from ..text.sentences import sentences
from ..text.terms import terms
from . import echoes, edits, names
from .echoes import Source, content_words, lost_words
from .lines import Line, Role, quote

NEAREST_LINES = 50  # with each word, among which a sentence's source is looked for
QUOTED_CHARS = 60  # by which a line is known in a search result, which may cut it short
_RULE_FOR_ONE = re.compile(r"\bRule for (.{1,80}?) only: (?=\")")
_AUTHORS = {Role.PLAYER: "player", Role.NPC: "npc"}

Stored = Mapping[str, Any]
# By the id of a line, its words that staff have corrected, each with the id of that fact.
Wrong = Mapping[int, Mapping[str, int]]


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
    wrong: Wrong,
) -> History:
    """`states` are the conversation's checkpoints in order, and then the conversation itself."""
    archive, made = _Archive(lines, people, wrong), History()
    previous: dict[Converted, None] = {}
    for state in states:
        held = dict.fromkeys([*archive.notes(state), *archive.summary(state)])
        gone = (each for each in previous if state.get("reason") == "edit" and each not in held)
        # A note may also have ended between two checkpoints.
        made.states.append((list(held), [x for x in gone if x.fields["status"] == "current"]))
        previous = held
    for entry in {each for _, removed in made.states for each in removed} - previous.keys():
        entry.fields["status"] = "retired"
    for position, entry in enumerate(previous):
        entry.fields |= {"shelved": False, "position": position * (entry.fields["part"] != "note")}
    # Notes keep the order of their ids.
    made.entries = [*(each for each in archive.known.values() if each not in previous), *previous]
    made.entries += map(archive.sitting, sittings)
    return made


def repeats(
    conversations: Collection[Sequence[Line]], public: Collection[int] = ()
) -> Iterator[tuple[Line, Source]]:
    """Each reply with a line that it repeats, and each search result with a line that it quotes."""
    said = [line for lines in conversations for line in lines]
    near = (link for lines in conversations for link in echoes.in_transcript(lines))
    # An NPC's turns of phrase would make ten links of each reply, and are nobody's words.
    yield from dict.fromkeys(x for x in (*near, *echoes.from_afar(said, public)) if not x[1].by_npc)
    latest: dict[str, dict[object, Line]] = defaultdict(dict)
    for line in sorted(said, key=lambda line: (line.at, line.number)):
        if line.role is not Role.TOOL:
            latest[quote(line)[:QUOTED_CHARS]][line.conversation, line.speaker] = line
        elif line.tool == "search_memory":
            # Each row is a date, in the game's own wording, and then a line.
            starts = (found.end() for found in re.finditer(" ", line.text))
            for start in {line.text[at : at + QUOTED_CHARS].partition("\n")[0] for at in starts}:
                for x in latest.get(start, {}).values():
                    yield line, Source(x.text, x.id, None, x.speaker, x.conversation)


def gossip(
    lines: Sequence[Line], memories: Mapping[int, int], public: Collection[int]
) -> Iterator[tuple[Line, Source]]:
    """Each reply with what it repeats of another NPC's lines. `memories` is by conversation."""
    heard: dict[int, set[str]] = defaultdict(set)
    for line in (each for each in lines if each.role is not Role.NPC):
        heard[memories[line.conversation]] |= content_words(line.text)
    for reply, source in echoes.from_afar(lines, public):
        repeated = content_words(reply.text) & content_words(source.text)
        if repeated - heard[memories[reply.conversation]]:
            yield reply, source


def reworded_facts(log: Iterable[Stored]) -> dict[int, str]:
    """The first logged text of each fact that staff edited. Only the log tells of some."""
    first: dict[int, str] = {}
    edited = set()
    for row in log:
        first.setdefault(row["fact"], row["text"])
        if row["outcome"] == "edited":
            edited.add(row["fact"])
    return {fact: text for fact, text in first.items() if fact in edited}


def corrections(
    facts: Iterable[Stored], reworded: Mapping[int, str], links: Iterable[tuple[Line, Source]]
) -> Wrong:
    """The lines behind facts that staff retired or reworded, and the replies that repeat them."""
    wrong: dict[int, dict[str, int]] = defaultdict(dict)
    for fact in facts:
        pk: int = fact["id"]
        first = reworded.get(pk, fact["text"])
        lost = content_words(first) - content_words(fact["text"])
        if fact["status"] == "retired" and not fact["consolidation"]:
            lost |= content_words(fact["text"])
        for line in fact["sources"]:
            if words := lost & content_words(line.text):
                wrong[line.id] |= dict.fromkeys(words, pk)
            elif line.corrected and fact["staff_edited"]:  # The log no longer goes back so far.
                wrong[line.id] |= dict.fromkeys(lost_words(line.text, fact["text"]), pk)
    for reply, source in links:
        if (said := wrong.get(source.line or 0)) and (
            words := said.keys() & content_words(reply.text)
        ):
            wrong[reply.id] |= {word: said[word] for word in words}
    return dict(wrong)


class _Archive:
    def __init__(self, lines: Sequence[Line], people: Mapping[int, str], wrong: Wrong) -> None:
        self.lines, self.people, self.wrong = {line.number: line for line in lines}, people, wrong
        self.known: dict[object, Converted] = {}
        self.last_summary, self.last_sentences = "", set[str]()
        self.holding: dict[str, list[int]] = defaultdict(list)
        self.told: dict[int | None, list[int]] = defaultdict(list)  # by speaker
        for line in lines:
            for word in content_words(line.text):
                self.holding[word].append(line.number)
            if line.role is Role.PLAYER:
                self.told[line.speaker].append(line.number)

    def notes(self, state: Stored) -> Iterator[Converted]:
        for note in state["notes"]:
            numbers, about = tuple(note.get("lines", ())), note.get("speaker")
            key = (note["kind"], note["text"], about, numbers)
            sources = [self.lines[number] for number in numbers if number in self.lines]
            # Without its player, one's request would bind everyone.
            if len(sources) < len(numbers) or (about and about not in self.people):
                continue
            if key not in self.known:
                self.known[key] = self._entry("note", note["text"], sources, not numbers, about)
                self.known[key].fields |= {"kind": note["kind"][:255], "about_id": about}
            yield self.known[key]

    def summary(self, state: Stored) -> Iterator[Converted]:
        staffs = {each.text for each in edits.sentences_in(state["staff_summary"])}
        staffs |= {part for text in staffs for part in sentences(text)}
        summary = _RULE_FOR_ONE.sub(r"Request of \1: ", state["summary"])
        found = edits.sentences_in(summary, known=staffs | self.last_sentences)
        texts = {each.text for each in found}
        if state.get("reason") == "edit":  # The first release kept no other record of staff's.
            staffs |= {text for text in texts if text not in self.last_summary}
        reworded = edits.rewordings(sorted(self.last_sentences - texts), sorted(staffs & texts))
        self.last_summary, self.last_sentences = " ".join(summary.split()), set()
        for each in found:
            if each.text.startswith('Rule for all: "'):  # working memory has it, or it is over
                continue
            if each.text not in self.known and each.text in staffs:
                before = (self.known[old] for old in reworded.get(each.text, ()))
                sources = list({line for entry in before for line in entry.sources})
                self.known[each.text] = self._entry("summary", each.text, sources, True)
            elif each.text not in self.known:
                sources, about = self._sources_of(each.text, state)
                self.known[each.text] = self._entry("summary", each.text, sources, False, about)
            self.known[each.text].fields["kind"] = each.section
            self.known[each.text].fields["details"]["lead"] = each.lead
            self.last_sentences.add(each.text)
            yield self.known[each.text]

    def sitting(self, row: Stored) -> Converted:
        words = content_words(" ".join([row["summary"], *row["tags"]]))
        told = self.told[row["speaker"]]
        ends = (bisect_right(told, n) for n in (row["first_number"] - 1, row["last_number"]))
        own = map(self.lines.__getitem__, told[slice(*ends)])
        sources = [line for line in own if words & content_words(line.text)]
        entry = self._entry("sitting", row["summary"], sources, False, row["speaker"])
        entry.fields |= self._corrected(words, sources)
        details = {name: row[name] for name in ("tags", "updated", "first_number", "last_number")}
        entry.fields["details"] |= details
        entry.fields |= {"key": row["key"], "shelved": False}
        entry.fields |= {"said_at": row["last_at"], "confirmed_at": row["last_at"]}
        return entry

    def _sources_of(self, sentence: str, state: Stored) -> tuple[list[Line], int | None]:
        """The note that it quotes, or else the summarised lines that have most of its words.

        With no such line, it is put down to the player whom it names first.
        """
        for note in state["notes"]:
            start = note["text"].replace('"', "'")[:40]
            if f': "{start}' in sentence and note.get("name", "") in sentence:
                lines = [self.lines[n] for n in note.get("lines", ()) if n in self.lines]
                return lines, note.get("speaker")
        words, found = content_words(sentence), list[Line]()
        near: set[int] = set()
        for numbers in (self.holding.get(word, []) for word in words):
            end = bisect_right(numbers, state["covered_through"])
            near.update(numbers[max(0, end - NEAREST_LINES) : end])
        lines = [self.lines[number] for number in near]
        # A sentence names the players whom it retells, and a quotation does so before it begins.
        label = sentence.partition(': "')[0]
        called = {x.name: x.speaker for x in lines if x.role is Role.PLAYER and x.name in label}
        called |= {name: pk for pk, name in self.people.items() if name in label}
        named = [called[name] for name in sorted(called, key=label.index) if holds(label, name)]
        lines = [x for x in lines if x.speaker in named or x.role is not Role.PLAYER or not named]
        own_words = {line: content_words(line.text) - set(terms(line.name)) for line in lines}

        def merit(line: Line) -> tuple[int, ...]:
            shared = words & own_words[line]
            return len(shared), line.role is not Role.NPC, line.speaker in named, line.number

        while best := max(lines, key=merit, default=None):
            # One more word in common with a second line is chance.
            if merit(best)[0] < (2 if found else 1):
                break
            found.append(best)
            words -= own_words[best]
        return found, None if found else next(iter(named), None)

    def _entry(
        self, part: str, text: str, sources: Sequence[Line], by_staff: bool, about: Any = None
    ) -> Converted:
        speakers = {line.speaker for line in sources} or {about}
        called = {self.people[pk]: pk for pk in speakers if pk and pk in self.people}
        fields: dict[str, Any] = {
            "part": part,
            "text": names.in_entry(text, sources, called),
            "about_id": next(iter(called.values()), None) if len(speakers) == 1 else None,
            "author": "staff" if by_staff else "npc",
            "staff_edited": by_staff,
            "details": {},
            "status": "current",
            "shelved": True,
        }
        if last := max(sources, key=lambda line: line.number, default=None):
            fields |= {"said_at": last.at, "confirmed_at": last.at}
            fields["author"] = _AUTHORS.get(last.role, "game")
            fields["details"]["lines"] = sorted(line.number for line in sources)
        for line in () if by_staff else sources:
            if by := self.lines.get(line.outdated_by or 0):
                is_retold = part == "summary" or any(s in text for s in sentences(line.text))
                if line == last if part == "note" else is_retold:
                    fields |= {"status": "superseded", "ended_by_id": by.id}
        if not by_staff:
            fields |= self._corrected(content_words(text), sources)
        return Converted(fields, sources)

    def _corrected(self, words: set[str], sources: Sequence[Line]) -> dict[str, Any]:
        """What repeats a corrected fact is retired in its name, and so is restored with it."""
        wrong = (self.wrong.get(line.id, {}) for line in sources)
        facts = [each[word] for each in wrong for word in words & each.keys()]
        return {"status": "retired", "replaced_by_id": min(facts)} if facts else {}
