"""A claim or question that the NPC denied is no record of anything. A small model that reads one
later takes its words for the past: "I offered you no bed" comes back as "my offer of a bed".
"""

from collections.abc import Sequence
from itertools import pairwise

from ..text.grammar import parts_in
from ..text.poses import first_sentence
from .lines import Line, Role
from .sorter import LIKELY, Act, acts


def without_denied(lines: Sequence[Line], *, keep_last: bool = False) -> list[Line]:
    """Less each such line and its denial. The next line may answer the last, with "yes you did"."""
    pairs = pairwise(lines[:-1] if keep_last else lines)
    denied = {id(each) for pair in pairs if _is_denied(*pair) for each in pair}
    return [line for line in lines if id(line) not in denied]


def _is_denied(line: Line, reply: Line) -> bool:
    is_answer = line.role is Role.PLAYER and reply.speaker == line.speaker
    if not is_answer or reply.prompt_tokens is None:
        return False
    first = first_sentence(reply.text)
    return "not" in parts_in(first) and acts(first, None)[Act.DENIES] >= LIKELY
