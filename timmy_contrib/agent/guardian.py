"""The write guardian: who may write what, and what is known already. It asks no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..text.terms import fold, words
from .facts import STAFF_KINDS, Audience, Candidate, Kind, Outcome, StoredFact


@dataclass(frozen=True)
class Author:
    """Who said a line, to whom it may be repeated, and whether they may shape the NPC."""

    speaker: int | None
    audience: Audience
    staff: bool

    def may_displace(self, old: StoredFact) -> bool:
        """A whisper must not retire a public fact: the gap would give it away."""
        if old.staff_edited or not self.audience.covers(old.audience):
            return False
        if self.speaker == old.speaker:
            return self.staff or not old.trusted or old.kind is Kind.USER
        return self.staff and _is_common(old)


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str
    repeats: int | None = None  # the fact that already says it
    replaces: tuple[int, ...] = ()


def judge(candidate: Candidate, known: Sequence[StoredFact], author: Author) -> Verdict:
    if candidate.kind in STAFF_KINDS and not author.staff:
        return Verdict(Outcome.REFUSED, "only staff may change SOUL, IDENTITY and TOOLS")
    said = wording(candidate.text)
    twins = [old for old in known if old.kind is candidate.kind and wording(old.text) == said]
    outdated = [
        old.id
        for old in known
        if (old.id in candidate.replaces or old in twins) and author.may_displace(old)
    ]
    for old in twins:
        is_own = old.speaker == author.speaker
        if is_own and old.audience is author.audience:
            others = tuple(pk for pk in outdated if pk != old.id)
            return Verdict(Outcome.MERGED, "said before; one more source", old.id, others)
        if _is_common(old) or (is_own and old.audience.covers(author.audience)):
            return Verdict(Outcome.REFUSED, "a duplicate")
    if outdated:
        reason = "takes the place of an older fact"
        return Verdict(Outcome.SUPERSEDED, reason, replaces=tuple(outdated))
    if candidate.kind is Kind.MEMORY and not author.staff:
        return Verdict(Outcome.WRITTEN, "kept as this player's claim")
    return Verdict(Outcome.WRITTEN, "new and lasting")


def wording(text: str) -> str:
    """Two facts are one only if this is equal. Any other word could turn the meaning round."""
    plain = fold(text)
    return "".join(filter(str.isalnum, plain)) + " ".join(filter(str.isdigit, words(plain)))


def _is_common(fact: StoredFact) -> bool:
    return fact.trusted and fact.kind is not Kind.USER and fact.audience is Audience.EVERYONE
