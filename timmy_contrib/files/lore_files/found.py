"""What reading a file of lore gives."""

from dataclasses import dataclass, field

from ...agent.lore import LoreEntry


@dataclass
class FoundLore:
    entries: list[LoreEntry] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # what was left out, and what to check
    unused_properties: list[str] = field(default_factory=list)  # of front matter
