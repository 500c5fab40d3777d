"""Searching lore and facts. It may wait for the embedding model, so it runs on a worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..agent.facts import StoredFact
from ..agent.recall import matching
from ..agent.recall.matching import Asked, Hit, Index, PassageId
from .embedding_service import current_service
from .vectors import cosines, roughly_nearest, signs

SHORTLIST_PASSAGES = 150


@dataclass
class Corpus:
    """Passages by their words, and those that have been embedded by their vectors too."""

    index: Index = field(default_factory=Index)
    vectors: Mapping[PassageId, bytes] = field(default_factory=dict)
    signs: Mapping[PassageId, int] = field(default_factory=dict)

    @property
    def is_embedded(self) -> bool:
        return len(self.vectors) >= len(self.index.lengths)

    def set_vectors(self, vectors: Mapping[PassageId, bytes]) -> None:
        self.signs = {place: signs(vector) for place, vector in vectors.items()}
        self.vectors = vectors


def find(asked: Asked, corpora: Sequence[Corpus]) -> list[Hit]:
    """By words alone until every passage has its vector, so that all compete alike."""
    corpora = [each for each in corpora if each.index.lengths]
    if not corpora:
        return []
    by_meaning = not asked.is_small_talk and all(each.is_embedded for each in corpora)
    nearness = _nearness(asked, corpora) if by_meaning else None
    return matching.search(asked, [each.index for each in corpora], nearness)


def matching_facts(asked: Asked, facts: Sequence[StoredFact]) -> tuple[StoredFact, ...]:
    """A prompt chooses among few facts, so theirs are the vectors that the service caches."""
    if asked.is_small_talk or not facts:
        return ()
    corpus, service = Corpus(), current_service()
    for position, fact in enumerate(facts):
        corpus.index.add(position, [fact.text])
    vectors = service.embed([fact.text for fact in facts]) if service else None
    corpus.set_vectors({(at, 0): vector for at, vector in enumerate(vectors or ())})
    return tuple(facts[hit.id] for hit in matching.close_to_best(find(asked, [corpus])))


def _nearness(asked: Asked, corpora: Sequence[Corpus]) -> dict[PassageId, float] | None:
    service = current_service()
    vectors = service.embed([asked.text, *matching.PLEASANTRIES]) if service else None
    scale = service.scale() if service and vectors else None
    if not (vectors and scale):
        return None
    target, *pleasantries = vectors
    found: dict[PassageId, float] = {}
    for each in corpora:
        nearest = roughly_nearest(target, each.signs, limit=SHORTLIST_PASSAGES)
        found |= cosines(target, {place: each.vectors[place] for place in nearest})
    as_pleasantry = max(cosines(target, dict(enumerate(pleasantries))).values(), default=0)
    if as_pleasantry > max(found.values(), default=0):
        return {}
    return {place: scale.nearness(cosine) for place, cosine in found.items()}
