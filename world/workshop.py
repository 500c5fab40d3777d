"""Timmy's workshop, its storeroom, and what is in them."""

from django.conf import settings
from evennia import create_object
from evennia.objects.objects import DefaultRoom

from .building import join, thing

PERSONA = "You are a cheerful young tinkerer who mends things in this workshop."

WORKSHOP = """\
Sawdust and clock springs cover a long bench. Timmy looks up from his work.

A slate on the wall reads:
  |wtalk timmy = <text>|n      speak to him; he may repeat it to others
  |wwhisper timmy = <text>|n   tell him something that is for you two alone
  |wrecall|n                   his working memory, and how full his context is
  |whistory|n                  his summary, and the latest turns
  |weast|n                     to the town, where the reeve has work for you"""
STOREROOM = "Shelves of half-mended things climb to the rafters."


def build(workshop: DefaultRoom) -> None:
    """Furnish Limbo, where new characters start."""
    workshop.key = "Workshop"
    workshop.db.desc = WORKSHOP
    storeroom = create_object(
        settings.BASE_ROOM_TYPECLASS, "Storeroom", attributes=[("desc", STOREROOM)]
    )
    join(workshop, "north", storeroom, "south")

    thing("hammer", "Its handle is worn smooth.", place=workshop)
    thing("lantern", "Brass, with one cracked pane.", place=workshop)
    thing("workbench", "Oak, and scarred by years of use.", place=workshop, fixed=True)
    thing("oil can", "It is about half full.", place=storeroom)
    thing("rope", "Ten yards of hemp, neatly coiled.", place=storeroom)

    looks = "A young tinkerer with a pencil behind each ear."
    create_object(
        "timmy_contrib.Timmy",
        "Timmy",
        location=workshop,
        attributes=[("desc", looks), ("persona", PERSONA), ("timmy_profile", "handyman")],
    )
