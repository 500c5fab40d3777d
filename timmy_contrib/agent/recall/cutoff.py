"""What is left out. Each recalled token is waiting time, and noise misleads a small model."""

from collections.abc import Mapping

from ...text.cues import FIRST_PERSON, ME
from ...text.terms import is_small_talk, terms
from ...text.thesaurus import GROUPS_ASKED
from ..lines import Role
from .bursts import Burst
from .candidates import Pool, strong_match
from .features import Features
from .index import QUESTION, told_by
from .phrasing import phrasing
from .query import Intent, Need, Query
from .render import BYTES_PER_TOKEN, LONG_LINE_BYTES

MIN_COSINE = 0.3
BYSTANDER_CUTOFF = 5  # times the cutoff, for a line that only stands near a match
LABEL_TOKENS = 12  # a name, and a share of a date
SHORT_LINE_TOKENS = 20  # a shorter line is as likely to mislead, so it counts as this long


def tokens_of(burst: Burst) -> float:
    """An estimate."""
    return min(len(burst.text.encode()), 2 * LONG_LINE_BYTES) / BYTES_PER_TOKEN + LABEL_TOKENS


def worth(burst: Burst, chance: float) -> float:
    """Its chance for each 100 tokens. Taking lines in this order gives the most for a budget."""
    return 100 * chance / max(tokens_of(burst), SHORT_LINE_TOKENS + LABEL_TOKENS)


def eligible(
    query: Query,
    intent: Intent,
    pool: Pool,
    features: Mapping[Burst, Features],
    *,
    wide: bool = False,
) -> list[Burst]:
    """The bursts that may be shown. None may, if nothing bears on the line."""
    useful = _useful(query, intent, pool, features)
    if intent.need is not Need.QUESTION:
        recent = {line.id for line in query.previous}
        return [b for b in useful if _strong(b, intent, pool) and b.lines[-1].id not in recent]
    # It may be asked in none of the words that it was told in.
    is_wanted = wide and (intent.own or FIRST_PERSON.search(query.text) or ME.search(query.text))
    return (
        useful if is_wanted or any(_bears_on(b, intent, pool, features[b]) for b in useful) else []
    )


def worth_showing(
    burst: Burst, chance: float, *, cutoff: float, intent: Intent, pool: Pool, signs: Features
) -> bool:
    bar = cutoff if _bears_on(burst, intent, pool, signs) else BYSTANDER_CUTOFF * cutoff
    return worth(burst, chance) >= bar


def _bears_on(burst: Burst, intent: Intent, pool: Pool, signs: Features) -> bool:
    """Whether it has a sign of its own, and does not merely stand near a line that has."""
    about = intent.content.union(*(GROUPS_ASKED.get(term, ()) for term in intent.content))
    return bool(
        (pool.matched[burst] & about and QUESTION not in burst.keys)
        or signs["answers_match"]
        or pool.similarity.get(burst, 0) >= MIN_COSINE
        or signs["in_period"]
        or signs["dated_near_period"]
        or (intent.names and signs["subject"])
    )


def _strong(burst: Burst, intent: Intent, pool: Pool) -> bool:
    content = pool.weigh(pool.matched[burst] & intent.content)
    return QUESTION not in burst.keys and content >= strong_match(pool.content_weight)


def _useful(
    query: Query, intent: Intent, pool: Pool, features: Mapping[Burst, Features]
) -> list[Burst]:
    """Without repeats, filler, and other players' talk of their own affairs."""
    own_name = set(terms(query.names.get(query.speaker or 0, "")))
    seen = {(query.text, told_by(query.speaker), False)}
    useful = []
    for burst in reversed(pool.bursts):
        line, text, signs = burst.lines[0], burst.text, features[burst]
        if (said := (text, burst.author, bool(signs["in_period"]))) in seen:
            continue
        if len(text) < 40 and not signs["answers_match"] and is_small_talk(text):
            continue
        theirs = intent.own and line.speaker not in (query.speaker, None)
        personal = line.role is Role.NPC or phrasing(text).first_persons or not pool.matched[burst]
        if theirs and (personal or ME.search(text)) and own_name.isdisjoint(terms(text)):
            continue
        seen.add(said)
        useful.append(burst)
    return useful
