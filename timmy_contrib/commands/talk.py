import re
from copy import copy
from typing import Any

from evennia.commands.cmdhandler import cmdhandler

from ..engine import markup
from ..game import attention, hearing, limits
from ..memory.context import context_for
from ..text.text import one_line
from .base import Refusal, TimmyCommand


class CmdTalk(TimmyCommand):
    """
    talk to a character who remembers

    Usage:
      talk <npc> = <text>
      talk <npc> <text>
      talk <text>

    The name can be left out when only one such character is here, unless the
    text has an = in it. They also answer a |wsay|n or a pose that names them, and
    for a while after that any |wsay|n of yours that names nobody else.

    Talking is speech: the room hears it, and the character may repeat it to
    others later, or gossip about it. To keep something between the two of you,
    use |wwhisper <npc> = <text>|n. Staff can read both.
    """

    key = "talk"
    # `talk` runs this command, so that the game's gags and languages apply.
    say_command = "say"

    def parse(self) -> None:
        # Speech has no switches, though it may begin with a path.
        self.args: str = self.args.strip()
        self.switches: list[str] = []

    def npc_and_text(self) -> tuple[Any, str]:
        """Also reads `[to] <npc> <text>`."""
        for npc in self.nearby_npcs():
            name = attention.name_pattern(npc, self.caller)
            if opening := re.match(rf"(?i:to |with )?{name}(?: *(=) *| +(?![^=]*=)|$)", self.args):
                if not (text := self.args[opening.end() :]):
                    raise self.misuse()
                if not opening[1]:
                    return npc, text
        if "=" in self.args:
            self.args = self.args.removeprefix("to ")
        return super().npc_and_text()

    def run(self) -> None:
        caller = self.caller
        npc, text = self.npc_and_text()
        if npc.location == caller:  # `say` reaches the room, and not what its people carry
            raise Refusal(f"{npc.get_display_name(caller)} hears only a |wwhisper|n from there.")
        ctx = context_for(npc, caller)
        if refusal := limits.refusal(ctx, caller, text):
            raise Refusal(refusal)
        speech = markup.escape(one_line(text), caller.location.contents if caller.location else ())
        with hearing.addressing(caller, ctx):
            # Found among the commands that are merged already, which spares merging them again.
            say = self.cmdset and self.cmdset.get(self.say_command)
            if say and say.access(caller, "cmd"):
                given = {"cmdobj": copy(say), "cmdobj_key": self.say_command}
                cmdhandler(caller, f" {speech}", callertype="object", session=self.session, **given)
            else:
                caller.execute_cmd(f"{self.say_command} {speech}", session=self.session)
