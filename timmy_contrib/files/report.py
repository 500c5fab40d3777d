"""What reading a file gives, in entries that fit, and what importing it changes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from django.db import connection

from ..agent.lore import MAX_ENTRY_CHARACTERS, MAX_SUBJECT_CHARACTERS, LoreEntry
from ..text.text import ELLIPSIS
from .textfiles import FileProblem

# SQLite has one writer at a time, and the game gives up on a write after five seconds.
SQLITE_CHANGES_BESIDE_A_GAME = 300


_BETWEEN = " > "
_BREAKS = ("\n", ". ", "。", " ")  # the best first


@dataclass
class ImportReport:
    """The facts' texts. They come from players, so escape them before showing them in game."""

    dry_run: bool
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # no longer current since the export
    warnings: list[str] = field(default_factory=list)

    @property
    def total(self) -> int:
        return len(self.added) + len(self.changed) + len(self.retired)

    def include(self, other: "ImportReport") -> None:
        self.added += other.added
        self.changed += other.changed
        self.retired += other.retired
        self.warnings += [each for each in other.warnings if each not in self.warnings]

    def check_size(self, *, game_is_running: bool) -> None:
        """Raises `FileProblem` if saving it would lock the game out of its database."""
        most = SQLITE_CHANGES_BESIDE_A_GAME
        is_contended = game_is_running and connection.vendor == "sqlite"
        if is_contended and not self.dry_run and self.total > most:
            raise FileProblem(
                f"These {self.total} changes would hold up the running game. Run `evennia stop` "
                f"and import from the shell, or make at most {most} at a time."
            )

    def __str__(self) -> str:
        rows = [
            f"{verb}: {text}"
            for verb in ("added", "changed", "retired", "skipped")
            for text in getattr(self, verb)
        ]
        ending = ["This was a dry run: nothing was saved."] if self.dry_run else []
        return "\n".join((rows or ["No changes."]) + self.warnings + ending)


@dataclass
class FoundLore:
    entries: list[LoreEntry] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # what was left out, and what to check
    unused_properties: list[str] = field(default_factory=list)  # of front matter


def subject_of(names: Iterable[str]) -> str:
    """Each name once. If they are too long together, the widest go."""
    # "LORE" is the name and the heading of the file that `export-files` writes.
    once = {name.casefold(): name for name in names if name.casefold() not in ("", "lore")}
    kept = list(once.values())
    while len(kept) > 1 and len(_BETWEEN.join(kept)) > MAX_SUBJECT_CHARACTERS:
        del kept[0]
    subject = _BETWEEN.join(kept)
    if len(subject) > MAX_SUBJECT_CHARACTERS:
        return subject[: MAX_SUBJECT_CHARACTERS - 1] + ELLIPSIS
    return subject


def split_to_fit(entry: LoreEntry) -> Iterator[LoreEntry]:
    """The entry, or several if it is too long for one. Raises `ValueError`."""
    text, start = entry.text, 0
    while start < len(text):
        end = start + MAX_ENTRY_CHARACTERS
        if end < len(text):
            places = ((text.rfind(mark, (start + end) // 2, end), mark) for mark in _BREAKS)
            end = next((at + len(mark) for at, mark in places if at >= 0), end)
        if words := text[start:end].strip():
            piece = replace(entry, text=words)
            piece.check()
            yield piece
        start = end
