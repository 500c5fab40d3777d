"""Storing the lore in a file or folder, for one NPC or in a book."""

import os
from pathlib import Path, PurePosixPath

from django.conf import settings

from ...agent.lore import LoreEntry
from ...memory import lore
from ...text.text import ELLIPSIS, one_line
from ..report import ImportReport
from ..textfiles import blaming
from .found import FoundLore
from .reading import read_lore

SHOWN_CHARACTERS = 200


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
    return one_line((whole.relative_to(game) if whole.is_relative_to(game) else whole).as_posix())[
        -255:
    ]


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
    details = (
        entry.subject,
        entry.keywords and f"keywords: {', '.join(entry.keywords)}",
        entry.pinned and "pinned",
        entry.lock and f"lock: {entry.lock}",
        entry.aloud and "aloud",
    )
    shown = text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + ELLIPSIS
    listed = "; ".join(each for each in details if each)
    return f"{shown} [{listed}]" if listed else shown
