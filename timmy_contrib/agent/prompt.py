"""The one place where a reply's prompt is built. It always fits.

    system     persona, facts for any speaker, summary      still between compressions
    turns      recent lines, verbatim                       changed only at the end
    last user  notes and facts for this speaker             known before the line is
               what the line brings up, and the line        changes every turn

Servers cache the unchanged front of a prompt, which is why the changing parts come last. Built
without a line, a prompt is the front of the next one, so a server can read it ahead.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

from ..text import poses
from ..text.grammar import foreign_language
from ..text.grammar import tokens as tokens_of
from ..text.references import holds
from ..text.text import Counter, clip, defuse, whole_rows
from . import lore, questions, working_memory
from .actions import described
from .budget import (
    MESSAGE_TOKENS,
    REQUEST_TOKENS,
    Budget,
    message_tokens,
    request_tokens,
    tool_tokens,
)
from .chat import Message, ModelError, ToolCall
from .chat_history import alternate, step_messages, turn_message
from .denials import without_denied
from .lines import Line, Role, quote, speech
from .placeholders import with_names
from .recall import render
from .repeats import without_repeats
from .snapshot import Snapshot, Topic, Verdict, Writer
from .wording import fill

SEPARATOR_TOKENS = 2
SHORT_LINE_TOKENS = 100
# Old turns leave in blocks of this many, so that the front does not move on every turn.
DROP_BLOCK = 8

_SYSTEM_PARTS = (
    *("persona", "examples", "standing facts", "place", "today"),
    *("spoken summary", "summary"),
)
_SPEAKER_PARTS = (
    *("pinned lore", "company", "last met", "hearsay", "regard", "facts"),
    "working memory",
)
_LINE_PARTS = ("people", "lore", "relevant facts", "relevant hearsay", "recalled lines")
_GAME_PARTS = ("game notes", "game state")
# What builders and game code wrote, as against what anyone said.
BACKGROUND_PARTS = (
    *("persona", "examples", "place", "today", "pinned lore", "company", "people", "lore"),
    *("regard", "last met", "game notes", "game state"),
)
HEARSAY_PARTS = ("hearsay", "relevant hearsay")
# For a question of fact, this many of the best lines are recalled even from the turns shown.
# Otherwise an outdated line would stand nearer to the question than the one that replaced it.
REPEATED_LINES = 4


@dataclass(frozen=True)
class Part:
    name: str
    text: str
    tokens: int


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    tools: Sequence[dict[str, Any]]
    parts: tuple[Part, ...]
    turns: Sequence[Line]  # those that it shows
    tokens: int
    allowance: int
    demand: int  # what it would take with every turn shown and nothing recalled
    floor: int  # what a compression would leave of that
    warnings: tuple[str, ...]  # for staff
    wants_a_fact: bool
    has_hints: bool

    @property
    def pressure(self) -> float:
        return min(1.0, self.demand / self.allowance)


def build_prompt(
    snapshot: Snapshot, *, budget: Budget, count: Counter, hints: bool = True
) -> Prompt:
    count, snapshot = cache(count), with_names(snapshot)
    turns = without_denied(snapshot.turns, keep_last=True) if hints else snapshot.turns
    snapshot = replace(snapshot, turns=without_repeats(turns, nor=snapshot.repeated))
    room = budget.allowance - REQUEST_TOKENS - 2 * MESSAGE_TOKENS
    while room > 0:
        prompt = _Draft(snapshot, budget, count, room, hints).finish()
        if prompt.tokens <= budget.allowance:
            return prompt
        # Joined texts can count for more than their pieces did.
        room -= max(prompt.tokens - budget.allowance, room // 50)
    raise ModelError(f"A window of {budget.window} tokens is too small for any prompt.")


class _Draft:
    """Hands out the room, the most important part first."""

    def __init__(
        self, snapshot: Snapshot, budget: Budget, count: Counter, room: int, hints: bool
    ) -> None:
        self.snapshot, self.budget, self.count, self.room = snapshot, budget, count, room
        self.wording = snapshot.config.words
        self.quarter = room // 4
        self.texts: dict[str, str] = {}
        self.warnings: list[str] = []
        self.turns = [
            turn_message(line, self.wording, max_tokens=budget.allowance // 4, count=count)
            for line in snapshot.turns
        ]
        self.costs = [message_tokens(turn, count) for turn in self.turns]
        self.first_turn = len(self.turns)
        self.wants_a_fact = bool(
            snapshot.line
            and snapshot.line.role is Role.PLAYER
            and not (snapshot.tools or snapshot.steps)
            and questions.wants_a_fact(snapshot.line.text)
        )
        self.hints, self.lead_in = hints, self._lead_in(hints)

        self.tools = self._take_tools()
        self._take_persona_and_line()
        self._take_memory()
        called = snapshot.steps if snapshot.calls_tools else ()
        self.steps = step_messages(called, self.wording, max_tokens=self.room * 3 // 4, count=count)
        done = "\n".join(map(_outcome, () if called else snapshot.steps))
        self._take_text("tool steps", self.wording.outcome, self.room // 2, done)
        self.room -= sum(message_tokens(step, count) for step in self.steps)
        self._take_turns(back_to=len(self.turns) - snapshot.config.recent_messages)
        self._take_facts()
        self._take_world()
        self._take_recall_and_older_turns()

    def _take(self, name: str, label: str, most: int, write: Writer | None) -> int:
        """`most` includes the label. Returns the tokens taken."""
        before = self.room
        heading = self.count(label) + SEPARATOR_TOKENS if label else 0
        max_tokens = min(most, self.room - SEPARATOR_TOKENS) - heading
        if write and max_tokens > 0 and (text := write(max_tokens=max_tokens, count=self.count)):
            self.texts[name] = defuse(f"{label}\n{text}" if label else text)
            self.room -= self.count(self.texts[name]) + SEPARATOR_TOKENS
        return before - self.room

    def _take_text(self, name: str, label: str, most: int, text: str) -> None:
        with_label = most + self.count(label) + SEPARATOR_TOKENS if label else most
        self._take(name, label, with_label, partial(clip, defuse(text)))

    def _take_tools(self) -> Sequence[dict[str, Any]]:
        cost = tool_tokens(self.snapshot.tools, self.count)
        if cost > 2 * self.quarter:
            self.warnings.append("TOOLS would fill half of the prompt, so they are left out.")
            return ()
        self.room -= cost
        return self.snapshot.tools

    def _take_persona_and_line(self) -> None:
        snapshot, budget = self.snapshot, self.budget
        name = speech(snapshot.npc_name)
        persona = snapshot.config.persona
        if snapshot.config.scope == "player" and (player := snapshot.names.get(snapshot.speaker)):
            # llama.cpp keeps two prompts apart only if they differ near the start.
            persona = f"{speech(fill(self.wording.talking_with, name=player))} {persona}"
        persona = fill(self.wording.system, name=name, persona=persona)
        line = quote(snapshot.line) if snapshot.line else ""
        self.room -= self.count(self.lead_in) + SEPARATOR_TOKENS
        for_line = min(self.quarter, max(self.count(line), SHORT_LINE_TOKENS))
        self._take_text("persona", "", self.room - for_line - 2 * SEPARATOR_TOKENS, persona)
        if self.texts.get("persona") != defuse(persona):
            self.warnings.append(
                f"The persona is cut short to fit a window of {budget.window} tokens. "
                "Shorten db.persona or PERSONA, or raise the endpoint's context_window."
            )
        elif self.count(persona) >= snapshot.config.compress_at * budget.allowance:
            self.warnings.append(
                "The persona alone is past COMPRESS_AT. "
                "Shorten db.persona or PERSONA, or raise COMPRESS_AT."
            )
        for_memory = budget.summary + budget.working_memory
        self._take_text("new line", "", max(self.quarter, self.room - for_memory), line)

    def _take_memory(self) -> None:
        snapshot, budget = self.snapshot, self.budget
        self._take_text("game notes", self.wording.game_notes, self.quarter, snapshot.game_notes)
        self._take_text("summary", self.wording.summary, budget.summary, snapshot.summary)
        notes = partial(
            working_memory.render,
            snapshot.notes,
            speaker=snapshot.speaker,
            words=self.wording,
        )
        self._take("working memory", self.wording.working_memory, budget.working_memory, notes)
        self._take_text(
            "game state", self.wording.game_state, self.quarter // 2, snapshot.game_state
        )
        self._take_text(
            "spoken summary", self.wording.spoken_summary, budget.summary, snapshot.spoken_summary
        )

    def _take_facts(self) -> None:
        if knowledge := self.snapshot.knowledge:
            taken = self._take("standing facts", "", self.budget.facts // 2, knowledge.standing)
            left = self.budget.facts - taken
            # Its share is the same for every line, so that a server can read it ahead.
            taken = self._take("facts", "", left * 2 // 3, knowledge.personal)
            self._take("relevant facts", "", left - taken, knowledge.relevant)

    def _take_world(self) -> None:
        snapshot, budget, wording = self.snapshot, self.budget, self.wording
        self._take_text("today", "", SHORT_LINE_TOKENS, snapshot.today)
        # Untold, a model takes the talk of others for theirs, and welcomes them back.
        never_met = speech(fill(wording.never_met, name=snapshot.names.get(snapshot.speaker)))
        last_met = never_met if snapshot.is_stranger else snapshot.last_met
        self._take_text("last met", "", SHORT_LINE_TOKENS, last_met)
        self._take_text("regard", "", SHORT_LINE_TOKENS, snapshot.regard)
        taken = self._take("place", "", budget.sight * 2 // 3, partial(clip, snapshot.place))
        most = budget.sight // 6  # Fixed, so that the line has no effect on what is read ahead.
        if not self.hints or _may_need_people(snapshot):
            self._take("people", "", most, partial(clip, snapshot.people))
        left = budget.sight - taken - most * bool(snapshot.people)
        self._take("company", "", left, partial(clip, snapshot.company))
        self._take_text("examples", wording.examples, self.quarter // 3, snapshot.examples)
        heard = partial(whole_rows, snapshot.hearsay)
        taken = self._take("hearsay", wording.hearsay, budget.hearsay // 2, heard)
        left = budget.hearsay - taken
        taken = self._take("pinned lore", wording.lore, budget.lore // 2, snapshot.pinned_lore)
        self._take("lore", wording.lore, budget.lore - taken, partial(lore.write, snapshot.lore))
        heard = partial(whole_rows, snapshot.relevant_hearsay)
        self._take("relevant hearsay", wording.hearsay, left, heard)

    def _take_turns(self, *, back_to: int, keep_free: int = 0) -> None:
        while self.first_turn > max(back_to, 0):
            cost = self.costs[self.first_turn - 1]
            if cost > self.room - keep_free:
                return
            self.room -= cost
            self.first_turn -= 1

    def _take_recall_and_older_turns(self) -> None:
        snapshot, recent = self.snapshot, self.first_turn
        older = sum(self.costs[:recent])
        room = self.room
        self._take_recall(first_shown=0)
        if older <= self.room:
            self._take_turns(back_to=0)
            return
        # Room for the changing parts stays free whether they need it or not, so that the
        # first turn shown does not depend on the question.
        self.room = room
        self.texts.pop("recalled lines", None)
        self._take_turns(back_to=0, keep_free=self.budget.recall + SEPARATOR_TOKENS)
        while self.first_turn < recent and snapshot.turns[self.first_turn].number % DROP_BLOCK != 1:
            self.room += self.costs[self.first_turn]
            self.first_turn += 1
        self._take_recall(first_shown=self.first_turn)

    def _take_recall(self, *, first_shown: int) -> None:
        snapshot = self.snapshot
        if snapshot.line is None:
            return
        shown = {
            line.id for line in (*snapshot.turns[first_shown:], *snapshot.steps, snapshot.line)
        }
        is_ranked = snapshot.finding.passages is not None
        is_needed = snapshot.finding.verdict.binds if is_ranked else self.wants_a_fact
        for item in snapshot.found[:REPEATED_LINES] if is_needed else ():
            shown -= {line.id for line in (item.line, item.corrects) if line}
        label = snapshot.date_labels.__getitem__
        lines = partial(
            render.render, snapshot.found, date_label=label, skip=shown, wording=self.wording
        )
        self._take("recalled lines", self.wording.recalled, self.budget.recall, lines)

    def _lead_in(self, with_hints: bool) -> str:
        """What stands just before the new line, and is what a small model heeds most."""
        snapshot, wording, line = self.snapshot, self.wording, self.snapshot.line
        if snapshot.to_say:
            return speech(fill(wording.in_own_voice, words=snapshot.to_say))
        if line and line.role is Role.EVENT:
            return wording.repeated if snapshot.repeated else wording.new_event
        hints = _hints(snapshot) if with_hints else []
        language = line and with_hints and foreign_language(tokens_of(line.text))
        hints += [wording.other_language] * bool(language)
        hints += [wording.repeated] * bool(snapshot.repeated)
        values = {
            "name": line.name if line else snapshot.names.get(snapshot.speaker),
            "answer": snapshot.finding.answer,
        }
        return speech(fill(" ".join(hints), language=language, **values)) or wording.new_line

    def _context_parts(self) -> tuple[str, ...]:
        """The game's word outranks all that was said, and a small model believes what it read last.
        Where it has no one's words to outrank, it stands where a server can read it ahead."""
        is_disputed = self.texts.keys() & {"relevant facts", "relevant hearsay", "recalled lines"}
        if is_disputed and not self.snapshot.finding.is_settled:
            return (*_SPEAKER_PARTS, *_LINE_PARTS, *_GAME_PARTS, "tool steps")
        return (*_SPEAKER_PARTS, *_GAME_PARTS, *_LINE_PARTS, "tool steps")

    def finish(self) -> Prompt:
        count, texts = self.count, self.texts
        system = [texts[name] for name in _SYSTEM_PARTS if name in texts]
        last = [texts[name] for name in self._context_parts() if name in texts]
        if last or self.lead_in != self.wording.new_line:
            texts["new line"] = f"{self.lead_in}\n{texts.get('new line', '')}"
        last.append(texts.get("new line", ""))
        turns = self.turns[self.first_turn :]
        talk = [*turns, {"role": "user", "content": "\n\n".join(last)}]
        messages = [
            {"role": "system", "content": "\n\n".join(system)},
            *alternate(talk, npc_name=speech(self.snapshot.npc_name)),
            *self.steps,
        ]
        tokens = request_tokens(messages, count, self.tools)
        recalled = count(texts.get("recalled lines", ""))
        demand = tokens - recalled + sum(self.costs[: self.first_turn])
        return Prompt(
            messages=messages,
            tools=self.tools,
            parts=self._parts(turns),
            turns=self.snapshot.turns[self.first_turn :],
            tokens=tokens,
            allowance=self.budget.allowance,
            demand=demand,
            floor=demand - sum(self.costs[: -self.snapshot.config.recent_messages]),
            warnings=tuple(self.warnings),
            wants_a_fact=self.wants_a_fact,
            has_hints=self.hints,
        )

    def _parts(self, turns: Sequence[Message]) -> tuple[Part, ...]:
        def named(*names: str) -> list[Part]:
            present = (name for name in names if name in self.texts)
            return [Part(name, self.texts[name], self.count(self.texts[name])) for name in present]

        def listed(name: str, messages: Sequence[Message]) -> Part:
            rows = (
                f"{m['role']}: {m['content'] or json.dumps(m.get('tool_calls'))}" for m in messages
            )
            return Part(name, "\n".join(rows), sum(message_tokens(m, self.count) for m in messages))

        schemas = json.dumps(list(self.tools), ensure_ascii=False)
        parts = [
            *named(*_SYSTEM_PARTS),
            Part("tools", schemas, tool_tokens(self.tools, self.count)),
            listed("turns", turns),
            *named(*self._context_parts(), "new line"),
            listed("tool steps", self.steps),
        ]
        return tuple(part for part in parts if part.tokens)


