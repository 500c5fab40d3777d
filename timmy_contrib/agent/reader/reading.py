"""Having the model read lines, each with as much of the talk before it as it needs.

Shown the lines before, a small model notes those again. So it sees the NPC's last line only with a
short answer, and the player's own only if its first note does not say whom it is about.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from ...text.asides import in_character
from ...text.sentences import is_question, sentences
from ...text.terms import is_small_talk, terms
from ...text.text import ELLIPSIS
from ..answers import is_error_text
from ..budget import Budget
from ..chat import ChatModel, ModelError
from ..config import NpcConfig
from ..lines import INTERRUPTED, Line, Role, speech
from ..notes import note_from
from ..wording import fill
from . import entries, examples, labels
from .asking import Response, Task, ask, shown
from .changes import ended_among
from .entries import LabelledText, ParsedReading, Reading
from .worth import without_passing_talk

CONTEXT_CHARS = 160
CONTEXT_GAP = timedelta(minutes=30)
SHORT_LINE_TERMS = 3  # a line with no more is likely to lean on the one before

_NAMES_NOBODY = re.compile(r"^(?:he|she|they|it)\b|\bsome(?:one|body)\b", re.IGNORECASE)

Answers = dict[Line, ParsedReading]


def read(
    lines: Sequence[Line],
    *,
    earlier: Sequence[Line] = (),
    config: NpcConfig,
    model: ChatModel,
    budget: Budget,
) -> list[Reading]:
    """One reading for each of `lines`. `earlier` are the lines just before them."""
    reader = _Reader(config, model, budget)
    talk = [replace(line, text=in_character(line.text)) for line in (*earlier, *lines)]
    contexts = {line: _context(line, talk[:at]) for at, line in enumerate(talk)}
    new = talk[len(earlier) :]

    offers = {line: _offer(line, contexts[line]) for line in new}
    found = reader.ask({line: each for line, each in offers.items() if _says_something(line, each)})
    vague = {
        line: contexts[line]
        for line, (_, rows) in found.items()
        if contexts[line] != offers[line] and any(_NAMES_NOBODY.search(text) for _, text in rows)
    }
    found |= {line: answer for line, answer in reader.ask(vague).items() if answer.rows}
    found |= reader.with_the_rest(found)
    found = {line: reader.unretracted(line, answer) for line, answer in found.items()}
    return [_reading(line, found.get(line), contexts[line]) for line in new]


@dataclass(frozen=True)
class _Reader:
    config: NpcConfig
    model: ChatModel
    budget: Budget

    def ask(self, shown_with: Mapping[Line, Sequence[Line]]) -> Answers:
        found = {}
        for by_npc in (False, True):
            lines = [line for line in shown_with if (line.role is Role.NPC) == by_npc]
            questions = [_question(line, shown_with[line]) for line in lines]
            answers = ask(self._task(by_npc), questions, model=self.model, budget=self.budget)
            for line, answer in zip(lines, answers, strict=True):
                found[line] = self._parse(answer, line)
        alone = {line: answer for line, answer in found.items() if not shown_with[line]}
        return found | without_passing_talk(
            alone, config=self.config, model=self.model, budget=self.budget
        )

    def with_the_rest(self, found: Answers) -> Answers:
        """A small model often stops at the first thing in a line."""
        rests = {line: rest for line, (_, rows) in found.items() if (rest := _after(line, rows))}
        more = self.ask(dict.fromkeys(rests.values(), ()))
        return {
            line: ParsedReading(found[line].label, found[line].rows + more[rest].rows)
            for line, rest in rests.items()
        }

    def unretracted(self, line: Line, answer: ParsedReading) -> ParsedReading:
        """Without a fact that a later entry of the same line takes back."""
        kept = []
        for row in answer.rows:
            rest = _after(line, [row]) if row[0] in labels.TOPICS else None
            others = (text for other, text in answer.rows if (other, text) != row)
            is_rivalled = rest and any(entries.shared_terms(text, rest) for text in others)
            if not (rest and is_rivalled and self._ends(rest, row)):
                kept.append(row)
        return ParsedReading(answer.label, kept)

    def _ends(self, line: Line, row: LabelledText) -> bool:
        notes = [note_from(line, *row)]
        return bool(
            ended_among(notes, line, config=self.config, model=self.model, budget=self.budget)
        )

    def _task(self, by_npc: bool) -> Task:
        words, kinds = self.config.words, self.config.extra_kinds
        if by_npc:
            return Task(words.reader_of_npc, examples.NPC_LINES, answer_tokens=8)
        listed = "\n".join(speech(f"{kind}: {meaning}") for kind, meaning in kinds.items())
        more = f"\n{fill(words.reader_kinds, kinds=listed)}" if kinds else ""
        return Task(words.reader + more, examples.PLAYER_LINES, answer_tokens=64)

    def _parse(self, response: Response, line: Line) -> ParsedReading:
        answer, text = entries.parse(response, line, self.config.extra_kinds), response.text
        # A model that only echoes a player's error would be asked about that line for ever.
        if not answer.label and is_error_text(text) and not entries.shared_terms(text, line):
            raise ModelError.quoting("The model answered with an error", text[:200])
        return answer


def _context(line: Line, before: Sequence[Line]) -> list[Line]:
    """The last thing that the player and the NPC each said to the other, if it was just now."""
    latest = {
        other.role: other
        for other in before
        if other.speaker == line.speaker and other.text and line.at - other.at < CONTEXT_GAP
    }
    wanted = (Role.PLAYER, Role.NPC) if line.role is Role.PLAYER else ()
    return sorted((latest[role] for role in wanted if role in latest), key=lambda c: c.number)


def _offer(line: Line, context: Sequence[Line]) -> list[Line]:
    """The NPC's line that a short one, such as "ok", may be the answer to."""
    if len(terms(line.text)) > SHORT_LINE_TERMS:
        return []
    offers = (other for other in context[-1:] if other.role is Role.NPC)
    return [offer for offer in offers if not is_small_talk(offer.text)]


