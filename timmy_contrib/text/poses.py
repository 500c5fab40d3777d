"""Actions and speech in one line. The archive and prompts write it as `*nods* Good morning.`"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .sentences import sentences
from .terms import words

# Only between sentences, so that "a *very* good ale" and "*args" stay speech.
_ACTION = re.compile(
    r"(?:^|(?<=[.!?…\"”*] )|(?<=[。！？]))"
    r"\*(?=[^\s*])([^*]{1,600})(?<=\S)\*(?![*\w])(?! ?[a-z,;:?])"
    r"|^\*(?=[^\s*])([^*]{1,600} [^*]{0,600})(?<=\S)\*(?![*\w])"
)
# At the start, or between sentences with a verb first: "(wipes his hands)".
_IN_BRACKETS = re.compile(
    r"(?:^(?=\([^)]*\) \S)|(?<=[.!?…] )(?=\((?:[Ss]?[Hh]e )?\w+(?:s|ing)\b))"
    r"\(([^\W\d][^()*\d]{0,200})\)(?= \S|$)"
)
# `Timmy says, "..."` and `"...," he says.`: one word, tied to the speech by a comma.
_SPEECH_TAG = r'(?:^|(?<=[.!?] )){who} \w+[,:] (?=["“])|(?<=[,?!]["”]) {who} \w+[.,](?= ["“]|$)'
_QUOTED = re.compile(r'["“„«「]([^"“”„«»「」]*)(?:["”“»」]|$)')
_ENDS_A_CLAUSE = tuple(".,!?…。！？")
_FIRST_PERSON = frozenset(("i", "my", "me"))


class Beat(NamedTuple):
    text: str
    is_action: bool


def beats(line: str) -> list[Beat]:
    found, start = [], 0
    for action in _ACTION.finditer(line):
        if speech := line[start : action.start()].strip():
            found.append(Beat(speech, False))
        found.append(Beat(action[1] or action[2], True))
        start = action.end()
    if speech := line[start:].strip():
        found.append(Beat(speech, False))
    return found


def spoken_sentences(text: str) -> Iterator[str]:
    for beat in beats(text):
        if not beat.is_action:
            yield from sentences(beat.text, exact=True)


def first_sentence(text: str) -> str:
    """That is spoken, since an action alone answers nothing. Empty if there is none."""
    return next(spoken_sentences(text), "")


def pieces(text: str) -> list[str]:
    """Its sentences and its actions."""
    return [
        piece
        for beat in beats(text)
        for piece in ([f"*{beat.text}*"] if beat.is_action else sentences(beat.text, exact=True))
    ]


def written(parts: Iterable[Beat]) -> str:
    return " ".join(f"*{part.text}*" if part.is_action else part.text for part in parts)


def unmistakable(speech: str) -> str:
    """The game puts speech in quotation marks, which marks of its own must not seem to close."""
    is_paired = not re.search('["“”]', re.sub(r'(?<!\S)["“](?=\S)[^"“”]+(?<=\S)["”]', "", speech))
    return speech if is_paired else re.sub('["“”]', "'", speech)


def closed(line: str) -> str:
    """A line that was cut off in the middle of an action, with that action ended."""
    whole = f"{line}*"
    return whole if line.count("*") % 2 and beats(whole)[-1].is_action else line


def from_narration(text: str) -> list[Beat]:
    """What is in quotation marks is speech, and the rest is action."""
    found = []
    for position, piece in enumerate(_QUOTED.split(text)):
        is_action = position % 2 == 0
        piece = piece.replace("*", "").strip(" ,:") if is_action else piece.strip()
        if not is_action and piece.endswith(","):
            piece = f"{piece[:-1]}."
        if piece.strip(".!?"):
            found.append(Beat(piece, is_action))
    return found


def in_reply(text: str, *, names: Iterable[str]) -> list[Beat]:
    """However a model wrote its actions. `names` are those of the one who replies."""
    subject = _subject(names)
    found = []
    for beat in beats(_IN_BRACKETS.sub(r"*\1*", text)):
        quoted = _QUOTED.fullmatch(beat.text)
        if beat.is_action:
            found += from_narration(beat.text)
        elif _is_narration(beat.text, subject):
            found += from_narration(re.sub(_SPEECH_TAG.format(who=subject.pattern), "", beat.text))
        elif quoted and quoted.end(1) < len(beat.text) and quoted[1].strip():
            found.append(Beat(quoted[1].strip(), False))
        else:
            found.append(beat)
    return found


def as_pose(action: str, *, names: Iterable[str], seen_as: str) -> str:
    """The action as a sentence about `seen_as`, in which none of `names` is given away."""
    names = list(names)
    if opening := _subject(names).match(action):
        rest = ("'s" if opening[0].lower() in ("his", "her") else "") + action[opening.end() :]
    elif _FIRST_PERSON.intersection(words(action)[:1]):
        rest = f" ({action})"
    else:
        link = " is" if re.match(r"\w{2,}ing\b", action) else ""
        rest = f"{link} {action[:1].lower()}{action[1:]}"
    rest = re.sub(rf"(?<!\w)(?:{_either(names)})(?!\w)", lambda _: seen_as, rest)
    return seen_as + rest + ("" if rest.endswith((*_ENDS_A_CLAUSE, ")")) else ".")


def _either(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(filter(None, names), key=len, reverse=True))) or "(?!)"


def _subject(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?:{_either(names)}|(?i:she|he|his|her))(?!\w)")


def _is_narration(text: str, subject: re.Pattern[str]) -> bool:
    """Speech can quote and can name its speaker too, so in doubt it stays speech."""
    pieces = _QUOTED.split(text)
    outside, quotes = " ".join(pieces[::2]).strip(" ,"), pieces[1::2]
    opening = subject.match(outside)
    if not opening or _FIRST_PERSON.intersection(words(outside)):
        return False
    is_named = opening[0].lower() not in ("he", "she", "his", "her")
    if not quotes:
        return is_named and bool(re.match(r" [a-z]{3,}s\b", outside[opening.end() :]))
    # `He said, "Run!"` is about someone else. `He frowns. "Run!"` is the one who replies.
    stands_alone = not pieces[0].strip() or pieces[0].rstrip().endswith((".", "!", "?"))
    return (is_named or stands_alone) and all(each.endswith(_ENDS_A_CLAUSE) for each in quotes)
