"""Moving an NPC's whole memory between games. docs/export-format.md describes the file."""

from .exporting import MemoryChanged, export_lines

__all__ = ["MemoryChanged", "export_lines"]
