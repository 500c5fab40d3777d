"""Holding a worded reply to what was found and what was done, before it is spoken."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from ..text import cues, poses
from ..text.grammar import foreign_language, language_of, may_be_english, parts_in, tokens
from ..text.poses import first_sentence
from ..text.references import NUMBER_WORDS, amounts, holds, names, quotations, references
from ..text.terms import NO_SUBJECT, terms
from . import examples, questions
from .asking import Asker, Question
from .chat import SmallModelError, SmallModels
from .check import Claim, in_third_person, quoted, supported
from .earlier_talk import EarlierTalk
from .evidence import own_words, sources_of
from .extraction import row_of
from .lines import FAILED, Line, Role, in_quotes
from .notes import INSTRUCTIONS
from .plain_words import plainly
from .prompt import BACKGROUND_PARTS, Prompt
from .recall.index import possessions
from .recall.query import without_address
from .snapshot import Origin, Snapshot, Topic, Verdict
from .sorter import LIKELY, POSSIBLE, Act, Intent, acts, intents, may_ask_of_own
from .topics import is_about_the_npc
from .wording import Wording

NEAREST_SOURCES = 2

_CASE = 'Guest: "{}"\nReply: "{}"'


@dataclass
class Vetting:
    snapshot: Snapshot
    prompt: Prompt
    small: SmallModels | None
    asker: Asker | None  # None where a question to the chat model would be dear
    _was_belied: bool = False

    def spoken(self, text: str) -> str:
        """The reply, or as much of it as holds, or else plain words."""
        if kept := self._kept(text):
            return kept
        words = self.snapshot.config.words
        if self._deeds:
            return words.plain_done if self._has_acted else words.plain_refusal
        return plainly(self.snapshot, self.small, was_belied=self._was_belied)

    def sure_start(self, text: str) -> str:
        """What may be spoken while the chat model is still writing, and so cannot be asked."""
        if self.asker is None or not self.prompt.has_hints:
            return self._kept(text)
        is_doubted = any(
            self._odds_of_belying(x) >= POSSIBLE
            or (not self._judge and self._needs_a_source(x, text))
            for x in poses.pieces(text)
        )
        return "" if is_doubted else replace(self, asker=None)._kept(text)

    def _kept(self, text: str) -> str:
        if not (self.snapshot.line and self.prompt.has_hints):
            return text
        pieces = poses.pieces(text)
        kept: list[str] = []
        for at, piece in enumerate(self._to_the_point(pieces)):
            leans = cues.POINTING_BACK.search(piece) or piece.count('"') % 2
            leans_on_a_gap = len(kept) < at and leans
            if not leans_on_a_gap and self._may_say(piece, text):
                kept.append(piece)
        if kept == pieces:
            return text
        rest = " ".join(kept)
        return rest if first_sentence(rest) and self._to_the_point(kept) == kept else ""

    def _to_the_point(self, pieces: list[str]) -> list[str]:
        """If there is one thing to say, a small model makes things up after it."""
        line, finding, text = self._line, self.snapshot.finding, " ".join(pieces)
        if finding.verdict.denies:
            # A reply that does not open with the denial has played along.
            first = first_sentence(text)
            asked = " ".join([*self.snapshot.questions, line.text, line.name])
            is_on_it = self._is_foreign or all(holds(asked, name) for name in names(first))
            is_on_it = is_on_it and not (self._earlier and self._earlier.lends_a_word(first))
            return [first] if first and is_on_it and _denies(first, line) else []
        if finding.verdict is Verdict.TOLD:
            ends = range(1, len(pieces) + 1)
            holding = (at for at in ends if _says_it(" ".join(pieces[:at]), self.snapshot))
            return pieces[: next(holding, int(not finding.is_firm and "not" in parts_in(text)))]
        return pieces

    def _may_say(self, piece: str, text: str) -> bool:
        snapshot = self.snapshot
        if snapshot.is_stranger and self._odds(piece, Act.KNOWS) >= LIKELY:
            return False
        if self._belies_the_game(piece):
            self._was_belied = True
            return False
        if self._is_taken_over(piece) or (self._judge and self._narrates(piece)):
            return False
        if self._earlier and self._earlier.is_dragged_into(piece):
            return False
        if self._misquotes_the_game(piece) or self._embroiders(piece, text):
            return False
        is_bound = snapshot.finding.verdict.binds or snapshot.topic is Topic.NEWS
        if is_bound or snapshot.actions or snapshot.steps or self._odds(piece, Act.YOURS) >= LIKELY:
            # German gives every noun a capital.
            exact = amounts(piece) | (
                set() if self._is_foreign else names(piece) | quotations(piece)
            )
            if not all(holds(self._known, each) for each in exact):
                return False
        can_check = self._judge or self.asker
        return not (can_check and self._needs_a_source(piece, text)) or self._is_supported(piece)

    def _misquotes_the_game(self, piece: str) -> bool:
        """As a made-up password does. The judge overlooks one wrong word, so the game has to
        have given it on this very matter."""
        if not (self._judge and (exact := quotations(piece))):
            return False
        snapshot, finding = self.snapshot, self.snapshot.finding
        on_it = self._game_texts_on(piece, apart_from=exact)
        on_it += (x.text for x in finding.passages or () if x.origin is Origin.LORE)
        given = " ".join([*on_it, *(x.text for x in (self._line, *snapshot.steps)), finding.answer])
        return not all(holds(given, each) for each in exact) and self._adds_to_the_game(piece)

    def _embroiders(self, piece: str, text: str) -> bool:
        """Whether it tells the player of themselves with a word that is not in its sources. One
        word turns "your tab" into "your tab is settled", and the judge may overlook that too."""
        if not self._judge or piece.startswith("*") or self.snapshot.steps:
            return False
        is_of_them = cues.YOU.search(piece) and self._odds(piece, Act.YOURS, Act.DOES) >= LIKELY
        if not (self._retells or (is_of_them and self._needs_a_source(piece, text))):
            return False
        snapshot, finding = self.snapshot, self.snapshot.finding
        given = [self._line.text, *snapshot.questions, finding.answer]
        given += (each.whole for each in finding.passages or ())
        given += (each.text for each in self._nearest(piece, self._sources))
        figures = amounts(" ".join(given))
        given += (*figures, *(word for word, n in NUMBER_WORDS.items() if str(n) in figures))
        return bool(self._said_in(piece).difference(NO_SUBJECT, *map(terms, given)))

    def _is_taken_over(self, piece: str) -> bool:
        """As in "I sold the tickets", of the player's past. Models overlook who did a thing."""
        is_first_person = parts_in(piece) & {"i", "my", "we"} and not cues.YOU.search(piece)
        return bool(self._retells and is_first_person and _says_it(piece, self.snapshot))

    def _belies_the_game(self, piece: str) -> bool:
        """Whether it claims what the game did not do, or refuses what it did."""
        odds = self._odds_of_belying(piece)
        if odds >= LIKELY or odds < POSSIBLE or not self.asker:
            return odds >= LIKELY
        case = _CASE.format(in_quotes(self._line.text), in_quotes(piece))
        [choice] = self.asker.choose(about_deeds(self.snapshot.config.words), [case])
        return choice.label == self._wrong_act

    def _odds_of_belying(self, piece: str) -> float:
        return self._odds(piece, self._wrong_act) if self.snapshot.actions else 0

    @property
    def _wrong_act(self) -> Act:
        return Act.REFUSES if self._has_acted else Act.DOES

    def _needs_a_source(self, piece: str, text: str) -> bool:
        """Whether it states something of the player, of what they tell of, or of the game."""
        snapshot, finding = self.snapshot, self.snapshot.finding
        if piece.startswith("*") or self._is_foreign:
            return False
        if finding.verdict.denies:
            return self._is_mostly_yours(piece)
        if finding.answer and finding.by_game and _says_it(piece, snapshot):
            return self._names_the_listener(piece)
        if not self._judge and self._only_repeats_a_source(piece):
            return False
        if self._borrows_a_name(piece) or self._takes_a_part(piece):
            return True
        if self._judge and self._adds_to_the_game(piece):
            return True
        is_own = snapshot.topic is not Topic.OTHER
        if is_own or self._may_be_of_the_past or finding.verdict is Verdict.OPEN:
            return self._odds(piece, Act.YOURS, Act.NEWS, Act.DOES) >= LIKELY
        is_on_record = not self._said_in(piece).isdisjoint(terms(snapshot.game_notes))
        if is_on_record and self._odds(piece, Act.YOURS, Act.DOES) >= POSSIBLE:
            return True
        if piece == first_sentence(text):  # Without it there may be no reply.
            is_advice = intents(self._line.text, self.small)[Intent.ADVICE] >= LIKELY
            is_advice = is_advice and not self._said_in(piece).isdisjoint(terms(self._line.text))
            return self._is_mostly_yours(piece) and not is_advice
        return self._odds(piece, Act.YOURS) >= POSSIBLE

    def _borrows_a_name(self, piece: str) -> bool:
        """Whether it has a name that the NPC knows only from players, as of their kin or home."""
        parts = (part.text for part in self.prompt.parts if part.name in BACKGROUND_PARTS)
        asked_for = (x.text for x in self.snapshot.notes if x.kind == INSTRUCTIONS)  # "Captain"
        known = " ".join([*parts, *asked_for, *self.snapshot.names.values(), self._line.name])
        told = " ".join(x.text for x in (self._line, *self._sources) if x.role is Role.PLAYER)
        return any(holds(told, name) and not holds(known, name) for name in names(piece))

    def _takes_a_part(self, piece: str) -> bool:
        """Whether the NPC puts itself into what a player tells, other than by an opinion or a
        denial: "I have heard of that pie"."""
        is_told = self._judge and self.snapshot.topic is Topic.NEWS
        if not (is_told and self._is_own_past(piece)) or "not" in parts_in(piece):
            return False
        return not self._said_in(piece).isdisjoint(set(terms(self._line.text)) - NO_SUBJECT)

    def _is_own_past(self, piece: str) -> bool:
        """Some NPCs speak of themselves by name."""
        is_of_itself = "i" in parts_in(piece) or holds(piece, self.snapshot.npc_name)
        return is_of_itself and self._odds(piece, Act.TALKS) < LIKELY

    def _adds_to_the_game(self, piece: str) -> bool:
        """Whether it gives a name, an amount or a quoted word on a matter that the game's own
        words cover: its lore, its notes or its tools' answers."""
        exact = references(piece) | quotations(piece)
        is_exact = self._said_in(" ".join(exact)) or amounts(piece)
        return bool(is_exact and self._game_texts_on(piece, apart_from=exact))

    def _game_texts_on(self, piece: str, *, apart_from: set[str]) -> list[str]:
        """Those that share a word of substance with it."""
        matter = self._said_in(piece).difference(NO_SUBJECT, terms(" ".join(apart_from)))
        texts = (x.text for x in self._sources if x.role is not Role.PLAYER)
        return [text for text in texts if matter.intersection(terms(text))]

    def _is_mostly_yours(self, piece: str) -> bool:
        return next(iter(acts(piece, self.small))) is Act.YOURS

    def _only_repeats_a_source(self, piece: str) -> bool:
        """The chat model doubts half of all true statements, so it is not asked about these."""
        said, is_denied = self._said_in(piece) - NO_SUBJECT, "not" in parts_in(piece)
        if self.snapshot.finding.is_sure:  # Then the source answers this very question.
            said -= set(terms(self._line.text))
        holding = (x.text for x in self._sources if said and said.issubset(terms(x.text)))
        is_repeated = any(("not" in parts_in(text)) == is_denied for text in holding)
        return is_repeated and not self._names_the_listener(piece)

    def _is_supported(self, piece: str) -> bool:
        you, me = self._line.name, self.snapshot.npc_name
        # Models judge a plain statement well, and a quoted reply no better than a coin.
        stated = in_third_person(without_address(piece, you).strip(" ,.!?"), you=you, me=me, we=me)
        heeds_players = self._may_rest_on_players(piece)
        usable = [x for x in self._sources if heeds_players or x.role is not Role.PLAYER]
        nearest = self._nearest(piece, usable)
        with suppress(SmallModelError):
            if self._judge:
                passages = self.snapshot.finding.passages if heeds_players else ()
                found = map(row_of, (passages or ())[:NEAREST_SOURCES])
                rows = list(dict.fromkeys([*found, *map(_as_row, nearest)]))
                # One source that is beside the point can make it doubt the others.
                tries = [rows] * bool(rows[1:]) + [[row] for row in rows]
                return any(self._judge.odds_of_following(stated, each) > 0 for each in tries)
        claim, words = Claim(stated, nearest, names=(you, me)), self.snapshot.config.words
        return self.asker is None or supported([claim], asker=self.asker, words=words)[0]

    def _nearest(self, piece: str, sources: Sequence[Line]) -> list[Line]:
        said = self._said_in(piece)
        unlike = {x.text: x for x in sources}.values()  # A tool's result is often spoken too.
        shared = {x: len(said.intersection(terms(x.text))) for x in unlike}
        return sorted(filter(shared.get, shared), key=lambda x: -shared[x])[:NEAREST_SOURCES]

    def _may_rest_on_players(self, piece: str) -> bool:
        """Their word does not bear out their own claim, what came of an order, or the NPC's own
        past. And to state again what they have just told adds only mistakes of who did it."""
        if self.snapshot.finding.verdict.binds:
            return True
        is_own_past = self._is_own_past(piece) and self._odds(piece, Act.TALKS, Act.YOURS) < LIKELY
        if self._may_claim or self._deeds or is_own_past or self._takes_a_part(piece):
            return False
        return questions.asks(self._line.text) or self._odds(piece, Act.TALKS) >= POSSIBLE

    def _narrates(self, piece: str) -> bool:
        """Whether it speaks of the player as if to someone else."""
        is_of_them = self._names_the_listener(piece) and not cues.YOU.search(piece)
        is_speech = not (piece.startswith("*") or self._is_foreign)
        return is_of_them and is_speech and not holds(self._line.text, self._line.name)

    def _said_in(self, piece: str) -> set[str]:
        return set(terms(piece)) - set(terms(f"{self._line.name} {self.snapshot.npc_name}"))

    def _names_the_listener(self, piece: str) -> bool:
        """As "Ana owes you 3 pence" does, which copies a note and turns its meaning round."""
        return bool(re.search(rf"\b{re.escape(self._line.name)}(?:['’]s)? \w", piece))

    def _odds(self, piece: str, *of: Act) -> float:
        return sum(map(acts(piece, self.small).__getitem__, of))

    @property
    def _line(self) -> Line:
        assert self.snapshot.line is not None
        return self.snapshot.line

    @cached_property
    def _retells(self) -> bool:
        """Whether the answer is in the player's own words."""
        finding = self.snapshot.finding
        return finding.verdict is Verdict.TOLD and bool(own_words(finding.passages, self.snapshot))

    @cached_property
    def _sources(self) -> list[Line]:
        return sources_of(self.snapshot)

    @cached_property
    def _earlier(self) -> EarlierTalk | None:
        judge = self._judge
        return EarlierTalk(self.snapshot, self._line, self.prompt, judge) if judge else None

    @cached_property
    def _judge(self) -> SmallModels | None:
        """They judge a statement better than the chat model does, and ten times as fast."""
        return self.small if self.snapshot.line and may_be_english(self._line.text) else None

    @cached_property
    def _may_claim(self) -> bool:
        return bool(self._judge) and intents(self._line.text, self.small)[Intent.CLAIM] >= POSSIBLE

    @cached_property
    def _may_be_of_the_past(self) -> bool:
        """The sorter's doubt is heeded only where a check is quick."""
        if not self._judge or is_about_the_npc(self._line.text):
            return False
        asked = self.snapshot.questions
        return self._may_claim or any(may_ask_of_own(each, self.small) for each in asked)

    @cached_property
    def _is_foreign(self) -> bool:
        return bool(foreign_language(tokens(self._line.text)))

    @cached_property
    def _deeds(self) -> list[Line]:
        lookups = {action.name for action in self.snapshot.actions if any(action.only_looks)}
        return [step for step in self.snapshot.steps if step.tool not in lookups]

    @cached_property
    def _has_acted(self) -> bool:
        """A tool may also refuse in its result."""
        results = (step.text for step in self._deeds if not step.text.startswith(FAILED))
        return any(self._odds(result, Act.REFUSES) < LIKELY for result in results)

    @cached_property
    def _known(self) -> str:
        """The prompt, without the model's own earlier replies."""
        parts = (part.text for part in self.prompt.parts if part.name != "turns")
        turns = (f"{x.name}: {x.text}" for x in self.prompt.turns if x.prompt_tokens is None)
        return "\n".join([*parts, *turns, self.snapshot.finding.answer])


def _as_row(line: Line) -> str:
    return line.text if line.role is Role.EVENT else quoted(line)


def about_deeds(words: Wording) -> Question:
    return Question(words.checker_of_deeds, examples.DEEDS, ("does", "refuses"), ("talks",))


def _denies(text: str, line: Line) -> bool:
    """In a language whose words for "not" are unknown, any sentence is taken to."""
    is_known = language_of(tokens(text)) == language_of(tokens(line.text))
    is_plain = all(letter.isascii() for letter in text if letter.isalpha())
    return "not" in parts_in(text) or not (is_known and is_plain)


def _says_it(text: str, snapshot: Snapshot) -> bool:
    assert snapshot.line is not None
    told = (p.text for p in snapshot.finding.passages or () if p.origin is Origin.LINE)
    if set(possessions(text)).intersection(possessions(". ".join([snapshot.line.text, *told]))):
        return False  # "My horse is Biscuit", of the player's horse
    answer = snapshot.finding.answer
    new = set(terms(answer)) - set(terms(snapshot.line.text))
    held = new.intersection(terms(text))
    return amounts(answer) <= amounts(text) and bool(amounts(answer) or 2 * len(held) >= len(new))
