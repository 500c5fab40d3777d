"""Finding what answers a line, before any reply is worded.

The small models do it. The chat model judges a claim about the game's events, and does all of
their work where they are off or read no English.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..text import cues
from ..text.grammar import may_be_english, parts_in
from ..text.references import holds, names, references
from ..text.terms import NO_SUBJECT, terms, words
from . import examples, questions
from .asking import ANSWER_TOKENS, Asker, Question
from .chat import SmallModelError, SmallModels
from .evidence import background_of, holding, own_words, passages_of
from .extraction import MOST_SINGLY, Extraction
from .lines import in_quotes, speech
from .snapshot import Finding, Origin, Passage, Snapshot, Topic, Verdict
from .sorter import LIKELY, SURE, Intent, intents, is_claim, may_ask_of_own, only_inquires
from .topics import is_personal, names_a_player
from .wording import Wording

MOST_FOR_MEMORY, MOST_OTHERWISE = 8, 4

_SOUGHT_AS = {Topic.NEWS: Topic.OTHER, Topic.UNSURE_CLAIM: Topic.CLAIM}
_UNSETTLED = {Topic.CLAIM: Verdict.OPEN, Topic.PLAYER: Verdict.OPEN, Topic.OTHER: Verdict.NONE}


@dataclass(frozen=True)
class Finder:
    small: SmallModels | None
    asker: Asker | None  # None where the chat model may not be asked

    def answer(self, snapshot: Snapshot, passages: Sequence[Passage]) -> Finding:
        """TOLD or UNTOLD, whatever the line asks about."""
        with suppress(SmallModelError):
            if self._reads(snapshot):
                each = (one.answer() for one in self._extractions(snapshot, passages))
                # A history that is asked for by name may span lines, which no one source shows.
                is_named = names_a_player(snapshot)
                return _together([x for x in each if x.is_sure or (x.answer and is_named)])
        found = self._ask_chat_model(snapshot, _by_prior(passages))
        return found if found.answer else Finding(Verdict.UNTOLD)

    def for_reply(self, snapshot: Snapshot) -> Finding:
        try:
            return self._for_reply(snapshot)
        except SmallModelError:
            return Finder(None, self.asker)._for_reply(snapshot)

    def _for_reply(self, snapshot: Snapshot) -> Finding:
        assert snapshot.line is not None
        text, passages = snapshot.line.text, passages_of(snapshot)
        topic = _SOUGHT_AS.get(snapshot.topic, snapshot.topic)
        if topic is Topic.OTHER:  # What every prompt holds needs no finding.
            passages = [p for p in passages if _was_brought_up(p, snapshot)]
        else:
            passages += background_of(snapshot)
        if not self._reads(snapshot):
            found = self._from_memory(snapshot, _by_prior(passages), topic)
            return found or Finding(_UNSETTLED[topic])

        extractions = self._extractions(snapshot, passages)
        # Beside a question of memory, a "can you hear me?" needs no finding.
        own = [
            x for x in extractions if topic is not Topic.OTHER and may_ask_of_own(x.asked, x.small)
        ]
        [first, *others] = own or extractions
        if others:
            most = (MOST_OTHERWISE if topic is Topic.OTHER else MOST_FOR_MEMORY) // (
                1 + len(others)
            )
            best = tuple(p for each in (first, *others) for p in each.best_few[:most])
            return Finding(_UNSETTLED[topic], passages=best)
        if topic is Topic.OTHER and not _is_about_own_thing(text, first):
            return _in_case_it_is_own(text, first) or _of_the_world(text, first)
        is_open = questions.wants_a_fact(text)
        if topic is Topic.CLAIM and (not is_open or questions.may_be_claim(text)):
            return self._yes_or_no(first, topic) or Finding(Verdict.UNCONFIRMED, passages=())
        found = _of_a_player(first)
        if found.is_sure and (events := _events_in_other_words(found, first)):
            return self._from_events(first, events, topic) or Finding(Verdict.UNTOLD, passages=())
        if found.verdict is Verdict.UNTOLD and not (is_open or "what" in parts_in(text)):
            return self._yes_or_no(first, topic) or first.gainsaid() or found
        return found

    def _extractions(self, snapshot: Snapshot, passages: Sequence[Passage]) -> list[Extraction]:
        assert self.small is not None and snapshot.line is not None
        return [
            Extraction.of(
                self.small, snapshot, asked, [p for p in passages if p.part in (None, at)]
            )
            for at, asked in enumerate(snapshot.questions or [snapshot.line.text])
        ]

    def _yes_or_no(self, extraction: Extraction, topic: Topic) -> Finding | None:
        """None if nothing bears on it."""
        if found := extraction.confirmed():
            return found
        events = [p for p in extraction.pool[:MOST_SINGLY] if p.origin is Origin.EVENT]
        return self._from_events(extraction, events, topic) if events else None

    def _from_events(
        self, extraction: Extraction, events: Sequence[Passage], topic: Topic
    ) -> Finding | None:
        """The small models misread them. None if they do not bear on it."""
        found = self._from_memory(extraction.snapshot, events, topic) if self._is_cheap else None
        if found is None:
            return Finding(Verdict.OPEN, passages=tuple(events))
        return found if found.passages else None

    def _can_check(self, found: Finding) -> bool:
        """The question is made for what people said."""
        origins = {each.origin for each in found.passages or ()}
        return self._is_cheap and origins <= {Origin.LINE, Origin.ENTRY, Origin.HEARSAY}

    def _is_shown(self, found: Finding, snapshot: Snapshot) -> bool:
        """Whether its sources give that answer to this question, and not to one like it."""
        assert self.asker is not None and snapshot.line is not None
        rows = (
            f"{'Said:' if p.speaker == snapshot.speaker else speech(p.lead) or 'Said:'}"
            f' "{in_quotes(p.text)}"'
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
        return self.small is not None and may_be_english(snapshot.line.text)

    def _from_memory(
        self, snapshot: Snapshot, passages: Sequence[Passage], topic: Topic
    ) -> Finding | None:
        """None if it cannot be settled, and the reply has to look for itself."""
        if topic is Topic.OTHER:
            return None
        found = self._ask_chat_model(snapshot, passages)
        # A line that asks nothing can be borne out, but has no answer to be told.
        is_asked = snapshot.line and questions.asks(snapshot.line.text)
        is_unfounded = found.verdict is Verdict.UNTOLD or (
            found.verdict is Verdict.TOLD and not is_asked
        )
        if is_unfounded and topic is Topic.CLAIM:
            return Finding(Verdict.UNCONFIRMED, passages=())
        return None if found.verdict is Verdict.NONE else _discreet(found)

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
            return _if_on_it(opening[0], snapshot.line.text, rows)
        new = set(terms(answer)) - set(terms(asked))
        sources = holding(new, {passage: set(terms(row)) for passage, row in rows.items()})
        if not sources:
            # Where the small models found nothing either, that settles it.
            return Finding(Verdict.UNTOLD, passages=()) if self._reads(snapshot) else Finding()
        said = " ".join([asked, *map(rows.__getitem__, sources)])
        sources = tuple(each.joined() for each in sources)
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


def _row(passage: Passage) -> str:
    if passage.origin in (Origin.EVENT, Origin.GAME_NOTE):
        return f"[EVENT] {speech(f'{passage.lead} {passage.text}')}"
    return speech(f"{passage.lead.replace(' said:', ':')} {passage.whole}")


def _if_on_it(answer: str, question: str, rows: Mapping[Passage, str]) -> Finding:
    """A yes or a no needs a passage on the matter, and a yes most of the question's words."""
    sought = set(terms(question)) - NO_SUBJECT
    on_it = [p for p in rows if sought.intersection(terms(rows[p].partition(": ")[2] or rows[p]))]
    held = sought.intersection(terms(" ".join(rows[p] for p in on_it)))
    if not on_it or (answer == "yes" and 2 * len(held) <= len(sought)):
        return Finding(Verdict.UNTOLD, passages=())
    return Finding(Verdict.CONFIRMED if answer == "yes" else Verdict.OPEN, answer, tuple(on_it[:2]))


