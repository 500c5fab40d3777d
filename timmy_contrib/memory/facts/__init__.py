"""Long-term memory in a running game: the database and scheduling side of `reflection`."""

from .editing import edit_fact
from .erasing import erase
from .lookup import Told, facts_about, gather, recent_conversations
from .recent import close_sittings
from .tidying import consolidate, run_schedule, undo_consolidation

__all__ = [
    "Told",
    "close_sittings",
    "consolidate",
    "edit_fact",
    "erase",
    "facts_about",
    "gather",
    "recent_conversations",
    "run_schedule",
    "undo_consolidation",
]
