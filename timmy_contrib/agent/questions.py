"""What a line asks of the NPC's memory, as against advice, lore or chat.

These rules steer the search, and pick the form of an answer. They never decide one.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from ..text import cues
from ..text.grammar import ENGLISH, parts_in, parts_of, tokens
from ..text.sentences import is_question, sentences
from ..text.terms import NO_SUBJECT, is_small_talk, terms, words

MOST_QUESTIONS = 3  # in one line

_ADVICE = cues.cue("should shall can could may best suggest recommend how~(?:do|to)")
_PAST = cues.cue(r"yesterday ago last~\w+")
_FIRST_PERSON = {"i", "my", "we"}
_NEXT_QUESTION = re.compile(
    r"(?i),? (?:and|also) (?=(?:what|who|where|when|which|why|how)(?:'?s)?\b)"
)
_SEVERAL = cues.cue(
    r"(?:what|which)~(?!(?:is|was|does)\b)(?:[\w-]+~){0,2}?\w{3,}s have has are were all"
)


def asks(text: str) -> bool:
    return any(map(is_question, sentences(text))) or bool(cues.REMEMBERING.search(text))


def apart(text: str) -> list[str]:
    """Each question of a line that has several, or else the whole line."""
    asked = (
        part for each in sentences(text) if is_question(each) for part in _NEXT_QUESTION.split(each)
    )
    parts = [part for part in asked if not (is_small_talk(part) or _is_a_tag(part))]
    return parts[:MOST_QUESTIONS] if parts[1:] else [text]


def _is_a_tag(question: str) -> bool:
    """As "did I say?" is, which only repeats the question before it."""
    parts = parts_in(question)
    return not parts & {"what", "my"} and NO_SUBJECT.issuperset(terms(question))


def written_out(question: str) -> str:
    """As the small models saw questions when they were trained."""
    question = re.sub(r"(?i)\b(what|who|where|when|how)'?s\b", r"\1 is", question.strip(" ,.?!"))
    question = re.sub(r"\bi\b", "I", question)
    return f"{question[:1].upper()}{question[1:]}?"


def stands_alone(text: str) -> bool:
    """Whether it has a subject of its own, as "how old is he?" has not."""
    return bool(cues.POSSESSED.search(text)) or not cues.POINTING_BACK.search(text)


def asks_when(question: str) -> bool:
    return bool(cues.ASKING_WHEN.match(question)) and words(question)[:1] != ["how"]


def asks_for_several(question: str) -> bool:
    return bool(_SEVERAL.search(question)) and not asks_when(question)


def asks_about_npc(text: str) -> bool:
    """Whether it asks what the NPC has said, to which its own replies are the answer."""
    pairs = pairwise(parts_of(word, ENGLISH) for word in tokens(text))
    # "Did you" or "you said". "What did I buy from you?" asks what the speaker did.
    is_subject = any(("was" in a and "you" in b) or ("you" in a and "said" in b) for a, b in pairs)
    return is_subject and tests_memory(text)


def asks_to_recall(text: str) -> bool:
    """Whether it is plain without a model that it asks the NPC to confirm the past."""
    said = tokens(text[:600])
    # As in "did I pay?" and "I paid, didn't I?".
    is_past = "was" in parts_in(" ".join([*said[:1], *said[3:][-3:]])) or _PAST.search(text)
    return bool(is_past or cues.REMEMBERING.search(text)) and asks(text) and may_be_claim(text)


def may_be_claim(text: str) -> bool:
    """Whether it may want the NPC to agree that something happened: "we did that, right?"."""
    said = tokens(text[:600])
    parts, opening = parts_in(text[:600]), parts_in(" ".join(said[:1]))
    if "what" in parts or is_small_talk(text) or ("will" in opening or _ADVICE.match(text)):
        return False
    has_speaker = bool(parts & {*_FIRST_PERSON, "me"})
    if asks(text):
        return has_speaker or parts >= {"you", "said"}
    return "you" in parts and (has_speaker or "you" in opening)


def wants_a_fact(text: str) -> bool:
    """Whether it asks what, who, where, when or how, and not for advice."""
    return any(_questions_of_fact(text))


def tests_memory(text: str) -> bool:
    """Whether it asks for a fact about the speaker, or about what the NPC has said or done."""
    for question in _questions_of_fact(text):
        parts = parts_in(question)
        # Other languages say "I" with the verb's ending, as in "cómo me llamo".
        is_own = parts & _FIRST_PERSON or parts >= {"me", "name"}
        if is_own or cues.REMEMBERING.search(question) or parts >= {"you", "was"}:
            return True
    return False


def asks_about(text: str, people: Iterable[str]) -> bool:
    """Whether it asks for a fact, and names one of them."""
    names = {next(filter(terms, words(name)), "") for name in people}
    said = (word.casefold() for each in _questions_of_fact(text) for word in tokens(each))
    return not names.isdisjoint(said)


def _questions_of_fact(text: str) -> Iterator[str]:
    for question in filter(is_question, sentences(text)):
        asks = "what" in parts_in(question) or cues.ASKING_WHEN.search(question)
        if cues.REMEMBERING.search(question) or (asks and not _ADVICE.search(question)):
            yield question
