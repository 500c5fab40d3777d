"""Whether some lines bear out what a model wrote of them, for notes, facts and summaries alike.

Code compares what is exact: names, numbers and paths. The model judges the meaning. In doubt the
answer is no, since a caller can always quote the speaker instead.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..text.references import CAPITALISED, holds, references
from ..text.terms import terms
from .asking import Asker, Question
from .lines import Line, Role, in_quotes, quote, speech
from .wording import Wording, fill

MAX_CLAIM_CHARS = 400

_EXAMPLES = (
    ('Odo: "been mendin nets in gull bay for years"', "Odo mends nets in Gull Bay", "yes"),
    ('Kit: "i nearly married a duke"', "Kit married a duke", "no"),
    ('Kit: "gotta track down my mule"', "Kit wants to find Kit's mule", "yes"),
    ('Odo: "Bram lent me a saw"', "Odo lent Bram a saw", "no"),
    ('Odo: "they say the well is cursed"', "the well is cursed", "unknown"),
    ('Ines: "vivo en Zamora, y tú?"', "Ines lives in Zamora", "yes"),
    ('Kit: "ill sell the cart if it rains"', "Kit will sell the cart", "unknown"),
    ('Kit: "nah, wagon then. barges leak"', "Kit chose to go by wagon", "yes"),
    ('Odo: "i used to keep bees"', "Odo keeps bees", "no"),
    ('Odo: "my aunt has a farm"', "Odo's aunt has a big pig farm", "unknown"),
    ('Kit: "ugh turnips, cant stand em. my twin loves them"', "Kit dislikes turnips", "yes"),
)
_PERSONS = {
    "you": "{you}",
    "your": "{you}'s",
    "you're": "{you} is",
    "you've": "{you} has",
    "i": "{me}",
    "me": "{me}",
    "my": "{me}'s",
    "i'm": "{me} is",
    "i've": "{me} has",
    "we": "{we}",
    "us": "{we}",
    "our": "{we}'s",
}


class Claim(NamedTuple):
    text: str  # a sentence in the third person
    lines: Sequence[Line]
    names: Sequence[str] = ()  # that it may have, though the lines do not


def supported(claims: Sequence[Claim], *, asker: Asker, words: Wording) -> list[bool]:
    cases = {
        at: _case("\n".join(map(quoted, lines)), text)
        for at, (text, lines, names) in enumerate(claims)
        if lines
        and len(text) <= MAX_CLAIM_CHARS
        and invented(text, lines) <= {*" ".join(names).split()}
    }
    # The end of a line can take back its start, so a case that would be cut is not asked.
    cases = {at: case for at, case in cases.items() if asker.fits_whole(case)}
    answers = dict(zip(cases, asker.choose(about_claims(words), list(cases.values())), strict=True))
    return [at in answers and answers[at].is_sure for at in range(len(claims))]


def about_claims(words: Wording) -> Question:
    examples = tuple((_case(said, claim), answer) for said, claim, answer in _EXAMPLES)
    return Question(words.reader_of_claims, examples, ("yes",), ("no", "unknown"))


def invented(text: str, lines: Sequence[Line]) -> set[str]:
    """The names, amounts and paths of the text that are nowhere in the lines."""
    said = "\n".join(map(_all_of, lines))
    # A capital shows no name at the start of a sentence, so any new word there is taken for one.
    opening = (
        {found[0]} if (found := CAPITALISED.match(text)) and own_terms(found[0], lines) else set()
    )
    return opening | {each for each in references(text) if not holds(said, each)}


def drawn_on(text: str, cited: Sequence[Line], others: Sequence[Line]) -> list[Line]:
    """`cited`, and each of `others` that the text takes words from. Erasure follows these."""
    found = list(cited)
    while borrowed := own_terms(text, found):
        shared = {line: len(borrowed.intersection(terms(_all_of(line)))) for line in others}
        if not any(shared.values()):
            break
        found.append(max(shared, key=shared.__getitem__))
    return sorted(found, key=lambda line: line.number)


def own_terms(text: str, lines: Sequence[Line]) -> set[str]:
    """The words of the text that are in none of the lines."""
    return set(terms(text)).difference(*(terms(_all_of(line)) for line in lines))


def in_third_person(text: str, **people: str) -> str:
    """As a statement that can be checked. `people` are the names for `me`, `you` and `we`."""

    def named(word: re.Match[str]) -> str:
        return fill(_PERSONS.get(word[0].lower().replace("’", "'"), word[0]), **people)

    # With its capital, a new first word would be taken for a name, and "Indeed" is none.
    return re.sub(r"[\w'’]+", named, text[:1].lower() + text[1:])


def _all_of(line: Line) -> str:
    return f"{line.name} {line.tool} {line.arguments} {line.text}"


def quoted(line: Line) -> str:
    if line.role in (Role.EVENT, Role.TOOL):
        return quote(line)
    return f'{speech(line.name)}: "{in_quotes(line.text)}"'


def _case(said: str, claim: str) -> str:
    return f"{said}\nIs it true that {speech(claim).rstrip('.')}?"
