"""One player and one NPC of either kind, with no server. Import this after the game has booted."""

from typing import Any

from evennia.contrib.rpg.llm.llm_npc import LLMNPC
from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.utils.create import create_object

from timmy_contrib import Timmy, conf
from timmy_contrib.game import hearing, upkeep
from timmy_contrib.game.seats import seat_for
from timmy_contrib.llm import Chain


class Talker:
    typeclass: Any

    def __init__(self, player: str, npc: str) -> None:
        room = create_object(DefaultRoom, "Town", nohome=True)
        self.player = create_object(DefaultCharacter, player, location=room, home=room)
        self.npc = create_object(self.typeclass, npc, location=room, home=room)

    def keep_up(self) -> None:
        """The background work that a turn leaves."""


class TimmyTalker(Talker):
    typeclass = Timmy

    def talk(self, text: str) -> None:
        hearing.hear(seat_for(self.npc, self.player), self.player, text)

    def keep_up(self) -> None:
        upkeep.run(seat_for(self.npc, self.player).conversation.pk)


class StockTalker(Talker):
    """Evennia's own client cannot call a chat endpoint, so its prompt goes as one message."""

    typeclass = LLMNPC

    def talk(self, text: str) -> None:
        npc, player, tuning = self.npc, self.player, conf.tuning()
        npc._add_to_memory(player, player, text)
        completion = Chain(conf.endpoints()).complete(
            [{"role": "user", "content": npc.build_prompt(player, text)}],
            max_tokens=tuning.reply_tokens,
            temperature=tuning.temperature,
        )
        npc._add_to_memory(player, npc, completion.text)
