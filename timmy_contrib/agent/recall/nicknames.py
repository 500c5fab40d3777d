"""A question may call someone what others call them in talk, which the game does not know."""

import re
from collections import Counter
from dataclasses import replace

from ...text.terms import SMALL_TALK_TERMS, is_small_talk, terms
from ..lines import Role
from .index import Index, IndexEntry, Place
from .query import MAX_QUERY_CHARS, Query

MAX_NAMES = 3
LINES_READ = 40
LEAST_GREETINGS = 2

_NAME = re.compile(r"(?<=\w )[A-Z][a-z]+\b")
_BEFORE_A_PAUSE = re.compile(r"(?:^|(?<=[.!?]))([\w ,'’]{1,30}?)\b([A-Z]\w+)(?=[,.!?]| -|$)")


def greeted(text: str) -> set[str]:
    """The terms for "Kate" in "Hey Kate!" and "Thanks, Kate.", which are not about her."""
    return {
        term
        for before, name in _BEFORE_A_PAUSE.findall(text)
        if SMALL_TALK_TERMS.intersection(terms(before)) and is_small_talk(before)
        for term in terms(name)
    }


def with_known_names(query: Query, index: Index) -> Query:
    """The query, with each nickname replaced by the name of the player who answers to it."""
    known = set(terms(" ".join([*query.names.values(), query.npc_name])))
    names = dict.fromkeys(_NAME.findall(query.text[:MAX_QUERY_CHARS]))
    unknown = [(name, term) for name in names for term in terms(name)[:1] if term not in known]
    text = query.text
    for name, term in unknown[:MAX_NAMES]:
        if player := query.names.get(_who_answers_to(term, index) or 0):
            text = player.join(re.split(rf"\b{name}\b", text))
    return replace(query, text=text)


def _who_answers_to(term: str, index: Index) -> int | None:
    (places,) = index.newest([(term,)], limit=LINES_READ)
    if len(places) < LEAST_GREETINGS:
        return None
    mentions = index.read(places, keys=())
    greetings = {at: entry for at, entry in mentions.items() if term in greeted(entry.line.text)}
    if len(greetings) < LEAST_GREETINGS:
        return None
    near = index.read({at + step for at in greetings for step in (-1, 1, 2)}, keys=())
    votes = Counter(_addressee(at, entry, near) for at, entry in greetings.items())
    player, count = votes.most_common(1)[0]
    # People seldom say their own name, which tells it from "Wow, Paris!".
    said_it = sum(
        entry.line.role is Role.PLAYER and entry.line.speaker == player
        for entry in mentions.values()
    )
    sure = count >= max(LEAST_GREETINGS, 0.75 * len(greetings)) and 4 * said_it <= len(mentions)
    return player if sure else None


def _addressee(at: Place, greeting: IndexEntry, near: dict[Place, IndexEntry]) -> int | None:
    if greeting.line.role is Role.NPC:
        return greeting.line.speaker
    others = (near[at + step].line for step in (1, 2, -1) if at + step in near)
    other = next((x for x in others if (x.role, x.name) != (Role.PLAYER, greeting.line.name)), None)
    return other.speaker if other and other.role is Role.PLAYER else None
