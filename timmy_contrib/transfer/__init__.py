"""Moving an NPC's whole memory between games. docs/export-format.md describes the file."""

from .contents import Contents
from .exporting import MemoryChanged, export_lines
from .importing import ImportRefused, import_memory
from .reading import read_file

__all__ = [
    "Contents",
    "ImportRefused",
    "MemoryChanged",
    "export_lines",
    "import_memory",
    "read_file",
]
