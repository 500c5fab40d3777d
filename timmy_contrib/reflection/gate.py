"""The gate: which sentences of a window will matter in a month, and where they belong.

In English, rules nominate and route a sentence, and the model can veto a doubtful one. In other
languages the model does it all. A fact is always the speaker's own sentence: none is invented.
"""

from collections.abc import Iterable

from ..agent.budget import Budget
from ..agent.chat import ChatModel
from ..agent.lines import Line, Role
from . import english
from .facts import MAX_FACT_CHARACTERS, Candidate, Kind
from .gate_questions import LASTING, PLACE, ask
from .sentences import is_english, sentences
from .topics import PLAIN_TOPICS, topic_of

SENTENCES_PER_LINE = 4  # bounds what one pasted page can cost

_KINDS = {
    "user": Kind.USER,
    "world": Kind.MEMORY,
    "rule": Kind.SOUL,
    "identity": Kind.IDENTITY,
    "alias": Kind.TOOLS,
}


def propose(lines: Iterable[Line], *, model: ChatModel, budget: Budget) -> list[Candidate]:
    """Raises `ModelError` unless every sentence got an answer."""
    found = [(line, sentence) for line in lines for sentence in worth_asking(line)]
    topics = {sentence: topic_of(sentence) for _, sentence in found if is_english(sentence)}
    doubtful = [sentence for sentence, topic in topics.items() if topic not in PLAIN_TOPICS]
    others = [sentence for _, sentence in found if sentence not in topics]
    labels = dict.fromkeys(topics, "fact") | ask(LASTING, doubtful, model=model, budget=budget)
    labels |= ask(PLACE, others, model=model, budget=budget)

    candidates = []
    for line, sentence in found:
        if labels[sentence] == "fact":
            kind = next(iter(english.places(sentence)), Kind.MEMORY)
            topic = topics[sentence] or ""
            candidates.append(Candidate(kind=kind, text=sentence, source=line, topic=topic))
        elif labels[sentence] in _KINDS:
            candidates.append(Candidate(kind=_KINDS[labels[sentence]], text=sentence, source=line))
    return candidates


def worth_asking(line: Line) -> list[str]:
    if line.role is not Role.PLAYER or english.is_joke(line.text):
        return []
    return [
        sentence
        for sentence in sentences(line.text)
        if len(sentence) <= MAX_FACT_CHARACTERS
        and not english.why_passing(sentence)
        and (not is_english(sentence) or topic_of(sentence))
    ][:SENTENCES_PER_LINE]
