"""Endpoints tried in order, as one chat model."""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from ..agent.chat import Completion, ContentRefused, Message, ModelError, WindowShrank
from .client import Interrupted, Interruption
from .endpoint import DEFAULT_WINDOW, Endpoint
from .errors import Failure, Kind
from .exchange import Exchange
from .messages import CallNotes, Request, build_body
from .providers import Quirk
from .state import Busy, EndpointHealth, EndpointState, state_of
from .tokens import estimate

FALLBACK_SECONDS = 30.0
LAST_RESORT_SECONDS = 120.0
BACKGROUND_SECONDS = 300.0
# After that, background work runs to its end, or a steady talker would starve it.
MOST_INTERRUPTIONS = 2
MOST_COLLISIONS = 5


class _StillHung(Exception):
    """The endpoint timed out while this request waited, so it gets no timeout of its own."""


class FallbackClient:
    """Cheap to make and safe to share. Of its properties, only `window` can wait.

    Replies skip the endpoints marked `background`; background work tries those first.
    `on_problem` is called, on the caller's thread, with what staff should hear.
    `waiting_since` is when the line to answer was heard, by `time.monotonic`.
    """

    def __init__(
        self,
        endpoints: Sequence[Endpoint],
        *,
        background: bool = False,
        on_problem: Callable[[str], None] | None = None,
        waiting_since: float | None = None,
    ) -> None:
        self.spent_tokens = 0  # by every answer, discarded ones too
        self._waiting_since = waiting_since
        self._notes: defaultdict[EndpointState, CallNotes] = defaultdict(CallNotes)
        self._all = [state_of(endpoint) for endpoint in endpoints]
        usable = [state for state in self._all if background or not state.endpoint.background]
        self._states = sorted(usable, key=lambda state: not state.endpoint.background)
        self._background = background
        self._on_problem = on_problem
        self._probed = False
        self._caller = threading.local()  # .window: what this thread last built a request for

    @property
    def known_window(self) -> int:
        return min((state.window for state in self._states), default=DEFAULT_WINDOW)

    @property
    def window(self) -> int:
        self._probe_once()
        self._caller.window = window = self.known_window
        return window

    @property
    def billed(self) -> bool:
        first = min(self._all, key=lambda state: not state.endpoint.background, default=None)
        return first is not None and first.endpoint.is_billed

    @property
    def hints(self) -> bool:
        return all(state.endpoint.hints for state in self._states[:1])

    @property
    def reads_ahead(self) -> bool:
        return self._reading_ahead() is not None

    @property
    def keeps_several_prompts(self) -> bool:
        state = self._reading_ahead()
        return bool(state and state.traits.slots)

    def health(self) -> list[EndpointHealth]:
        """For every endpoint given, in order, whether or not this chain uses it."""
        return [state.health() for state in self._all]

    def count(self, text: str) -> int:
        if not self._probed:
            self._probe_once()
        return max([state.count(text) for state in self._states] or [estimate(text)])

    def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        tools: Sequence[dict[str, Any]] = (),
        with_odds: bool = False,
    ) -> Completion:
        request = Request(
            messages=messages,
            max_tokens=max_tokens,
            temperature=temperature,
            tools=tools,
            with_odds=with_odds,
        )
        self._probe_once()
        try:
            return self._complete(request)
        finally:
            self._pass_on_problems()

    def read_ahead(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> None:
        """Have the server read a prompt into its cache, if it `reads_ahead`. A reply cuts in."""
        if (state := self._reading_ahead()) is None:
            return
        request = Request(messages=messages, max_tokens=1, tools=tools)
        quirks = state.quirks - {Quirk.THINKS}
        body = build_body(request, state.endpoint, quirks, window=state.window, count=state.count)
        interruption = Interruption()
        with (
            contextlib.suppress(Busy, Failure, Interrupted),  # A reply will report any failure.
            state.slots.hold(background=True, seconds=FALLBACK_SECONDS, interrupt=interruption),
        ):
            state.client.chat(body, seconds=BACKGROUND_SECONDS, interruption=interruption)

    def _reading_ahead(self) -> EndpointState | None:
        """The endpoint that the next reply will go to, if it reads ahead."""
        working = (state for state in self._states if state.record.status in ("untried", "ok"))
        state = next(working, None)
        if state is None or state.endpoint.is_billed:
            return None
        wanted = state.endpoint.read_ahead
        return state if (state.traits.runs_the_model if wanted is None else wanted) else None

    def _complete(self, request: Request) -> Completion:
        started = time.monotonic()
        failed: list[tuple[EndpointState, Failure]] = []
        self._check_window(request, self._states)
        for state, last in self._rested_first():
            name, seconds = state.endpoint.name, self._timeout(state, last=last)
            try:
                completion = self._ask(state, request, seconds=seconds, last=last)
            except Busy:
                failed.append((state, Failure(Kind.TIMEOUT, f"still busy after {seconds:g} s")))
            except _StillHung:
                failed.append((state, Failure(Kind.TIMEOUT, "timed out on the line before")))
            except Failure as failure:
                state.record_failure(failure)
                if failure.kind is Kind.TIMEOUT and not self._background:
                    state.record.hung_at = time.monotonic()
                failed.append((state, failure))
            else:
                # A server that has only now told its window may have cut this prompt.
                self._check_window(request, [state])
                return replace(completion, endpoint=name, seconds=time.monotonic() - started)
            self._check_window(request, self._states)
        refused = any(failure.kind is Kind.CONTENT for _, failure in failed)
        error = ContentRefused if refused else ModelError
        raise error(_explain(failed, quoting=True), unquoted=_explain(failed, quoting=False))

    def _ask(
        self, state: EndpointState, request: Request, *, seconds: float, last: bool
    ) -> Completion:
        since = self._waiting_since or time.monotonic()
        state.restore_concurrency()
        # Only llama.cpp tells its slots. Elsewhere a dropped request may be finished, and billed.
        gives_way = self._background and state.traits.slots == state.slots.limit == 1
        interruptions, collisions = MOST_INTERRUPTIONS if gives_way else 0, MOST_COLLISIONS
        hold = partial(state.slots.hold, background=self._background, seconds=seconds)
        exchange = partial(Exchange, state=state, seconds=seconds, last=last, meter=self._meter)
        while True:
            interruption = Interruption() if interruptions else None
            try:
                with hold(interrupt=interruption):
                    if state.record.hung_at > since:
                        raise _StillHung
                    return exchange(notes=self._notes[state], interruption=interruption).run(
                        request
                    )
            except Interrupted:
                interruptions -= 1
            except Failure as failure:
                collisions -= 1
                if failure.kind is not Kind.CROWDED or not collisions:
                    raise

    def _meter(self, tokens: int) -> None:
        self.spent_tokens += tokens

    def _check_window(self, request: Request, states: Sequence[EndpointState]) -> None:
        """Each raise is for a smaller window than the last, so a loop that rebuilds must end."""
        if not states:
            return
        claimed = min(state.endpoint.context_window for state in self._states)
        window = min(state.window for state in states)
        if window >= getattr(self._caller, "window", claimed):
            return
        if request.prompt_tokens(self.count) + request.max_tokens > window:
            self._caller.window = window
            raise WindowShrank(f"The model's window is only {window} tokens.")

    def _rested_first(self) -> Iterator[tuple[EndpointState, bool]]:
        """With whether each is the last hope. A resting endpoint is still better than none."""
        resting = []
        for state in self._states:
            if state.record.is_rested():
                yield state, state is self._states[-1]
            else:
                resting.append(state)
        for state in resting:
            yield state, state is resting[-1]

    def _timeout(self, state: EndpointState, *, last: bool) -> float:
        if self._background:
            return state.endpoint.timeout or BACKGROUND_SECONDS
        return state.endpoint.timeout or (LAST_RESORT_SECONDS if last else FALLBACK_SECONDS)

    def _probe_once(self) -> None:
        for state in self._states:
            state.probe_once()
        self._probed = True
        self._pass_on_problems()

    def _pass_on_problems(self) -> None:
        for state in self._states:
            while self._on_problem and state.problems:
                # Another thread may take it first, and a broken listener must not cost a reply.
                with contextlib.suppress(Exception):
                    self._on_problem(state.problems.popleft())


def _explain(failed: Sequence[tuple[EndpointState, Failure]], *, quoting: bool) -> str:
    reasons = (f"{s.endpoint.name}: {s.explain(failure, quoting=quoting)}" for s, failure in failed)
    return "; ".join(reasons) or 'TIMMY["ENDPOINTS"] has no endpoint for this.'