def _says_something(line: Line, offer: Sequence[Line]) -> bool:
    if line.role is Role.TOOL or line.corrected or (line.role is Role.NPC and not line.speaker):
        return False
    return bool(offer and line.text) or not is_small_talk(line.text)


def _question(line: Line, context: Sequence[Line]) -> str:
    """Of a long earlier line the end is kept, where a question or an offer tends to be."""
    ends = (
        replace(other, text=ELLIPSIS + other.text[-CONTEXT_CHARS:])
        if len(other.text) > CONTEXT_CHARS
        else other
        for other in context
    )
    return "\n".join(map(shown, (*ends, line)))


def _after(line: Line, rows: Sequence[LabelledText]) -> Line | None:
    """The statements that follow the last one which a row is about."""
    noted = set().union(*(entries.shared_terms(text, line) for _, text in rows))
    said = sentences(line.text)
    covered = [at for at, sentence in enumerate(said) if noted.intersection(terms(sentence))]
    later = said[covered[-1] + 1 :] if covered and line.role is Role.PLAYER else []
    rest = " ".join(sentence for sentence in later if not is_question(sentence))
    return replace(line, text=rest) if len(terms(rest)) > 1 and not is_small_talk(rest) else None


def _reading(line: Line, answer: ParsedReading | None, context: Sequence[Line]) -> Reading:
    if line.role is Role.TOOL and line.text != INTERRUPTED:
        # It is not speech, and can only show that an error is over.
        return Reading(line, (note_from(line, labels.OVER, ""),))
    previous = next((other for other in context if other.role is Role.PLAYER), None)
    label, rows = answer or (labels.CHAT, [])
    return Reading(line, entries.checked(rows, line, context), previous, label)
