"""Moving an NPC's whole memory between games. docs/export-format.md describes the file."""

from .exporting import MemoryChanged, export_lines, export_player
from .importing import import_memory
from .parsing import MAX_MEGABYTES, read_file

__all__ = [
    "MAX_MEGABYTES",
    "MemoryChanged",
    "export_lines",
    "export_player",
    "import_memory",
    "read_file",
]
