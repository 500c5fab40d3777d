"""What an import of facts or lore changes, and how much it may change beside a running game."""

from dataclasses import dataclass, field

from django.db import connection

from .textfiles import FileProblem

# SQLite has one writer at a time, and the game gives up on a write after five seconds.
SQLITE_CHANGES_BESIDE_A_GAME = 300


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
