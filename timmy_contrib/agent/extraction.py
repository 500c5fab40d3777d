"""The small models' part of finding: one ranks passages of every origin, and one answers from the
best. The numbers were chosen on the tuning halves of `benchmarks.answers` and `benchmarks.lore`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain
from typing import Self

from ..text import cues, dates
from ..text.references import holds
from ..text.sentences import sentences
from ..text.terms import NO_SUBJECT, terms, words
from . import questions
from .chat import SmallModels
from .check import in_third_person
from .evidence import FRAGMENT_TERMS, holding, own_words
from .recall.query import without_address
from .snapshot import Finding, Origin, Passage, Snapshot, Verdict
from .sorter import Intent, intents, likeness, only_inquires
from .wording import fill

PRIOR_WEIGHT, RELEVANCE_WEIGHT = 0.8, 0.2
COVERED = 0.95  # The best few are those that together hold so much of the chance.
MOST_READ = 8  # passages, at once
MOST_SINGLY = 4  # passages that are read one by one
LEAST_ODDS = 0.5  # in logs, that a source answers the question


@dataclass(frozen=True)
class Extraction:
    """For one question of a line."""

    small: SmallModels
    snapshot: Snapshot
    asked: str  # after what it follows up
    scores: Mapping[Passage, float]

    @classmethod
    def of(
        cls, small: SmallModels, snapshot: Snapshot, asked: str, passages: Sequence[Passage]
    ) -> Self:
        texts = [f"{each.context} {each.text}" for each in passages]
        relevance = small.relevance(questions.written_out(asked), texts)
        scores = {
            passage: PRIOR_WEIGHT * math.log(passage.prior) + RELEVANCE_WEIGHT * score
            for passage, score in zip(passages, relevance, strict=True)
        }
        return cls(small, snapshot, asked, scores)

    @cached_property
    def question(self) -> str:
        return questions.written_out(self.asked)

    @cached_property
    def ranked(self) -> list[Passage]:
        return sorted(self.scores, key=lambda passage: -self.scores[passage])

    @cached_property
    def best_few(self) -> list[Passage]:
        chances = [math.exp(self.scores[each]) for each in self.ranked]
        before, enough = accumulate(chances, initial=0.0), COVERED * sum(chances)
        return [each for each, held in zip(self.ranked, before, strict=False) if held < enough]

    @cached_property
    def pool(self) -> list[Passage]:
        """By turns from the reranker and from embeddings, which see better what was told in other
        words. A note that only copies a line is left out."""
        said = [set(terms(each.text)) for each in self.scores if each.origin is Origin.LINE]
        followed = {each.follows for each in self.scores}

        def is_copy(passage: Passage) -> bool:
            own = set(terms(passage.text)) - set(terms(passage.lead))
            is_noted = passage.origin is Origin.ENTRY and any(
                2 * len(own & x) >= len(own) for x in said
            )
            return is_noted or (passage.text in followed and not passage.follows)

        if len(ranked := [x for x in self.ranked if self._may_know(x) and not is_copy(x)]) < 2:
            return ranked
        # With what it follows up and without, since an "it" need not point back at all.
        cosines = likeness([self._own, self.asked], [each.whole for each in ranked], self.small)
        nearest = [ranked[at] for at in sorted(range(len(ranked)), key=lambda at: -cosines[at])]
        mixed = chain.from_iterable(zip(ranked, nearest, strict=True))
        return list(dict.fromkeys(mixed))[:MOST_READ]

    def among(self, passages: Sequence[Passage]) -> Self:
        return replace(self, scores={each: self.scores[each] for each in passages})

    def of_the_core(self) -> Self | None:
        """For the clause that most surely asks about the player, if there is more to the question.
        The rest may be what it is about, or may only mislead the answerer."""
        assert self.snapshot.line is not None
        parts = re.split(r"[,;]|\.\.\.", ",".join(sentences(self.snapshot.line.text)))
        odds = {x: intents(x.strip(), self.small)[Intent.OWN] for x in parts if terms(x)}
        core = max(odds, key=odds.__getitem__, default="")
        if not core or questions.written_out(core) == self._to_answer:
            return None
        line = replace(self.snapshot.line, text=core)
        return self.of(self.small, replace(self.snapshot, line=line), core, list(self.scores))

    def shared(self, passage: Passage) -> int:
        """How many of the question's words it has."""
        return len(self._sought.intersection(terms(f"{passage.context} {passage.text}")))

    def has_own_word(self, passage: Passage) -> bool:
        """A word of the question that it follows up may be all that it has."""
        own = self._sought.intersection(terms(self._own))
        return not own.isdisjoint(terms(f"{passage.context} {passage.text}"))

    def has_all(self, passage: Passage) -> bool:
        return 0 < self.shared(passage) == len(self._sought)

    def answer(self) -> Finding:
        """TOLD, or OPEN for an answer that its source may not bear out, or else empty."""
        # The game's notes say how things stand, where a line says how they stood.
        notes = [each for each in self.ranked if each.is_current and self.shared(each)]
        if (found := self._read(notes)).is_sure:
            return found
        if questions.asks_when(self._own):
            return self._dated()
        found = self._read(self.pool)
        if questions.asks_for_several(self._own):
            return self._listed(found)
        return self._last_word(found)

    def nearest_own(self) -> Finding:
        """The answerer marks nothing where a question is loosely put. A line of the asker's is then
        quoted, if it has a word of the question and passes the check."""
        own = own_words(self.pool[:MOST_SINGLY], self.snapshot)
        on_it = [x for x in own if self.shared(x) and not only_inquires(x.text)]
        shown = tuple(x.joined() for x in on_it[:1] if self._is_shown([x]))
        return Finding(Verdict.QUOTED, passages=shown) if shown else Finding()

    def confirmed(self) -> Finding | None:
        """For a claim, or a question of yes or no. It misreads the game's events, so has none."""
        assert self.snapshot.line is not None
        you, me = self.snapshot.npc_name, self.snapshot.line.name
        claimed = without_address(self._own, you).strip(" ?")
        stated = in_third_person(claimed, you=you, me=me, we=f"{me} and {you}")
        on_it = filter(self.has_own_word, self.pool[:MOST_SINGLY])
        said = (each for each in on_it if each.origin is not Origin.EVENT)
        bearing = (x for x in said if self.small.odds_of_following(stated, [row_of(x)]) > 0)
        return next((Finding(Verdict.CONFIRMED, "yes", (x.joined(),)) for x in bearing), None)

    def gainsaid(self) -> Finding | None:
        """For a question of yes or no. The reply has to put the source in its own words."""
        on_it = (each for each in self.pool[:MOST_SINGLY] if self.shared(each))
        against = (x for x in on_it if self.small.answer(self._to_answer, [row_of(x)]) == "no")
        return next((Finding(Verdict.OPEN, "no", (x.joined(),)) for x in against), None)

    def _may_know(self, passage: Passage) -> bool:
        """Lore's "Mother Sedge" is no answer to "who is my mother?", unless it names the asker."""
        assert self.snapshot.line is not None
        is_of_others = passage.origin is Origin.LORE and cues.POSSESSED.search(self._to_answer)
        return not is_of_others or holds(passage.text, self.snapshot.line.name)

    def _is_shown(self, sources: Sequence[Passage]) -> bool:
        """Whether they answer this question, and not only one like it, or the one before it."""
        said = " ".join(map(row_of, sources))
        forms = dict.fromkeys([self._to_answer, self._without_period(self._own)])
        return all(self.small.odds_of_answering(each, said) >= LEAST_ODDS for each in forms)

    def _read(self, passages: Sequence[Passage]) -> Finding:
        """The answer has to stand in one of them."""
        if not passages:
            return Finding()
        answer = self.small.answer(self._to_answer, list(map(row_of, passages)))
        stems = terms if terms(answer) else words
        new = set(stems(answer)) - set(stems(self._to_answer))
        held = {each: set(stems(each.whole)) for each in passages}
        quoted = (x for x in passages if new <= held[x] and answer.casefold() in x.whole.casefold())
        sources = holding(new, {each: held[each] for each in list(quoted)[:1] or passages})
        if not sources or new.difference(*map(held.__getitem__, sources)):
            return Finding()
        verdict = Verdict.TOLD if self._is_shown(sources) else Verdict.OPEN
        return Finding(verdict, answer, tuple(each.joined() for each in sources))

    def _listed(self, first: Finding) -> Finding:
        more = (self._read([each]) for each in self.pool[:MOST_SINGLY] if first.answer)
        found = [first, *(each for each in more if each.is_sure)]
        items = {frozenset(terms(each.answer)): each for each in reversed(found)}
        kept = [each for key, each in items.items() if not any(key < k for k in items)][::-1]
        sources = tuple(passage for each in kept for passage in each.passages or ())
        return replace(first, answer=", ".join(each.answer for each in kept), passages=sources)

    def _last_word(self, found: Finding) -> Finding:
        """Of a player's lines that fit their own question alike, the newest holds."""
        source = next(iter(found.passages or ()), None)
        if not (source and source.at and cues.OWN.search(self._own)):
            return found
        alike = (each for each in self.pool if self.shared(each) >= max(1, self.shared(source)))
        later = [x for x in alike if x.speaker == source.speaker and x.at and x.at > source.at]
        newest = self._read(sorted(later, key=lambda each: each.at or 0)[-1:])
        return newest if newest.is_sure else found

    def _dated(self) -> Finding:
        """The day on which a thing was said is part of the answer, and no model can see that."""
        enough = min(2, max(1, len(self._sought) - 1))
        on_it = next((each for each in self.ranked[:1] if self.shared(each) >= enough), None)
        found = self._read([on_it] if on_it else self.pool)
        if not (source := on_it or next(iter(found.passages or ()), None)):
            return Finding()
        day = _day_of(source, self.question, found.answer, self.snapshot)
        is_sure = found.is_sure or self.has_all(source)
        verdict = Verdict.TOLD if is_sure else Verdict.OPEN
        return Finding(verdict, day, (source,)) if day else Finding()

    @cached_property
    def _own(self) -> str:
        assert self.snapshot.line is not None
        text = self.snapshot.line.text
        return questions.written_out(text if self.asked.endswith(text) else self.asked)

    @cached_property
    def _to_answer(self) -> str:
        """The search may join the line before to any line, but it misleads the answerer."""
        is_whole = questions.stands_alone(self._own) and len(words(self._own)) > FRAGMENT_TERMS
        return self._without_period(self._own if is_whole else self.question)

    def _without_period(self, question: str) -> str:
        """The search has gone by the date, which the words of a line seldom hold."""
        assert self.snapshot.line is not None
        period = dates.period_named(question, today=self.snapshot.line.at.date())
        return (
            re.sub(rf"(?: \w\w)? {re.escape(period.wording)}", "", question) if period else question
        )

    @cached_property
    def _sought(self) -> set[str]:
        people = terms(" ".join(self.snapshot.names.values()))
        return set(terms(self._to_answer)).difference(NO_SUBJECT, people)


def row_of(passage: Passage) -> str:
    is_reply = len(terms(passage.text)) <= FRAGMENT_TERMS and questions.asks(passage.before)
    lead = passage.context if is_reply else passage.lead
    return f"{lead.replace(' said:', ':')} {passage.whole}".strip()


def _day_of(passage: Passage, question: str, marked: str, snapshot: Snapshot) -> str:
    words, labels, at = snapshot.config.words, snapshot.date_labels, passage.at
    if at is None or at not in labels:
        return marked
    sought = set(terms(question))
    nearest = sorted(sentences(passage.text), key=lambda x: -len(sought.intersection(terms(x))))
    for mention in dates.mentions(" ".join(nearest), said_at=at)[:1]:
        side, _, span = mention.phrase.partition(" ")
        if side in ("last", "next") and mention.unit in ("day", "week") and span != "night":
            form = words.span_before if side == "last" else words.span_after
            return fill(form, span=span, date=labels[at])
        if mention.at in labels:
            return dates.shortened(labels[mention.at], mention)
    is_past = re.search(r"\b(?:did|was|were|has)\b", question)
    if not is_past or dates.is_absolute(marked):
        return marked
    return fill(words.no_later_than, date=labels[at])
