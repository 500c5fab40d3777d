"""Making a model's answer into one turn of one character."""

import re
from collections.abc import Sequence

from ..text import poses
from ..text.text import ELLIPSIS, Counter, clip, one_line
from .chat import Completion, ModelError
from .lines import Role
from .snapshot import Snapshot

MAX_CHARS = 20_000  # of an answer; no reply is kept at such a length

_UP_TO_LAST_SENTENCE = re.compile(r".*(?:[.!?][\"')\]*]?(?=\s|$)|[。！？])")
_SENTENCE_END = re.compile(r"(?<=[.!?] )|(?<=[。！？])")
_COLON = r"(?: \([^()\n]{0,40}\))?[*_\]]{0,2} ?[:：](?:\*\*|__)?"
_MARKS = r"[*_\[]{0,2}"
# A row that follows a finished sentence and opens like a row of a script.
_ANY_NAME = r"(?:[^\W\da-z][\w'-]{0,30} ?){1,3}"
_ANY_SPEAKER = rf"(?<=[.!?…\"”*。！？])\s{{0,4}}\n{_MARKS}{_ANY_NAME}{_COLON}"


def tidy(completion: Completion, snapshot: Snapshot, *, max_tokens: int, count: Counter) -> str:
    """One line: no label, no script for others, no loop, no broken sentence."""
    text = _without_loops(one_line(_own_turn(completion.text[:MAX_CHARS], snapshot)))
    if snapshot.config.poses:
        text = poses.written(poses.in_reply(text, names=names_of(snapshot.npc_name)))
    elif text.count('"') == 2 and text[0] == text[-1] == '"':
        text = text[1:-1].strip()
    kept = clip(text, max_tokens=max_tokens, count=count)
    if kept and (completion.cut_short or kept != text):
        kept = kept.removesuffix(ELLIPSIS)
        sentences = _UP_TO_LAST_SENTENCE.match(kept)
        is_most = sentences and len(sentences[0]) * 3 >= len(kept)
        kept = sentences[0] if sentences and is_most else kept + ELLIPSIS
        if snapshot.config.poses:
            kept = poses.closed(kept)
    if not kept:
        raise ModelError("The model's answer held nothing to say.")
    return kept


def names_of(name: str) -> list[str]:
    """A model calls Old Tom "Tom" too."""
    return [name, *(part for part in name.split() if part.istitle() and len(part) > 2)]


def _own_turn(text: str, snapshot: Snapshot) -> str:
    own = _label(names_of(snapshot.npc_name))
    lines = [*snapshot.turns, *filter(None, [snapshot.line])]
    players = {line.name for line in lines if line.role is Role.PLAYER}
    text = re.sub(rf"(?im)^ {{0,4}}{own}", "", text).strip()
    if snapshot.line:
        # A small model may open with the label of the line that it is answering.
        text = re.sub(f"^{_label([snapshot.line.name])}", "", text).strip()
    others = _label([*players, *snapshot.others])
    known = rf"(?im:(?:^|(?<=[.!?…\"”*] )|(?<=[。！？])){others})"
    return re.split(rf"{known}|{_ANY_SPEAKER}(?= ?[^\s\d])", text, maxsplit=1)[0]


def _label(names: Sequence[str]) -> str:
    return rf"{_MARKS}(?:{'|'.join(map(re.escape, names)) or '(?!)'}){_COLON}"


def _without_loops(text: str) -> str:
    sentences = {each.strip().casefold(): each for each in reversed(_SENTENCE_END.split(text))}
    order = dict.fromkeys(each.strip().casefold() for each in _SENTENCE_END.split(text))
    return "".join(sentences[key] for key in order).strip()
