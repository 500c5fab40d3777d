"""Putting a summary together from working memory, the new entries and the previous summary."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest

from ...text.cues import FIRST_PERSON
from ...text.paths import find_paths
from ...text.references import amounts, holds, references
from ...text.sentences import is_question, passages, sentences
from ...text.terms import is_small_talk, terms
from ...text.text import Counter, clip
from .. import notes as kinds
from ..lines import Line, Role, speech
from ..notes import Note, Notes
from ..working_memory import by_importance
from .sections import (
    CONTEXT,
    DECISIONS,
    FILES,
    GOAL,
    NEXT_STEPS,
    PROGRESS,
    SummaryEntry,
    fit,
    quotation,
    write,
)

# The model's sentences that passed, each with the lines that bear it out.
Told = Mapping[SummaryEntry, Sequence[Line]]

_NOTES_SHARE = 0.65  # of the budget goes to working memory first; the story needs the rest
_EVENTS_SHARE = 0.4  # and before that, to the latest of what the game says has happened
_QUOTED_CHARS = 200
_SHORTEST_ENTRY_TOKENS = 8

# Kind of note: its section, and its label with and without a player's name.
_COPIES = {
    kinds.GOAL: (GOAL, "{}", "Everyone"),
    kinds.DECISIONS: (DECISIONS, "{}", "Everyone"),
    kinds.PLANS: (NEXT_STEPS, "{}", "Everyone"),
    kinds.ERRORS: (CONTEXT, "Open error", "Open error"),
    kinds.INSTRUCTIONS: (CONTEXT, "Request of {}", "Request of a player"),
    kinds.PROMISES: (CONTEXT, "Promised to {}", "Promised"),
}
_EVENT = "Event"
_GAMES_LABEL = re.compile(rf"(?:{_EVENT}|Used \w+(?<!\bsaid)): ")
LABEL_TERMS = frozenset(terms(f"{_EVENT} used said"))  # Code wrote these, and no player.
_COPY_LABEL = re.compile(r"(?:Open error|Promised): |(?:Request of|Promised to) ")


def carried_over(
    summary: Sequence[SummaryEntry], *, max_tokens: int, count: Counter
) -> list[SummaryEntry]:
    """The previous summary without its retellings of working memory, which are made anew."""
    # The budget may have shrunk, and one sentence must not leave the others no room.
    return [
        replace(entry, text=clip(entry.text, max_tokens=max_tokens // 2, count=count))
        for entry in summary[: max(100, max_tokens // _SHORTEST_ENTRY_TOKENS)]
        if not _copies_a_note(entry)
    ]


def merge(
    old: Sequence[SummaryEntry],
    told: Told,
    lines: Sequence[Line],
    notes: Notes,
    *,
    max_tokens: int,
    count: Counter,
) -> list[SummaryEntry]:
    """What neither a note nor the model's sentences hold is quoted, as far as there is room."""
    short = partial(clip, max_tokens=max(max_tokens // 4, 12), count=count)
    learned = (note for note in notes if not note.by_staff)
    copies = {n: _copy(n, short(n.text)) for n in learned if n.kind in (*_COPIES, kinds.FILES)}
    noted = [copies[note] for note in by_importance(tuple(copies))]

    # Working memory drops a goal, decision or error once it is over. A retelling would stay.
    held = {n.text: n.lines for n in copies if n.kind != kinds.FILES}
    new = [
        _attributed(entry, sources)
        for entry, sources in told.items()
        if not all(_is_held(entry.text, line, held) for line in sources)
    ]
    held |= {entry.text: tuple(line.number for line in found) for entry, found in told.items()}
    quoted = dict(sorted(_quotations(lines, held), key=lambda pair: pair[1], reverse=True))
    quoted = dict(list(quoted.items())[: max_tokens // _SHORTEST_ENTRY_TOKENS])

    renewed = {entry.section for entry in new} & {GOAL, NEXT_STEPS}
    if lines and any(n.kind == kinds.GOAL and n.last_line >= lines[0].number for n in notes):
        renewed.add(GOAL)
    restated = {_apart_from_amounts(entry) for entry in (*new, *quoted)}
    old = [e for e in old if e.section not in renewed and _apart_from_amounts(e) not in restated]

    order = [*old, *copies.values(), *new, *sorted(quoted, key=lambda entry: quoted[entry][-1])]
    events = [entry for entry in order if _GAMES_LABEL.match(entry.text)]
    events.sort(key=lambda entry: max(entry.lines, default=0), reverse=True)
    first = fit(events, order=order, max_tokens=int(max_tokens * _EVENTS_SHARE), count=count)
    most = int(max_tokens * _NOTES_SHARE) + (count(write(first)) // 2 if first else 0)
    first = fit([*first, *noted], order=order, max_tokens=most, count=count)
    standing = [copies[n] for n in copies if n.kind in (kinds.INSTRUCTIONS, kinds.PROMISES)]
    exact = [entry for entry in quoted if entry.section == CONTEXT]
    earlier = sorted(old, key=retention_priority)[::-1]
    story = filter(None, chain.from_iterable(zip_longest(new, exact if new else quoted, earlier)))
    wanted = [*first, *standing, *story, *noted, *quoted]
    return fit(wanted, order=order, max_tokens=max_tokens, count=count)


def retention_priority(entry: SummaryEntry) -> tuple[bool, ...]:
    """What a file is for outlasts a player's own affairs, and those outlast hearsay."""
    return (
        entry.section != FILES and bool(find_paths(entry.text)),
        entry.is_quotation and bool(FIRST_PERSON.search(entry.text)),
        entry.section == CONTEXT,
        not entry.is_quotation,
        bool(references(entry.text)),
    )


def _copy(note: Note, text: str) -> SummaryEntry:
    if note.kind == kinds.FILES:
        return SummaryEntry(FILES, speech(note.text), note.lines)
    section, named, unnamed = _COPIES[note.kind]
    label = named.format(note.name[:60]) if note.name else unnamed
    return quotation(section, label, text, note.lines)


def _copies_a_note(entry: SummaryEntry) -> bool:
    is_listed = entry.section in (GOAL, DECISIONS, NEXT_STEPS)
    return entry.is_quotation and (is_listed or bool(_COPY_LABEL.match(entry.text)))


def _attributed(entry: SummaryEntry, sources: Sequence[Line]) -> SummaryEntry:
    """What a player says is only their claim, even if it names them."""
    players = dict.fromkeys(line.name for line in sources if line.role is Role.PLAYER)
    label = f"{speech(' and '.join(players))} said" if players else _EVENT
    numbers = tuple(line.number for line in sources)
    return replace(entry, text=f"{label}: {entry.text}", lines=numbers)


def _is_held(sentence: str, line: Line, held: Mapping[str, Sequence[int]]) -> bool:
    """Whether the entries that rest on this line hold most of the sentence, and its references."""
    entries = " ".join(text for text, numbers in held.items() if line.number in numbers)
    about = set(terms(sentence)) - set(terms(line.name))
    is_most = len(about.intersection(terms(entries))) * 2 >= len(about)
    exact = references(sentence) - {line.name}
    return bool(entries) and is_most and all(holds(entries, each) for each in exact)


def _apart_from_amounts(entry: SummaryEntry) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W\d]+", entry.text.casefold()))


def _quotations(
    lines: Sequence[Line], held: Mapping[str, Sequence[int]]
) -> Iterator[tuple[SummaryEntry, tuple[int, ...]]]:
    """Each with its weight, which ends with its line's number."""
    people = {line.name for line in lines}
    names = re.compile("|".join(map(re.escape, sorted(people - {""}))) or "$")
    for line in lines:
        labels = {Role.EVENT: _EVENT, Role.TOOL: f"Used {line.tool}"}
        label = labels.get(line.role, f"{line.name} said")
        for passage in passages(line.text, _QUOTED_CHARS):
            # A name with nothing said about it is someone being greeted.
            left = [
                sentence
                for sentence in sentences(passage)
                if not (is_small_talk(names.sub("", sentence)) or _is_held(sentence, line, held))
            ]
            if not left:
                continue
            stated = " ".join(sentence for sentence in left if not is_question(sentence))
            is_event, exact = line.role is Role.EVENT, bool(references(stated) - people)
            is_own = exact and bool(FIRST_PERSON.search(stated))
            signs = (is_event, find_paths(stated), is_own, amounts(stated), exact, stated)
            section = CONTEXT if exact or is_event else PROGRESS
            entry = quotation(section, label, passage, (line.number,))
            yield entry, (*map(bool, signs), line.number)
