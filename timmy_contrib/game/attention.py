"""Whom a line is for: the NPC that it calls, or else the one that its speaker is talking with."""

import re
import time
from typing import Any, NamedTuple

from evennia.utils.ansi import strip_ansi

from ..engine.objects import is_character
from ..engine.runtime import runtime
from ..memory.context import ConversationContext, is_timmy
from ..text import calling

# A letter or digit, except from the scripts that put no spaces between words.
_WORD_CHAR = r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"


class _Partner(NamedTuple):
    npc: Any
    seconds: float
    since: float
    room_id: int | None


def name_pattern(thing: Any, *lookers: Any) -> str:
    """With rpsystem, the name that someone sees may be the only one that they know."""
    return _any_name([thing], *lookers)


def _any_name(things: list[Any], *lookers: Any) -> str:
    seen = (thing.get_display_name(looker) for thing in things for looker in lookers)
    given = (name for thing in things for name in (thing.key, *thing.aliases.all()))
    known = set(map(strip_ansi, (*given, *seen))) - {""}
    names = "|".join(map(re.escape, sorted(known, key=lambda name: (-len(name), name)))) or "(?!)"
    # Each `_WORD_CHAR` takes a millisecond to compile, and several if case is ignored.
    return f"(?<!{_WORD_CHAR})(?i:{names})(?!{_WORD_CHAR})"


def is_said_to(npc: Any, character: Any, text: str, *, may_continue: bool) -> bool:
    """Calling someone else ends the conversation. Mentioning them does not."""
    text, others = strip_ansi(text), _others(npc, character)
    own = name_pattern(npc, character)
    theirs = _any_name(others, character, npc)
    if calling.calls(text, own, theirs):
        return True
    if others and calling.calls(text, f"(?:{theirs})", own):
        if partner_of(character) == npc:
            end(character.pk)
        return False
    if partner := partner_of(character):
        return bool(partner == npc and (may_continue or re.search(own, text)))
    # With nobody else to say it to, even a mention is meant for the NPC.
    return calling.ends_with(text, own) or bool(not others and re.search(own, text))


def is_posed_to(npc: Any, character: Any, pose: str, *, may_continue: bool) -> bool:
    """A pose has no way to call someone, so it is for whomever it names."""
    if re.search(name_pattern(npc, character), pose):
        return True
    is_open = may_continue and partner_of(character) == npc
    return is_open and not re.search(_any_name(_others(npc, character), character, npc), pose)


def partner_of(character: Any) -> Any:
    """The NPC that they are talking with. The time does not run while they wait for its reply."""
    partner = runtime.partners.get(character.pk)
    if not (partner and partner.npc.pk and partner.npc.location in (character.location, character)):
        return None
    waits = any(
        each.character_id == character.pk for each in runtime.queues.get(partner.npc.pk, ())
    )
    is_on = partner.seconds and (waits or time.monotonic() < partner.since + partner.seconds)
    return partner.npc if is_on else None


def turn_to(ctx: ConversationContext) -> None:
    """The speaker has addressed this NPC aloud, and so no longer any other."""
    if character := ctx.character:
        seconds, room = ctx.config.conversation_seconds, character.db_location_id
        runtime.partners[character.pk] = _Partner(ctx.npc, seconds, time.monotonic(), room)


def renew(ctx: ConversationContext, *, heard_at: float) -> None:
    """The NPC has answered aloud. A late answer does not take the speaker from someone else."""
    character = ctx.character
    if not (character and character.location == ctx.npc.location):
        return
    last = runtime.partners.get(character.pk)
    has_turned_away = last and not last.seconds and last.since > heard_at
    if partner_of(character) in (None, ctx.npc) and not has_turned_away:
        turn_to(ctx)


def end(character_id: int) -> None:
    if partner := runtime.partners.get(character_id):
        runtime.partners[character_id] = partner._replace(seconds=0, since=time.monotonic())


def watchers_of(character: Any) -> list[Any]:
    """The NPCs here that are talking with them, or travelling with them."""
    near = character.location.contents if character.location else ()
    partner, companions = partner_of(character), runtime.companions.get(character.pk, {})
    return [npc for npc in near if npc == partner or npc.pk in companions]


def arrived_together(character: Any, *, has_moved: bool) -> list[Any]:
    """After a move of theirs or an NPC's: the NPCs that have just come along to a new room."""
    room, partner = character.db_location_id, runtime.partners.get(character.pk)
    before = runtime.companions.get(character.pk, {})
    if partner and partner.seconds and partner.npc.pk:
        before = {partner.npc.pk: partner.room_id} | before
    here = [npc for npc in (character.location.contents if room else ()) if npc.pk in before]
    came = [npc for npc in here if before[npc.pk] != room]
    for npc in here:
        if npc in came:
            runtime.companions.setdefault(character.pk, {})[npc.pk] = room
        elif has_moved:  # They have come back to an NPC that stayed behind.
            runtime.companions.get(character.pk, {}).pop(npc.pk, None)
        if partner and partner.npc == npc and (npc in came or has_moved):
            changes = {"since": time.monotonic(), "seconds": partner.seconds * (npc in came)}
            runtime.partners[character.pk] = partner._replace(room_id=room, **changes)
    return came


def _others(npc: Any, character: Any) -> list[Any]:
    around = npc.location.contents if npc.location else ()
    return [x for x in around if x not in (npc, character) and (is_character(x) or is_timmy(x))]
