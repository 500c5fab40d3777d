"""Keeping a player's line together with what the NPC answered."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...text.terms import is_small_talk
from ..lines import Line, Role
from .index import Index, IndexEntry, Place, place_of
from .render import Found

WITH_REPLY = 3  # the best lines; any other reply has to earn its place
REPLY_WITHIN = 6  # lines: others may speak, and tools may run, before the reply comes


def with_replies(found: Sequence[Found], index: Index) -> list[Found]:
    best = [item for item in found[:WITH_REPLY] if item.line.role is Role.PLAYER]
    places = {place for item in best for place in _following(item.line)}
    later = index.read(places, keys=()) if places else {}
    scored = {item.line.id: item for item in found}
    together: dict[int, Found] = {}
    for item in found:
        together.setdefault(item.line.id, item)
        if item in best and (reply := _reply(item.line, later)):
            known = scored.get(reply.id) or Found(reply, item.score, terms=item.terms)
            together.setdefault(reply.id, replace(known, score=item.score))
    return list(together.values())


def addressed(found: Sequence[Found], names: Mapping[int, str]) -> list[Found]:
    return [
        replace(item, said_to=names.get(item.line.speaker or 0, ""))
        if item.line.role is Role.NPC
        else item
        for item in found
    ]


def _following(line: Line) -> range:
    place = place_of(line.conversation, line.number)
    return range(place + 1, place + 1 + REPLY_WITHIN)


def _reply(line: Line, later: Mapping[Place, IndexEntry]) -> Line | None:
    for after in (later[place].line for place in _following(line) if place in later):
        if after.role is Role.NPC and after.speaker == line.speaker:
            return None if is_small_talk(after.text) else after
    return None
