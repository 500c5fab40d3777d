"""Putting short questions to a model, behind a front that never changes and so stays cached."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ...text.terms import words
from ...text.text import clip
from ..budget import Budget, request_tokens
from ..chat import ChatModel, ContentRefused, Message, ModelError
from ..lines import EVENT_MARK, Line, Role, speech
from .examples import Examples

BATCH_EXAMPLES = 3
LIKELY = 0.5
SURE = 0.7  # Below this chance, a small model's label is wrong more often than right.

_NUMBER = re.compile(r"(?m)^#(\d{1,3})\b[.:]?")


@dataclass(frozen=True)
class Task:
    instruction: str
    examples: Examples
    answer_tokens: int


@dataclass(frozen=True)
class Response:
    text: str = ""
    odds: Mapping[str, float] = field(default_factory=dict)  # of its first token

    def hesitates_over(self, labels: Collection[str]) -> bool:
        """Whether it opens with one of `labels`, though the model nearly said something else."""
        theirs = self._starts_of(labels)
        likeliest = max(self.odds, key=self.odds.__getitem__, default=None)
        return likeliest in theirs and sum(theirs.values()) < SURE

    def chance_of(self, answers: Collection[str]) -> float:
        """That it is one of `answers`: 0 if it is some other, and 1 if the odds are not known."""
        if "".join(words(self.text)[:1]) not in answers:
            return 0.0
        return sum(self._starts_of(answers).values()) or 1.0

    def leaning_to(self, answers: Collection[str]) -> float:
        """The chance of all of `answers` together, even if some other was the likeliest."""
        return sum(self._starts_of(answers).values()) or self.chance_of(answers)

    def _starts_of(self, answers: Collection[str]) -> dict[str, float]:
        return {
            token: chance
            for token, chance in self.odds.items()
            if (start := token.strip().casefold()) and any(x.startswith(start) for x in answers)
        }


def shown(line: Line) -> str:
    """The line as a question gives it."""
    if line.role is Role.EVENT:
        return f"{EVENT_MARK} {speech(line.text)}"
    name = {Role.NPC: "NPC", Role.TOOL: "Result"}.get(line.role, line.name)
    return speech(f"{name}: {line.text}")


def ask(
    task: Task, questions: Sequence[str], *, model: ChatModel, budget: Budget
) -> list[Response]:
    """An answer to each question; an empty one where a content filter refused it.

    A server that bills by the call gets the questions together. Any other gets them one by one,
    which suits a small model better.
    """
    together = _ask_together(task, questions, model, budget) if model.billed else {}
    return [
        Response(text)
        if (text := together.get(position))
        else _ask_alone(task, question, model, budget)
        for position, question in enumerate(questions, 1)
    ]


def _ask_alone(task: Task, question: str, model: ChatModel, budget: Budget) -> Response:
    question = clip(question, max_tokens=budget.allowance // 3, count=model.count)
    examples = list(task.examples)
    while not _fits(messages := _request(task, examples, question), model, budget):
        if not examples:
            raise ModelError(f"A window of {budget.window} tokens is too small to read a line.")
        examples.pop()
    return _complete(messages, min(task.answer_tokens, budget.reserve), model)


def _ask_together(
    task: Task, questions: Sequence[str], model: ChatModel, budget: Budget
) -> dict[int, str]:
    """The answers that came, by position from 1."""
    if len(questions) < 2:
        return {}
    asked, answered = zip(*task.examples[:BATCH_EXAMPLES], strict=True)
    examples = [*task.examples[BATCH_EXAMPLES:], (_numbered(asked), _numbered(answered))]
    messages = _request(task, examples, _numbered(questions))
    if not _fits(messages, model, budget):
        return {}
    max_tokens = min(task.answer_tokens * len(questions), budget.reserve)
    _, *parts = _NUMBER.split(_complete(messages, max_tokens, model).text)
    return {int(n): answer.strip() for n, answer in zip(parts[::2], parts[1::2], strict=True)}


def _numbered(texts: Sequence[str]) -> str:
    return "\n".join(f"#{position}\n{text}" for position, text in enumerate(texts, 1))


def _request(task: Task, examples: Sequence[tuple[str, str]], question: str) -> list[Message]:
    messages = [{"role": "system", "content": task.instruction}]
    for asked, answered in examples:
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*messages, {"role": "user", "content": question}]


def _fits(messages: Sequence[Message], model: ChatModel, budget: Budget) -> bool:
    return request_tokens(messages, model.count) <= budget.allowance


def _complete(messages: Sequence[Message], max_tokens: int, model: ChatModel) -> Response:
    try:
        answer = model.complete(messages, max_tokens=max_tokens, with_odds=True)
    except ContentRefused:
        return Response()
    # A row that was cut off could say the opposite of the whole, so only its label is kept.
    whole, _, cut = answer.text.rpartition("\n")
    text = (whole or "".join(cut.partition(":")[:2])) if answer.cut_short else answer.text
    return Response(text, answer.odds)
