"""The demo's town: a square, an inn and a gate, east of the workshop."""

from pathlib import Path
from typing import Any

from django.conf import settings
from evennia import create_object

from timmy_contrib.files import markdown
from timmy_contrib.memory import lore

from .building import join, thing

BOOK = Path(__file__).with_name("harrow.md")
PENNIES = 12


def build(workshop: Any, storeroom: Any) -> None:
    square = _room("Square", "Stalls ring an old well. The reeve has work for those who ask.")
    inn = _room("Inn", 'A taproom. A sign reads: "Ale, stew or a room? Ask for it on your tab."')
    gate = _room("Gate", "The north gate of Harrow, of oak and iron.")
    join(workshop, "east", square, "west")
    join(square, "east", inn, "west")
    join(square, "north", gate, "south")

    _npc("QuestGiver", "Aldith", square, "You are the brisk, fair reeve of Harrow.")
    _npc("Innkeeper", "Marta", inn, "You are the warm, gossipy keeper of the inn at Harrow.")
    _npc("Guard", "Borin", gate, "You are the gruff, honest guard of Harrow's north gate.")

    thing("ledger", "The town's accounts, stained with ale.", place=inn)
    thing("bell", "A brass hand bell.", place=gate)
    thing("lamp", "A tin lamp with the town's arms on it.", place=storeroom)
    for _ in range(PENNIES):
        thing("penny", "", place=square)
    entries = markdown.read(BOOK.read_text(encoding="utf-8"), name=BOOK.name).entries
    lore.sync("harrow", entries, source=f"world/{BOOK.name}")


def _room(name: str, looks: str) -> Any:
    return create_object(settings.BASE_ROOM_TYPECLASS, name, attributes=[("desc", looks)])


def _npc(typeclass: str, name: str, place: Any, persona: str) -> None:
    attributes = {
        "persona": persona,
        "timmy_profile": "roleplay",
        "lore_books": ["harrow"],
        "gossip_circles": ["harrow"],
    }
    path = f"world.townsfolk.{typeclass}"
    create_object(path, name, location=place, attributes=list(attributes.items()))
