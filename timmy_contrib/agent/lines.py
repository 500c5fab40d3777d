"""A line of the archive, and how it is written for a model."""

import re
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from ..text.caching import cached_if_short
from ..text.text import for_model

EVENT_MARK = "[EVENT]"
FAILED = "Error:"  # how the result of a tool call that did not work begins
# A call's result until it has one, and so for good after a crash.
INTERRUPTED = f"{FAILED} the game restarted during this call, so it may or may not have worked."
_IMITATED_MARK = re.compile(r"(?<![\[［【])[\[［【]+(\W{0,3}event\W{0,3}?)[\]］】]+", re.IGNORECASE)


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


def quote(line: Line) -> str:
    """One row of a transcript. Speech can neither start a row nor pass for an event."""
    if line.role is Role.EVENT:
        return f"{EVENT_MARK} {for_model(line.text)}"
    if line.role is Role.TOOL:
        return speech(f"({line.name} used {line.tool} {line.arguments}: {line.text})")
    return speech(f"{line.name}: {line.text}")


@cached_if_short
def speech(text: str) -> str:
    return _IMITATED_MARK.sub(r"(\1)", for_model(text))
