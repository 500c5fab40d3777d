"""An NPC's long-term memory as files that people can read and edit."""

from datetime import UTC
from os import PathLike
from pathlib import Path

from django.utils.crypto import salted_hmac

from ...agent.facts import Kind
from ...memory.visibility import without_whispers
from ...models import Entry, Part
from ...models.archive import Memory
from ..file_kinds import HISTORY_FILE
from ..textfiles import FileProblem, check_writable, write_text
from . import lore, markdown

_COLUMNS = ("Entry", "Key", "Topic tags", "Summary", "Updated", "Last updated (UTC)")


def export_files(
    memory: Memory,
    directory: str | PathLike[str],
    *,
    whispers: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Write a file for each kind of fact, and one of the recent conversations."""
    facts = Entry.objects.current().facts().filter(memory=memory).order_by("id")
    rows = Entry.objects.current().filter(memory=memory, part=Part.SITTING).named()
    if not whispers:
        facts, rows = without_whispers(facts), without_whispers(rows)
    texts = {
        markdown.file_name(kind): markdown.write(
            kind, facts.filter(kind=kind).plain(), memory=stamp(memory)
        )
        for kind in Kind
        if kind is not Kind.LORE
    }
    texts[markdown.file_name(Kind.LORE)] = lore.write(memory, stamp=stamp(memory))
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
