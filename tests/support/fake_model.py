"""A scripted chat model that runs in the test's own process."""

from contextlib import nullcontext
from dataclasses import dataclass

from timmy_contrib.agent.chat import Completion


def count_tokens(text):
    return (len(text.encode("utf-8", "replace")) + 3) // 4


@dataclass(frozen=True)
class Request:
    messages: list
    max_tokens: int
    temperature: float
    tools: tuple
    grammar: str = ""

    @property
    def text(self):
        return "\n".join(message.get("content") or "" for message in self.messages)


class FakeModel:
    """Gives its answers in order and then repeats the last; `requests` holds what it was asked.

    An answer is a text, a `Completion`, an exception to raise, or a function that takes the
    `Request` and returns one of those.
    """

    keeps_several_prompts = chooses_actions = False
    keeping_slot = nullcontext

    def __init__(self, *answers, window=8192, count=count_tokens, billed=False, hints=True):
        self.billed, self.hints = billed, hints
        self.answers = answers
        self.window = window
        self.count = count
        self.requests = []

    def complete(self, messages, *, max_tokens, temperature=0.0, tools=(), grammar="", **_):
        assert self.answers, "The model was not expected to be called."
        answer = self.answers[min(len(self.requests), len(self.answers) - 1)]
        request = Request(
            [dict(m) for m in messages], max_tokens, temperature, tuple(tools), grammar
        )
        self.requests.append(request)
        if callable(answer):
            answer = answer(request)
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, Completion) else Completion(answer)
