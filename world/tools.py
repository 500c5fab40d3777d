"""Tools to copy into your own game. Each checks the locks and hooks that the command does."""

from collections.abc import Iterable
from typing import Any

from timmy_contrib import ToolContext, ToolError, tool


@tool
def take(context: ToolContext, item: str) -> str:
    """Pick up an item in this room."""
    npc = context.npc
    if npc.search(item, candidates=npc.contents, quiet=True, use_dbref=False):
        return f"You already hold the {item}."
    thing = _find(npc, item, among=npc.location.contents_get(content_type="object"))
    allowed = thing.access(npc, "get") and thing.at_pre_get(npc)
    if not (allowed and thing.move_to(npc, quiet=True, move_type="get")):
        raise ToolError(f"you cannot take the {thing.key}")
    thing.at_get(npc)
    _show(npc, "{npc} picks up the {thing}.", thing=thing)
    return f"You now hold the {thing.key}."


@tool
def give(context: ToolContext, item: str, to: str) -> str:
    """Give an item that you hold to someone in this room."""
    npc = context.npc
    thing = _find(npc, item, among=npc.contents, place="in your hands")
    others = npc.location.contents_get(exclude=npc, content_type="character")
    # A model often repeats the speaker's own word for themselves.
    means_speaker = to.strip().lower() in ("me", "you") and context.speaker in others
    receiver = context.speaker if means_speaker else _find(npc, to, among=others)
    allowed = thing.at_pre_give(npc, receiver)
    if not (allowed and thing.move_to(receiver, quiet=True, move_type="give")):
        raise ToolError(f"you cannot give the {thing.key} to {receiver.key}")
    thing.at_give(npc, receiver)
    _show(npc, "{npc} gives the {thing} to {receiver}.", thing=thing, receiver=receiver)
    return f"{receiver.key} now has the {thing.key}."


@tool
def move(context: ToolContext, exit: str) -> str:
    """Leave this room by an exit."""
    npc, start = context.npc, context.npc.location
    way = _find(npc, exit, among=start.exits, place="among the exits")
    if way.access(npc, "traverse"):
        way.at_traverse(npc, way.destination)
    else:
        way.at_failed_traverse(npc)
    if npc.location == start:
        raise ToolError(f"you cannot go through {way.key}")
    return f"You are now in the {npc.location.key}."


def _find(npc: Any, name: str, *, among: Iterable[Any], place: str = "here") -> Any:
    seen = npc.filter_visible(among, npc)
    matches = npc.search(name, candidates=seen, quiet=True, use_dbref=False) if seen else []
    # `search` also answers to "me" and "here", whatever the candidates are.
    if found := next((match for match in matches if match in seen), None):
        return found
    choices = ", ".join(thing.key for thing in seen) or "nothing"
    raise ToolError(f"there is no {name} {place}; there is: {choices}")


def _show(npc: Any, template: str, **things: Any) -> None:
    # Names go in through the mapping: the template is parsed, so nothing untrusted may be in it.
    npc.location.msg_contents(template, mapping={"npc": npc, **things}, exclude=[npc])
