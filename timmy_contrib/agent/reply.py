"""From a line to its answer: decide what to do, find what is asked for, and then word it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from ..text.poses import first_sentence
from . import actions, vetting
from .asking import Asker
from .budget import Budget, plan_budget
from .chat import ChatModel, Completion, ModelError, SmallModels, ToolCall, WindowShrank
from .evidence import narrowed
from .finder import Finder
from .lines import FAILED, Line, Role
from .placeholders import with_names
from .plain_words import unworded
from .prompt import Prompt, build_prompt
from .repeats import fresh_part, is_repeat, opens_a_recent_reply
from .snapshot import Snapshot, Topic
from .tidying import finished_part, tidy
from .tools import Say
from .topics import topic_of
from .voice import keeps_the_meaning
from .wording import Wording

TOOL_CALL_TOKENS = 400
MAX_REBUILDS = 4


class Result(NamedTuple):
    """Of one call."""

    say: Say | None = None
    failed: bool = False


@dataclass(frozen=True)
class Reply:
    text: str
    # None if these are the game's own words.
    prompt: Prompt | None = None
    completion: Completion | None = None
    snapshot: Snapshot | None = None
    offer: tuple[ToolCall, ...] = ()  # what it asks about, and a yes would carry out


@dataclass(kw_only=True)
class Replier:
    """For one line. `look` is called afresh after each step, so that a compression takes effect."""

    look: Callable[[], Snapshot]
    act: Callable[[ToolCall], Result]
    model: ChatModel
    words: Wording
    steps: int  # the calls that may still be made
    small: SmallModels | None = None
    on_sentence: Callable[[Reply], None] | None = None  # gets the start of a reply that is sure

    def answer(self, *, offer: Sequence[ToolCall] = (), say: Say | None = None) -> Reply:
        """`offer` is that of the last reply to this player, and `say` is from a hook."""
        with self.model.keeping_slot():
            answer = partial(self._said, [Result(say)]) if say else partial(self._answer, offer)
            for _ in range(MAX_REBUILDS):
                with suppress(WindowShrank):
                    return answer()
            return answer()

    def _answer(self, offer: Sequence[ToolCall]) -> Reply:
        snapshot, plan = self.look(), actions.Plan()
        # With steps, this is a second try at the line, and nothing may be done twice.
        is_open = snapshot.line and snapshot.line.role is Role.PLAYER and not snapshot.steps
        if is_open and snapshot.actions and self.steps > 0:
            if offer and actions.agrees(snapshot, offer, self.small, self._asker(snapshot)):
                return self._carry_out(offer)
            if self.model.chooses_actions:
                plan = actions.plan(snapshot, self.small, self._asker(snapshot))
        if not (plan.calls and (plan.is_sure or actions.are_on_offer(plan.calls, snapshot))):
            return self._worded(snapshot)
        if not plan.is_sure or actions.needs_a_yes(plan.calls, snapshot):
            return Reply(actions.asking_back(plan.calls, self.words), offer=plan.calls)
        return self._carry_out(plan.calls)

    def _carry_out(self, calls: Sequence[ToolCall]) -> Reply:
        results: list[Result] = []
        for call, before in zip(calls[: self.steps], [None, *calls], strict=False):
            # The steps of an errand depend on each other, and the items of an order do not.
            if before and results[-1].failed and call.name != before.name:
                break
            results.append(self.act(call))
        self.steps -= len(results)
        return self._said(results) if any(r.say for r in results) else self._worded(self.look())

    def _said(self, results: Sequence[Result]) -> Reply:
        """The game's own words."""
        says = [result.say for result in results if result.say]
        rest = [self.words.plain_partly] if any(r.failed for r in results) else []
        given = " ".join([*(say.words for say in says), *rest])
        if any(not (result.say or result.failed) for result in results):
            return self._with_the_rest(given, says)
        if not all(say.voiced for say in says) or not given:
            return Reply(given)
        snapshot = replace(narrowed(self.look(), ()), steps=(), to_say=given)
        try:
            reply = self._completed(snapshot, with_tools=False)
            is_kept = keeps_the_meaning(reply.text, given, snapshot, self._asker(snapshot))
        except ModelError:
            is_kept = False
        return reply if is_kept else Reply(given)

    def _with_the_rest(self, given: str, says: Sequence[Say]) -> Reply:
        """The other calls left their results for the model to word."""
        snapshot, told = self.look(), {say.words for say in says}
        steps = [step for step in snapshot.steps if step.text not in told]
        self.steps, self.on_sentence = 0, None
        try:
            reply = self._worded(replace(snapshot, steps=steps))
        except ModelError:
            if not given:
                raise
            return Reply(given)  # Told to try again, the player would order it twice.
        return replace(reply, text=f"{given} {reply.text}".strip())

    def _worded(self, snapshot: Snapshot) -> Reply:
        snapshot = with_finding(snapshot, self.model, self.small, self._asker(snapshot))
        if text := unworded(snapshot):
            # No model gets this prompt. It shows an erasure what the reply drew on.
            return Reply(text, prompt_of(snapshot, self.model), snapshot=snapshot)
        chooses = bool(snapshot.actions) and self.model.chooses_actions
        while True:
            may_call = self.steps > 0 and not (chooses or _is_stuck(snapshot.steps))
            reply = self._completed(snapshot, with_tools=may_call, early=True)
            assert reply.prompt and reply.completion
            if calls := reply.completion.tool_calls if reply.prompt.tools else ():
                if actions.needs_a_yes(calls, snapshot):
                    return Reply(actions.asking_back(calls, self.words), offer=calls)
                results = [self.act(call) for call in calls[: self.steps]]
                self.steps -= len(calls)
                if any(result.say for result in results):
                    return self._said(results)
                snapshot = self.look()
            elif _should_vary(reply.text, snapshot, self.small):
                snapshot, self.steps = replace(snapshot, repeated=reply.text), 0
            else:
                break
        fresh = fresh_part(reply.text, snapshot)
        text = fresh if first_sentence(fresh) else reply.text
        return replace(reply, text=self._vetting(snapshot, reply.prompt).spoken(text))

    def _completed(self, snapshot: Snapshot, *, with_tools: bool, early: bool = False) -> Reply:
        model = self.model
        budget = plan_budget(snapshot.config, window=model.window)
        prompt = prompt_of(snapshot, model, with_tools=with_tools)
        sizes: dict[str, Any] = {"max_tokens": budget.reply, "count": model.count}

        def on_text(text: str) -> None:
            start = self.on_sentence and finished_part(text, snapshot, **sizes)
            if not (self.on_sentence and start) or opens_a_recent_reply(start, snapshot.turns):
                return
            if not first_sentence(start := fresh_part(start, snapshot)):
                return
            if start := self._vetting(snapshot, prompt).sure_start(start):
                tell, self.on_sentence = self.on_sentence, None
                tell(Reply(start, prompt, snapshot=snapshot))

        completion = model.complete(
            prompt.messages,
            max_tokens=_generation_cap(budget, with_tools=bool(prompt.tools)),
            # A small model is so unsure of a first word that any chance can spoil a fact.
            temperature=0 if prompt.wants_a_fact else snapshot.config.temperature,
            tools=prompt.tools,
            on_text=on_text if early and self.on_sentence else None,
        )
        is_call = prompt.tools and completion.tool_calls
        text = "" if is_call else tidy(completion, snapshot, **sizes)
        return Reply(text, prompt, completion, snapshot)

    def _vetting(self, snapshot: Snapshot, prompt: Prompt) -> vetting.Vetting:
        is_cheap = self.model.keeps_several_prompts or self.model.chooses_actions
        asker = self._asker(snapshot) if is_cheap else None
        return vetting.Vetting(snapshot, prompt, self.small, asker)

    def _asker(self, snapshot: Snapshot) -> Asker:
        return Asker(self.model, plan_budget(snapshot.config, window=self.model.window))


