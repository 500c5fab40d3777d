"""Asking a model to choose, behind a front that never changes and so stays cached."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..text.terms import words
from ..text.text import clip
from .answers import is_error_text
from .budget import Budget, request_tokens
from .chat import ChatModel, Completion, ContentRefused, Message, ModelError

Examples = tuple[tuple[str, str], ...]  # the most instructive first: a small window drops the last

ANSWER_TOKENS = 48
BATCH_EXAMPLES = 3

_NUMBER = re.compile(r"(?m)^#(\d{1,3})\b[.:]?")


@dataclass(frozen=True)
class Question:
    instruction: str
    examples: Examples
    acted_on: tuple[str, ...]  # the choices that change something
    harmless: tuple[str, ...]
    sure: float = 0.7  # the odds that one of those needs
    weighty: tuple[str, ...] = ()  # those acted on that are never taken on less than `sure`
    unoffered: tuple[str, ...] = ()  # harmless, and in the examples, but kept out of the grammar


@dataclass(frozen=True)
class Choice:
    label: str = ""  # empty if the answer was none of the choices, or a filter refused it
    odds: Mapping[str, float] = field(default_factory=dict)  # by choice, where they are known
    is_likely: bool = False  # that it is one of those acted on, more so than not
    is_sure: bool = False  # that it is this one of those
    text: str = ""  # the whole answer, if the model was not stopped


@dataclass(frozen=True)
class Asker:
    model: ChatModel
    budget: Budget

    def choose(self, question: Question, cases: Sequence[str]) -> list[Choice]:
        """A choice for each case. With a grammar it costs one token of output.

        Where the server gives no odds, a choice is sure only if the model makes it again with the
        examples in reverse, which is what sways a model that is in doubt.
        """
        first = dict(zip(cases, self._choose(question, cases), strict=True))
        unproven = [case for case, choice in first.items() if choice.is_sure and not choice.odds]
        again = self._choose(replace(question, examples=question.examples[::-1]), unproven)
        for case, second in zip(unproven, again, strict=True):
            first[case] = replace(first[case], is_sure=second.label == first[case].label)
        return [first[case] for case in cases]

    def answer(self, question: Question, case: str, *, opening: str = "") -> str:
        """In full. Just after `choose`, the server has the whole of this prompt cached."""
        grammar = f"root ::= {literal(opening)} .*" if opening else ""
        return _whole_rows(self.ask(question, case, max_tokens=ANSWER_TOKENS, grammar=grammar))

    def fits_whole(self, case: str) -> bool:
        return self.model.count(case) <= self.budget.allowance // 3

    def _choose(self, question: Question, cases: Sequence[str]) -> list[Choice]:
        """A server that bills by the call gets the cases together. A small model is better off
        with one at a time."""
        together = self._ask_together(question, cases) if self.model.billed and cases[1:] else {}
        choices, found = (*question.acted_on, *question.harmless), []
        grammar = f"root ::= {' | '.join(map(literal, choices))}"
        ask = partial(self.ask, question, grammar=grammar, odds=True)
        for at, case in enumerate(cases, 1):
            answer = together.get(at) or ask(case, max_tokens=1)
            if len(_meant(answer.text, choices, is_cut=answer.cut_short)) > 1:
                answer = ask(case, max_tokens=ANSWER_TOKENS)
            found.append(read_choice(answer, question, case))
        return found

    def _ask_together(self, question: Question, cases: Sequence[str]) -> dict[int, Completion]:
        """The answers that came, by position from 1."""
        asked, answered = zip(*question.examples[:BATCH_EXAMPLES], strict=True)
        examples = (*question.examples[BATCH_EXAMPLES:], (_numbered(asked), _numbered(answered)))
        messages = request(question.instruction, examples, _numbered(cases))
        if not self._fits(messages):
            return {}
        _, *parts = _NUMBER.split(_whole_rows(self._complete(messages, ANSWER_TOKENS * len(cases))))
        numbered = zip(parts[::2], map(str.strip, parts[1::2]), strict=True)
        return {int(number): Completion(text) for number, text in numbered if text}

    def ask(
        self, question: Question, case: str, *, max_tokens: int, whole: bool = False, **options: Any
    ) -> Completion:
        """A long case is cut, unless it is wanted `whole`. `options` go to `ChatModel.complete`."""
        if not whole:
            case = clip(case, max_tokens=self.budget.allowance // 3, count=self.model.count)
        examples = question.examples
        while not self._fits(messages := request(question.instruction, examples, case)):
            if not examples:
                raise ModelError(f"A window of {self.budget.window} tokens is too small for this.")
            examples = examples[:-1]
        return self._complete(messages, max_tokens, **options)

    def _fits(self, messages: Sequence[Message]) -> bool:
        return request_tokens(messages, self.model.count) <= self.budget.allowance

    def _complete(self, messages: Sequence[Message], max_tokens: int, **options: Any) -> Completion:
        max_tokens = min(max_tokens, self.budget.reserve)
        try:
            return self.model.complete(messages, max_tokens=max_tokens, **options)
        except ContentRefused:
            return Completion("")


def literal(text: str) -> str:
    """As a grammar writes it."""
    return json.dumps(text, ensure_ascii=False)


def read_choice(answer: Completion, question: Question, case: str) -> Choice:
    offered = (*question.acted_on, *question.harmless)
    meant = _meant(answer.text, (*offered, *question.unoffered), is_cut=answer.cut_short)
    label = "".join(meant[:1])
    # A model that only echoes a player's error would be asked about that line for ever.
    if not label and is_error_text(answer.text) and answer.text.strip() not in case:
        raise ModelError.quoting("The model answered with an error", answer.text[:200])
    odds = dict.fromkeys(offered, 0.0)
    for token, chance in answer.odds.items():
        opened = _meant(token, offered, is_cut=True)
        for choice in [label] if label in opened else opened[:1]:
            odds[choice] += chance
    text = "" if answer.cut_short else answer.text
    if not (total := sum(odds.values())):
        is_acted_on = label in question.acted_on
        return Choice(label, {}, is_acted_on, is_acted_on, text)
    # Among the choices alone: the rest goes to words that mean the same.
    odds = {choice: chance / total for choice, chance in odds.items()}
    if label in question.acted_on and odds[label] >= question.sure:
        return Choice(label, odds, True, True, text)
    light = [each for each in question.acted_on if each not in question.weighty]
    if sum(odds[each] for each in light) <= sum(odds[each] for each in question.harmless):
        return Choice(label, odds, text=text)
    best = max(light, key=odds.__getitem__)
    return Choice(best, odds, True, False, text if best == label else "")


def _meant(text: str, choices: Sequence[str], *, is_cut: bool) -> list[str]:
    """The choices that a cut text is the start of, or else the one that the text opens with."""
    start, said = text.strip().casefold(), words(text)
    begun = [each for each in choices if is_cut and start and each.casefold().startswith(start)]
    whole = (each for each in choices if said[: len(words(each))] == words(each))
    return begun or sorted(whole, key=len)[-1:]


def _whole_rows(answer: Completion) -> str:
    """A row that was cut off could say the opposite of the whole."""
    return answer.text.rpartition("\n")[0] if answer.cut_short else answer.text


def _numbered(texts: Sequence[str]) -> str:
    return "\n".join(f"#{position}\n{text}" for position, text in enumerate(texts, 1))


def request(instruction: str, examples: Examples, case: str) -> list[Message]:
    messages = [{"role": "system", "content": instruction}]
    for asked, answered in examples:
        messages += [{"role": "user", "content": asked}, {"role": "assistant", "content": answered}]
    return [*messages, {"role": "user", "content": case}]
