"""Whom a line is for: the NPC that it names, or else the one that its speaker is talking with."""

import re
import time
from typing import Any, NamedTuple

from evennia.utils.ansi import strip_ansi

from ..engine.objects import is_character
from ..engine.runtime import runtime
from ..memory.context import ConversationContext, is_timmy

# A letter or digit, except from the scripts that put no spaces between words.
_WORD_CHAR = r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]"


class _Partner(NamedTuple):
    npc_id: int
    until: float


def name_pattern(thing: Any, *lookers: Any) -> str:
    """With rpsystem, the name that someone sees may be the only one that they know."""
    seen = (thing.get_display_name(looker) for looker in lookers)
    known = set(map(strip_ansi, (thing.key, *seen, *thing.aliases.all()))) - {""}
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True))) or "(?!)"
    return f"(?i:(?<!{_WORD_CHAR})(?:{names})(?!{_WORD_CHAR}))"


def names(text: str, thing: Any, *lookers: Any) -> bool:
    return bool(re.search(name_pattern(thing, *lookers), strip_ansi(text)))


def turn_to(ctx: ConversationContext) -> None:
    """The speaker has addressed this NPC aloud, and so no longer any other."""
    if ctx.character:
        until = time.monotonic() + ctx.config.conversation_seconds
        runtime.partners[ctx.character.pk] = _Partner(ctx.npc.pk, until)


def renew(ctx: ConversationContext) -> None:
    """The NPC has answered aloud. A late answer does not take the speaker from another NPC."""
    character = ctx.character
    if character and character.location == ctx.npc.location:
        partner = runtime.partners.get(character.pk)
        if not partner or partner.npc_id == ctx.npc.pk or partner.until <= time.monotonic():
            turn_to(ctx)


def end(character_id: int) -> None:
    runtime.partners.pop(character_id, None)


def continues(npc: Any, character: Any, text: str) -> bool:
    """Whether a line that does not name the NPC is for it all the same."""
    partner = runtime.partners.get(character.pk)
    if not partner or partner.npc_id != npc.pk or partner.until <= time.monotonic():
        return False
    around = npc.location.contents if npc.location else ()
    others = (
        each
        for each in around
        if each not in (npc, character) and (is_character(each) or is_timmy(each))
    )
    return not any(names(text, other, character, npc) for other in others)
