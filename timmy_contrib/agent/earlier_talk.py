"""Whether a sentence of a reply drags in what players said earlier, which no one asked about.

A small model mixes that up, or takes it for its own past, and the judge of facts misses much of
it. So such a sentence is not judged, but dropped.
"""

from dataclasses import dataclass
from functools import cached_property

from ..text import cues
from ..text.terms import NO_SUBJECT, is_small_talk, terms
from . import questions
from .chat import SmallModelError, SmallModels
from .evidence import summary_of
from .facts import StoredFact
from .lines import Line, Role
from .notes import INSTRUCTIONS, Note
from .prompt import Prompt
from .snapshot import Origin, Snapshot
from .sorter import likeness

_OF_THE_GAME = (Role.EVENT, Role.TOOL)
_TOLD_PARTS = (
    *("turns", "recalled lines", "facts", "relevant facts", "working memory", "hearsay"),
    *("summary", "spoken summary"),
)


@dataclass
class EarlierTalk:
    snapshot: Snapshot
    line: Line
    prompt: Prompt
    small: SmallModels

    def lends_a_word(self, sentence: str) -> bool:
        """To the sentence, unless the finder brought that word for this line."""
        said = self._new_in(sentence).difference(*map(terms, self._found))
        # A greeting has no subject of its own, so the NPC may ask after one that it has kept.
        is_open = self.line.role is Role.EVENT or is_small_talk(self.line.text)
        if is_open and sentence.endswith("?"):
            said = said.difference(*map(terms, self._kept))
        return any(said.intersection(terms(text)) for text in (*self._older, *self._kept))

    def is_dragged_into(self, sentence: str) -> bool:
        """Where it is not said to the player, a word may be shared by chance. Then its meaning
        has to be nearer to the earlier words than to the last two lines as well."""
        if cues.YOU.search(sentence) or sentence.endswith("?"):
            return self.lends_a_word(sentence)
        said, earlier = self._new_in(sentence), [*self._older, *self._kept]
        if self.snapshot.finding.verdict.binds:
            said = said.difference(*map(terms, self._found))
        else:
            earlier += self._found
        if not (lenders := [text for text in earlier if said.intersection(terms(text))]):
            return False
        try:
            then, now = (max(likeness([sentence], x, self.small)) for x in (lenders, self._latest))
        except SmallModelError:
            return True
        return then >= now

    def _new_in(self, sentence: str) -> set[str]:
        return set(terms(sentence)) - self._at_hand

    @cached_property
    def _older(self) -> list[str]:
        return [x.text for x in self.prompt.turns if x.role is Role.PLAYER]

    @cached_property
    def _latest(self) -> list[str]:
        return [self.line.text, *self._older[-1:]]

    @cached_property
    def _found(self) -> list[str]:
        passages = self.snapshot.finding.passages or ()
        return [x.whole for x in passages if x.origin in (Origin.LINE, Origin.ENTRY) and x.speaker]

    @cached_property
    def _facts(self) -> list[StoredFact]:
        return self.snapshot.knowledge.shown() if self.snapshot.knowledge else []

    @cached_property
    def _kept(self) -> list[str]:
        snapshot = self.snapshot
        return [
            *summary_of(snapshot),
            *(x.text for x in self._facts if x.speaker),
            *(x.text for x in snapshot.notes),
            *snapshot.hearsay.splitlines(),
        ]

    @cached_property
    def _at_hand(self) -> set[str]:
        """The words that are any reply's to use. Notes and gossip are there for questions."""
        snapshot, is_asked = self.snapshot, questions.asks(self.line.text)
        texts = [
            *(*self._latest, *snapshot.questions, self.line.name, snapshot.npc_name),
            *(x.text for x in snapshot.notes if is_asked or _holds_unasked(x)),
            *(x for x in snapshot.hearsay.splitlines() if is_asked or '"' not in x),
            *(x.whole for x in snapshot.finding.passages or () if x.whole not in self._found),
            *(x.text for x in self._facts if not x.speaker),
            *(x.text for x in (*snapshot.turns, *snapshot.steps) if x.role in _OF_THE_GAME),
            *(x.text for x in self.prompt.parts if x.name not in _TOLD_PARTS),
        ]
        return set(terms(" ".join(texts))) | NO_SUBJECT


def _holds_unasked(note: Note) -> bool:
    return note.by_staff or note.by_game or note.kind == INSTRUCTIONS
