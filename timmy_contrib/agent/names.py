"""Stored text names a player by id, so that it is always shown under their present name."""

import re
from collections.abc import Iterable, Mapping

from .lines import Line, Role

# `printable` takes these two characters out of all that comes in, so nobody can type a link.
_LINK = re.compile("\x02([0-9]+)\x03")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"\w+\W{1,2}$"), re.compile(r"\W{1,2}\w+")


def link(text: str, people: Mapping[str, int], *, said: Iterable[str] = ()) -> str:
    """Put each person's id in place of their name.

    A name stays where it is part of a phrase that was `said`: "the Red guild" is not Red's name,
    and "call me Bo" is a quotation.
    """
    ids = {name: pk for name, pk in people.items() if name and name in text}
    if not ids:
        return text
    verbatim = "\n".join(said).casefold()

    def linked(found: re.Match[str]) -> str:
        before = _WORD_BEFORE.search(text[: found.start()][-40:])
        after = _WORD_AFTER.match(text, found.end())
        phrases = [before[0] + found[0]] if before else []
        phrases += [found[0] + after[0]] if after else []
        is_quoted = any(phrase.casefold() in verbatim for phrase in phrases)
        return found[0] if is_quoted else f"\x02{ids[found[0]]}\x03"

    names = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/\\])(?:{names})(?![\w/\\]|\.\w)", linked, text)


def in_entry(text: str, sources: Iterable[Line], people: Mapping[str, int]) -> str:
    """Link `people`, and the speakers of an entry's sources by the names that they had then."""
    said = [line for line in sources if line.role is Role.PLAYER]
    called = {line.name: line.speaker for line in said if line.speaker} | dict(people)
    return link(text, called, said=[line.text for line in said])


def linked_ids(text: str) -> set[int]:
    return set(map(int, _LINK.findall(text)))


def render(text: str, people: Mapping[int, str]) -> str:
    return _LINK.sub(lambda found: people.get(int(found[1]), "someone"), text)


def without_links(text: str) -> str:
    return _LINK.sub(" ", text)
