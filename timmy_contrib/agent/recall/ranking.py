"""Which archived lines a new line needs, best first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ...text.terms import terms
from ..lines import Line, quote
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
from .score import WEIGHTS, Relevance, chances, reranked

# The most that a line may recall when it is not a real question.
PASSING_TOKENS = {Need.REMARK: 50, Need.CHAT: 100}
MAX_POOL_LINES = 800
PASSING_POOL_LINES = 12
RERANKED = 16


def rank(
    query: Query,
    index: Index,
    *,
    max_tokens: int,
    cutoff: float = 0.0,
    similar: Mapping[int, float] | None = None,
    relevance: Relevance | None = None,
) -> list[Found]:
    """For a question this may be more than `max_tokens` holds: `render` makes the exact cut.

    Lines that are worth less than `cutoff` are left out, except for the best.
    """
    intent = read_intent(query)
    if intent is None or max_tokens <= 0:
        return []
    asked = intent.need is Need.QUESTION
    pool = pool_for(query, intent, index, max_tokens=max_tokens, similar=similar)
    features = read_features(intent, pool)
    features = {burst: features[burst] for burst in eligible(query, intent, pool, features)}
    if not features:
        return []
    chance = chances(features, WEIGHTS["meaning" if pool.similarity else "words"])
    judged = _judged(intent, best_first(chance), relevance) if asked and relevance else {}
    chance = reranked(chance, judged)
    best, *others = best_first(chance)
    shows = partial(worth_showing, cutoff=cutoff, intent=intent, pool=pool)
    kept = [best, *(b for b in others if shows(b, chance[b], signs=features[b]))]
    sought = frozenset(intent.weights)
    found = [
        Found(line, math.log(worth(burst, chance[burst])), terms=sought)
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


def passage(burst: Burst) -> str:
    """As the reranker reads it."""
    return " ".join([quote(burst.lines[0]), *(line.text for line in burst.lines[1:])])


def _judged(intent: Intent, bursts: Sequence[Burst], relevance: Relevance) -> dict[Burst, float]:
    best = bursts[:RERANKED]
    scores = relevance(intent.wording, [passage(burst) for burst in best])
    return dict(zip(best, scores, strict=True)) if scores else {}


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
