"""One request put to one endpoint, with a remedy for each kind of failure."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..agent.chat import Completion, Message
from .client import Interruption, cap_of, load_openai
from .endpoint import MIN_WINDOW
from .errors import BrokenConnection, Failure, Kind
from .messages import (
    Answer,
    CallNotes,
    Request,
    build_body,
    has_past_calls,
    named_quirk,
    read_answer,
    tokens_used,
)
from .providers import Guess, Quirk, Refused
from .state import EndpointState
from .tokens import at_least, cached

ASK: Message = {"role": "user", "content": "Answer with the word OK."}
SYSTEM: Message = {"role": "system", "content": "Be brief."}
_PARAMETERS = {"type": "object", "properties": {"word": {"type": "string"}}}
PLAIN_TOOL: dict[str, Any] = {
    "type": "function",
    "function": {"name": "spell", "description": "Spell a word", "parameters": _PARAMETERS},
}


def harmless(request: Request, *, padding_tokens: int = 0) -> Request:
    """The same parameters, with none of the text."""
    system = [SYSTEM] if request.messages[0]["role"] == "system" else []
    ask = {**ASK, "content": "and " * padding_tokens + ASK["content"]}
    return replace(request, messages=[*system, ask])


def parameters_at_fault(request: Request, is_taken: Callable[[Request], bool]) -> set[Guess]:
    """For a request that is refused even with harmless text. Empty if nothing would help."""
    bare = replace(harmless(request), tools=())
    if not (request.tools and is_taken(bare)):
        return {Quirk.NO_SYSTEM} if bare.messages[0] is SYSTEM else set()
    if not is_taken(replace(bare, tools=[PLAIN_TOOL])):
        return {Quirk.NO_TOOLS}
    refused = [tool for tool in request.tools if not is_taken(replace(bare, tools=[tool]))]
    return {Refused.tool(tool) for tool in refused or request.tools}


# A shorter request that is refused with no figure met a full server, not a small window.
SMALLEST_GUESSED_WINDOW = 1024

_at_least = cached(at_least)


def learn_from_overflow(state: EndpointState, failure: Failure, *, requested: int) -> None:
    """`requested` is our count of the prompt, with the cap on the answer."""
    if failure.stated_window:
        state.limit_window(failure.stated_window, evidence="the server refused a longer request")
    else:
        state.probe()
    # If by our count it fitted, either the count is low or the window is untold.
    if SMALLEST_GUESSED_WINDOW < requested <= state.window:
        guess = max(SMALLEST_GUESSED_WINDOW, requested * 3 // 4)
        state.limit_window(guess, evidence="the server refused a request that seemed to fit")


def check_all_was_read(state: EndpointState, messages: Sequence[Message], *, read: int) -> None:
    """Some servers cut a long prompt without a word, and count only what is left."""
    if state.traits_are_stale:
        state.probe()
        state.traits_are_stale = False
    # Not our own count: that errs on the high side, or may come from the wrong tokenizer.
    sent = sum(_at_least(message.get("content") or "") for message in messages)
    if MIN_WINDOW <= read < sent:  # Anything smaller is a placeholder, not a count.
        state.probe()
        if sent <= state.window or not state.traits.window:
            state.limit_window(read, evidence="the server silently cut a longer prompt")
        raise Failure(Kind.WINDOW, f"the server read only {read} of over {sent} prompt tokens")


FIRST_PAUSE_SECONDS = 0.25
MOST_WAITS = 5  # for a rate limit, or when the server names a time; otherwise one
_PASSING_STATUSES = (408, 500, 502, 503, 504, 529)


@dataclass(kw_only=True)
class Exchange:
    """For one `run`. Its retries and trials all share one deadline."""

    state: EndpointState
    seconds: float
    last: bool = True  # No other endpoint is left to try, so waiting is the best that can be done.
    notes: CallNotes = field(default_factory=CallNotes)
    meter: Callable[[int], None] = lambda tokens: None
    interruption: Interruption | None = None

    def __post_init__(self) -> None:
        self._deadline: float | None = None
        self._known = self.state.quirks
        self._guessed: set[Guess] = set()  # kept if the request then succeeds
        self._this_once: set[Guess] = set()
        self._tries: Counter[object] = Counter()

    def run(self, request: Request) -> Completion:
        """Raises `Failure` or `Interrupted`."""
        while True:
            try:
                body, answer = self._send(request)
            except Failure as failure:
                self._remedy(failure, request)
                continue
            read = answer.completion.prompt_tokens
            check_all_was_read(self.state, body["messages"], read=read)
            if self._is_usable(answer, request):
                self.notes.remember(answer.message)
                self.state.record_success(self._guessed)
                return answer.completion

    @property
    def _quirks(self) -> frozenset[Guess]:
        return self._known | self._guessed | self._this_once

    def _guess(self, *guesses: Guess) -> bool:
        """False if there is nothing new in them, or the settings say otherwise."""
        new = {guess for guess in guesses if guess not in self.state.declared} - self._quirks
        self._guessed |= new
        return bool(new)

    def _first_time(self, what: object) -> bool:
        self._tries[what] += 1
        return self._tries[what] == 1

    def _body(self, request: Request) -> dict[str, Any]:
        state = self.state
        if not state.traits.runs_the_model:
            request = replace(request, with_odds=False)
        sizes: dict[str, Any] = {"window": state.window, "count": state.count}
        return build_body(request, state.endpoint, self._quirks, notes=self.notes, **sizes)

    def _send(self, request: Request) -> tuple[dict[str, Any], Answer]:
        """Tries again where the server asks for patience or names the parameter to change."""
        while True:
            body = self._body(request)
            try:
                return body, read_answer(self._post(body))
            except Failure as failure:
                if failure.kind is Kind.PARAMETER:
                    quirk = named_quirk(failure, body, self._quirks)
                    if not (quirk and self._guess(quirk)):
                        raise
                elif not self._wait(failure):
                    raise

    def _post(self, body: dict[str, Any]) -> Any:
        client, slots = self.state.client, self.state.slots
        if self._deadline is None:
            load_openai()
            self._deadline = time.monotonic() + self.seconds
        left = max(0.001, self._deadline - time.monotonic())
        others, admitted, limit = max(0, slots.in_use - 1), slots.admitted, slots.limit
        try:
            data = client.chat(body, seconds=left, interruption=self.interruption)
        except Failure as failure:
            if failure.kind is Kind.TIMEOUT:
                raise Failure(Kind.TIMEOUT, f"timed out after {self.seconds:g} s") from None
            # llama.cpp's slots can share one window. When it fills, all of them fail with a 500.
            if failure.kind is Kind.WINDOW and failure.status == 500 and not failure.stated_window:
                if others := others + slots.admitted - admitted:
                    self.state.limit_concurrency(min(others + 1, limit) // 2)
                if others or (self.state.traits.slots or 0) > 1:
                    failure.kind = Kind.CROWDED
            raise
        self.meter(tokens_used(data))
        return data

    def _wait(self, failure: Failure) -> bool:
        if isinstance(failure, BrokenConnection):
            return self._first_time(BrokenConnection)
        is_passing = failure.kind is Kind.OUTAGE and failure.status in _PASSING_STATUSES
        if not (self.last and (is_passing or failure.kind is Kind.RATE_LIMIT)):
            return False
        waits = self._tries["waits"]
        self._tries["waits"] += 1
        most = MOST_WAITS if failure.kind is Kind.RATE_LIMIT or failure.retry_after else 1
        pause = max(failure.retry_after or 0, FIRST_PAUSE_SECONDS * 2**waits)
        if waits >= most or time.monotonic() + pause >= (self._deadline or 0):
            return False
        time.sleep(pause)
        return True

    def _remedy(self, failure: Failure, request: Request) -> None:
        """Raises the failure, unless something has changed that makes another try worthwhile."""
        if failure.kind is Kind.PARAMETER and self._investigate(failure, request):
            return
        if self._is_up_despite(failure, request) and self._blame_messages(failure, request):
            return
        if failure.kind is Kind.WINDOW:
            before, prompt = self.state.window, request.prompt_tokens(self.state.count)
            requested = prompt + cap_of(self._body(request))
            learn_from_overflow(self.state, failure, requested=requested)
            if prompt + request.max_tokens <= self.state.window < before:
                return  # The same prompt still fits, with less room for thinking.
        if failure.kind is Kind.NO_ROOM and self._guess(Quirk.THINKS):
            return
        if failure.kind is Kind.BAD_CALL and request.tools and Quirk.NO_TOOLS not in self._quirks:
            if not self._first_time(Kind.BAD_CALL):
                self._this_once.add(Quirk.NO_TOOLS)
            return
        raise failure

    def _investigate(self, failure: Failure, request: Request) -> bool:
        """True to try again. Otherwise the failure's kind is set to what the trials showed."""
        if not self._is_taken(harmless(request)):
            as_sent = replace(request, tools=self._body(request).get("tools", ()))
            at_fault = parameters_at_fault(as_sent, self._is_taken)
            # Once more, so that a server which was refusing everything costs no feature.
            if not (at_fault and self._is_taken(harmless(request))):
                return self._guess(*at_fault)
        return self._blame_messages(failure, request)

    def _is_up_despite(self, failure: Failure, request: Request) -> bool:
        """A server can break on one text. As an outage, that would last while the text is shown."""
        is_fault = failure.kind is Kind.OUTAGE and failure.status == 500
        return self.last and is_fault and self._is_taken(harmless(request))

    def _blame_messages(self, failure: Failure, request: Request) -> bool:
        """True to try again, in case it was an accident or their form is at fault."""
        if self._first_time(Kind.PARAMETER):
            return True
        body = self._body(request)
        if has_past_calls(body["messages"]):
            if "tools" not in body:
                return self._guess(Quirk.PAST_CALLS_NEED_TOOLS)
            self._this_once.add(Quirk.NO_PAST_CALLS)
            return True
        tokens = request.prompt_tokens(self.state.count)
        padded = harmless(request, padding_tokens=tokens)
        too_long = tokens > SMALLEST_GUESSED_WINDOW // 2 and not self._is_taken(padded)
        failure.kind = Kind.WINDOW if too_long else Kind.CONTENT
        return False

    def _is_taken(self, request: Request) -> bool:
        try:
            self._send(request)
        except Failure as failure:
            if failure.kind in (Kind.PARAMETER, Kind.WINDOW):
                return False
            if failure.affects_all:
                raise
        return True

    def _is_usable(self, answer: Answer, request: Request) -> bool:
        """False to ask again with room to think. Raises `Failure` if that is no use."""
        cut = answer.completion.cut_short
        self.state.has_thought_unmarked |= answer.thought_unmarked
        is_free_text = not answer.completion.tool_calls
        if cut and Quirk.THINKS not in self._quirks:
            thinks = answer.thought or answer.is_empty or (is_free_text and self._thinks_unmarked())
            if thinks and self._guess(Quirk.THINKS):
                return False
        all_thinking = cut and is_free_text and Quirk.THINKS in self._quirks and not answer.thought
        if answer.is_empty or all_thinking:
            spent = " after using all its tokens on thinking" if cut else ""
            raise Failure(
                Kind.NO_ROOM if cut else Kind.BAD_ANSWER, f"the model said nothing{spent}"
            )
        if answer.thought and Quirk.THINKS in self.state.guesses.current():
            self._guessed.add(Quirk.THINKS)  # Renewed, since finding out again costs an answer.
        if is_free_text and not (cut or answer.thought):
            self.state.record_plain_answer()
        return True

    def _thinks_unmarked(self) -> bool:
        """Where the template opens the thought, a thought that is cut short looks like speech.

        Only a whole answer can show the difference, so one is asked for if none has been seen.
        """
        if self.state.has_thought_unmarked:
            return True
        if not self.state.may_think_unmarked:
            return False
        roomy = Request(messages=[ASK], max_tokens=self.state.window // 4)
        thinks = self._send(roomy)[1].thought
        if not thinks:
            self.state.record_plain_answer()
        return thinks
