"""Finding what answers a line, before any reply is worded.

One ranker reads passages of every origin, and an extractive model marks the answer in the best.
Where those two are off, read no English or find nothing, the chat model is asked instead.
Either may take a detail from a line about something else, so the chat model checks the answer.
The weights were chosen on the tuning halves of `benchmarks.answers` and `benchmarks.lore`.
"""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from ..text import cues, dates
from ..text.grammar import foreign_language, tokens
from ..text.references import holds, names, references
from ..text.sentences import sentences
from ..text.terms import terms, words
from . import examples, questions
from .asking import ANSWER_TOKENS, Asker, Question
from .chat import SmallModelError, SmallModels
from .evidence import background_of, passages_of
from .lines import in_quotes, speech
from .recall.query import NO_SUBJECT
from .snapshot import Finding, Origin, Passage, Snapshot, Topic, Verdict
from .topics import is_personal, names_a_player
from .wording import Wording, fill

PRIOR_WEIGHT, RELEVANCE_WEIGHT, MARGIN_WEIGHT = 0.8, 0.2, 0.2
MARKED = 8  # passages that the extractive model reads
# A marked answer counts if its log odds, with so much for each word shared, reach the bar.
SHARED_WORD_ODDS, LEAST_ODDS = 4, 2
LIST_REACH = 2  # how far behind the best, in log odds, another item of a list may be
# The best few are those that together hold so much of the chance.
COVERED = 0.95
MOST_FOR_MEMORY, MOST_OTHERWISE = 8, 4
MOST_FOR_CHAT_MODEL = 5  # where embeddings can choose them


_UNSETTLED = {
    Topic.CLAIM: Verdict.OPEN,
    Topic.PLAYER: Verdict.OPEN,
    Topic.OTHER: Verdict.NONE,
}


@dataclass(frozen=True)
class _Candidate:
    passage: Passage
    score: float
    answer: str = ""  # empty if it holds none
    shared: int = 0  # words of the question
    has_all: bool = False  # of those


