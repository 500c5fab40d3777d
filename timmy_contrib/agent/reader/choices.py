"""Telling a choice from a second goal. Shown a line alone, a small model calls both a goal."""

from dataclasses import replace

from ...text.sentences import restates
from ..budget import Budget
from ..chat import ChatModel
from ..config import NpcConfig
from ..notes import DECISIONS, GOAL, Notes, goal_of
from . import examples
from .asking import SURE, Task, ask
from .changes import ended_by, paired
from .entries import Reading


def weigh(
    reading: Reading, held: Notes, *, config: NpcConfig, model: ChatModel, budget: Budget
) -> tuple[Reading, Notes]:
    """The reading as it stands beside what is `held`, and those of `held` that it ends."""
    goal = goal_of(held, reading.line.speaker)
    rivals = [entry for entry in reading.entries if entry.kind == GOAL]
    choices: Notes = ()
    is_older = goal and goal.last_line < reading.line.number
    if goal and is_older and any(not restates(goal.text, rival.text) for rival in rivals):
        task = Task(config.words.reader_of_choices, examples.CHOICES, answer_tokens=8)
        question = paired(f"Goal: {goal.text}", reading.line)
        [answer] = ask(task, [question], model=model, budget=budget)
        if answer.chance_of(["choice"]) >= SURE:
            choices = tuple(replace(rival, kind=DECISIONS) for rival in rivals)

    as_both = replace(reading, entries=(*reading.entries, *choices))
    ended = ended_by(as_both, held, config=config, model=model, budget=budget)
    if not choices or goal in ended:
        return reading, ended
    others = (entry for entry in reading.entries if entry not in rivals)
    return replace(reading, entries=(*others, *choices)), ended
