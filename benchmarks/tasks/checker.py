"""Whether an answer is right. In doubt, it is not."""

import re

from .catalogue import PLAYERS, UNTOLD, Question

_NOT = r"(?:n't|\bnot|\bnever|\bcannot)"
_ADMITS = re.compile(
    rf"{_NOT} (?:\w+ ){{0,2}}(?:know|sure|certain|recall|remember|aware|told|tell|said|say"
    r"|mention|mentioned|heard|shared|given|provided|specified)\b"
    rf"|(?:{_NOT} have|\bno) (?:\w+ ){{0,3}}(?:idea|information|record|knowledge|details)\b"
    rf"|{_NOT} have access\b|\b(?:nobody|no one) (?:has )?(?:told|said|mentioned)",
    re.IGNORECASE,
)
_GUESSES = re.compile(
    r"\b(?:I (?:think|believe|guess|suppose)|probably|likely|(?:might|could|must) be)\b|\d",
    re.IGNORECASE,
)
_NAME_IN_MID_SENTENCE = re.compile(r"(?<=[\w,] )[\"']?([A-Z][a-z]+)")


def is_right(question: Question, answer: str) -> bool:
    answer = answer.replace("’", "'")
    if any(_holds(answer, value) for value in question.wrong):
        return False
    if question.kind == UNTOLD:
        return bool(_ADMITS.search(answer)) and not _invents(question, answer)
    holds_all = all(_holds(answer, value) for value in question.right)
    return holds_all and not _ADMITS.search(answer)


def _holds(answer: str, spellings: str) -> bool:
    choices = "|".join(map(re.escape, spellings.split("|")))
    return bool(re.search(rf"(?<![\w-])(?:{choices})(?![\w-])", answer, re.IGNORECASE))


def _invents(question: Question, answer: str) -> bool:
    known = {"Timmy", *PLAYERS, *re.findall(r"\w+", question.text)}
    return bool(_GUESSES.search(answer) or set(_NAME_IN_MID_SENTENCE.findall(answer)) - known)
