from .activity import Deed, SavedPrompt, Usage
from .archive import ArchivedLine, Conversation, Memory, Speaker, reusable
from .entries import Author, Checkpoint, Echo, Entry, Part, Status
from .erasure import Erasure, Tombstone
from .facts import AuditEntry, Consolidation
from .lore import Lore, LoreVector
from .profile import Profile
from .search import IndexedLine, IndexProgress, LineVector

__all__ = [
    "ArchivedLine",
    "AuditEntry",
    "Author",
    "Checkpoint",
    "Consolidation",
    "Conversation",
    "Deed",
    "Echo",
    "Entry",
    "Erasure",
    "IndexProgress",
    "IndexedLine",
    "LineVector",
    "Lore",
    "LoreVector",
    "Memory",
    "Part",
    "Profile",
    "SavedPrompt",
    "Speaker",
    "Status",
    "Tombstone",
    "Usage",
    "reusable",
]
