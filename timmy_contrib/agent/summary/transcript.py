"""The lines as the summariser sees them. Every token left out is time saved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...text.asides import in_character
from ...text.references import references
from ...text.sentences import is_question, sentences
from ...text.terms import is_small_talk
from ...text.text import ELLIPSIS
from ..lines import Line, Role, quote
from ..notes import Notes

_TOOL_CHARS = 240
_NPC_CHARS = 160


@dataclass(frozen=True)
class TranscriptRow:
    line: Line  # without asides
    text: str  # with only the sentences that say something


def transcript(lines: Sequence[Line], notes: Notes) -> list[TranscriptRow]:
    # A bare yes or no that settled something is a note with two source lines.
    settled = {note.last_line: note.text for note in notes if len(note.lines) > 1}
    rows = []
    previous = None
    after_filler = after_aside = False
    for line in lines:
        meant = in_character(line.text) if line.role is not Role.TOOL else line.text
        # The answer to an aside is likely to repeat it.
        is_left_out = after_aside and line.role is Role.NPC
        after_aside = line.role is Role.PLAYER and meant != line.text
        line = replace(line, text=_shorten(meant, _TOOL_CHARS) if line.tool else meant)
        text = "" if is_left_out else _substance(line, previous, after_filler)
        if not text and line.number in settled and line.text:
            text = f"{line.text} ({settled[line.number]})"
        if text or line.role is Role.TOOL:
            short = replace(line, text=text, arguments=_shorten(line.arguments, _TOOL_CHARS))
            rows.append(TranscriptRow(line, quote(short)))
        previous, after_filler = line, line.role is Role.PLAYER and not text
    return rows


def _substance(line: Line, previous: Line | None, after_filler: bool) -> str:
    if line.role is Role.TOOL:
        return line.text
    said = [sentence for sentence in sentences(line.text) if not is_small_talk(sentence)]
    if line.role is not Role.NPC:
        return " ".join(said)
    # An NPC mostly echoes, asks and pads. Its lines matter where they commit to something.
    heard = references(previous.text) | {previous.name} if previous else set()
    new = [sentence for sentence in said if references(sentence) - heard]
    if not new and not after_filler:
        new = [sentence for sentence in said if not is_question(sentence)][:1]
    return _shorten(" ".join(new), _NPC_CHARS)


def _shorten(text: str, max_chars: int) -> str:
    if len(text) <= max_chars:
        return text
    return (text[:max_chars].rpartition(" ")[0] or text[:max_chars]) + ELLIPSIS