def _by_prior(passages: Sequence[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: -passage.prior)


def _together(told: Sequence[Finding]) -> Finding:
    sources = tuple(passage for each in told for passage in each.passages or ())
    answers = "; ".join(each.answer for each in told)
    return Finding(Verdict.TOLD, answers, sources) if told else Finding(Verdict.UNTOLD)


def _of_a_player(extraction: Extraction) -> Finding:
    is_named = names_a_player(extraction.snapshot)
    found = extraction.answer() if is_named else _of_the_speaker(extraction)
    if found.is_sure:
        return _discreet(found)
    # The game's notes call the NPC "you", which the answerer may take for the one who asks.
    if notes := tuple(x for x in extraction.ranked if x.is_current and extraction.has_all(x)):
        return Finding(Verdict.OPEN, passages=notes[:MOST_OTHERWISE])
    if found.verdict is Verdict.QUOTED:
        return found
    # A history that is asked for by name may span lines, and what the NPC said was never "told".
    if not (extraction.scores and (is_named or questions.asks_about_npc(extraction.asked))):
        return Finding(Verdict.UNTOLD, passages=())
    best = dict.fromkeys([*(found.passages or ()), *extraction.best_few])
    return Finding(Verdict.OPEN, found.answer, tuple(best)[:MOST_FOR_MEMORY])


def _of_the_speaker(extraction: Extraction) -> Finding:
    found = _weighed(extraction)
    if not found.is_sure and (core := extraction.of_the_core()):
        again = _weighed(core, is_whole=questions.stands_alone(core.asked))
        found = again if again.answer else found
    return found if found.answer else extraction.nearest_own()


def _weighed(extraction: Extraction, *, is_whole: bool = True) -> Finding:
    """The answerer takes "gone seven years" for the length of a marriage, and doubts much that is
    right. So what a player said is retold only if it is sure, and that has a word of the question.
    With one of the two, it is quoted."""
    found = extraction.answer()
    is_on_it = any(map(extraction.shared, sources := found.passages or ()))
    own = own_words(sources, extraction.snapshot)
    may_retell = is_whole and all(_is_whole_story(found.answer, each) for each in own)
    if found.is_sure and may_retell and any(map(extraction.has_own_word, sources)):
        return found
    if sources and own == sources:
        is_likely = (found.is_sure or is_on_it) and not any(only_inquires(x.text) for x in sources)
        return replace(found, verdict=Verdict.QUOTED) if is_likely else Finding()
    # The game's events are seldom in a player's words.
    is_of_others = any(x.origin in (Origin.HEARSAY, Origin.LORE) for x in sources)
    return found if found.is_sure and is_whole and not is_of_others else Finding()


def _is_whole_story(answer: str, said: Passage) -> bool:
    """Whether the answer may be lifted out of it. A note may be wrong, and a denial or whatever
    follows the answer may take it back: "in May. June, they moved it"."""
    is_last = set(terms(said.text)[-1:]) <= set(terms(answer))
    return is_last and not (said.noted_from or "not" in parts_in(said.text))


def _events_in_other_words(found: Finding, extraction: Extraction) -> Sequence[Passage]:
    """Its sources, if they are events with no word of the question, and so lack a second sign."""
    sources = found.passages or ()
    is_loose = all(x.origin is Origin.EVENT and not extraction.shared(x) for x in sources)
    return sources if is_loose else ()


def _in_case_it_is_own(text: str, extraction: Extraction) -> Finding | None:
    if not may_ask_of_own(text, extraction.small):
        return None
    own = own_words(extraction.ranked, extraction.snapshot)
    found = _of_the_speaker(extraction.among(own))
    return found if found.answer else None


def _of_the_world(text: str, extraction: Extraction) -> Finding:
    extraction = extraction.among([x for x in extraction.ranked if _bears_on(text, x, extraction)])
    lore = extraction.among([each for each in extraction.ranked if each.origin is Origin.LORE])
    found = lore.answer() if questions.wants_a_fact(text) else Finding()
    if found.is_sure and found.passages and not cues.YOU.search(text):
        # To a loose question, such as what is worth seeing, there is no one answer to hold it to.
        return found if lore.has_all(found.passages[0]) else Finding(passages=found.passages)
    best = dict.fromkeys([*(found.passages or ()), *extraction.best_few])
    return Finding(passages=tuple(best)[:MOST_OTHERWISE])


def _bears_on(text: str, passage: Passage, extraction: Extraction) -> bool:
    """Searches give lines in case it tests the memory, and lore in case it is of the world."""
    is_asked, snapshot = questions.asks(text), extraction.snapshot
    if passage.origin is Origin.HEARSAY:  # A model replies to what the player said to another.
        return is_asked and not (snapshot.line and holds(passage.text, snapshot.line.name))
    if passage.origin is Origin.LINE:
        return bool(extraction.shared(passage)) and not is_claim(passage.text, extraction.small)
    is_telling = not is_asked and intents(text, extraction.small)[Intent.TELLING] >= LIKELY
    may_be_noise = passage.origin is Origin.LORE and is_telling
    return not may_be_noise or bool(extraction.shared(passage))


def _discreet(found: Finding) -> Finding:
    """Whether to tell what is in the game's notes is the persona's affair."""
    is_kept_back = any(p.origin is Origin.GAME_NOTE for p in found.passages or ())
    if found.verdict is Verdict.TOLD and is_kept_back:
        return replace(found, verdict=Verdict.OPEN)
    return found


def _was_brought_up(passage: Passage, snapshot: Snapshot) -> bool:
    matches = snapshot.knowledge.matches if snapshot.knowledge else ()
    brought = (*snapshot.found, *matches, *snapshot.relevant_hearsay.splitlines())
    return passage.origin is Origin.LORE or any(each in brought for each in passage.shows)


def _is_about_own_thing(text: str, extraction: Extraction) -> bool:
    """As "how old is Biscuit?" is, where the best that speaks of him is "my horse Biscuit"."""
    is_fact = questions.wants_a_fact(text) and not (
        cues.OPINION.search(text) or cues.YOU.search(text)
    )
    best = next(filter(extraction.shared, extraction.ranked), None)
    if not (is_fact and best and best.speaker == extraction.snapshot.speaker):
        return False
    stands_alone = intents(text, extraction.small)[Intent.QUESTION] >= SURE
    if stands_alone and set(terms(text)).isdisjoint(terms(best.text)):
        return False  # It only seems to follow up the line before.
    is_named = not set(terms(text)).isdisjoint(terms(" ".join(names(best.text))))
    return best.origin is Origin.ENTRY or (
        best.origin is Origin.LINE and (is_named or is_personal(best.text))
    )
