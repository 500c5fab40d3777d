"""An NPC that only listens, through the public interface. Import this after the game has booted."""

from typing import Any

from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.utils.create import create_object

from timmy_contrib import Timmy
from timmy_contrib.models import Entry

NPC_NAME = "Timmy"

Entries = set[tuple[str, str]]  # kind and text


class Listener:
    def __init__(self) -> None:
        self.room = create_object(DefaultRoom, "Town", nohome=True)
        self.npc = self._create(Timmy, NPC_NAME)
        self.players: dict[str, Any] = {}

    def player(self, name: str) -> Any:
        if name not in self.players:
            self.players[name] = self._create(DefaultCharacter, name)
        return self.players[name]

    def hear(self, name: str, text: str) -> None:
        self.npc.memory.record(self.npc if name == NPC_NAME else self.player(name), text)
        if not self.npc.memory.catch_up():
            raise SystemExit("The model gave no answer. Run this again to carry on.")

    def goal(self, name: str) -> str:
        return str(self.npc.memory.notes(self.player(name))["goal"])

    def entries(self) -> Entries:
        """All that is held from what players said: their notes, and facts of any kind."""
        facts = Entry.objects.facts().current().filter(memory__npc=self.npc)
        found = {(fact.kind, fact.rendered) for fact in facts}
        for player in self.players.values():
            for kind, texts in self.npc.memory.notes(player).items():
                listed = [texts] if isinstance(texts, str) else texts
                found |= {(kind, text) for text in listed if text and kind != "promises"}
        return found

    def _create(self, typeclass: Any, name: str) -> Any:
        return create_object(typeclass, name, location=self.room, home=self.room)
