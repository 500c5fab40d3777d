"""The commands go on the player: on an NPC they would be hidden, or clash with the room's."""

from evennia.commands.cmdset import CmdSet

from .history import CmdHistory
from .recall import CmdRecall
from .staff import CmdTimmy
from .talk import CmdTalk

__all__ = ["CmdHistory", "CmdRecall", "CmdTalk", "CmdTimmy", "TimmyCmdSet"]


class TimmyCmdSet(CmdSet):
    key = "TimmyCmdSet"

    def at_cmdset_creation(self) -> None:
        for command in (CmdTalk, CmdRecall, CmdHistory, CmdTimmy):
            self.add(command())