def _may_need_people(snapshot: Snapshot) -> bool:
    """Shown who stands by, a small model speaks to them, or takes them for the player's "she"."""
    if (line := snapshot.line) is None or snapshot.finding.is_settled:
        return False
    is_named = any(holds(line.text, name) for name in snapshot.others)
    return is_named or line.role is Role.EVENT or questions.asks(line.text)


def _hints(snapshot: Snapshot) -> list[str]:
    words, finding, line = snapshot.config.words, snapshot.finding, snapshot.line
    if snapshot.steps:
        return [] if snapshot.calls_tools else [words.outcome_binds]
    by_verdict = {
        Verdict.OPEN: [
            words.fact_wanted,
            words.answer_likely if finding.answer else words.unanswerable,
        ],
        Verdict.TOLD: [words.answer_found],
        Verdict.QUOTED: [],
        Verdict.UNTOLD: [words.answer_unknown],
        Verdict.CONFIRMED: [words.claim_confirmed if finding.by_game else words.claim_reported],
        Verdict.UNCONFIRMED: [words.claim_unconfirmed],
    }
    if finding.verdict.binds:
        return by_verdict[finding.verdict]
    is_idle, is_news = snapshot.actions and not snapshot.calls_tools, snapshot.topic is Topic.NEWS
    applies = {
        words.nothing_done: is_idle,
        words.briefly: is_idle or is_news,
        words.news_to_you: is_news,
        words.only_react: is_news and line and not questions.asks(line.text),
        words.only_mimed: line and any(beat.is_action for beat in poses.beats(line.text)),
    }
    # What holds for any line comes first, where a server can read it ahead.
    return [hint for hint, holds in applies.items() if holds]


def _outcome(step: Line) -> str:
    return speech(f"{described(ToolCall('', step.tool, step.arguments))}: {step.text}")
