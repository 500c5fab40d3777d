"""Long-term facts and lore as files that staff can edit. All of an import happens, or none."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC
from functools import partial
from os import PathLike
from pathlib import Path

from django.db import transaction
from django.db.models import F
from django.utils.crypto import salted_hmac

from ..agent.facts import Audience, Kind, StoredFact
from ..agent.lore import LoreEntry
from ..memory import facts, lore
from ..memory.visibility import without_whispers
from ..models import Author, Entry, Lore, Memory, Part, Speaker
from ..text.text import one_line
from . import fact_markdown as markdown
from . import marks
from .file_kinds import HISTORY_FILE, FileKind, recognise
from .lore import described, import_lore
from .report import ImportReport
from .textfiles import (
    FileProblem,
    LineProblem,
    at_line,
    blaming,
    check_writable,
    read_bytes,
    write_text,
)

MAX_FILE_BYTES = 1_000_000
MAX_EXPORTED_LORE_BYTES = 10_000_000
MAX_ENTRIES = 5000

Step = Callable[[], object]

_KINDS = {markdown.file_name(kind).lower(): kind for kind in Kind}
_COLUMNS = ("Entry", "Key", "Topic tags", "Summary", "Updated", "Last updated (UTC)")


def export_files(
    memory: Memory,
    directory: str | PathLike[str],
    *,
    whispers: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write a file for each kind of fact, and one of the recent conversations."""
    known = Entry.objects.current().facts().filter(memory=memory).order_by("id")
    rows = Entry.objects.current().filter(memory=memory, part=Part.SITTING).named()
    if not whispers:
        known, rows = without_whispers(known), without_whispers(rows)
    texts = {
        markdown.file_name(kind): markdown.write(
            kind, known.filter(kind=kind).plain(), memory=stamp(memory)
        )
        for kind in Kind
        if kind is not Kind.LORE
    }
    texts[markdown.file_name(Kind.LORE)] = _write_lore(memory)
    table = [_COLUMNS, ["---"] * len(_COLUMNS), *map(_cells, rows.order_by("-said_at", "-pk"))]
    texts[HISTORY_FILE] = "# Recent conversations\n\n" + "".join(
        f"| {' | '.join(cells)} |\n" for cells in table
    )
    try:
        Path(directory).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileProblem(f"Cannot write to {directory}: {error.strerror}.") from error
    files = {Path(directory, name): text for name, text in texts.items()}
    for path in files:  # They may hold edits that have not been imported yet.
        check_writable(path, overwrite=overwrite)
    for path, text in files.items():
        write_text(path, [text], overwrite=overwrite)
    return list(files)


def stamp(memory: Memory) -> int:
    """Marks whose files these are. The id would not do: it recurs in every other game."""
    return int(salted_hmac("timmy.files", str(memory.pk), algorithm="sha256").hexdigest()[:10], 16)


def _cells(row: Entry) -> list[str]:
    return [
        str(row.pk),
        row.key,
        markdown.escape(", ".join(row.details["tags"])),
        markdown.escape(row.rendered),
        "yes" if row.details["updated"] else "no",
        f"{row.said_at.astimezone(UTC):%Y-%m-%d %H:%M}",
    ]


def import_files(
    memory: Memory, path: str | PathLike[str], *, dry_run: bool, game_is_running: bool = False
) -> ImportReport:
    """Apply USER.md, SOUL.md and the rest: a directory of them, or one. Raises `FileProblem`."""
    path = Path(path)
    if not path.exists():
        raise FileProblem(f"{path} does not exist.")
    paths = sorted(path.iterdir()) if path.is_dir() else [path]
    files = {each: _KINDS[each.name.lower()] for each in paths if each.name.lower() in _KINDS}
    if not files:
        names = ", ".join(map(markdown.file_name, Kind))
        raise FileProblem(f"{path}: found no fact file. Their names are {names}.")
    if not dry_run:  # whose memory may have no row
        memory.refresh_from_db(fields=["erasures"])
    report = ImportReport(dry_run)
    # All is planned first, because on SQLite a running game waits for the transaction.
    steps = [step for each, kind in files.items() for step in _plan(memory, kind, each, report)]
    if dry_run or not steps:
        return report
    report.check_size(game_is_running=game_is_running)
    with transaction.atomic():
        # Writing first takes the lock, and shows whether the plan still holds.
        same = Memory.objects.filter(pk=memory.pk, erasures=memory.erasures)
        if not same.update(erasures=F("erasures")):
            raise FileProblem("The NPC forgot something while the files were read. Try again.")
        for step in steps:
            step()
    return report


