"""What an NPC can see, by Evennia's `view` and `search` locks. What matters most comes first."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from evennia.utils import logger
from evennia.utils.ansi import strip_ansi

from ..agent.lines import in_quotes, speech
from ..agent.wording import fill
from ..engine.objects import is_character
from ..memory.context import ConversationContext, plain_name
from ..text.text import ELLIPSIS, one_line

MOST_THINGS = 30  # in the room, and carried
LOOKS_CHARS = 240
ITEM_CHARS = 80


def seen(ctx: ConversationContext, *, with_tools: bool) -> dict[str, Any]:
    """Fields of a `Snapshot`. A fault in a game's own hook costs only these."""
    if not ctx.npc:
        return {}
    try:
        around = _visible(ctx.npc.location.contents if ctx.npc.location else (), ctx.npc)
        people = [each for each in around if is_character(each) and each != ctx.character]
        others = [name_of(each, ctx.npc) for each in people]
        if not ctx.config.sight_tokens:
            return {"others": others}
        fields = {"others": others, "place": _place(ctx), "company": _company(ctx, around)}
        if others:
            fields["people"] = speech(fill(ctx.config.words.people_here, names=listed(others)))
        return fields | ({"surroundings": _surroundings(ctx, around)} if with_tools else {})
    except Exception:
        logger.log_trace(f"Timmy: {ctx.npc.key} (#{ctx.npc.pk}) could not look around.")
        return {}


def _place(ctx: ConversationContext) -> str:
    npc, words = ctx.npc, ctx.config.words
    room = npc.location if npc.location and npc.location.access(npc, "view") else None
    carried = listed(_described(each, npc) for each in _visible(npc.contents, npc))
    return _rows(
        room and fill(words.place, room=name_of(room, npc)),
        carried and fill(words.carried, things=carried),
        room and _looks(room, npc, most=2 * LOOKS_CHARS),
    )


def _company(ctx: ConversationContext, around: list[Any]) -> str:
    npc, words, speaker = ctx.npc, ctx.config.words, ctx.speaker
    is_seen = ctx.character and ctx.character.location == npc.location
    looks = is_seen and _visible([ctx.character], npc) and _looks(ctx.character, npc, LOOKS_CHARS)
    return _rows(
        looks and speaker and fill(words.looks, name=speaker.name, looks=in_quotes(looks)),
        _things(ctx, around),
    )


def _surroundings(ctx: ConversationContext, around: list[Any]) -> str:
    npc, words = ctx.npc, ctx.config.words
    exits = listed(name_of(each, npc) for each in around if each.destination)
    carried = listed(name_of(each, npc) for each in _visible(npc.contents, npc))
    return _rows(
        around and fill(words.place, room=name_of(npc.location, npc)),
        _things(ctx, around),
        exits and fill(words.exits, exits=exits),
        carried and fill(words.carried, things=carried),
    )


def _things(ctx: ConversationContext, around: list[Any]) -> str:
    things = listed(name_of(x, ctx.npc) for x in around if not (is_character(x) or x.destination))
    return things and fill(ctx.config.words.things_here, things=things)


def _visible(things: Iterable[Any], npc: Any) -> list[Any]:
    """People first, so that a heap of things hides nobody."""
    nearest = sorted(things, key=lambda thing: not is_character(thing))[:MOST_THINGS]
    return list(npc.filter_visible(nearest, npc))


def name_of(thing: Any, npc: Any) -> str:
    return plain_name(thing.get_display_name(npc))


def _described(thing: Any, npc: Any) -> str:
    looks = _looks(thing, npc, ITEM_CHARS)
    return f"{name_of(thing, npc)} ({looks.rstrip('.')})" if looks else name_of(thing, npc)


def _looks(thing: Any, npc: Any, most: int) -> str:
    looks = str(thing.get_display_desc(npc) or "")
    if looks == thing.default_description:
        return ""
    looks = one_line(strip_ansi(looks[: 4 * most].replace("|/", " ")))
    return looks if len(looks) <= most else looks[:most] + ELLIPSIS


def listed(names: Iterable[str]) -> str:
    return ", ".join(name if n == 1 else f"{n} x {name}" for name, n in Counter(names).items())


def _rows(*rows: Any) -> str:
    return "\n".join(speech(row) for row in rows if row)
