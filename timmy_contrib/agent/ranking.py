"""Which archived lines a new line needs, best first."""

import math
from collections.abc import Mapping

from .candidates import MATCHES_PER_PROBE, gather, rarity
from .index import Index
from .intent import MAX_TERMS, Need, read_intent
from .lines import Line
from .recall import Found, Query
from .signals import read_signals, score
from .words import terms


def rank(
    query: Query, index: Index, *, max_tokens: int, similar: Mapping[int, float] | None = None
) -> list[Found]:
    intent = read_intent(query)
    if intent is None or max_tokens <= 0:
        return []
    asked = intent.need is Need.QUESTION
    lines = min(600, 100 + max_tokens // 10) if asked else 30
    pool = gather(intent, index, max_lines=lines, similar=similar or {}, loose=asked)
    found = []
    for place, signals in read_signals(intent, pool).items():
        line = pool.entries[place].line
        if line.text != query.text:
            worth = score(signals) - math.log(min(len(line.text), 600) + 30)
            found.append(Found(line, worth, terms=frozenset(intent.weights)))
    found.sort(key=lambda item: (-item.score, -item.line.id))
    return found if asked else found[:2]


def lines_matching(text: str, index: Index, *, limit: int) -> list[Line]:
    """Plain search: lines with more and rarer words of the text first, then newer ones."""
    sought = list(dict.fromkeys(terms(text)))[:MAX_TERMS]
    if not sought or limit <= 0:
        return []
    with_all, *with_one = index.newest(
        [tuple(sought), *((term,) for term in sought)], limit=max(limit, MATCHES_PER_PROBE)
    )
    weights = {
        term: rarity(found, index.sizes) for term, found in zip(sought, with_one, strict=True)
    }
    places = set(with_all)
    if len(places) < limit:
        places.update(*with_one)
    entries = sorted(
        index.read(places, keys=sought).values(),
        key=lambda entry: (
            math.fsum(map(weights.__getitem__, entry.keys)),
            entry.line.at,
            entry.line.id,
        ),
        reverse=True,
    )
    return [entry.line for entry in entries[:limit]]
