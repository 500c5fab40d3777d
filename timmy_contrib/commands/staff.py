from collections.abc import Callable

from ..files.conversion import is_stock
from ..memory.context import is_timmy
from . import staff_actions, staff_facts, staff_players, staff_views
from .base import Refusal, TimmyCommand
from .staff_request import StaffRequest

_ON_A_CONVERSATION: dict[str, Callable[[StaffRequest], None]] = {
    "status": staff_views.status,
    "prompt": staff_views.prompt,
    "lines": staff_views.lines,
    "checkpoints": staff_views.checkpoints,
    "compress": staff_actions.compress,
    "rollback": staff_actions.rollback,
    "forward": staff_actions.forward,
    "reset": staff_actions.reset,
    "redact": staff_actions.redact,
}
# By their switches, which may come in any order.
_ACTIONS: dict[frozenset[str], Callable[[StaffRequest], None]] = {
    frozenset(switches.split()): action
    for switches, action in {
        **_ON_A_CONVERSATION,
        **{f"{name} whispers": action for name, action in _ON_A_CONVERSATION.items()},
        **dict.fromkeys(("", "whispers"), staff_views.status),
        **dict.fromkeys(("facts", "facts remove"), staff_facts.list_facts),
        **dict.fromkeys(("lore", "lore remove"), staff_facts.lore),
        **dict.fromkeys(("undo", "consolidate undo"), staff_facts.undo),
        "lore mark": staff_facts.mark_lore,
        "consolidate": staff_facts.consolidate,
        "profile": staff_actions.profile,
        "mute": staff_actions.mute,
        "unmute": lambda request: staff_actions.mute(request, muted=False),
        "regard": staff_players.standing,
        "pardon": staff_players.pardon,
        "forget": staff_players.forget,
        "convert": staff_actions.convert,
    }.items()
}


class CmdTimmy(TimmyCommand):
    """
    inspect and manage an NPC's memory

    Usage:
      timmy [<talk>]                     state, context and endpoints
      timmy/prompt <talk> [= <line>]     the prompt now, or for that line
      timmy/lines <talk> [= <last>]      the archive, numbered
      timmy/redact <talk> = <number>     never show or recall a line again
      timmy/checkpoints <talk> [= <last>]
      timmy/compress <talk>              summarise the older lines now
      timmy/rollback <talk> [= <number>] go back to before a checkpoint
      timmy/forward <talk> [= <number>]  return to a checkpoint
      timmy/reset <talk>                 erase it all; asks first
      timmy/profile <npc> [= <name> or none]
      timmy/mute <npc>/<player>          and /unmute
      timmy/regard <npc>/<player>        their standing, and the game's notes
      timmy/regard <npc>/<player> = <-100 to 100> [<reason>]
      timmy/pardon <npc>/<player> [= <deed>]  clear it, or one deed
      timmy/forget <npc>/<player>        erase all that they said; asks first
      timmy/facts <npc>[/<player>]       and /facts/remove <npc> = <number>
      timmy/lore <npc> [= <text>]        and /lore/remove <npc> = <number>
      timmy/lore/mark <npc> = <number> [keywords: <a, b>; pinned; lock: <lock>]
      timmy/consolidate <npc>            and /consolidate/undo
      timmy/convert <npc> [= <typeclass>]  turn a stock LLMNPC into a Timmy

    <talk> is <npc> for the conversation that you would speak in, or
    <npc>/<player> for that player's. Add |w/whispers|n for the whispered one:

      timmy/lines/whispers Timmy/Ana

    Lists come a page at a time; <last> is the number at which a page ends.

    Give a name or an #id; the NPC can be anywhere in the game. Its name can
    be left out when only one is here. Others' whispers need the NPC's
    timmy_whispers lock, which by default admits Admins.
    """

    key = "timmy"
    locks = "cmd:perm(Builder)"
    help_category = "Building"
    switch_names = tuple(sorted(frozenset().union(*_ACTIONS)))

    def run(self) -> None:
        action = _ACTIONS.get(frozenset(self.switches))
        if action is None:
            raise Refusal(f"Those switches do not go together. See |whelp {self.key}|n.")
        request = StaffRequest(self, accepts=is_stock if "convert" in self.switches else is_timmy)
        action(request)
        if request.page.rows:
            self.msg(str(request.page))
