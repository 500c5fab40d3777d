"""A model that sees itself repeat a reply goes on repeating it."""

from collections.abc import Sequence
from itertools import pairwise

from ..text import poses
from ..text.caching import cached_if_short
from ..text.terms import fold
from .lines import Line, Role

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


def without_last_action(beats: Sequence[poses.Beat], turns: Sequence[Line]) -> Sequence[poses.Beat]:
    """Less what the NPC also did in its last reply, unless there is nothing else."""
    last = next((line.text for line in reversed(turns) if line.role is Role.NPC), "")
    done = {gist(beat.text) for beat in poses.beats(last) if beat.is_action}
    return [beat for beat in beats if not (beat.is_action and gist(beat.text) in done)] or beats


def is_repeat(reply: str, *, to: Line, turns: Sequence[Line]) -> bool:
    """Whether the NPC has just given this reply, and only to lines unlike `to`."""
    replies = [(line, before) for before, line in pairwise(turns) if line.role is Role.NPC][
        -RECENT_REPLIES:
    ]
    asked = {gist(before.text) for line, before in replies if gist(line.text) == gist(reply)}
    return len(reply) >= SHORTEST_CHARS and bool(asked) and gist(to.text) not in asked


def opens_a_recent_reply(start: str, turns: Sequence[Line]) -> bool:
    """Such a reply may turn out to be a repeat, so it is not spoken before it is whole."""
    replies = [line for line in turns if line.role is Role.NPC][-RECENT_REPLIES:]
    return any(gist(line.text).startswith(gist(start)) for line in replies)


@cached_if_short
def gist(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))
