"""One request put to one endpoint, with a remedy for each kind of failure."""

import json
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

from ..agent.chat import Completion, Message
from .client import Interruption, cap_of, load_openai
from .endpoint import MIN_WINDOW
from .errors import BrokenConnection, Failure, Kind
from .messages import (
    SMALLEST_CAP,
    Request,
    SentCall,
    ServerAnswer,
    build_body,
    has_past_calls,
    may_think,
    read_answer,
    tokens_used,
    without_thinking,
)
from .providers import NAMED_IN_ERRORS, Quirk, refused_tool
from .state import EndpointState
from .tokens import at_least

FIRST_PAUSE_SECONDS = 0.25
MOST_WAITS = 5  # for a rate limit, or when the server names a time; otherwise one
TRANSIENT_STATUSES = (408, 500, 502, 503, 504, 529)
# A shorter request that is refused with no figure met a full server, not a small window.
SMALLEST_GUESSED_WINDOW = 1024
# Together these strip a request down to what every working server takes.
BARE = frozenset(
    [Quirk.SMALLEST_CAP, Quirk.NO_TEMPERATURE, Quirk.NO_LOGPROBS, Quirk.NO_SYSTEM, Quirk.NO_TOOLS]
) | {Quirk.NO_GRAMMAR, Quirk.NO_EFFORT, Quirk.NO_STREAM}

ASK: Message = {"role": "user", "content": "Answer with the word OK."}
_PARAMETERS = {"type": "object", "properties": {"word": {"type": "string"}}}
PLAIN_TOOL: dict[str, Any] = {
    "type": "function",
    "function": {"name": "spell", "description": "Spell a word", "parameters": _PARAMETERS},
}


