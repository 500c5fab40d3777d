"""Choosing the facts that go into one prompt."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from ..text.text import Counter, clip
from .facts import STAFF_KINDS, Audience, Kind, StoredFact
from .lines import in_quotes, speech
from .wording import DEFAULT_WORDING, Wording, fill

OWN_FACTS = 6
SURELY_SHOWN = 2  # of those; a tight budget may leave the others out
RELEVANT_FACTS = 3
SHORTEST_CLIP_TOKENS = 20

_DEFINING_TOPICS = ("name", "allegiance", "work", "home", "health", "preference")


@dataclass(frozen=True, kw_only=True)
class Knowledge:
    """What the NPC may draw on for one line. Whoever builds it has applied the privacy rule."""

    facts: tuple[StoredFact, ...] = ()  # newest first
    found: tuple[StoredFact, ...] = ()  # more, fetched for this speaker and line, so never standing
    matches: tuple[StoredFact, ...] = ()  # those of `searchable` that bear on the line, best first
    speaker: int | None = None
    left_off: str = ""
    left_off_at: datetime | None = None
    ages: Mapping[StoredFact, str] = field(default_factory=dict)  # to show after a fact
    words: Wording = DEFAULT_WORDING

    def standing(self, *, max_tokens: int, count: Counter) -> str:
        """For the system message: the same whoever speaks, and whatever they say."""
        labels = {
            Kind.IDENTITY: self.words.identity,
            Kind.SOUL: self.words.principles,
            Kind.TOOLS: self.words.local_terms,
            Kind.MEMORY: self.words.known,
        }
        rows = [
            (label, fact.text)
            for kind, label in labels.items()
            for fact in self.facts
            if fact.kind is kind and is_standing(fact)
        ]
        return _fill(rows, max_tokens, count)

    def personal(self, *, max_tokens: int, count: Counter) -> str:
        """About this speaker, whatever they say."""
        rows = list(map(self._row, self._background()))
        if self.left_off:
            rows.insert(SURELY_SHOWN, (self.words.last_time, self.left_off))
        return _fill(rows, max_tokens, count)

    def relevant(self, *, max_tokens: int, count: Counter) -> str:
        """What bears on this line."""
        return _fill(map(self._row, self._relevant()), max_tokens, count)

    def searchable(self) -> list[StoredFact]:
        facts = self.facts + self.found
        return [fact for fact in facts if self._is_own(fact) or fact.kind not in STAFF_KINDS]

    def shown(self) -> list[StoredFact]:
        """All that `personal` and `relevant` would show, given the room."""
        return [*self._background(), *self._relevant()]

    def by_part(self) -> dict[str, list[StoredFact]]:
        """The facts that each part of a prompt may hold."""
        return {
            "standing facts": list(filter(is_standing, self.facts)),
            "facts": self._background(),
            "relevant facts": self._relevant(),
        }

    def _background(self) -> list[StoredFact]:
        own = filter(self._is_own, self.facts + self.found)
        return sorted(own, key=lambda fact: fact.topic not in _DEFINING_TOPICS)[:OWN_FACTS]

    def _relevant(self) -> list[StoredFact]:
        """Another player's claim comes last, so that it never crowds out what staff said."""
        shown = self._background()[:SURELY_SHOWN]
        new = [fact for fact in self.matches if fact not in shown]
        return sorted(new, key=lambda f: not (f.trusted or self._is_own(f)))[:RELEVANT_FACTS]

    def _is_own(self, fact: StoredFact) -> bool:
        private_order = fact.kind in STAFF_KINDS and not is_standing(fact)
        return (fact.kind is Kind.USER or private_order) and fact.speaker == self.speaker

    def _row(self, fact: StoredFact) -> tuple[str, str]:
        if fact.speaker is None:
            return self.words.certain, fact.text
        is_claim = fact.kind is Kind.MEMORY and not fact.trusted
        label = fill(self.words.claimed if is_claim else self.words.told, name=fact.name)
        return label, f'"{in_quotes(fact.text)}"{self.ages.get(fact, "")}'


def is_standing(fact: StoredFact) -> bool:
    written_by_staff = fact.kind is Kind.MEMORY and fact.speaker is None
    return fact.audience is Audience.EVERYONE and (fact.kind in STAFF_KINDS or written_by_staff)


def _fill(rows: Iterable[tuple[str, str]], max_tokens: int, count: Counter) -> str:
    """As many rows as fit, gathered under their labels."""
    groups: dict[str, str] = {}
    text = ""
    for label, row in rows:
        entry = f"{groups.get(label, label)} {row}"
        if not groups and max_tokens >= SHORTEST_CLIP_TOKENS:
            entry = clip(speech(entry), max_tokens=max_tokens, count=count)
        longer = groups | {label: entry}
        attempt = "\n".join(map(speech, longer.values()))
        if count(attempt) <= max_tokens:
            groups, text = longer, attempt
    return text
