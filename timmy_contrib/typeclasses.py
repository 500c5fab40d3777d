"""Games store this module's path with every Timmy, so it never moves.

It is apart from the mixin because Evennia refuses two typeclasses of one name, and a game
that uses the mixin may well call its own class Timmy.
"""

from evennia.objects.objects import DefaultCharacter

from .game.mixin import TimmyMixin


class Timmy(TimmyMixin, DefaultCharacter):
    """An NPC that talks through a language model, and remembers."""
