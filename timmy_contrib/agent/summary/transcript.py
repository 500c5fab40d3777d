"""The lines as the summariser sees them. Every token left out is time saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...text.asides import in_character
from ...text.sentences import sentences
from ...text.terms import is_small_talk
from ...text.text import ELLIPSIS
from ..denials import without_denied
from ..lines import Line, Role, quote
from ..sorter import only_inquires

_TOOL_CHARS = 240


@dataclass(frozen=True)
class TranscriptRow:
    line: Line  # without asides
    text: str  # with only the sentences that say something


def transcript(lines: Sequence[Line]) -> list[TranscriptRow]:
    """Without the NPC's lines: a model wrote them, so they are no record of a sale or a pass.

    What it promised, and the offers that a player accepted, reach the summary as notes.
    """
    rows = []
    for line in without_denied(lines):
        if line.role is Role.TOOL:
            line = replace(line, text=_shorten(line.text), arguments=_shorten(line.arguments))
            rows.append(TranscriptRow(line, quote(line)))
        elif line.role is not Role.NPC:
            line = replace(line, text=in_character(line.text))
            said = [each for each in sentences(line.text) if not is_small_talk(each)]
            if said and not (line.role is Role.PLAYER and only_inquires(" ".join(said))):
                rows.append(TranscriptRow(line, quote(replace(line, text=" ".join(said)))))
    return rows


def _shorten(text: str) -> str:
    if len(text) <= _TOOL_CHARS:
        return text
    return (text[:_TOOL_CHARS].rpartition(" ")[0] or text[:_TOOL_CHARS]) + ELLIPSIS
