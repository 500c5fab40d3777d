"""Which archived lines a new line needs, best first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ...text.sentences import is_question, sentences
from ...text.terms import terms
from ..lines import Line
from ..questions import wants_a_fact
from .bursts import Burst
from .candidates import MATCHES_PER_PROBE, Pool, gather, rarity
from .corrections import with_corrections
from .cutoff import eligible, tokens_of, worth, worth_showing
from .features import read_features
from .index import Index, place_of
from .query import MAX_TERMS, Intent, Need, Query, read_intent
from .render import Found
from .replies import addressed, with_replies
from .score import WEIGHTS, chances

# The most that a line may recall when it is not a real question.
PASSING_TOKENS = {Need.REMARK: 50, Need.CHAT: 100}
MAX_POOL_LINES = 800
PASSING_POOL_LINES = 12
WIDE_BURSTS = 24


def rank(
    query: Query,
    index: Index,
    *,
    max_tokens: int,
    cutoff: float = 0.0,
    similar: Mapping[int, float] | None = None,
    wide: bool = False,
) -> list[Found]:
    """For a question this may be more than `max_tokens` holds: `render` makes the exact cut.

    Lines that are worth less than `cutoff` are left out, except for the best. With `wide` the
    finder reads them next, so a question gets its likeliest lines whatever they are worth.
    """
    intent = read_intent(query)
    if intent is None or max_tokens <= 0:
        return []
    asked = intent.need is Need.QUESTION
    pool = pool_for(query, intent, index, max_tokens=max_tokens, similar=similar)
    features = read_features(intent, pool)
    usable = eligible(query, intent, pool, features, wide=wide)
    features = {burst: features[burst] for burst in usable}
    if not features:
        return []
    chance = chances(features, WEIGHTS["meaning" if pool.similarity else "words"])
    best, *others = best_first(chance)
    shows = partial(worth_showing, cutoff=cutoff, intent=intent, pool=pool)
    kept = [best, *(b for b in others if shows(b, chance[b], signs=features[b]))]
    if wide and asked:
        kept = sorted(chance, key=lambda burst: -chance[burst])[:WIDE_BURSTS]
    sought = frozenset(intent.weights)
    asking = {burst.last + 1: burst.text for burst in pool.bursts if burst.asks}
    found = [
        Found(
            *(line, math.log(worth(burst, chance[burst]))),
            terms=sought,
            chance=chance[burst],
            after=_last_question(asking.get(burst.first, "")),
        )
        for burst in (kept if asked else _within(kept, max_tokens=PASSING_TOKENS[intent.need]))
        for line in burst.lines
    ]
    found = with_corrections(found, index)
    return addressed(with_replies(found, index) if asked else found, query.names)


def pool_for(
    query: Query,
    intent: Intent,
    index: Index,
    *,
    max_tokens: int,
    similar: Mapping[int, float] | None,
) -> Pool:
    asked = intent.need is Need.QUESTION
    max_lines = min(MAX_POOL_LINES, 115 + max_tokens // 8) if asked else PASSING_POOL_LINES
    # A question may have its best lines repeated from the turns. A remark needs only older ones.
    shown = () if asked or wants_a_fact(query.text) else query.shown
    needless = {place_of(line.conversation, line.number) for line in shown}
    return gather(intent, index, max_lines=max_lines, similar=similar or {}, needless=needless)


def best_first(chance: Mapping[Burst, float]) -> list[Burst]:
    def merit(burst: Burst) -> tuple[object, ...]:
        return worth(burst, chance[burst]), burst.lines[0].at, burst.lines[0].id

    return sorted(chance, key=merit, reverse=True)


def _last_question(text: str) -> str:
    return "".join(list(filter(is_question, sentences(text)))[-1:])


def _within(bursts: Sequence[Burst], *, max_tokens: float) -> Iterator[Burst]:
    for burst in bursts:
        if tokens_of(burst) <= max_tokens:
            max_tokens -= tokens_of(burst)
            yield burst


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
