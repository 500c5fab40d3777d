"""What Timmy's commands share: finding the NPC, and the player's conversations with it."""

from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from evennia.commands.default.muxcommand import MuxCommand
from evennia.utils import logger
from evennia.utils.evmenu import get_input

from ..engine import markup
from ..memory import attributes
from ..memory.context import ConversationContext, context_for, is_timmy, plain_name

NOTHING_ERASED = "Nothing was erased."
LONGEST_NAME = 256  # one more than any can have; Evennia compiles what it is given as a pattern


class Refusal(Exception):
    """Ends a command with a message for the player."""


class TimmyCommand(MuxCommand):
    """Subclasses implement `run`."""

    locks = "cmd:all()"
    help_category = "Conversation"
    switch_names: tuple[str, ...] = ()
    usage = " <npc> = <text>"  # after the key, which a game may change

    def func(self) -> None:
        try:
            if unknown := set(self.switches) - set(self.switch_names):
                raise Refusal(f"There is no /{self.shown(unknown.pop())}. See |whelp {self.key}|n.")
            self.run()
        except Refusal as refusal:
            if str(refusal):
                self.msg(str(refusal))
        except OperationalError as error:
            logger.log_warn(f"Timmy: the database failed during {self.key}: {error}")
            self.msg("The game is too busy for that just now. Try again.")

    def run(self) -> None:
        raise NotImplementedError

    def shown(self, text: str) -> str:
        return markup.escape(text, [self.caller])

    def confirm_erasure(self, question: str, erase: Callable[[], str]) -> None:
        """`erase` runs on a yes, and returns what to tell the caller."""

        def answered(caller: Any, _question: str, answer: str) -> None:
            caller.msg(erase() if answer.strip().lower() in ("y", "yes") else NOTHING_ERASED)

        get_input(self.caller, question, answered, session=self.session)

    def around(self) -> list[Any]:
        """What is in the caller's room, and what they carry."""
        caller = self.caller
        things = [*(caller.location.contents if caller.location else ()), *caller.contents]
        return [thing for thing in things if thing != caller]

    def nearby_npcs(self) -> list[Any]:
        npcs = filter(is_timmy, self.around())
        return [npc for npc in npcs if npc.access(self.caller, "view", default=True)]

    def find_npc(self, name: str) -> Any:
        npcs = self.nearby_npcs()
        if not npcs:
            raise Refusal("There is nobody here to talk with.")
        if name := name[:LONGEST_NAME]:
            # Evennia's search costs several queries, and most lines give the very name shown.
            seen_as = [npc for npc in npcs if self._is_shown_as(npc, name)]
            if len(seen_as) == 1:
                return seen_as[0]
            missing = f"There is nobody called {self.shown(name)} here. See |whelp {self.key}|n."
            if npc := self.caller.search(name, candidates=npcs, nofound_string=missing):
                return npc
            raise Refusal
        if len(npcs) > 1:
            names = ", ".join(npc.get_display_name(self.caller) for npc in npcs)
            raise Refusal(f"Say whom you mean: {names}. See |whelp {self.key}|n.")
        return npcs[0]

    def _is_shown_as(self, npc: Any, name: str) -> bool:
        shown = plain_name(npc.get_display_name(self.caller))
        return shown.lower() == name.lower() and npc.access(self.caller, "search", default=True)

    def name_and_text(self) -> tuple[str, str]:
        """Reads `[<npc> =] <text>`."""
        name, equals, text = self.args.partition("=")
        if not equals:
            name, text = "", name
        if not text.strip():
            raise self.misuse()
        return name.strip(), text.strip()

    def npc_and_text(self) -> tuple[Any, str]:
        name, text = self.name_and_text()
        return self.find_npc(name), text

    def misuse(self) -> Refusal:
        return Refusal(f"Usage: {self.key}{self.usage}")

    def contexts(self, npc: Any) -> list[ConversationContext]:
        """The player's spoken conversation, and their whispered one if they have it."""
        attributes.refresh(npc)
        spoken, whispered = (
            context_for(npc, self.caller, whisper=each, create=False) for each in (False, True)
        )
        return [spoken, whispered] if whispered.conversation.pk else [spoken]