def _plan(memory: Memory, kind: Kind, path: Path, report: ImportReport) -> Iterator[Step]:
    wanted = (FileKind.FACTS, FileKind.MARKDOWN)
    data = read_bytes(
        path, max_bytes=MAX_EXPORTED_LORE_BYTES if kind is Kind.LORE else MAX_FILE_BYTES
    )
    found, text = recognise(data, name=str(path), wanted=wanted, warn=report.warnings.append)
    with blaming(str(path)):
        if kind is not Kind.LORE:
            yield from _plan_facts(memory, kind, text, report, by=f"import of {path.name}")
        elif found is FileKind.FACTS:
            yield from _plan_lore(memory, text, report, by=f"import of {path.name}")
        else:  # written by hand
            report.include(import_lore(memory, path, dry_run=True))
            yield partial(import_lore, memory, path)


def _plan_facts(
    memory: Memory, kind: Kind, text: str, report: ImportReport, *, by: str
) -> Iterator[Step]:
    """Raises `ValueError`."""
    document = markdown.read(text)
    if len(document.entries) > MAX_ENTRIES:
        raise ValueError(f"it has more than {MAX_ENTRIES} entries. Split it up.")
    is_own = document.memory == stamp(memory)  # Ids mean nothing in another NPC's file.
    exported = document.exported if is_own else frozenset()
    rows = Entry.objects.filter(memory=memory.pk or 0, kind=kind)
    current = rows.current().facts().named().in_bulk()
    by_content = {(row.rendered, row.about_id, row.audience): pk for pk, row in current.items()}
    unseen = set(exported)
    for entry in document.entries:
        if entry.id in exported and entry.id not in current:
            report.skipped.append(entry.text)
            continue
        with at_line(entry.line):
            about, audience = _placement(memory, kind, entry, is_own=is_own)
            if entry.id in unseen:
                unseen.remove(entry.id)
                fact = current[entry.id]
                if (about, audience) != (fact.about_id, fact.audience):
                    raise ValueError(
                        "this fact has moved to another speaker or audience. Move it back, "
                        "or delete the comment after it to make it a new fact."
                    )
                if entry.text != one_line(fact.rendered):
                    report.changed.append(entry.text)
                    yield partial(facts.edit, fact, text=facts.checked(entry.text), by=by)
                continue
            pieces = list(map(facts.checked, markdown.pieces(entry.text)))
        author = Author.PLAYER if kind is Kind.MEMORY and about else Author.STAFF
        fields = {"kind": kind, "about_id": about, "audience": audience, "author": author}
        for piece in pieces:
            if (content := (piece, about, audience)) in by_content:
                unseen.discard(by_content[content])  # An editor may have dropped its id.
            else:
                by_content[content] = 0  # It has no id yet.
                report.added.append(piece)
                yield partial(facts.add, memory, text=piece, by=by, **fields)
    for pk in sorted(unseen & current.keys()):
        report.retired.append(current[pk].rendered)
        yield partial(facts.edit, current[pk], retire=True, by=by)


def _placement(
    memory: Memory, kind: Kind, entry: markdown.FileEntry, *, is_own: bool
) -> tuple[int | None, Audience]:
    """Whose fact it is and who may hear it, going by the heading above it."""
    name, audience = entry.heading, Audience.EVERYONE
    for narrower, note in markdown.AUDIENCE_NOTES.items():
        if entry.heading.lower().endswith(note):
            name, audience = entry.heading[: -len(note)], narrower
    speakers = Speaker.objects.filter(memory=memory.pk or 0).values_list("pk", flat=True)
    if is_own and entry.heading_id is not None:
        found = list(speakers.filter(pk=entry.heading_id))
    else:
        found = list(speakers.filter(name__iexact=name))
    if len(found) == 1:
        return found[0], audience
    is_claim = kind is Kind.MEMORY and entry.heading_id is not None
    if kind is Kind.USER or is_claim or audience is not Audience.EVERYONE:
        raise ValueError(
            "put this under a heading such as '## Ana' that names one player whom the NPC "
            f"has met. It knows {len(found)} by the name '{name}'."
        )
    return None, audience


def _write_lore(memory: Memory) -> str:
    rows = lore.stored(memory).current().order_by("pk")
    comments = {row.pk: marks.as_comment(row.entry()) for row in rows}
    bullets = (StoredFact(id=r.pk, kind=Kind.LORE, text=r.text, topic=r.subject) for r in rows)
    return markdown.write(Kind.LORE, bullets, memory=stamp(memory), comments=comments)


def _plan_lore(memory: Memory, text: str, report: ImportReport, *, by: str) -> Iterator[Step]:
    """Raises `LineProblem`."""
    document = markdown.read(text)
    exported = document.exported if document.memory == stamp(memory) else frozenset()
    current: dict[int, Lore] = lore.stored(memory).current().in_bulk()
    by_content = {(row.subject, row.text): pk for pk, row in current.items()}
    unseen = set(exported)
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
            yield partial(lore.add, memory, entry, by=by)
            report.added.append(described(entry))
        elif before and entry != before:
            yield partial(lore.edit, current[pk], by=by, **vars(entry))
            report.changed.append(described(entry))
    for pk in sorted(unseen & current.keys()):
        yield partial(lore.edit, current[pk], retire=True, by=by)
        report.retired.append(described(current[pk].entry()))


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
    note = marks.separate_marks(text)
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