@dataclass(frozen=True)
class Finder:
    small: SmallModels | None
    asker: Asker | None  # None where the chat model may not be asked

    def answer(self, snapshot: Snapshot, passages: Sequence[Passage], *, retry: bool) -> Finding:
        """TOLD or UNTOLD, whatever the line asks about. With `retry`, the chat model gets a try
        where the small models find nothing."""
        passages = _by_prior(passages)
        with suppress(SmallModelError):
            if self._reads(snapshot):
                ranked = self._ranked(snapshot, passages)
                if (found := self._all_marked(ranked, snapshot)).answer or not retry:
                    return found
                passages = self._nearest(snapshot, passages)
        found = self._ask_chat_model(snapshot, passages)
        return found if found.answer else Finding(Verdict.UNTOLD)

    def for_reply(self, snapshot: Snapshot) -> Finding:
        try:
            return self._for_reply(snapshot)
        except SmallModelError:
            return Finder(None, self.asker)._for_reply(snapshot)

    def _all_marked(
        self, ranked: Sequence[tuple[str, list[_Candidate]]], snapshot: Snapshot
    ) -> Finding:
        found_each = [self._marked(*each, snapshot) for each in ranked]
        if not (told := [each for each in found_each if each.answer]):
            return Finding(Verdict.UNTOLD)
        sources = tuple(passage for each in told for passage in each.passages or ())
        return Finding(Verdict.TOLD, "; ".join(each.answer for each in told), sources)

    def _for_reply(self, snapshot: Snapshot) -> Finding:
        line, passages = snapshot.line, passages_of(snapshot)
        assert line is not None
        topic = Topic.OTHER if snapshot.topic is Topic.NEWS else snapshot.topic
        if topic is Topic.OTHER:  # What every prompt holds needs no finding.
            passages = [p for p in passages if _was_brought_up(p, snapshot)]
        else:
            passages += background_of(snapshot)
        if not self._reads(snapshot):
            found = self._from_memory(snapshot, _by_prior(passages), topic)
            return found or Finding(_UNSETTLED[topic])

        ranked = self._ranked(snapshot, passages)
        [(question, candidates), *others] = ranked
        if topic is Topic.OTHER and _is_about_own_thing(line.text, candidates, snapshot):
            topic, passages = Topic.PLAYER, passages + background_of(snapshot)
        elif topic is Topic.OTHER and questions.asks(line.text) and not others:
            # The search gives many lines in case it tests the memory. Here they would be noise.
            candidates = [x for x in candidates if x.shared or x.passage.origin is not Origin.LINE]
            ranked = [(question, candidates)]
        most = max(1, (MOST_OTHERWISE if topic is Topic.OTHER else MOST_FOR_MEMORY) // len(ranked))
        best = tuple(passage for _, each in ranked for passage in _best_few(each)[:most])
        if others:
            return Finding(_UNSETTLED[topic], passages=best)
        is_open = topic is not Topic.CLAIM and questions.wants_a_fact(line.text)
        marked = self._marked(question, candidates, snapshot) if is_open else Finding()
        # A follow-up is sought with the line before, and the mark may answer that one.
        stands_alone = all(len(each) <= len(line.text) for each in snapshot.questions)
        has_all = stands_alone and any(each.has_all for each in candidates[:1])
        is_plain = bool(marked.answer) and has_all and len(best) == 1
        if is_plain and best[0].origin is Origin.LORE:
            return replace(marked, passages=best)
        if topic is Topic.OTHER:
            return Finding(Verdict.NONE, marked.answer, best)
        # A date is worked out and not quoted, and a history asked for by name may span lines.
        is_trusted = names_a_player(snapshot) or (has_all and questions.asks_when(question))
        if marked.answer and not is_trusted and self._can_check(marked):
            if self._is_shown(marked, snapshot):
                return marked
        elif is_plain and best[0].origin is not Origin.GAME_NOTE:
            return replace(marked, passages=best)
        elif marked.answer and (has_all or is_trusted):
            return Finding(Verdict.OPEN, marked.answer, best)
        found = self._from_memory(snapshot, self._nearest(snapshot, passages), topic)
        return found or Finding(Verdict.OPEN, marked.answer, best)

    def _nearest(self, snapshot: Snapshot, passages: Sequence[Passage]) -> list[Passage]:
        """For the chat model. What the reranker missed was told in other words, and embeddings
        see that better."""
        assert self.small is not None and snapshot.line is not None
        said = [set(terms(each.text)) for each in passages if each.origin is Origin.LINE]
        followed = {each.follows for each in passages}

        def is_copy(passage: Passage) -> bool:
            own = set(terms(passage.text)) - set(terms(passage.lead))
            is_noted = passage.origin is Origin.ENTRY and any(
                2 * len(own & x) >= len(own) for x in said
            )
            return is_noted or (passage.text in followed and not passage.follows)

        distinct = list({x.text: x for x in reversed(passages) if not is_copy(x)}.values())
        # With what it follows up and without, since an "it" need not point back at all.
        asked = (snapshot.line.text, " ".join(snapshot.questions))
        texts = [*asked, *(f"{each.follows} {each.text}" for each in distinct)]
        vectors = np.array([self.small.vector(text) for text in texts], dtype=float)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
        cosines = (vectors[2:] @ vectors[:2].T).max(axis=1)
        return [distinct[at] for at in np.argsort(-cosines, kind="stable")[:MOST_FOR_CHAT_MODEL]]

    def _can_check(self, found: Finding) -> bool:
        """The question is made for what people said."""
        origins = {each.origin for each in found.passages or ()}
        return self._is_cheap and origins <= {Origin.LINE, Origin.ENTRY, Origin.HEARSAY}

    def _is_shown(self, found: Finding, snapshot: Snapshot) -> bool:
        """Whether its sources give that answer to this question, and not to one like it."""
        assert self.asker is not None and snapshot.line is not None
        rows = (
            f"{'Said:' if p.speaker == snapshot.speaker else speech(p.lead) or 'Said:'}"
            f' "{in_quotes(_with_context(p))}"'
            for p in found.passages or ()
        )
        question = speech(questions.written_out(snapshot.line.text))
        case = _SHOWN.format("\n".join(rows), question, speech(found.answer))
        return not self.asker.choose(about_shown(snapshot.config.words), [case])[0].is_likely

    @property
    def _is_cheap(self) -> bool:
        """On a server that keeps one prompt, any other request costs the reply its cache."""
        return bool(self.asker and self.asker.model.keeps_several_prompts)

    def _reads(self, snapshot: Snapshot) -> bool:
        assert snapshot.line is not None
        return self.small is not None and not foreign_language(tokens(snapshot.line.text))

    def _ranked(
        self, snapshot: Snapshot, passages: Sequence[Passage]
    ) -> list[tuple[str, list[_Candidate]]]:
        """For each question of the line."""
        ranked = []
        for part, asked in enumerate(snapshot.questions):
            question = questions.written_out(asked)
            own = [passage for passage in passages if passage.part in (None, part)]
            ranked.append((question, self._candidates(question, own, snapshot)))
        return ranked or [("", [])]

    def _candidates(
        self, question: str, passages: Sequence[Passage], snapshot: Snapshot
    ) -> list[_Candidate]:
        assert self.small is not None
        relevance = self.small.relevance(question, [f"{p.context} {p.text}" for p in passages])
        candidates = [
            _Candidate(passage, PRIOR_WEIGHT * math.log(passage.prior) + RELEVANCE_WEIGHT * score)
            for passage, score in zip(passages, relevance, strict=True)
        ]
        candidates.sort(key=lambda each: -each.score)
        if snapshot.line and questions.asks(snapshot.line.text):
            candidates = [self._read(question, each, snapshot) for each in candidates[:MARKED]]
        # The game's notes say how things stand, where a line says how they stood.
        current = [c for c in candidates if c.shared and c.answer and c.passage.is_current]
        return sorted(current or candidates, key=lambda each: -each.score)

    def _read(self, question: str, candidate: _Candidate, snapshot: Snapshot) -> _Candidate:
        assert self.small is not None
        passage = candidate.passage
        if passage.at and (period := dates.period_named(question, today=passage.at.date())):
            # The search has gone by the date, which the words of a line seldom hold.
            question = re.sub(rf"(?: \w\w)? {re.escape(period.wording)}", "", question)
        answer, margin = self.small.mark(question, passage.context, passage.text)
        sought = set(terms(question)) - NO_SUBJECT - set(terms(" ".join(snapshot.names.values())))
        shared = len(sought.intersection(terms(f"{passage.context} {passage.text}")))
        stems = terms if terms(answer) else words
        is_echo = set(stems(answer)) <= set(stems(f"{question} {passage.lead}"))
        if is_echo or margin + SHARED_WORD_ODDS * shared < LEAST_ODDS:
            answer = ""
        weight = MARGIN_WEIGHT
        if questions.asks_when(question):
            # The day on which it was said is part of the answer, and the model cannot see that.
            is_on_it = answer or shared >= min(2, max(1, len(sought) - 1))
            answer = _day_of(passage, question, answer, snapshot) if is_on_it else ""
            weight /= 2
        return _Candidate(
            passage,
            candidate.score + weight * margin,
            answer.strip(" .,"),
            shared,
            0 < shared == len(sought),
        )

    def _marked(self, question: str, ranked: Sequence[_Candidate], snapshot: Snapshot) -> Finding:
        if not (ranked and ranked[0].answer):
            return Finding()
        close = [
            each for each in ranked if each.answer and each.score >= ranked[0].score - LIST_REACH
        ]
        if not questions.asks_for_several(question):
            close = [_last_word(close, snapshot)]
        items = {frozenset(terms(each.answer)): each.answer for each in reversed(close)}
        listed = [answer for key, answer in items.items() if not any(key < k for k in items)]
        return Finding(Verdict.TOLD, ", ".join(reversed(listed)), tuple(c.passage for c in close))

    def _from_memory(
        self, snapshot: Snapshot, passages: Sequence[Passage], topic: Topic
    ) -> Finding | None:
        """None if it cannot be settled, and the reply has to look for itself."""
        if topic is Topic.OTHER:
            return None
        if passages and not self._is_cheap and self._reads(snapshot):
            return None
        found = self._ask_chat_model(snapshot, passages)
        # A line that asks nothing can be borne out, but has no answer to be told.
        is_asked = snapshot.line and questions.asks(snapshot.line.text)
        is_unfounded = found.verdict is Verdict.UNTOLD or (
            found.verdict is Verdict.TOLD and not is_asked
        )
        if is_unfounded and topic is Topic.CLAIM:
            return Finding(Verdict.UNCONFIRMED, passages=())
        # Whether to tell what is in the game's notes is the persona's affair.
        is_kept_back = any(p.origin is Origin.GAME_NOTE for p in found.passages or ())
        if found.verdict is Verdict.TOLD and is_kept_back:
            return Finding(Verdict.OPEN, passages=found.passages)
        return None if found.verdict is Verdict.NONE else found

    def _ask_chat_model(self, snapshot: Snapshot, passages: Sequence[Passage]) -> Finding:
        """Its answer has to stand in one of the passages."""
        if not passages:
            return Finding(Verdict.UNTOLD, passages=())
        if self.asker is None or snapshot.line is None:
            return Finding()
        asked = _asked(snapshot)
        rows = {passage: _row(passage) for passage in passages}
        while rows and not self.asker.fits_whole(
            case := "\n".join([*reversed(rows.values()), asked])
        ):
            rows.popitem()
        if not rows:
            return Finding()
        question = about_answer(snapshot.config.words)
        answer = self.asker.ask(question, case, max_tokens=ANSWER_TOKENS, grammar=_ONE_ROW).text
        answer, opening = answer.partition("\n")[0].strip(' ."*'), words(answer)[:1]
        if opening == ["unknown"]:
            return Finding(Verdict.UNTOLD, passages=())
        if opening in (["yes"], ["no"]):
            return _yes_or_no(opening[0], snapshot.line.text, rows)
        new = set(terms(answer)) - set(terms(asked))
        sources = _holding(new, rows)
        if not sources:
            # Where the small models found nothing either, that settles it.
            return Finding(Verdict.UNTOLD, passages=()) if self._reads(snapshot) else Finding()
        said = " ".join([asked, *map(rows.__getitem__, sources)])
        # The answer may stand in the line before, which is then part of its source.
        sources = tuple(replace(p, text=_with_context(p), follows="") for p in sources)
        found = Finding(Verdict.TOLD, answer, sources)
        is_checked = self._can_check(found)
        if is_checked and not self._is_shown(found, snapshot):
            return Finding(Verdict.UNTOLD, passages=())
        if new - set(terms(said)) or not all(holds(said, x) for x in references(answer)):
            return Finding(Verdict.OPEN, passages=sources)
        return replace(found, is_firm=is_checked)


_ONE_ROW = r"root ::= [^\n]+"
_SHOWN = "{}\nQuestion: {}\nAnswer: {}\nDoes what was said show that?"


def about_answer(words: Wording) -> Question:
    return Question(words.finder, examples.FINDINGS, (), ())


def about_shown(words: Wording) -> Question:
    shown = tuple(
        (_SHOWN.format(f'Said: "{said}"', *case), verdict)
        for said, *case, verdict in examples.ANSWERS
    )
    return Question(words.finder_check, shown, ("no",), ("yes",))


def _asked(snapshot: Snapshot) -> str:
    """What it follows up gets a row of its own, or that might be answered instead."""
    assert snapshot.line is not None
    name, text, whole = snapshot.line.name, snapshot.line.text, " ".join(snapshot.questions)
    before, own = (whole.removesuffix(text), text) if whole.endswith(text) else ("", whole)
    return "\n".join(map(speech, [*[f"{name}: {before}"] * bool(before), f"{name} asks: {own}"]))


def _holding(wanted: set[str], rows: Mapping[Passage, str]) -> tuple[Passage, ...]:
    """As few passages as hold all of these terms that any does."""
    chosen: list[Passage] = []
    while (best := max(rows, key=lambda p: len(wanted.intersection(terms(rows[p]))))) and (
        held := wanted.intersection(terms(rows[best]))
    ):
        chosen.append(best)
        wanted = wanted - held
    return tuple(chosen)


def _row(passage: Passage) -> str:
    if passage.origin in (Origin.EVENT, Origin.GAME_NOTE):
        return f"[EVENT] {speech(f'{passage.lead} {passage.text}')}"
    return speech(f"{passage.lead.replace(' said:', ':')} {_with_context(passage)}")


def _with_context(passage: Passage) -> str:
    return " / ".join(filter(None, [passage.follows, passage.text]))


def _yes_or_no(answer: str, question: str, rows: Mapping[Passage, str]) -> Finding:
    """Either needs a passage on the matter, and a yes needs most of the question's words."""
    sought = set(terms(question)) - NO_SUBJECT
    on_it = [p for p in rows if sought.intersection(terms(rows[p].partition(": ")[2] or rows[p]))]
    held = sought.intersection(terms(" ".join(rows[p] for p in on_it)))
    if not on_it or (answer == "yes" and 2 * len(held) <= len(sought)):
        return Finding(Verdict.UNTOLD, passages=())
    return Finding(Verdict.CONFIRMED if answer == "yes" else Verdict.OPEN, answer, tuple(on_it[:2]))


def _by_prior(passages: Sequence[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: -passage.prior)


def _best_few(ranked: Sequence[_Candidate]) -> list[Passage]:
    """One that only gives the best one's answer again adds nothing."""
    if not ranked:
        return []
    best, again = ranked[0], set(terms(ranked[0].answer))
    rest = [each for each in ranked[1:] if not (again and again <= set(terms(each.passage.text)))]
    whole = sum(math.exp(each.score - best.score) for each in ranked)
    others = [math.exp(each.score - best.score) for each in rest]
    chances = [whole - sum(others), *others]  # The best one gets the share of its repeats.
    before = accumulate(chances, initial=0.0)
    enough = COVERED * sum(chances)
    return [
        each.passage for each, held in zip([best, *rest], before, strict=False) if held < enough
    ]


def _was_brought_up(passage: Passage, snapshot: Snapshot) -> bool:
    matches = snapshot.knowledge.matches if snapshot.knowledge else ()
    brought = (*snapshot.found, *matches, *snapshot.relevant_hearsay.splitlines())
    return passage.origin is Origin.LORE or any(each in brought for each in passage.shows)


def _is_about_own_thing(text: str, ranked: Sequence[_Candidate], snapshot: Snapshot) -> bool:
    """As "how old is Biscuit?" is, where the best that speaks of him is "my horse Biscuit"."""
    is_fact = questions.wants_a_fact(text) and not (
        cues.OPINION.search(text) or cues.YOU.search(text)
    )
    best = next((each.passage for each in ranked if each.shared), None)
    if not (is_fact and best and best.speaker == snapshot.speaker):
        return False
    is_named = not set(terms(text)).isdisjoint(terms(" ".join(names(best.text))))
    return best.origin is Origin.ENTRY or (
        best.origin is Origin.LINE and (is_named or is_personal(best.text))
    )


def _last_word(close: Sequence[_Candidate], snapshot: Snapshot) -> _Candidate:
    """Of a player's lines that fit their own question alike, the newest holds."""
    best = close[0]
    if not (snapshot.line and cues.OWN.search(snapshot.line.text) and best.passage.at):
        return best
    alike = (c for c in close if c.passage.at and c.shared >= best.shared)
    own = [each for each in alike if each.passage.speaker == best.passage.speaker]
    return max(own, key=lambda each: each.passage.at or 0)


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
