"""Paths and error messages, which rules catch on the turn they are said."""

import re

from ...text.asides import in_character
from ...text.caching import cached_if_short
from ...text.paths import find_paths
from ...text.references import ERROR_NAME
from ...text.sentences import is_question, sentences
from ..lines import INTERRUPTED, Line, Role
from ..notes import ERRORS, FILES, Note, Notes, add, held_by, note_from, without

# These bound the work for one line, which is done on the game's own thread.
MAX_SENTENCE_CHARS = 400
_MAX_PATHS = 12
_MAX_ERROR_REPORTS = 12

_STATUS_TEXT = (
    "bad (?:request|gateway)|unauthorized|forbidden|not found|internal server|service unavailable"
    "|gateway time-?out|too many requests|method not allowed|errors?"
)
_ERROR = re.compile(
    rf"{ERROR_NAME.pattern}|\bFAILED(?= \S+::)|\bnpm ERR!|(?i:"
    r"(?<!and )\b(?:fatal error|error|fatal|panic|exception): ?\S"
    r"|\berror ?\[?[A-Z]{1,3}\d{3,5}\b\]?|\berror (?:code )?(?:0x[\da-f]+|\d{2,5})\b"
    rf"|\b(?:http |status (?:code )?)[45]\d\d\b|\b[45]\d\d (?:{_STATUS_TEXT})\b"
    r"|\b(?:segmentation fault|segfault|permission denied|command not found|no such file"
    r"|connection (?:refused|reset|timed out)|undefined (?:reference|symbol)|panicked at"
    r"|address already in use|no space left on device|database is locked|cannot find module"
    r"|(?:syntax|linker|compile|compilation|import|timeout|certificate|cors) error"
    r"|exit(?:ed with)? (?:code|status) [1-9]\d{0,2})\b)"
    r"|\bERROR:"
)
_QUOTED_ERROR = re.compile(
    r"\b(?:error(?: message)?(?: is| says| reads)?|(?:fails|failed|crashes|crashed) with):? "
    r"[\"`“]([^\"`”]{4,200})[\"`”]",
    re.IGNORECASE,
)
# What comes just before an error that nobody has met: source code, a guess or a lesson.
_UNMET = re.compile(
    r"\b(?:raise|except|catch|catches|throw|class|import|handle|if|would|might|could|should"
    r"|in case|avoid|what is|what's|never|no|without|not)\b(?: \(?[\w']+,?){0,3} \(?$",
    re.IGNORECASE,
)
_LONG_PAST = re.compile(
    r"\b(?:(?:years?|months?|ages|long) ago|last year|used to|once (?:had|got|saw))\b",
    re.IGNORECASE,
)
_SOURCE = re.compile(r"(?:[\w.-]{1,30}: ){1,3}$")
_END_OF_MENTION = re.compile(r"[,;]| (?:and|but|so|because) ")
_CLAUSES = re.compile(r",? (?:but|however|though|and now)\b|, now\b|; ", re.IGNORECASE)


def observe(notes: Notes, line: Line) -> Notes:
    """The notes after this line. Replaying the same lines gives the same notes."""
    if line.role is Role.NPC or (line.role is Role.TOOL and line.text == INTERRUPTED):
        return notes
    text = in_character(line.text) if line.role is Role.PLAYER else line.text
    for path in find_paths(f"{line.arguments} {text}")[:_MAX_PATHS]:
        notes = add(notes, note_from(line, FILES, path))
    reports = [
        (clause, error)
        for sentence in sentences(text)
        # One sentence can report a fix and then the next error.
        for clause in _CLAUSES.split(sentence[:MAX_SENTENCE_CHARS])
        if (error := _find_error(clause.strip()))
    ]
    for clause, error in reports[-_MAX_ERROR_REPORTS:]:
        # In a tool's result, an error's bare name is source code.
        if line.role is Role.PLAYER or not ERROR_NAME.fullmatch(error.rstrip(":)")):
            notes = _add_error(notes, note_from(line, ERRORS, error), asked=is_question(clause))
    return notes


def _add_error(notes: Notes, new: Note, *, asked: bool) -> Notes:
    """A mention of a known error adds nothing, and a fuller report replaces a mention."""
    known = held_by(notes, new.speaker, ERRORS)
    name = ERROR_NAME.match(new.text)
    mention = name[0] if name and (asked or ": " not in new.text) else new.text
    if any(mention in note.text for note in known):
        return notes
    vaguer = [
        note
        for note in known
        if note.text in new.text or (name and name[0] in note.text and ": " not in note.text)
    ]
    return add(without(notes, vaguer), new)


@cached_if_short
def _find_error(clause: str) -> str:
    """The error that the clause reports, in its own words, or ""."""
    match = _ERROR.search(clause)
    if not match:
        quoted = _QUOTED_ERROR.search(clause)
        return quoted[1] if quoted else ""
    before, after = clause[: match.start()][-100:], clause[match.end() :]
    has_message = ":" in match[0] or after.startswith((": ", " at '")) or match[0] == "FAILED"
    if (_UNMET.search(before) or _LONG_PAST.search(clause)) and not has_message:
        return ""
    if not has_message:
        after = _END_OF_MENTION.split(after, maxsplit=1)[0]
    source = None if ERROR_NAME.match(match[0]) else _SOURCE.search(before)
    text = (source[0] if source else "") + match[0] + after
    for mark in '"`':
        if before.count(mark) % 2:
            text = text.partition(mark)[0]
    return text.rstrip(".,!? ")
