"""Reading a note, a folder of notes or a lorebook, and storing its lore for an NPC or a book."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from django.conf import settings

from ..agent.lore import MAX_ENTRIES, LoreEntry
from ..agent.placeholders import fill_names
from ..memory import lore
from ..text.text import ELLIPSIS, one_line
from . import file_kinds, lorebook, markdown, marks
from .file_kinds import MAX_FILE_BYTES, FileKind
from .report import FoundLore, ImportReport, split_to_fit
from .textfiles import FileProblem, blaming, read_bytes

SHOWN_CHARACTERS = 200

MAX_NOTE_BYTES = 1_000_000
MAX_FOLDER_BYTES = 10_000_000
MAX_FOLDER_FILES = 10_000

_WANTED = (FileKind.MARKDOWN, FileKind.LOREBOOK, FileKind.CARD)
_NOTE_SUFFIXES = (".md", ".markdown", ".txt")
_NOT_LORE = re.compile(r"(?i:(?<![a-z])template|\.excalidraw\.md$)|Template")
# Where Obsidian's Templates and Templater note their folder.
_TEMPLATE_SETTINGS = {
    "templates.json": "folder",
    "plugins/templater-obsidian/data.json": "templates_folder",
}
_FOLDERS_OWN_NOTE = ("index", "_index", "readme")


def import_lore(
    owner: lore.Owner,
    path: str | os.PathLike[str],
    *,
    source: str = "",
    dry_run: bool = False,
    game_is_running: bool = False,
) -> ImportReport:
    """It replaces what was read from the same path, or from `source`. Raises `FileProblem`."""
    found = read_lore(Path(path), character="" if isinstance(owner, str) else owner.name)
    own = source or source_of(Path(path))
    with blaming(str(path)):
        report = store(owner, found, source=own, dry_run=dry_run, game_is_running=game_is_running)
    sources = lore.stored(owner).current().values_list("source", flat=True).distinct()
    report.warnings += [
        f"The lore read from {other} stays. If this is a newer copy of that file, "
        f'add --source "{other}".'
        for other in sources
        if other != own and PurePosixPath(other).name == Path(path).name and not source
    ]
    return report


def source_of(path: Path) -> str:
    """Within the game's directory it is relative, so that it holds when the game moves."""
    whole, game = Path(os.path.abspath(path)), os.path.abspath(settings.GAME_DIR)
    source = whole.relative_to(game) if whole.is_relative_to(game) else whole
    return one_line(source.as_posix())[-255:]


def store(
    owner: lore.Owner, found: FoundLore, *, source: str, dry_run: bool, game_is_running: bool
) -> ImportReport:
    """Raises `ValueError`."""

    def sync(*, saving: bool) -> ImportReport:
        changes = lore.sync(owner, found.entries, source=source, dry_run=not saving)
        lists = (changes.added, changes.updated, changes.retired)
        added, changed, retired = (list(map(described, entries)) for entries in lists)
        return ImportReport(dry_run, added, changed, retired, [], changes.warnings + found.remarks)

    if game_is_running and not dry_run:
        sync(saving=False).check_size(game_is_running=True)
    return sync(saving=not dry_run)


def described(entry: LoreEntry) -> str:
    """One row of a report, with all that decides who is told it."""
    text = one_line(entry.text.replace("\n", " / "))
    shown = text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + ELLIPSIS
    listed = "; ".join(filter(None, (entry.subject, marks.as_comment(entry))))
    return f"{shown} [{listed}]" if listed else shown


def read_lore(path: Path, *, character: str) -> FoundLore:
    """`character` is the NPC's name, or "" for a book. Raises `FileProblem`."""
    found = _read_folder(path) if os.path.isdir(path) else _read_file(path, character)
    if unused := list(dict.fromkeys(found.unused_properties)):
        found.remarks.append(f"Front matter that is not lore, left out: {_some(unused)}.")
    return found


