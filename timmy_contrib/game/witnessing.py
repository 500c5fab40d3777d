"""What an NPC sees of the player whom it is talking to or following: taking, dropping, travel."""

from typing import Any

from ..agent.lines import Role
from ..agent.wording import fill
from ..engine.objects import is_character
from ..engine.runtime import runtime
from ..engine.threads import soon
from ..memory import archive
from ..memory.context import context_for, is_timmy
from . import attention, limits, script, sight


def notice_move(mover: Any) -> None:
    """Called as a new location is saved, when the old one's contents still list the mover."""
    place = mover.location
    if not (place and (runtime.partners or runtime.companions)):
        return
    if is_character(mover) or is_timmy(mover):
        soon(_see_arrival, mover, place)
        return
    room = place.location if is_character(place) or is_timmy(place) else place
    holder = next((x for x in (room.contents if room else ()) if _holds(x, mover)), None)
    if holder and is_timmy(place):
        return  # The one who gets a gift makes an event of it.
    is_taken = is_character(place) and room and mover in room.contents
    if doer := holder or (place if is_taken else None):
        key = ("seen", doer, place)
        runtime.moved.setdefault(key, []).append(mover)
        if len(runtime.moved[key]) == 1:  # `drop 3 coins` moves them one by one.
            soon(_see_things, doer, place)


def _holds(someone: Any, thing: Any) -> bool:
    return is_character(someone) and someone != thing.location and thing in someone.contents


def _see_things(doer: Any, place: Any) -> None:
    things = [thing for thing in runtime.moved.pop(("seen", doer, place)) if thing.pk]
    if not (doer.pk and place.pk):
        return
    # Whether it was given or taken from them, the move itself does not tell.
    wording = "saw_take" if place == doer else "saw_pass" if is_character(place) else "saw_drop"
    for npc in attention.watchers_of(doer):
        _record(npc, doer, wording, things, other=sight.name_of(place, npc))


def _see_arrival(mover: Any, room: Any) -> None:
    if not (mover.pk and room.pk and mover.location == room):
        return
    room.contents_cache.add(mover)  # With no server running, Evennia has yet to do this.
    for player in (x for x in room.contents if is_character(x)) if is_timmy(mover) else [mover]:
        for npc in attention.arrived_together(player, has_moved=player == mover):
            _record(npc, player, "travelled", None, room=sight.name_of(room, npc))


def _record(npc: Any, player: Any, wording: str, things: list[Any] | None, /, **names: str) -> None:
    ctx = context_for(npc, player, create=False)
    seen = sight.listed(sight.name_of(x, npc) for x in npc.filter_visible(things or [], npc))
    is_seen = npc.filter_visible([player], npc) and (seen or things is None)
    if is_seen and ctx.config.notice_actions and limits.may_be_watched(ctx, player):
        ctx = context_for(npc, player)
        assert ctx.speaker is not None
        values = {"name": ctx.speaker.name, "npc": ctx.npc_name, "things": seen} | names
        script.ensure_running()
        archive.append(ctx, Role.EVENT, fill(getattr(ctx.config.words, wording), **values))