def finds_first(snapshot: Snapshot, model: ChatModel) -> bool:
    """A large model gets all the evidence, and one that calls tools may find the answer out."""
    return bool(snapshot.line) and model.hints and (model.chooses_actions or not snapshot.actions)


def with_finding(
    snapshot: Snapshot, model: ChatModel, small: SmallModels | None, asker: Asker | None
) -> Snapshot:
    if model.hints and not snapshot.steps:
        snapshot = replace(snapshot, topic=topic_of(snapshot, small, asker))
    if not finds_first(snapshot, model):
        return snapshot
    if snapshot.steps:
        return narrowed(snapshot, ())
    snapshot = with_names(snapshot)
    finding = Finder(small, asker).for_reply(snapshot)
    if finding.passages is not None and snapshot.config.recall_cutoff:
        snapshot = narrowed(snapshot, finding.passages)
    return replace(snapshot, finding=finding)


def prompt_of(snapshot: Snapshot, model: ChatModel, *, with_tools: bool = True) -> Prompt:
    calls_tools = not model.chooses_actions
    tools = [action.schema for action in snapshot.actions if with_tools and calls_tools]
    return build_prompt(
        replace(snapshot, tools=tools, calls_tools=calls_tools),
        budget=plan_budget(snapshot.config, window=model.window),
        count=model.count,
        hints=model.hints,
    )


def _should_vary(text: str, snapshot: Snapshot, small: SmallModels | None) -> bool:
    """Asked to answer a question of memory in other words, a model would make something up."""
    is_bound = snapshot.steps or snapshot.finding.verdict.binds
    if snapshot.line is None or snapshot.repeated or is_bound:
        return False
    is_same = is_repeat(text, to=snapshot.line, turns=snapshot.turns)
    return is_same and topic_of(snapshot, small, None) not in (Topic.PLAYER, Topic.CLAIM)


def _is_stuck(steps: Sequence[Line]) -> bool:
    """A small model that has made one mistake twice running will make it until its steps end."""
    last = [(step.tool, step.arguments, step.text) for step in steps[-2:]]
    return len(last) == 2 and last[0] == last[1] and steps[-1].text.startswith(FAILED)


def _generation_cap(budget: Budget, *, with_tools: bool) -> int:
    # A little over what is kept, so that the last sentence can end.
    cap = budget.reply + budget.reply // 4
    return min(budget.reserve, max(cap, TOOL_CALL_TOKENS) if with_tools else cap)
