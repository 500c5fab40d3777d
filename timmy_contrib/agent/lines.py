"""A line of the archive, and how it is written for a model."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ..text.caching import cached_if_short
from ..text.terms import fold
from ..text.text import for_model

EVENT_MARK = "[EVENT]"
FAILED = "Error:"  # how the result of a tool call that did not work begins
# A call's result until it has one, and so for good after a crash.
INTERRUPTED = f"{FAILED} the game restarted during this call, so it may or may not have worked."
_BRACKETED = re.compile(r"[\[［【]+([^\[\]［］【】]*)([\]］】]*)")


class Role(StrEnum):
    PLAYER = "player"
    NPC = "npc"
    EVENT = "event"  # written by game code, never by speech
    TOOL = "tool"  # one call with its result, so that nothing can part them


@dataclass(frozen=True)
class Line:
    number: int  # position in its conversation, from 1; forgetting leaves gaps
    role: Role
    name: str  # who said it, as the NPC saw them
    text: str  # for a tool line, the result
    at: datetime
    speaker: int | None = None  # whose exchange this is: the player who spoke or was answered
    conversation: int = 0
    id: int = 0
    tool: str = ""
    arguments: str = ""
    corrected: bool = False  # staff corrected what it says, so no prompt or player is shown it
    outdated_by: int | None = None  # the number of a later line that ended what this one said
    prompt_tokens: int | None = None  # only a reply that a model worded has them


def quote(line: Line) -> str:
    """One row of a transcript. Speech can neither start a row nor pass for an event."""
    if line.role is Role.EVENT:
        return f"{EVENT_MARK} {for_model(line.text)}"
    if line.role is Role.TOOL:
        return speech(f"({line.name} used {line.tool} {line.arguments}: {line.text})")
    return speech(f"{line.name}: {line.text}")


@cached_if_short
def speech(text: str) -> str:
    return _BRACKETED.sub(_unless_a_mark, for_model(text))


def in_quotes(text: str) -> str:
    """A player's words within a sentence of ours. They cannot close their own quotation."""
    return speech(re.sub('["“”„«»＂]', "'", text))


def _unless_a_mark(found: re.Match[str]) -> str:
    """Five capitals of any alphabet can pass for the mark, whatever is hidden between them."""
    letters = "".join(filter(str.isalpha, fold(found[1][:40])))
    capitals = "".join(filter(str.isalpha, found[1][:40]))[:5]
    is_alike = letters.startswith("event") or (capitals.isupper() and not capitals.isascii())
    return f"({found[1]}{')' * bool(found[2])}" if is_alike else found[0]
