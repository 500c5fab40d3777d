"""The gate: which sentences of a window will matter in a month, and where they belong.

Rules drop what plainly will not. The model then gives each of the rest a one-word topic, which
is all that a small model can be trusted with. The fact is the speaker's own sentence.
"""

import json
import re
from collections.abc import Iterable, Sequence

from ..agent.budget import Budget, request_tokens
from ..agent.chat import ChatModel, Message, ModelError
from ..agent.lines import Line, Role
from ..agent.text import clip, for_model
from . import english
from .facts import MAX_FACT_CHARACTERS, Candidate, Kind
from .gate_prompt import EXAMPLES, INSTRUCTION, TOPICS
from .sentences import sentences

BATCH_SENTENCES = 6
SENTENCES_PER_LINE = 4
SENTENCE_TOKENS = 60
ANSWER_TOKENS = 16  # for each sentence

_ANSWER = re.compile(r"(\d+)\W+([a-z]+)")


def propose(lines: Iterable[Line], *, model: ChatModel, budget: Budget) -> list[Candidate]:
    """Raises `ModelError` unless every sentence got an answer."""
    found = [(line, sentence) for line in lines for sentence in worth_asking(line)]
    texts = list(dict.fromkeys(sentence for _, sentence in found))
    topics: dict[str, str] = {}
    for start in range(0, len(texts), BATCH_SENTENCES):
        topics |= _label(texts[start : start + BATCH_SENTENCES], model, budget)
    return [
        Candidate(kind=kind, text=sentence, source=line, topic=topics[sentence])
        for line, sentence in found
        if (kind := _route(sentence, topics[sentence]))
    ]


def worth_asking(line: Line) -> list[str]:
    if line.role is not Role.PLAYER or english.is_joke(line.text):
        return []
    return [
        sentence
        for sentence in sentences(line.text)
        if len(sentence) <= MAX_FACT_CHARACTERS and not english.why_passing(sentence)
    ][:SENTENCES_PER_LINE]


def _route(sentence: str, topic: str) -> Kind | None:
    kind = TOPICS[topic]
    if kind is None:
        return None
    if places := english.places(sentence):
        return places[0]
    return Kind.MEMORY if english.is_english(sentence) else kind


def _label(batch: Sequence[str], model: ChatModel, budget: Budget) -> dict[str, str]:
    request = _request(batch, model, budget)
    max_tokens = ANSWER_TOKENS * len(batch)
    if request and (max_tokens <= budget.reserve or len(batch) == 1):
        answer = model.complete(
            request, max_tokens=min(max_tokens, budget.reserve), schema=_schema(len(batch))
        )
        given = dict(_ANSWER.findall(answer.text.lower()))
        topics = [given.get(str(number), "") for number in range(1, len(batch) + 1)]
        if all(topic in TOPICS for topic in topics):
            return dict(zip(batch, topics, strict=True))
    if len(batch) > 1:
        half = len(batch) // 2
        return _label(batch[:half], model, budget) | _label(batch[half:], model, budget)
    if request:
        raise ModelError("The model's answer to the memory gate was unreadable.")
    raise ModelError(
        "The window is too small for the memory gate. Raise context_window, "
        "or turn LONG_TERM_MEMORY off."
    )


def _request(batch: Sequence[str], model: ChatModel, budget: Budget) -> list[Message] | None:
    """With as many of the examples as fit."""
    shown = (clip(for_model(s), max_tokens=SENTENCE_TOKENS, count=model.count) for s in batch)
    question = {"role": "user", "content": _numbered(shown)}
    for kept in range(len(EXAMPLES), 0, -1):
        request: list[Message] = [{"role": "system", "content": INSTRUCTION}]
        for example in EXAMPLES[:kept]:
            answer = {str(number): topic for number, topic in enumerate(example.values(), 1)}
            request.append({"role": "user", "content": _numbered(example)})
            request.append(
                {"role": "assistant", "content": json.dumps(answer, separators=(",", ":"))}
            )
        request.append(question)
        if request_tokens(request, model.count) <= budget.allowance:
            return request
    return None


def _numbered(texts: Iterable[str]) -> str:
    return "\n".join(f"{number}. {text}" for number, text in enumerate(texts, 1))


def _schema(size: int) -> dict[str, object]:
    numbers = [str(number) for number in range(1, size + 1)]
    return {
        "type": "object",
        "properties": {number: {"type": "string", "enum": list(TOPICS)} for number in numbers},
        "required": numbers,
        "additionalProperties": False,
    }
