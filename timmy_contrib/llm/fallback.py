"""Endpoints tried in order, as one chat model."""

import contextlib
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..agent.chat import Completion, ContentRefused, Message, ModelError, RateLimited, WindowShrank
from .client import Interrupted, Interruption
from .endpoint import DEFAULT_WINDOW, Endpoint
from .errors import Failure, Kind
from .exchange import Exchange
from .messages import Request, SentCall
from .reading_ahead import CacheFiller, in_turn
from .slots import Busy
from .state import EndpointHealth, EndpointState, state_of
from .tokens import estimate

FALLBACK_SECONDS = 30.0
LAST_RESORT_SECONDS = 120.0
BACKGROUND_SECONDS = 300.0
GIVING_WAY_SECONDS = 2.0
# After so many that cost it work, a request runs to its end, or a steady talker would starve it.
MOST_INTERRUPTIONS = 2
MOST_COLLISIONS = 5
WARM_SECONDS = 300.0  # A server that has restarted is warm again within this.
KEPT_CALLS = 64


class FallbackClient:
    """Cheap to make. Threads may share one, except within `keeping_slot`.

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
        on_answer: Callable[[Sequence[Message], Completion], None] | None = None,
        waiting_since: float | None = None,
    ) -> None:
        self.spent_tokens = 0  # by every answer, discarded ones too
        self._waiting_since = waiting_since
        self._sent_calls: defaultdict[EndpointState, deque[SentCall]] = defaultdict(
            lambda: deque(maxlen=KEPT_CALLS)
        )
        self._all = [state_of(endpoint) for endpoint in endpoints]
        usable = [state for state in self._all if background or not state.endpoint.background]
        self._states = sorted(usable, key=lambda state: not state.endpoint.background)
        self._background = background
        self._on_problem, self._on_answer = on_problem, on_answer
        self._probed = False
        self._kept: contextlib.ExitStack | None = None
        self._kept_state: EndpointState | None = None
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
        return self._read_ahead_endpoint() is not None

    @property
    def keeps_several_prompts(self) -> bool:
        state = self._read_ahead_endpoint()
        return bool(state and state.provider.keeps_several_prompts)

    @property
    def chooses_actions(self) -> bool:
        state = next((state for state in self._states if not state.is_failing), None)
        return bool(state and state.endpoint.hints and state.provider.tells_odds)

    def probe_early(self) -> None:
        """A server may still be loading, so the first call probes it again."""
        for state in self._states[:1]:
            if not state.endpoint.is_billed:
                state.probe()

    def health(self) -> list[EndpointHealth]:
        """For every endpoint given, in order, whether or not this client uses it."""
        return [state.health() for state in self._all]

    def count(self, text: str) -> int:
        if not self._probed:
            self._probe_once()
        return max([state.count(text) for state in self._states] or [estimate(text)])

    @contextlib.contextmanager
    def keeping_slot(self) -> Iterator[None]:
        with contextlib.ExitStack() as self._kept:
            try:
                self._stop_other_work()
                yield
            finally:
                self._kept = self._kept_state = None

    def _stop_other_work(self) -> None:
        """A server on this machine shares its cores with the small models, which run first."""
        state = self._read_ahead_endpoint()
        if state and state.endpoint.is_on_loopback and state.slots.is_only_for_background:
            with contextlib.suppress(Busy):
                self._slot(state, GIVING_WAY_SECONDS, None)

    def complete(self, messages: Sequence[Message], **options: Any) -> Completion:
        request = Request(messages=messages, background=self._background, **options)
        self._probe_once()
        try:
            return self._complete(request)
        finally:
            self._report_problems()

    def read_ahead(
        self,
        *prompts: tuple[Sequence[Message], Sequence[dict[str, Any]]],
        is_due: bool = True,
        interruption: Interruption | None = None,
    ) -> None:
        """Have the server read the messages and tools that the next reply will need. On one slot,
        what `is_due` goes before background work."""
        if (state := self._read_ahead_endpoint()) is None:
            return
        is_urgent = is_due and state.slots.limit == 1 and state.provider.keeps_several_prompts

        def read(filler: CacheFiller) -> None:
            for prompt in prompts:
                filler.read(*prompt)

        in_turn(state, read, background=not is_urgent, interruption=interruption)

    def warm(self, front: Sequence[Message]) -> bool:
        """The same for a prompt that holds nobody's words. It is not sent again for a while.
        False if it was not read, or a reply cut in."""
        if (state := self._read_ahead_endpoint()) is None:
            return False
        key = hash(front[0]["content"])
        if time.monotonic() < state.warm_until.get(key, 0):
            return True
        read = CacheFiller.read if key in state.warm_until else CacheFiller.keep
        if is_read := in_turn(state, lambda x: read(x, front), background=True):
            state.warm_until[key] = time.monotonic() + WARM_SECONDS
        return is_read

    def restore(self, fronts: Sequence[Sequence[Message]]) -> None:
        """Those that `warm` has saved. Replies wait for this, which spares them far longer."""
        if (state := self._read_ahead_endpoint()) is None:
            return
        filler = CacheFiller(state, Interruption())
        with (
            contextlib.suppress(Busy, Failure),
            state.slots.hold(background=False, seconds=FALLBACK_SECONDS),
        ):
            for front in filter(filler.restore, fronts):
                state.warm_until[hash(front[0]["content"])] = time.monotonic() + WARM_SECONDS

    def _read_ahead_endpoint(self) -> EndpointState | None:
        """The endpoint that the next reply will go to, if it reads ahead."""
        state = next((state for state in self._states if not state.is_failing), None)
        if state is None or state.endpoint.is_billed:
            return None
        wanted = state.endpoint.read_ahead
        return state if (state.provider.keeps_prompt if wanted is None else wanted) else None

    def _complete(self, request: Request) -> Completion:
        started = time.monotonic()
        failed: list[tuple[EndpointState, Failure]] = []
        self._check_window(request, self._states)
        for state, is_last in self._healthy_first():
            try:
                completion = self._ask(state, request, is_last=is_last)
            except Failure as failure:
                failed.append((state, failure))
            else:
                # A server that has only now told its window may have cut this prompt.
                self._check_window(request, [state])
                seconds = time.monotonic() - started
                if self._on_answer:
                    self._on_answer(request.messages, completion)
                return replace(completion, endpoint=state.endpoint.name, seconds=seconds)
            self._check_window(request, self._states)
        kinds = {failure.kind for _, failure in failed}
        error = RateLimited if Kind.RATE_LIMIT in kinds else ModelError
        error = ContentRefused if Kind.CONTENT in kinds else error
        raise error(_explain(failed, quoting=True), unquoted=_explain(failed, quoting=False))

    def _ask(self, state: EndpointState, request: Request, *, is_last: bool) -> Completion:
        """Wait for a slot and put the request. Raises `Failure`."""
        for_reply = LAST_RESORT_SECONDS if is_last else FALLBACK_SECONDS
        seconds = state.endpoint.timeout or (BACKGROUND_SECONDS if self._background else for_reply)
        since = self._waiting_since or time.monotonic()
        state.restore_concurrency()
        has_one_slot = state.provider.slots == state.slots.limit == 1
        gives_way = self._background and has_one_slot and state.provider.stops_on_hang_up
        interruptions, collisions = MOST_INTERRUPTIONS if gives_way else 0, MOST_COLLISIONS
        written: list[str] = []
        if gives_way and state.provider.keeps_several_prompts:
            request = replace(request, on_text=written.append)
        while True:
            written.clear()
            interruption = Interruption() if interruptions else None
            try:
                with self._slot(state, seconds, interruption):
                    # Lines that waited behind a hung request do not each wait out a timeout.
                    if state.timed_out_at > since:
                        break
                    return Exchange(
                        state=state,
                        seconds=seconds,
                        is_last=is_last,
                        sent_calls=self._sent_calls[state],
                        meter=self._meter,
                        interruption=interruption,
                    ).run(request)
            except Busy:
                raise Failure(Kind.TIMEOUT, f"still busy after {seconds:g} s") from None
            except Interrupted:
                # What such a server has read of a prompt stays read.
                interruptions -= bool(written or not state.provider.keeps_several_prompts)
            except Failure as failure:
                collisions -= 1
                if failure.kind is not Kind.CROWDED or not collisions:
                    state.record_failure(failure)
                    if failure.kind is Kind.TIMEOUT and not self._background:
                        state.timed_out_at = time.monotonic()
                    raise
        raise Failure(Kind.TIMEOUT, "timed out on the line before")

    def _slot(
        self, state: EndpointState, seconds: float, interruption: Interruption | None
    ) -> contextlib.AbstractContextManager[None]:
        slot = state.slots.hold(
            background=self._background, seconds=seconds, interrupt=interruption
        )
        if self._kept is None or state.slots.limit > 1:
            return slot
        if self._kept_state is not state:
            self._kept.close()  # Holding two, a pair of callers could wait for each other.
            self._kept_state = None
            self._kept.enter_context(slot)
            self._kept_state = state
        return contextlib.nullcontext()

    def _meter(self, tokens: int) -> None:
        self.spent_tokens += tokens

    def _check_window(self, request: Request, states: Sequence[EndpointState]) -> None:
        """Raise `WindowShrank`, each time for a smaller window, so that rebuilding must end."""
        if not states:
            return
        claimed = min(state.endpoint.context_window for state in self._states)
        window = min(state.window for state in states)
        if window >= getattr(self._caller, "window", claimed):
            return
        if request.prompt_tokens(self.count) + request.max_tokens > window:
            self._caller.window = window
            raise WindowShrank(f"The model's window is only {window} tokens.")

    def _healthy_first(self) -> Iterator[tuple[EndpointState, bool]]:
        """Yield (endpoint, is_last), healthy ones first. A resting one is better than none."""
        resting = []
        for state in self._states:
            if state.claim_try():
                yield state, state is self._states[-1]
            else:
                resting.append(state)
        for state in resting:
            yield state, state is resting[-1]

    def _probe_once(self) -> None:
        for state in self._states:
            state.probe_once()
        self._probed = True
        self._report_problems()

    def _report_problems(self) -> None:
        for state in self._states:
            while self._on_problem and state.problems:
                # Another thread may take it first, and a broken listener must not cost a reply.
                with contextlib.suppress(Exception):
                    self._on_problem(state.problems.popleft())


def _explain(failed: Sequence[tuple[EndpointState, Failure]], *, quoting: bool) -> str:
    reasons = (f"{s.endpoint.name}: {s.explain(failure, quoting=quoting)}" for s, failure in failed)
    return "; ".join(reasons) or 'TIMMY["ENDPOINTS"] has no endpoint for this.'
