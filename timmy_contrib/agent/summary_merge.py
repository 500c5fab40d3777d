"""Putting a summary together from working memory, the new entries and the previous summary."""

from collections.abc import Callable, Sequence
from itertools import chain, zip_longest

from . import notes as kinds
from .chat import Counter
from .errors import find_error
from .lines import Role, speech
from .note_cues import classify
from .notes import Note, Notes
from .paths import find_paths
from .sentences import is_question, restates, sentences
from .summary_checks import amounts, holds, references
from .summary_sections import (
    CONTEXT,
    DECISIONS,
    FILES,
    GOAL,
    NEXT_STEPS,
    PROGRESS,
    Entry,
    fit,
    parse,
    quotation,
    write,
)
from .text import clip
from .transcript import Row
from .working_memory import by_importance

_NOTES_SHARE = 0.65  # of the budget goes to working memory first; the story needs the rest
_MAX_QUOTATIONS = 12
_OPEN_ERROR = "Open error"
_RULE = "Rule for"
_ANSWERS = ("Yes to: ", "No to: ")


def carried_over(summary: str) -> list[Entry]:
    """The previous summary without its copies of working memory, which may be out of date."""
    return [entry for entry in parse(summary) if not _copies_a_note(entry)]


def merge(
    old: Sequence[Entry],
    new: Sequence[Entry],
    rows: Sequence[Row],
    notes: Notes,
    *,
    max_tokens: int,
    count: Counter,
) -> str:
    """With no `new` entries, the lines' own words stand in for them."""

    def short(text: str) -> str:
        return clip(text, max_tokens=max(max_tokens // 4, 12), count=count)

    copies = {n: _copy(n, short(n.text)) for n in notes if n.kind in kinds.KINDS}
    noted = [copies[note] for note in by_importance(tuple(copies))]
    # Working memory knows when a goal or decision has been replaced. A sentence does not.
    settled = {entry.section for entry in noted} & {GOAL, DECISIONS}
    new = [entry for entry in new if entry.section not in settled]
    renewed = {entry.section for entry in new} & {GOAL, NEXT_STEPS}
    held = write([*noted, *new])
    quoted = _quotations(rows, held, everything=not new, short=short)
    old = [
        entry
        for entry in old
        if entry.section not in renewed
        and not any(restates(entry.text, later.text) for later in [*new, *quoted])
    ]

    order = [*old, *copies.values(), *new, *sorted(quoted, key=quoted.__getitem__)]
    first = fit(noted, order=order, max_tokens=int(max_tokens * _NOTES_SHARE), count=count)
    rules = [entry for entry in noted if entry.text.startswith(_RULE)]
    # Among older entries, those with a name or an amount outlast the rest.
    earlier = sorted(old[::-1], key=lambda e: (e.section != CONTEXT, not references(e.text)))
    story = filter(None, chain.from_iterable(zip_longest(new, quoted, earlier)))
    wanted = [*first, *rules, *story, *noted]
    return write(fit(wanted, order=order, max_tokens=max_tokens, count=count))


def _copy(note: Note, text: str) -> Entry:
    if note.kind == kinds.FILES:
        return Entry(FILES, speech(note.text))
    if note.kind == kinds.ERRORS:
        return quotation(CONTEXT, _OPEN_ERROR, text)
    if note.kind == kinds.INSTRUCTIONS:
        return quotation(CONTEXT, f"{_RULE} {f'{note.name} only' if note.name else 'all'}", text)
    return quotation(GOAL if note.kind == kinds.GOAL else DECISIONS, note.name or "Everyone", text)


def _copies_a_note(entry: Entry) -> bool:
    if not entry.is_quotation:
        return False
    return entry.section in (GOAL, DECISIONS) or entry.text.startswith((_OPEN_ERROR, _RULE))


def _quotations(
    rows: Sequence[Row], held: str, *, everything: bool, short: Callable[[str], str]
) -> dict[Entry, int]:
    """Sentences with references that nothing else holds, weightiest first, with their lines."""
    candidates = []
    for line in (row.line for row in rows if row.line.role is not Role.NPC):
        label = {Role.EVENT: "Event", Role.TOOL: f"Used {line.tool}"}.get(line.role, line.name)
        label = f"{label} said" if line.role is Role.PLAYER else label
        for sentence in sentences(line.text):
            # Goals, decisions and errors are working memory's, which drops those that are over.
            tracked = classify(sentence) or find_error(sentence) or sentence.startswith(_ANSWERS)
            if not tracked and not is_question(sentence):
                weight = (line.role is Role.EVENT, bool(amounts(sentence) or find_paths(sentence)))
                candidates.append(
                    (weight, bool(references(sentence)), line.number, label, sentence)
                )

    quoted: dict[Entry, int] = {}
    for _, critical, number, label, sentence in sorted(candidates, reverse=True):
        if len(quoted) == _MAX_QUOTATIONS:
            break
        missing = any(not holds(held, reference) for reference in references(sentence))
        if missing or (everything and not critical):
            quoted[quotation(CONTEXT if critical else PROGRESS, label, short(sentence))] = number
            held += f"\n{sentence}"
    return quoted
