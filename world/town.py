"""The demo's town, east of the workshop: a short adventure that any number can play at once."""

from pathlib import Path
from typing import Any

from timmy_contrib.files import markdown
from timmy_contrib.memory import lore

from .building import join, made, room

BOOK = Path(__file__).with_name("harrow.md")

SQUARE = """\
Stalls ring an old well. Aldith, the town's reeve, has work for those who ask, and Wren the scout \
looks glad of any company. The inn is east, and the gate north.
To speak: |wsay <name>, <text>|n"""
INN = """\
A taproom, where Marta runs a tab for every guest. A sign reads: "Ale 1 penny, stew 2, a room 6. \
Order, and tell me when you want to pay."
For her ears only: |wwhisper Marta = <text>|n"""
GATE = (
    "The north gate of Harrow, of oak and iron. Borin opens it to those who tell him the password."
)
MEADOW = (
    "Pale flowers nod in the grass. |wget moonflower|n, and then |wgive moonflower to Aldith|n."
)

# Typeclass: name, what else they answer to, looks and persona.
TOWNSFOLK = {
    "QuestGiver": (
        "Aldith",
        "reeve",
        "A grey woman with a chain of office.",
        "the brisk, fair reeve of Harrow",
    ),
    "Companion": (
        "Wren",
        "scout",
        "A young scout in a patched cloak.",
        "a cheerful young scout of Harrow",
    ),
    "Innkeeper": (
        "Marta",
        "innkeeper",
        "A stout woman in an apron.",
        "the warm keeper of the inn at Harrow",
    ),
    "Guard": (
        "Borin",
        "guard",
        "A scarred man with a halberd.",
        "the gruff, honest guard of Harrow's north gate, whose password the innkeeper tells",
    ),
}


def build(workshop: Any) -> None:
    square, inn, gate = room("Square", SQUARE), room("Inn", INN), room("Gate", GATE)
    meadow = room("Meadow", MEADOW)
    join(workshop, "east", square, "west")
    join(square, "east", inn, "west")
    join(square, "north", gate, "south")
    way_out = join(gate, "north", meadow, "south")
    way_out.locks.add("traverse:attr(may_pass)")
    way_out.db.err_traverse = "The gate is barred. Tell Borin the password."
    made("world.building.Plant", "moonflower", meadow, desc="Its petals shine faintly.")

    for place, typeclass in zip((square, square, inn, gate), TOWNSFOLK, strict=True):
        name, alias, looks, persona = TOWNSFOLK[typeclass]
        made(
            *(f"world.townsfolk.{typeclass}", name, place),
            desc=looks,
            persona=f"You are {persona}.",
            timmy_profile="roleplay",
            lore_books=["harrow"],
            gossip_circles=["harrow"],
        ).aliases.add(alias)
    entries = markdown.read(BOOK.read_text(encoding="utf-8"), name=BOOK.name).entries
    lore.sync("harrow", entries, source=f"world/{BOOK.name}")
