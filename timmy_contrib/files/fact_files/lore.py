"""An exported LORE.md: one entry to a bullet, with its id and its marks in comments."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from ...agent.facts import Kind, StoredFact
from ...agent.lore import LoreEntry
from ...memory import lore
from ...models import Lore, Memory
from .. import marks
from ..lore import described
from ..report import ImportReport
from ..textfiles import LineProblem, at_line
from . import markdown


def write(memory: Memory, *, stamp: int) -> str:
    rows = lore.stored(memory).current().order_by("pk")
    comments = {row.pk: marks.as_comment(row.entry()) for row in rows}
    bullets = (StoredFact(id=r.pk, kind=Kind.LORE, text=r.text, topic=r.subject) for r in rows)
    return markdown.write(Kind.LORE, bullets, memory=stamp, comments=comments)


def plan(
    memory: Memory, text: str, report: ImportReport, *, stamp: int
) -> list[Callable[[], object]]:
    """The steps that apply the file's edits. Raises `LineProblem`."""
    document = markdown.read(text)
    exported = document.exported if document.memory == stamp else frozenset()
    current: dict[int, Lore] = lore.stored(memory).current().in_bulk()
    by_content = {(row.subject, row.text): pk for pk, row in current.items()}
    unseen, steps, by = set(exported), list[Callable[[], object]](), "import of LORE.md"
    for written, given in _with_marks(document, text):
        if written.id in exported and written.id not in current:
            report.skipped.append(written.text)
            continue
        with at_line(written.line):
            entry = lore.checked(LoreEntry(text=written.rows, subject=written.heading))
            # An editor may have dropped its id.
            pk = written.id if written.id in unseen else by_content.get((entry.subject, entry.text))
            unseen.discard(pk or 0)
            before = current[pk].entry() if pk else None
            entry = lore.checked(_marked(entry, given, before))
        if pk is None:
            by_content[entry.subject, entry.text] = 0  # It has no id yet.
            steps.append(partial(lore.add, memory, entry, by=by))
            report.added.append(described(entry))
        elif before and entry != before:
            steps.append(partial(lore.edit, current[pk], by=by, **vars(entry)))
            report.changed.append(described(entry))
    for pk in sorted(unseen & current.keys()):
        steps.append(partial(lore.edit, current[pk], retire=True, by=by))
        report.retired.append(described(current[pk].entry()))
    return steps


def _marked(entry: LoreEntry, given: marks.Marks | None, before: LoreEntry | None) -> LoreEntry:
    """Marks that were not edited stay, and so does a lock, which may be newer than the file."""
    kept = replace(before or entry, text=entry.text, subject=entry.subject)
    if given is None or given == marks.from_comment(marks.as_comment(kept)):
        return kept
    marked = given.on(entry)
    return marked if marked.lock else replace(marked, lock=kept.lock, aloud=kept.aloud)


def _with_marks(
    document: markdown.Document, text: str
) -> Iterator[tuple[markdown.FileEntry, marks.Marks | None]]:
    note = marks.uncover(text)
    by_line = {note.lines[row]: found for row, found in note.row_marks.items() if row >= 0}
    for entry in document.entries:
        given = None
        for line in range(entry.line, entry.last_line + 1):
            for each in by_line.pop(line, ()):
                given = (given or marks.Marks()).then(each)
        yield entry, given
    if stray := [*by_line, *note.loose.values(), *[1] * (note.marks != marks.Marks())]:
        raise LineProblem(
            min(stray), "in an exported file, keywords, a pin or a lock go at the end of a bullet."
        )
