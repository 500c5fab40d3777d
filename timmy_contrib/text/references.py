"""The parts of a text that a paraphrase must keep exactly: names, amounts, paths, error names."""

import re

from .paths import find_paths
from .sentences import sentences
from .terms import fold, terms, words

ERROR_NAME = re.compile(
    r"(?<![\w.])(?:\w{1,30}\.){0,6}[A-Z]\w{0,60}(?:Error|Exception|DoesNotExist)\b"
    r"|\bE(?:ACCES|NOENT|PERM|EXIST|PIPE|NOSPC|NOMEM|MFILE|ADDRINUSE|CONN[A-Z]{4,8}|TIMEDOUT"
    r"|NOTFOUND|RESOLVE)\b|\bSIG(?:SEGV|ABRT|BUS)\b|\bERR_[A-Z_]{3,40}|\bORA-\d{5}"
)
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_SPELLED = (
    "two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred"
)
NUMBER_WORDS = dict(zip(_SPELLED.split(), [*range(2, 20), *range(20, 101, 10)], strict=True))
_QUOTED = re.compile(r"""(?<!\w)["'“‘](\w(?:[^"'“‘”’]|(?<=\w)['’](?=\w)){0,80})["'”’](?!\w)""")
CAPITALISED = re.compile(r"(?<![\w'])[A-ZÀ-ÞА-Я][^\W\d_]+")


def amounts(text: str) -> set[str]:
    spelled = {str(NUMBER_WORDS[word]) for word in words(text) if word in NUMBER_WORDS}
    return spelled | {number.replace(",", "") for number in _NUMBER.findall(text)}


def names(text: str) -> set[str]:
    """Capitalised words that do not merely start a sentence."""
    found = (m for s in sentences(text) for m in CAPITALISED.finditer(s) if m.start() > 1)
    return {match[0] for match in found if terms(match[0])}


def quotations(text: str) -> set[str]:
    return {found[1].strip(" ,.!?") for found in _QUOTED.finditer(text)}


def references(text: str) -> set[str]:
    """What a paraphrase must keep letter for letter: paths, error names, names and amounts."""
    paths = find_paths(text)
    for path in paths:
        text = text.replace(path, "path")
    return {*paths, *ERROR_NAME.findall(text), *names(text), *amounts(text)}


def holds(text: str, reference: str) -> bool:
    if _NUMBER.fullmatch(reference):
        return reference in amounts(text)
    edge = "[a-z0-9]"
    return bool(re.search(rf"(?<!{edge}){re.escape(fold(reference))}(?!{edge})", fold(text)))
