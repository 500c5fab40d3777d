"""A model that sees itself repeat a reply goes on repeating it."""

from collections.abc import Sequence
from itertools import pairwise

from ..text import poses
from ..text.caching import cached_if_short
from ..text.terms import fold, terms
from .lines import Line, Role
from .snapshot import Snapshot

SHORTEST_CHARS = 12  # "Yes." and "Very well." are right again and again
RECENT_REPLIES = 6


def without_repeats(turns: Sequence[Line], *, nor: str = "") -> list[Line]:
    """Each of the NPC's replies only where it first stands, and the reply `nor` nowhere."""
    seen, kept = {gist(nor)}, []
    for line in turns:
        if line.role is Role.NPC and len(line.text) >= SHORTEST_CHARS:
            if gist(line.text) in seen:
                continue
            seen.add(gist(line.text))
        kept.append(line)
    return kept


def fresh_part(reply: str, snapshot: Snapshot) -> str:
    """Less each sentence and action of a recent reply, unless the line asks for it again."""
    if snapshot.line is None or snapshot.finding.verdict.binds or snapshot.steps:
        return reply
    said = {gist(x) for line in _recent_replies(snapshot.turns) for x in poses.pieces(line.text)}
    asked = set(terms(snapshot.line.text))
    pieces = poses.pieces(reply)
    fresh = [
        each
        for each in pieces
        if len(each) < SHORTEST_CHARS or gist(each) not in said or asked.intersection(terms(each))
    ]
    return reply if fresh == pieces else " ".join(fresh)


def is_repeat(reply: str, *, to: Line, turns: Sequence[Line]) -> bool:
    """Whether the NPC has just given this reply, and only to lines unlike `to`."""
    replies = [(line, before) for before, line in pairwise(turns) if line.role is Role.NPC][
        -RECENT_REPLIES:
    ]
    asked = {gist(before.text) for line, before in replies if gist(line.text) == gist(reply)}
    return len(reply) >= SHORTEST_CHARS and bool(asked) and gist(to.text) not in asked


def opens_a_recent_reply(start: str, turns: Sequence[Line]) -> bool:
    """Such a reply may turn out to be a repeat, so it is not spoken before it is whole."""
    return any(gist(line.text).startswith(gist(start)) for line in _recent_replies(turns))


def _recent_replies(turns: Sequence[Line]) -> list[Line]:
    return [line for line in turns if line.role is Role.NPC][-RECENT_REPLIES:]


@cached_if_short
def gist(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