@dataclass(kw_only=True)
class Exchange:
    """For one `run`. Its retries and trials all share one deadline."""

    state: EndpointState
    seconds: float
    is_last: bool = True  # No other endpoint is left, so waiting is the best that can be done.
    sent_calls: deque[SentCall] = field(default_factory=deque)
    meter: Callable[[int], None] = lambda tokens: None
    interruption: Interruption | None = None

    def __post_init__(self) -> None:
        self._quirks = self.state.quirks
        self._guessed: set[str] = set()  # kept if the request then succeeds
        self._tries: Counter[object] = Counter()
        self._trials: dict[str, bool] = {}

    def run(self, request: Request) -> Completion:
        """Raises `Failure` or `Interrupted`."""
        load_openai()
        self._deadline = time.monotonic() + self.seconds
        while True:
            try:
                answer = self._send(request)
            except Failure as failure:
                if self._remedy(failure, request):
                    continue
                raise
            self._check_all_was_read(request, read=answer.completion.prompt_tokens)
            self._mend_estimate(request, read=answer.completion.prompt_tokens)
            if self._is_usable(answer, request):
                calls = answer.message.get("tool_calls") or ()
                self.sent_calls.extend((call, answer.message) for call in calls)
                self.state.record_success(self._guessed)
                return answer.completion

    def _guess(self, *quirks: str) -> bool:
        """False if there is nothing new in them, or the settings say otherwise."""
        new = set(quirks) - self._quirks - self.state.declared.keys()
        self._guessed |= new
        self._quirks |= new
        return bool(new)

    def _first_time(self, what: object) -> bool:
        self._tries[what] += 1
        return self._tries[what] == 1

    def _body(self, request: Request, trying: Collection[str] = ()) -> dict[str, Any]:
        return build_body(request, self.state, {*self._quirks, *trying}, self.sent_calls)

    def _send(self, request: Request, trying: Collection[str] = ()) -> ServerAnswer:
        """Tries again where the server asks for patience, or names the parameter to change."""
        while True:
            body = self._body(request, trying)
            try:
                return read_answer(self._post(body, self._listener(request)))
            except Failure as failure:
                named = (q for words, q in NAMED_IN_ERRORS if re.search(words, failure.own_words))
                useful = (q for q in named if self._body(request, [*trying, q]) != body)
                adapted = failure.kind is Kind.PARAMETER and any(map(self._guess, useful))
                if not (adapted or self._wait(failure)):
                    raise

    def _listener(self, request: Request) -> Callable[[str], None] | None:
        """Where a template may open a thought, only a whole answer shows what is speech."""
        on_text, state = request.on_text, self.state
        is_speech = state.provider.separates_thinking or state.endpoint.thinking is False
        if on_text and is_speech and not state.thinks_unmarked:
            return lambda text: on_text(without_thinking(text) + " " * text[-1:].isspace())
        return None

    def _post(self, body: dict[str, Any], on_text: Callable[[str], None] | None) -> Any:
        state, slots = self.state, self.state.slots
        left = max(0.001, self._deadline - time.monotonic())
        others, admitted, limit = max(0, slots.in_use - 1), slots.admitted, slots.limit
        try:
            data = state.client.chat(
                body, seconds=left, interruption=self.interruption, on_text=on_text
            )
        except Failure as failure:
            if failure.kind is Kind.TIMEOUT:
                raise Failure(Kind.TIMEOUT, f"timed out after {self.seconds:g} s") from None
            # llama.cpp's slots can share one window. When it fills, all of them fail with a 500.
            if failure.kind is Kind.WINDOW and failure.status == 500 and not failure.stated_window:
                if others := others + slots.admitted - admitted:
                    state.limit_concurrency(min(others + 1, limit) // 2)
                if others or (state.provider.slots or 0) > 1:
                    failure.kind = Kind.CROWDED
            raise
        self.meter(tokens_used(body, data, state.count))
        return data

    def _wait(self, failure: Failure) -> bool:
        """Pause before another try. False if there should be none."""
        if isinstance(failure, BrokenConnection):
            return self._first_time(BrokenConnection)
        is_transient = failure.kind is Kind.OUTAGE and failure.status in TRANSIENT_STATUSES
        if not (self.is_last and (is_transient or failure.kind is Kind.RATE_LIMIT)):
            return False
        waits = self._tries["waits"]
        self._tries["waits"] += 1
        most = MOST_WAITS if failure.kind is Kind.RATE_LIMIT or failure.retry_after else 1
        pause = max(failure.retry_after or 0, FIRST_PAUSE_SECONDS * 2**waits)
        if waits >= most or time.monotonic() + pause >= self._deadline:
            return False
        time.sleep(pause)
        return True

    def _remedy(self, failure: Failure, request: Request) -> bool:
        """True if something has changed that makes another try worthwhile."""
        if failure.kind is Kind.PARAMETER:
            return self._find_cause(failure, request)
        if failure.kind is Kind.OUTAGE and failure.status == 500 and self.is_last:
            # A server can break on one text. As an outage, that would last while the text is shown.
            self._trials.clear()  # It may have gone down since the last one.
            return self._accepts(_harmless(request)) and self._blame_messages(failure, request)
        if failure.kind is Kind.WINDOW:
            return self._shrink_window(failure, request)
        if failure.kind is Kind.BAD_CALL:
            if self._first_time(Kind.BAD_CALL):
                return True
            had_tools = "tools" in self._body(request)
            self._quirks.add(Quirk.NO_TOOLS)  # for this request only
            return had_tools
        return failure.kind is Kind.NO_ROOM and self._allow_for_thinking(request)

    def _allow_for_thinking(self, request: Request) -> bool:
        """It thought. If it had been told not to, telling it is no use."""
        was_told = request.needs_no_thought and "reasoning_effort" in self._body(request)
        return self._guess(Quirk.THINKS, *([Quirk.NO_EFFORT] if was_told else []))

    def _find_cause(self, failure: Failure, request: Request) -> bool:
        """For an error that names nothing: strip the request bare, then put back each part."""
        trial = replace(_harmless(request), max_tokens=min(request.max_tokens, SMALLEST_CAP))
        if not self._accepts(trial, BARE):  # such as an account with no credit
            failure.kind, failure.cause = Kind.OUTAGE, f"{failure.cause} for every request"
            return False
        if self._accepts(_harmless(request)):
            return self._blame_messages(failure, request)
        needed: set[str] = {quirk for quirk in BARE if not self._accepts(trial, BARE - {quirk})}

        def takes(tool: dict[str, Any]) -> bool:
            return self._accepts(replace(trial, tools=[tool]), BARE - {Quirk.NO_TOOLS})

        if Quirk.NO_TOOLS in needed and takes(PLAIN_TOOL):
            refused = [tool for tool in request.tools if not takes(tool)] or request.tools
            needed = needed - {Quirk.NO_TOOLS} | set(map(refused_tool, refused))
        return self._guess(*needed)

    def _blame_messages(self, failure: Failure, request: Request) -> bool:
        """Suspect an accident, then past calls, then the length. What is left is the content."""
        if self._first_time(Kind.PARAMETER):
            return True
        body = self._body(request)
        if has_past_calls(body["messages"]):
            if "tools" not in body:
                return self._guess(Quirk.PAST_CALLS_NEED_TOOLS)
            self._quirks.add(Quirk.NO_PAST_CALLS)  # for this request only
            return True
        tokens = request.prompt_tokens(self.state.count)
        if tokens > SMALLEST_GUESSED_WINDOW // 2 and not self._accepts(_harmless(request, tokens)):
            failure.kind = Kind.WINDOW
            return self._shrink_window(failure, request)
        failure.kind = Kind.CONTENT
        return False

    def _accepts(self, request: Request, trying: Collection[str] = ()) -> bool:
        """Send a trial request, unless the same one has been sent."""
        if (key := json.dumps(self._body(request, trying))) not in self._trials:
            self._trials[key] = True
            try:
                self._send(request, trying)
            except Failure as failure:
                if failure.affects_all:
                    raise
                self._trials[key] = failure.kind not in (Kind.PARAMETER, Kind.WINDOW)
        return self._trials[key]

    def _shrink_window(self, failure: Failure, request: Request) -> bool:
        """True if the same prompt still fits, with less room for thinking."""
        state, before = self.state, self.state.window
        prompt = request.prompt_tokens(state.count)
        requested = prompt + cap_of(self._body(request))
        if stated := failure.stated_window:
            state.limit_window(stated, evidence="the server refused a longer request")
        else:
            state.probe()
        # If by our count it fitted, either the count is low or the window is untold.
        if SMALLEST_GUESSED_WINDOW < requested <= state.window:
            guess = max(SMALLEST_GUESSED_WINDOW, requested * 3 // 4)
            state.limit_window(guess, evidence="the server refused a request that seemed to fit")
        return prompt + request.max_tokens <= state.window < before

    def _check_all_was_read(self, request: Request, *, read: int) -> None:
        """Some servers cut a long prompt without a word, and count only what is left."""
        state = self.state
        if state.needs_probe:
            state.probe()
            state.needs_probe = False
        texts = [message.get("content") or "" for message in request.messages]
        sent, state.longest_read = sum(map(at_least, texts)), max(read, state.longest_read)
        # An estimate errs on the high side, and even an exact count may be the wrong tokenizer's.
        if state.count.is_exact and not state.provider.window and max(MIN_WINDOW, sent) <= read:
            counted = sum(map(state.count, texts))
            sent = sent if self._reads(counted, request) else counted
        if MIN_WINDOW <= read < sent:  # Anything smaller is a placeholder, not a count.
            state.probe()
            if sent <= state.window or not state.provider.window:
                state.limit_window(read, evidence="the server silently cut a longer prompt")
            raise Failure(Kind.WINDOW, f"the server read only {read} of over {sent} prompt tokens")

    def _reads(self, tokens: int, request: Request) -> bool:
        """Whether the server takes a prompt of this length whole. In doubt a trial shows it."""
        state = self.state
        if state.longest_read < tokens:
            # Twice as long, so that a growing conversation needs few trials.
            padded = _harmless(request, max(tokens, min(2 * tokens, state.window * 3 // 4)))
            trial = replace(padded, max_tokens=SMALLEST_CAP, tools=(), on_text=None)
            try:
                read = self._send(trial).completion.prompt_tokens
            except Failure:
                read = tokens  # A server that refuses a long prompt does not cut it.
            state.longest_read = max(state.longest_read, read or tokens)
        return state.longest_read >= tokens

    def _mend_estimate(self, request: Request, *, read: int) -> None:
        """Only by a long prompt, in which what a template adds counts for little."""
        count = self.state.count
        if not count.is_exact and read > self.state.window // 2:
            framing = request.prompt_tokens(lambda text: 0)
            count.scale *= max(1, (read - framing) / max(1, request.prompt_tokens(count) - framing))

    def _is_usable(self, answer: ServerAnswer, request: Request) -> bool:
        """False to ask again with room to think. Raises `Failure` if that is no use."""
        cut, is_text = answer.completion.cut_short, not answer.completion.tool_calls
        if answer.thought_unmarked:
            self.state.thinks_unmarked = True
        had_room = may_think(request, self.state, self._quirks)
        if cut and not had_room:
            thinks = (
                answer.thought or answer.is_empty or (is_text and self._thinks_unmarked(request))
            )
            if thinks and self._allow_for_thinking(request):
                return False
        all_thinking = cut and is_text and had_room and not answer.thought
        if cut and (answer.is_empty or all_thinking):
            cause = "the model said nothing after using all its tokens on thinking"
            raise Failure(Kind.NO_ROOM, cause)
        if answer.is_empty:
            raise Failure(Kind.BAD_ANSWER, "the model said nothing")
        if answer.thought and Quirk.THINKS in self.state.guesses:
            self._guessed.add(Quirk.THINKS)  # Renewed, since finding out again costs an answer.
        return True

    def _thinks_unmarked(self, request: Request) -> bool:
        """Where the template opens the thought, a thought that is cut short looks like speech.

        A model may think only over some lines, so the first such request is made again with room.
        """
        state = self.state
        is_known = Quirk.THINKS in state.declared or state.provider.separates_thinking
        if state.thinks_unmarked is None and not is_known:
            room = min(state.window // 4, state.window - request.prompt_tokens(state.count))
            roomy = replace(request, max_tokens=max(room, request.max_tokens), on_text=None)
            state.thinks_unmarked = self._send(roomy).thought
        return bool(state.thinks_unmarked)


def _harmless(request: Request, padding_tokens: int = 0) -> Request:
    """The same parameters, with none of the text."""
    has_system = request.messages[0]["role"] == "system"
    system = [{"role": "system", "content": "Be brief."}] if has_system else []
    ask = {**ASK, "content": "and " * padding_tokens + ASK["content"]}
    muted = (lambda text: None) if request.on_text else None
    return replace(request, messages=[*system, ask], on_text=muted)
