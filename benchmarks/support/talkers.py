"""One player and one NPC of either kind, with no server. Import this after the game has booted."""

from typing import Any

from evennia.contrib.rpg.llm.llm_npc import LLMNPC
from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.utils.create import create_object

from timmy_contrib import Timmy, conf
from timmy_contrib.game import hearing
from timmy_contrib.llm import FallbackClient
from timmy_contrib.memory.context import context_for
from timmy_contrib.models import ArchivedLine, Conversation
from timmy_contrib.search import semantic


class Talker:
    typeclass: Any

    def __init__(self, player: str, npc: str) -> None:
        self.room = create_object(DefaultRoom, "Town", nohome=True)
        self.player = self.character(player)
        self.npc = create_object(self.typeclass, npc, location=self.room, home=self.room)

    def character(self, name: str) -> Any:
        known = next((each for each in self.room.contents if each.key == name), None)
        return known or create_object(DefaultCharacter, name, location=self.room, home=self.room)

    def keep_up(self) -> None:
        """The background work that a turn leaves."""


class TimmyTalker(Talker):
    typeclass = Timmy

    def talk(self, text: str) -> str:
        with hearing.addressing(self.player, context_for(self.npc, self.player)):
            self.player.at_say(text)
        last = ArchivedLine.objects.latest("pk")
        if last.role != "npc":
            raise SystemExit("The model gave no answer. Run this again to carry on.")
        return str(last.text)

    def record(self, said: str, answered: str) -> None:
        self.npc.memory.record(self.player, said)
        self.npc.memory.record(self.npc, answered)

    def keep_up(self) -> None:
        self.npc.memory.catch_up()

    def embed(self) -> None:
        """Only this chore, where the others would take a real model hours."""
        conversation = Conversation.objects.get(memory__npc=self.npc)
        while conf.get("EMBEDDINGS") and semantic.embed_pending(conversation.pk):
            pass


class StockTalker(Talker):
    typeclass = LLMNPC

    def record(self, said: str, answered: str) -> None:
        self.npc._add_to_memory(self.player, self.player, said)
        self.npc._add_to_memory(self.player, self.npc, answered)

    def talk(self, text: str) -> None:
        reply = stock_reply(
            self.npc, self.player, text, max_tokens=conf.npc_defaults().reply_tokens
        )
        self.npc._add_to_memory(self.player, self.npc, reply)


def stock_reply(npc: Any, player: Any, text: str, *, max_tokens: int) -> str:
    """Evennia's own client cannot call a chat endpoint, so its prompt goes as one message."""
    npc._add_to_memory(player, player, text)
    # The room's key is only a label.
    prompt = npc.build_prompt(player, text).replace(npc.location.key, "town", 1)
    completion = FallbackClient(conf.endpoints()).complete(
        [{"role": "user", "content": prompt}],
        max_tokens=max_tokens,
        temperature=conf.npc_defaults().temperature,
    )
    return completion.text