def _read_file(path: Path, character: str) -> FoundLore:
    name, warnings = str(path), list[str]()
    most = MAX_NOTE_BYTES if path.suffix.lower() in _NOTE_SUFFIXES else MAX_FILE_BYTES
    data = read_bytes(path, max_bytes=most)
    kind, content = file_kinds.recognise(data, name=name, wanted=_WANTED, warn=warnings.append)
    if kind is FileKind.MARKDOWN:
        if len(data) > MAX_NOTE_BYTES:
            raise FileProblem(f"{path} is larger than the limit of {MAX_NOTE_BYTES:,} bytes.")
        # "Hilda Marsh.md" is about her throughout. "lore.md" leaves that to its headings.
        found = _read_note(path, content, is_title=not path.name[0].islower())
    elif kind is FileKind.CARD:
        found = _read_book_of_card(content, name, character)
    else:
        found = lorebook.read(content, name=name, character=character)
    # A lorebook whose entries have all been disabled still retires them.
    if not (found.entries or (found.remarks and kind is not FileKind.MARKDOWN)):
        raise FileProblem(f"{path} holds no lore: no paragraph, bullet, row or lorebook entry.")
    found.remarks += warnings
    return found


def _read_book_of_card(value: object, name: str, character: str) -> FoundLore:
    """Whoever reads it need not be the card's character."""
    book = lorebook.of_card(value, name=name, character=character)
    called = one_line(str(lorebook.data_of(value).get("name", "")))[:255]
    names = {"npc": called or "{{char}}", "player": "{{user}}"}
    named = (replace(each, text=fill_names(each.text, **names)) for each in book.entries)
    return replace(book, entries=[piece for entry in named for piece in split_to_fit(entry)])


def _read_note(
    path: Path, text: str, *, is_title: bool, folders: tuple[str, ...] = ()
) -> FoundLore:
    title = "" if path.stem.lower() in _FOLDERS_OWN_NOTE else _as_words(path.stem)
    with blaming(str(path)):
        found = markdown.read(text, name=title, is_title=is_title, folders=folders)
    found.remarks = [f"{path}, {remark}" for remark in found.remarks]
    return found


def _as_words(name: str) -> str:
    return name if " " in name else re.sub("[-_]+", " ", name).strip()


def _read_folder(folder: Path) -> FoundLore:
    found = FoundLore()
    for path in _notes_in(folder, found.remarks):
        _, text = file_kinds.recognise(
            read_bytes(path, max_bytes=MAX_NOTE_BYTES),
            name=str(path),
            wanted=[FileKind.MARKDOWN],
            warn=found.remarks.append,
        )
        folders = tuple(map(_as_words, path.relative_to(folder).parent.parts))
        note = _read_note(path, text, is_title=True, folders=folders)
        found.entries += note.entries
        found.remarks += note.remarks
        found.unused_properties += note.unused_properties
        if len(found.entries) > MAX_ENTRIES:
            raise FileProblem(f"{folder} has more than {MAX_ENTRIES:,} entries. Split it up.")
    if not found.entries:
        raise FileProblem(f"{folder} holds no lore: no .md or .txt file with text in it.")
    return found


def _notes_in(folder: Path, remarks: list[str]) -> list[Path]:
    notes, others, size = list[Path](), list[str](), 0
    templates = list(_template_folders(folder))
    for count, path in enumerate(_files_in(folder), 1):
        within = path.relative_to(folder)
        is_note = path.suffix.lower() in _NOTE_SUFFIXES and path.is_file()
        is_template = any(map(within.is_relative_to, templates))
        if is_note and not (is_template or _NOT_LORE.search(within.as_posix())):
            notes.append(path)
            size += path.stat().st_size
        else:
            others.append(within.as_posix())
        if count > MAX_FOLDER_FILES or size > MAX_FOLDER_BYTES:
            raise FileProblem(
                f"{folder} is larger than the limit of {MAX_FOLDER_FILES:,} files and "
                f"{MAX_FOLDER_BYTES:,} bytes of notes. Read its folders one by one."
            )
    if others:
        remarks.append(f"Templates and files that are not notes, left out: {_some(others)}.")
    return notes


def _template_folders(vault: Path) -> Iterator[Path]:
    for name, key in _TEMPLATE_SETTINGS.items():
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            options = json.loads(read_bytes(vault / ".obsidian" / name, max_bytes=MAX_NOTE_BYTES))
            if folder := options[key].strip("/"):
                yield Path(folder)


def _files_in(folder: Path) -> Iterator[Path]:
    """Without hidden ones, such as Obsidian's .trash."""

    def refuse(error: OSError) -> None:  # or the lore read from there before would be retired
        raise FileProblem(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = [name for name in folders if Path(parent, name).is_symlink()]  # never entered
        yield from (Path(parent, name) for name in sorted(files) + links if name[0] != ".")


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 10} more" if len(names) > 10 else ""
    return ", ".join(name[:80] for name in names[:10]) + more
