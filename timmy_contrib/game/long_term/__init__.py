"""Long-term memory in a running game: the database and scheduling side of `reflection`."""

from .editing import add_lore, edit_fact
from .erasing import erase
from .exporting import export_files
from .importing import ImportReport, import_files, import_lore
from .reading import facts_about, gather, recent_conversations
from .reflecting import reflect
from .tidying import consolidate, run_schedule, undo_consolidation

__all__ = [
    "ImportReport",
    "add_lore",
    "consolidate",
    "edit_fact",
    "erase",
    "export_files",
    "facts_about",
    "gather",
    "import_files",
    "import_lore",
    "recent_conversations",
    "reflect",
    "run_schedule",
    "undo_consolidation",
]
