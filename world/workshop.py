"""The demo's two rooms and what is in them."""

from django.conf import settings
from evennia import create_object
from evennia.objects.objects import DefaultRoom

PERSONA = "You are a cheerful young tinkerer who mends things in this workshop."

WORKSHOP = """\
Sawdust and clock springs cover a long bench. Timmy looks up from his work.

A slate on the wall reads:
  |wtalk timmy = <text>|n      speak to him; he may repeat it to others
  |wwhisper timmy = <text>|n   tell him something that is for you two alone
  |wrecall|n                   his working memory, and how full his context is
  |whistory|n                  his summary, and the latest turns"""
STOREROOM = "Shelves of half-mended things climb to the rafters."


def build(workshop: DefaultRoom) -> None:
    """Furnish the room that Evennia made as Limbo, where new characters start."""
    workshop.key = "Workshop"
    workshop.db.desc = WORKSHOP
    storeroom = create_object(
        settings.BASE_ROOM_TYPECLASS, "Storeroom", attributes=[("desc", STOREROOM)]
    )
    _exit("storeroom", "north", start=workshop, end=storeroom)
    _exit("workshop", "south", start=storeroom, end=workshop)

    _thing("hammer", "Its handle is worn smooth.", place=workshop)
    _thing("lantern", "Brass, with one cracked pane.", place=workshop)
    _thing("workbench", "Oak, and scarred by years of use.", place=workshop, fixed=True)
    _thing("oil can", "It is about half full.", place=storeroom)
    _thing("rope", "Ten yards of hemp, neatly coiled.", place=storeroom)

    looks = "A young tinkerer with a pencil behind each ear."
    create_object(
        "timmy_contrib.Timmy",
        "Timmy",
        location=workshop,
        attributes=[("desc", looks), ("persona", PERSONA)],
    )


def _exit(name: str, direction: str, *, start: DefaultRoom, end: DefaultRoom) -> None:
    aliases = [direction, direction[0]]
    create_object(
        settings.BASE_EXIT_TYPECLASS, name, location=start, destination=end, aliases=aliases
    )


def _thing(name: str, looks: str, *, place: DefaultRoom, fixed: bool = False) -> None:
    locks = "get:false()" if fixed else None
    create_object(key=name, location=place, locks=locks, attributes=[("desc", looks)])
