"""Finding archived lines."""

from collections.abc import Collection, Mapping

from ..agent.lines import Line
from ..agent.recall.nicknames import with_known_names
from ..agent.recall.query import Query
from ..agent.recall.ranking import lines_matching, rank
from ..agent.recall.render import Found
from .backends import backend_name
from .indexing import index, index_many, merge_in_steps, scrub, scrub_in_steps, unindex
from .stored import StoredIndex

__all__ = [
    "backend_name",
    "find",
    "index",
    "index_many",
    "matches",
    "merge_in_steps",
    "scrub",
    "scrub_in_steps",
    "unindex",
    "without_nicknames",
]


def find(
    query: Query,
    conversations: Collection[int],
    *,
    max_tokens: int,
    cutoff: float = 0.0,
    similar: Mapping[int, float] | None = None,
    wide: bool = False,
    only_speaker: int | None = None,
) -> list[Found]:
    """The lines of these conversations that the query needs, best first."""
    stored = StoredIndex(conversations, only_speaker=only_speaker)
    return rank(query, stored, max_tokens=max_tokens, cutoff=cutoff, similar=similar, wide=wide)


def without_nicknames(query: Query, conversations: Collection[int]) -> Query:
    """The query, with players under the names that the game knows them by."""
    return with_known_names(query, StoredIndex(conversations))


def matches(
    text: str, conversations: Collection[int], *, only_speaker: int | None = None, limit: int = 20
) -> list[Line]:
    """The lines that hold the words: those with the most and rarest first, then the newest."""
    return lines_matching(text, StoredIndex(conversations, only_speaker=only_speaker), limit=limit)
