"""Games store this module's path with a persistent cmdset, so it never moves."""

from evennia.commands.cmdset import CmdSet

from ..commands.history import CmdHistory
from ..commands.recall import CmdRecall
from ..commands.staff import CmdTimmy
from ..commands.talk import CmdTalk


class TimmyCmdSet(CmdSet):
    """Add it to the player: on an NPC the commands would be hidden, or clash with the room's."""

    key = "TimmyCmdSet"

    def at_cmdset_creation(self) -> None:
        for command in (CmdTalk, CmdRecall, CmdHistory, CmdTimmy):
            self.add(command())
