"""A second look at a line that gave a fact, or an entry that it does not bear out.

Asked for a note, a small model makes one of a dice roll. Asked only what kind of line it is, it
knows better.
"""

from collections.abc import Mapping

from ..budget import Budget
from ..chat import ChatModel
from ..config import NpcConfig
from ..lines import Line, Role
from ..notes import DECISIONS, ERRORS, GOAL
from . import examples, labels
from .asking import LIKELY, SURE, Task, ask, shown
from .entries import LabelledText, ParsedReading, is_supported

PASSING = ("dice", "move", "scene", "musing", "reply")


def without_passing_talk(
    found: Mapping[Line, ParsedReading], *, config: NpcConfig, model: ChatModel, budget: Budget
) -> dict[Line, ParsedReading]:
    if model.billed or not model.hints:
        return dict(found)
    doubted = [
        line
        for line, answer in found.items()
        if line.role is Role.PLAYER and any(_bar(row, line) for row in answer.rows)
    ]
    task = Task(config.words.reader_of_worth, examples.WORTH, answer_tokens=8)
    responses = ask(task, [shown(line) for line in doubted], model=model, budget=budget)
    kept = dict(found)
    for line, response in zip(doubted, responses, strict=True):
        passing = response.leaning_to(PASSING)
        rows = [row for row in found[line].rows if not 0 < _bar(row, line) <= passing]
        kept[line] = ParsedReading(found[line].label if rows else labels.UNSURE, rows)
    return kept


def _bar(row: LabelledText, line: Line) -> float:
    """The chance of passing talk at which the row is dropped; 0 if it is not in doubt."""
    if row[0] in (labels.PLACE, *labels.TOPICS):
        return SURE if is_supported(row, line) else LIKELY
    return SURE if row[0] in (GOAL, DECISIONS, ERRORS) and not is_supported(row, line) else 0
