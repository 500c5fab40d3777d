"""Long-term facts and lore as Markdown files that staff can edit."""

from .exporting import export_files
from .importing import import_files

__all__ = ["export_files", "import_files"]
