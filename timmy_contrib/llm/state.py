"""What this process has learned about each endpoint, shared by every chain."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from .client import Client
from .endpoint import Endpoint
from .errors import Failure, Kind, scrub
from .providers import LIFE_SECONDS, Guess, Guesses, Quirk, Traits, declared, probe
from .tokens import TokenCounter


class Busy(Exception):
    """No slot came free in time."""


class Slots:
    """Replies go ahead of background work, which never takes the last slot of several."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.in_use = 0
        self.admitted = 0  # ever
        self._changed = threading.Condition()
        self._replies: deque[object] = deque()
        self._background: deque[object] = deque()
        self._interruptions: dict[object, Callable[[], None]] = {}

    @property
    def waiting(self) -> int:
        return len(self._replies) + len(self._background)

    def resize(self, limit: int) -> None:
        with self._changed:
            self.limit = limit
            self._changed.notify_all()

    @contextmanager
    def hold(
        self, *, background: bool, seconds: float, interrupt: Callable[[], None] | None = None
    ) -> Iterator[None]:
        """`interrupt` is called if a reply comes to wait for this slot."""
        queue, ticket = self._background if background else self._replies, object()
        with self._changed:
            queue.append(ticket)
            if not background and self.in_use >= self.limit and self._interruptions:
                self._interruptions.popitem()[1]()
            try:
                if not self._changed.wait_for(lambda: self._next() is ticket, seconds):
                    raise Busy
                self.in_use += 1
                self.admitted += 1
                if interrupt:
                    self._interruptions[ticket] = interrupt
            finally:
                queue.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self.in_use -= 1
                self._interruptions.pop(ticket, None)
                self._changed.notify_all()

    def _next(self) -> object | None:
        if self._replies:
            return self._replies[0] if self.in_use < self.limit else None
        if self._background and self.in_use < max(1, self.limit - 1):
            return self._background[0]
        return None


FIRST_REST_SECONDS = 15.0
LONGEST_REST_SECONDS = 300.0

Status = Literal["untried", "ok", "failing", "resting"]


@dataclass(frozen=True, kw_only=True)
class EndpointHealth:
    """Since this process started. The last error stays after a recovery, with its time."""

    name: str
    state: Status
    background: bool
    claimed_window: int
    learned_window: int | None
    counting: str
    calls: int
    failures: int
    failures_in_a_row: int
    last_answer_at: datetime | None
    last_error: str
    last_error_at: datetime | None
    last_error_kind: str
    rest_seconds: int
    quirks: tuple[str, ...]


class Record:
    def __init__(self) -> None:
        self.calls = self.failures = self.failures_in_a_row = 0
        self.last_answer_at: datetime | None = None
        self.last_error_at: datetime | None = None
        self.last_error = self.last_error_kind = ""
        self.hung_at = -math.inf  # when a reply last timed out, unless one has been answered since
        self._lock = threading.Lock()
        self._rest_seconds = self._rest_until = self._round_ends = 0.0

    @property
    def rest_seconds(self) -> int:
        return max(0, math.ceil(self._rest_until - time.monotonic()))

    @property
    def status(self) -> Status:
        if self.failures_in_a_row:
            return "resting" if self.rest_seconds else "failing"
        return "ok" if self.calls else "untried"

    def is_rested(self) -> bool:
        """After a rest this is true for one caller, so that a dead server delays only one."""
        with self._lock:
            if time.monotonic() < self._rest_until:
                return False
            self._rest_until = time.monotonic() + self._rest_seconds
            return True

    def add_success(self) -> None:
        with self._lock:
            self.calls += 1
            self.failures_in_a_row, self.last_answer_at = 0, datetime.now(UTC)
            self._rest_seconds = self._rest_until = self._round_ends = 0.0
            self.hung_at = -math.inf

    def add_failure(self, failure: Failure, reason: str) -> bool:
        """True if this begins a rest."""
        with self._lock:
            self.calls += 1
            self.failures += 1
            self.last_error, self.last_error_kind = reason, failure.kind.value
            self.last_error_at = datetime.now(UTC)
            if failure.kind is not Kind.CONTENT:  # A filter that refuses is working.
                self.failures_in_a_row += 1
            now, was_resting = time.monotonic(), bool(self._rest_seconds)
            # Requests that fail together, or during a rest, count as one.
            if not failure.affects_all or now < self._round_ends:
                return False
            rest = failure.retry_after or max(FIRST_REST_SECONDS, 2 * self._rest_seconds)
            self._rest_seconds = min(rest, LONGEST_REST_SECONDS)
            self._rest_until = self._round_ends = now + self._rest_seconds
            return not was_resting


DEFAULT_CONCURRENCY = 32


