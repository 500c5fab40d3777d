"""From a line to its answer: ask the model, run the tools it calls, tidy what it says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .budget import Budget, plan_budget
from .chat import ChatModel, Completion, ToolCall, WindowShrank
from .lines import FAILED, Line
from .prompt import Prompt, build_prompt
from .repeats import is_repeat
from .snapshot import Snapshot
from .tidying import tidy

TOOL_CALL_TOKENS = 400
MAX_REBUILDS = 4


@dataclass(frozen=True)
class Reply:
    text: str
    prompt: Prompt
    completion: Completion
    snapshot: Snapshot


def answer(
    *, look: Callable[[], Snapshot], act: Callable[[ToolCall], None], model: ChatModel, steps: int
) -> Reply:
    """`look` is called afresh for each step, so a compression in mid-task takes effect."""
    rebuilds, repeated = 0, ""
    while True:
        snapshot = replace(look(), repeated=repeated)
        if steps <= 0 or repeated or _is_stuck(snapshot.steps):
            snapshot = replace(snapshot, tools=())
        budget = plan_budget(snapshot.config, window=model.window)
        prompt = build_prompt(snapshot, budget=budget, count=model.count, hints=model.hints)
        try:
            completion = model.complete(
                prompt.messages,
                max_tokens=_generation_cap(budget, with_tools=bool(prompt.tools)),
                # A small model is so unsure of a first word that any chance can spoil a fact.
                temperature=0 if prompt.wants_a_fact else snapshot.config.temperature,
                tools=prompt.tools,
            )
        except WindowShrank:
            rebuilds += 1
            if rebuilds > MAX_REBUILDS:
                raise
            continue
        if not (prompt.tools and completion.tool_calls):
            text = tidy(completion, snapshot, max_tokens=budget.reply, count=model.count)
            if repeated or not _should_vary(text, snapshot, prompt):
                return Reply(text, prompt, completion, snapshot)
            repeated = text
            continue
        for call in completion.tool_calls[:steps]:
            act(call)
        steps -= len(completion.tool_calls)


def _should_vary(text: str, snapshot: Snapshot, prompt: Prompt) -> bool:
    """Asked to answer a question of memory in other words, a model would make something up."""
    if snapshot.line is None or prompt.tests_memory or snapshot.steps:
        return False
    return is_repeat(text, to=snapshot.line, turns=snapshot.turns)


def _is_stuck(steps: Sequence[Line]) -> bool:
    """A small model that has made one mistake twice running will make it until its steps end."""
    last = [(step.tool, step.arguments, step.text) for step in steps[-2:]]
    return len(last) == 2 and last[0] == last[1] and steps[-1].text.startswith(FAILED)


def _generation_cap(budget: Budget, *, with_tools: bool) -> int:
    # A little over what is kept, so that the last sentence can end.
    cap = budget.reply + budget.reply // 4
    return min(budget.reserve, max(cap, TOOL_CALL_TOKENS) if with_tools else cap)
