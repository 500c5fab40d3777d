"""The answers so far, kept in a file, and the tables made from them."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from .catalogue import STATE_KINDS, Question, Task
from .checker import is_right

CONDITIONS = {
    "defaults": "Timmy's defaults",
    "summary": "Summary and working memory alone",
    "truncate": "`truncate` alone",
    "stock": "Stock `LLMNPC`, 25 lines",
}
LEAST_COMPRESSIONS = 3


class Results:
    """Answers are judged when they are reported, so a mended checker needs no model."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.runs: dict[str, Any] = json.loads(path.read_text()) if path.exists() else {}

    def of(self, condition: str, task: Task) -> dict[str, Any]:
        blank = {"answers": {}, "largest_request": 0, "overflows": 0}
        return self.runs.setdefault(f"{condition} {task.name}", blank)  # type: ignore[no-any-return]

    def save(self) -> None:
        draft = self.path.with_suffix(".draft")
        draft.write_text(json.dumps(self.runs, indent=1))
        draft.replace(self.path)

    def judged(self, condition: str, tasks: Sequence[Task]) -> list[tuple[Question, str, bool]]:
        return [
            (question, answer, is_right(question, answer))
            for task in tasks
            for question in task.questions
            if (answer := self.of(condition, task)["answers"].get(question.text)) is not None
        ]


def report(results: Results, tasks: Sequence[Task], *, window: int) -> Iterator[str]:
    kinds = sorted({question.kind for task in tasks for question in task.questions})
    yield _row("", "Right answers", "Whole tasks", "Largest request", "Overflows")
    yield _row(*["---"] * 5)
    for condition, label in CONDITIONS.items():
        runs = [results.of(condition, task) for task in tasks]
        marks = [[right for *_, right in results.judged(condition, [task])] for task in tasks]
        whole = [all(m) for m, t in zip(marks, tasks, strict=True) if len(m) == len(t.questions)]
        yield _row(
            label,
            _share([right for task_marks in marks for right in task_marks]),
            f"{sum(whole)}/{len(whole)}",
            max(run["largest_request"] for run in runs),
            sum(run["overflows"] for run in runs),
        )
    yield f"\n{_row('Question', *CONDITIONS)}\n{_row(*['---'] * (1 + len(CONDITIONS)))}"
    for kind in kinds:
        judged = (results.judged(condition, tasks) for condition in CONDITIONS)
        yield _row(kind, *(_share([r for q, _, r in each if q.kind == kind]) for each in judged))

    def fact(task: Task, name: str) -> int:
        return int(results.of("summary", task).get(name, 0))

    deep = [t for t in tasks if fact(t, "compressions") >= LEAST_COMPRESSIONS and fact(t, "hidden")]
    state = [right for q, _, right in results.judged("summary", deep) if q.kind in STATE_KINDS]
    yield (
        f"\nGoal, decisions, files and open errors from summary and working memory alone, after "
        f"{LEAST_COMPRESSIONS} or more compressions: {_share(state)} in {len(deep)} tasks."
    )
    longer = sum(fact(task, "tokens") > window for task in tasks)
    yield f"Tasks longer than the window of {window} tokens: {longer} of {len(tasks)}."


def mistakes(results: Results, condition: str, tasks: Sequence[Task]) -> Iterator[str]:
    for question, answer, right in results.judged(condition, tasks):
        if not right:
            wanted = ", ".join(question.right) or "no answer"
            yield f"{condition}, {question.kind}: {question.text} [{wanted}] {answer}"


def _share(marks: Sequence[bool]) -> str:
    return f"{sum(marks) / len(marks):.0%} ({sum(marks)}/{len(marks)})" if marks else "-"


def _row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"