class EndpointState:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.client = Client(endpoint)
        self.count = TokenCounter(endpoint, self.client, report=self.report)
        self.slots = Slots(endpoint.concurrency or DEFAULT_CONCURRENCY)
        self.record = Record()
        self.declared = declared(endpoint)
        self.guesses = Guesses()
        self.traits = Traits()
        self.traits_are_stale = False
        self.has_thought_unmarked = False
        self.refused_texts: dict[bytes, float] = {}  # digests, and until when
        self.problems: deque[str] = deque(maxlen=20)
        self._lock = threading.Lock()  # Never held while waiting on the network.
        self._first_probe = threading.Lock()
        self._probed = False
        # A limit found by failing may be a passing one, or the fault of one odd prompt.
        self._limit, self._limit_until = 0, 0.0
        self._fewer_slots_until = self._plain_until = 0.0

    @property
    def quirks(self) -> frozenset[Guess]:
        """What the settings declare outranks what the server tells, and what was guessed."""
        told = {Quirk.NO_TOOLS} if self.traits.lacks_tools else set()
        holds = dict.fromkeys(self.guesses.current() | told, True) | self.declared
        return frozenset(quirk for quirk, value in holds.items() if value)

    @property
    def may_think_unmarked(self) -> bool:
        is_known = Quirk.THINKS in self.declared or time.monotonic() < self._plain_until
        return not (is_known or self.traits.separates_thinking)

    @property
    def learned_window(self) -> int | None:
        limit = self._limit if time.monotonic() < self._limit_until else None
        return min(filter(None, (self.traits.window, limit)), default=None)

    @property
    def window(self) -> int:
        claimed = self.endpoint.context_window
        return min(claimed, self.learned_window or claimed)

    def report(self, problem: str) -> None:
        self.problems.append(f"Endpoint {self.endpoint.name}: {problem}")

    def probe_once(self) -> None:
        if not self._probed:
            with self._first_probe:
                if not self._probed:
                    self.probe()
                    self._probed = True

    def probe(self) -> None:
        try:
            traits = probe(self.endpoint, self.client)
        except Failure:
            self.traits_are_stale = True
            self.count.choose(server_is_up=False)
            return
        with self._lock:
            before = self.window
            if traits.window and traits.window != self.traits.window:
                self._limit_until = 0.0
            if not traits.model_unloaded:
                self.traits = traits
            self.traits_are_stale = traits.model_unloaded
            self._report_if_below(before, "the server says so")
        self.restore_concurrency()
        self.count.choose(server_is_up=True)

    def limit_window(self, tokens: int, *, evidence: str) -> None:
        with self._lock:
            before = self.window
            if tokens < before:
                self._limit, self._limit_until = tokens, time.monotonic() + LIFE_SECONDS
                self._report_if_below(before, evidence)

    def limit_concurrency(self, most: int) -> None:
        with self._lock:
            if 1 <= most < self.slots.limit:
                self._fewer_slots_until = time.monotonic() + LIFE_SECONDS
                self.slots.resize(most)
                self.report(
                    f"its slots share one window, which filled up, so for an hour it gets {most} "
                    "at a time. Give the server a larger window, or set concurrency."
                )

    def restore_concurrency(self) -> None:
        with self._lock:
            usual = self.endpoint.concurrency or self.traits.slots or DEFAULT_CONCURRENCY
            if usual != self.slots.limit and time.monotonic() >= self._fewer_slots_until:
                self.slots.resize(usual)

    def record_plain_answer(self) -> None:
        self._plain_until = time.monotonic() + LIFE_SECONDS

    def record_success(self, guessed: Collection[Guess]) -> None:
        self.record.add_success()
        with self._lock:
            for guess in self.guesses.add(guessed) if guessed else ():
                self.report(f"it seems that it {guess}. Timmy adapts, and checks again in an hour.")

    def explain(self, failure: Failure, *, quoting: bool) -> str:
        """Fit for staff."""
        reason = scrub(failure.reason, self.endpoint) if quoting else failure.cause
        if failure.kind is Kind.CONTENT and failure.status == 500:
            return f"it breaks on this text, and answers others ({failure.cause})"
        if failure.kind is Kind.CONTENT:
            return f"its content filter refused the text ({failure.cause})"
        if failure.status in (401, 403) and not self.endpoint.api_key:
            reason += " (no key was sent: api_key_env must name a variable that is set)"
        return reason

    def record_failure(self, failure: Failure) -> None:
        # All conversations share this, so it must hold nothing of any one's prompt.
        reason = self.explain(failure, quoting=False)
        if self.record.add_failure(failure, reason):
            self.report(f"resting, and tried last until it recovers: {reason}")
        if failure.affects_all and failure.kind is not Kind.RATE_LIMIT:
            self.traits_are_stale = True  # It may come back with other settings.

    def health(self) -> EndpointHealth:
        record = self.record
        return EndpointHealth(
            name=self.endpoint.name,
            state=record.status,
            background=self.endpoint.background,
            claimed_window=self.endpoint.context_window,
            learned_window=self.learned_window,
            counting=self.count.method,
            calls=record.calls,
            failures=record.failures,
            failures_in_a_row=record.failures_in_a_row,
            last_answer_at=record.last_answer_at,
            last_error=record.last_error,
            last_error_at=record.last_error_at,
            last_error_kind=record.last_error_kind,
            rest_seconds=record.rest_seconds,
            quirks=tuple(sorted({str(quirk) for quirk in self.quirks})),
        )

    def _report_if_below(self, before: int, evidence: str) -> None:
        if self.window < before:
            self.report(
                f"using a window of {self.window} tokens, not the {self.endpoint.context_window} "
                f"of context_window, because {evidence}. Raise the server's or lower the setting."
            )


_states: dict[Endpoint, EndpointState] = {}
_states_lock = threading.Lock()


def state_of(endpoint: Endpoint) -> EndpointState:
    with _states_lock:
        if endpoint not in _states:
            _states[endpoint] = EndpointState(endpoint)
        return _states[endpoint]


def reset() -> None:
    """Forget everything learned about every endpoint. For tests."""
    with _states_lock:
        _states.clear()
