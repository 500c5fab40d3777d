"""Making a model's answer into one turn of one character."""

import re
from collections.abc import Sequence

from ..text import poses
from ..text.references import holds
from ..text.sentences import sentences
from ..text.text import ELLIPSIS, Counter, clip, one_line
from .chat import Completion, ModelError
from .lines import Role
from .snapshot import Snapshot

MAX_CHARS = 20_000  # of an answer; no reply is kept at such a length

_UP_TO_LAST_SENTENCE = re.compile(r".*(?:[.!?][\"')\]*]?(?=\s|$)|[。！？])")
_TEMPLATE_TOKEN = re.compile(r"<[|｜][^<>\s]{1,40}[|｜]>|</s>|<(?:end_of_turn|eos)>")
_FINISHED = re.compile(r"(?s).*(?:[.!?…][\"”*]?(?=\s)|[。！？])")
_COLON = r"(?: \([^()\n]{0,40}\)|, to [^:.\n]{1,40})?[*_\]]{0,2} ?[:：](?:\*\*|__)?"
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
    text = _to_the_speaker(text, snapshot)
    kept = clip(text, max_tokens=max_tokens, count=count)
    if kept and (completion.cut_short or kept != text):
        kept = kept.removesuffix(ELLIPSIS)
        whole = _UP_TO_LAST_SENTENCE.match(kept)
        kept = whole[0] if whole and len(whole[0]) * 3 >= len(kept) else kept + ELLIPSIS
        if snapshot.config.poses:
            kept = poses.closed(kept)
    if not kept:
        raise ModelError("The model's answer held nothing to say.")
    return kept


def finished_part(text: str, snapshot: Snapshot, *, max_tokens: int, count: Counter) -> str:
    """Of an answer that is still being written, its whole sentences, once one of them is speech."""
    start = found[0] if (found := _FINISHED.match(text[:MAX_CHARS])) else ""
    if not start or len(sentences(f"{start} X")) == len(sentences(start)):  # It ends in "Mr."
        return ""
    start += '"' * (start.count('"') % 2)
    if start.count("*") % 2 or start.count("(") != start.count(")"):
        return ""
    try:
        start = tidy(Completion(start), snapshot, max_tokens=max_tokens, count=count)
    except ModelError:
        return ""
    return "" if all(beat.is_action for beat in poses.beats(start)) else start


def names_of(name: str) -> list[str]:
    """A model calls Old Tom "Tom" too."""
    return [name, *(part for part in name.split() if part.istitle() and len(part) > 2)]


def _own_turn(text: str, snapshot: Snapshot) -> str:
    own = _label(names_of(snapshot.npc_name))
    lines = [*snapshot.turns, *filter(None, [snapshot.line])]
    players = {line.name for line in lines if line.role is Role.PLAYER}
    others = _label([*players, *snapshot.others])
    text = next(filter(str.strip, _TEMPLATE_TOKEN.split(text)), "").strip()
    if re.match(rf"(?i){others}", text) and (turn := re.search(rf"(?im)^ {{0,4}}{own}", text)):
        text = text[turn.start() :]  # It wrote a script, and began with someone else's row.
    text = re.sub(rf'(?im)^ {{0,4}}("?){own} ?', r"\1", text).strip()
    if snapshot.line:
        # A small model may open with the label of the line that it is answering.
        text = re.sub(f"^{_label([snapshot.line.name])}", "", text).strip()
    known = rf"(?im:(?:^|(?<=[.!?…\"”*] )|(?<=[。！？])){others})"
    return re.split(rf"{known}|{_ANY_SPEAKER}(?= ?[^\s\d])", text, maxsplit=1)[0]


def _to_the_speaker(text: str, snapshot: Snapshot) -> str:
    """A small model calls the player by the name of one who only stands by."""
    talk = (*snapshot.turns, *filter(None, [snapshot.line]))
    involved = " ".join([*(line.name for line in talk), *(line.text for line in talk[-1:])])
    silent = "|".join(re.escape(x) for x in snapshot.others if not holds(involved, x)) or "(?!)"
    text = re.sub(rf", (?:{silent})(?=[,.!?])", "", text)
    return re.sub(rf"(?:^|(?<=[.!?] ))(?:\w+ )?(?:{silent}), you", "You", text)


def _label(names: Sequence[str]) -> str:
    return rf"{_MARKS}(?:{'|'.join(map(re.escape, names)) or '(?!)'}){_COLON}"


def _without_loops(text: str) -> str:
    said, once = sentences(text, exact=True), dict[str, str]()
    for sentence in said:
        once.setdefault(sentence.casefold(), sentence)
    return text if len(once) == len(said) else " ".join(once.values())
