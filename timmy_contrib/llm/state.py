"""What this process knows about each endpoint: its quirks, window, slots and health."""

import math
import threading
import time
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from .client import Client
from .endpoint import Endpoint
from .errors import Failure, Kind, scrub
from .providers import Provider, Quirk, identify, loses_tools
from .slots import Slots
from .tokens import TokenCounter

DEFAULT_CONCURRENCY = 32
# What was found by failing may be a passing state, or the fault of one odd prompt.
GUESS_SECONDS = 3600.0
FIRST_REST_SECONDS = 15.0
LONGEST_REST_SECONDS = 300.0

Status = Literal["untried", "ok", "failing", "resting"]


@dataclass(frozen=True, kw_only=True)
class EndpointHealth:
    """Since this process started. The last error stays after a recovery, with its time."""

    name: str
    background: bool
    claimed_window: int
    learned_window: int | None = None
    state: Status = "untried"
    counting: str = ""
    calls: int = 0
    failures: int = 0
    failures_in_a_row: int = 0
    last_answer_at: datetime | None = None
    last_error: str = ""
    last_error_at: datetime | None = None
    last_error_kind: str = ""
    rest_seconds: int = 0
    quirks: tuple[str, ...] = ()


class EndpointState:
    """Shared by all threads and conversations, so it holds nothing of any prompt."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.client = Client(endpoint)
        self.count = TokenCounter(endpoint, self.client, report=self.report)
        self.slots = Slots(endpoint.concurrency or DEFAULT_CONCURRENCY)
        self.provider = Provider()
        self.needs_probe = False  # after the next answer
        self.thinks_unmarked: bool | None = None  # None until an answer has shown it
        self.longest_read = 0  # the most prompt tokens that the server has counted
        self.timed_out_at = -math.inf  # for a reply, unless something has been answered since
        self.refused_texts: dict[bytes, float] = {}  # digests, and until when
        self.warm_until: dict[int, float] = {}  # by the hash of a front that was read ahead
        self.problems: deque[str] = deque(maxlen=20)
        self.declared: dict[str, bool] = {}  # whether a quirk holds, where the settings say
        if endpoint.tools is not None:
            self.declared[Quirk.NO_TOOLS] = not endpoint.tools
        if endpoint.thinking is not None:
            self.declared[Quirk.THINKS] = endpoint.thinking
        self._guessed_until: dict[str, float] = {}  # replaced whole, so reading needs no lock
        self._health = EndpointHealth(
            name=endpoint.name,
            background=endpoint.background,
            claimed_window=endpoint.context_window,
        )
        self._lock = threading.Lock()  # Never held while waiting on the network.
        self._first_probe = threading.Lock()
        self._probed = False
        self._window_limit = 0
        self._window_limit_until = self._fewer_slots_until = 0.0
        self._rest_seconds = self._rest_ends = self._skip_until = 0.0

    @property
    def guesses(self) -> set[str]:
        now = time.monotonic()
        return {quirk for quirk, until in self._guessed_until.items() if now < until}

    @property
    def quirks(self) -> set[str]:
        """The settings outrank the provider's row and the guesses."""
        holds = dict.fromkeys(self.guesses | self.provider.quirks, True) | self.declared
        return {quirk for quirk, value in holds.items() if value}

    @property
    def learned_window(self) -> int | None:
        limit = self._window_limit if time.monotonic() < self._window_limit_until else None
        return min(filter(None, (self.provider.window, limit)), default=None)

    @property
    def window(self) -> int:
        claimed = self.endpoint.context_window
        return min(claimed, self.learned_window or claimed)

    @property
    def is_failing(self) -> bool:
        return bool(self._health.failures_in_a_row)

    def health(self) -> EndpointHealth:
        rest_seconds = max(0, math.ceil(self._skip_until - time.monotonic()))
        status: Status = "ok" if self._health.calls else "untried"
        if self.is_failing:
            status = "resting" if rest_seconds else "failing"
        shown = (q for q in self.quirks if loses_tools(q) or q not in self.provider.quirks)
        return replace(
            self._health,
            state=status,
            learned_window=self.learned_window,
            counting=self.count.method,
            rest_seconds=rest_seconds,
            quirks=tuple(sorted(map(str, shown))),
        )

    def report(self, problem: str) -> None:
        self.problems.append(f"Endpoint {self.endpoint.name}: {problem}")

    def probe_once(self) -> None:
        with self._first_probe:
            if not self._probed:
                self.probe()
                self._probed = True

    def probe(self) -> None:
        try:
            provider = identify(self.endpoint, self.client)
        except Failure:
            self.needs_probe = True
            self.count.choose(ask_server=False)
            return
        with self._lock:
            before = self.window
            if provider.window and provider.window != self.provider.window:
                self._window_limit_until = 0.0
            # A model that was unloaded is likely to come back with the window that it had.
            if not (provider.model_is_unloaded and self.provider.window):
                self.provider = provider
            self.needs_probe = provider.model_is_unloaded
            self._report_if_below(before, "the server says so")
        self.restore_concurrency()
        self.count.choose(ask_server=not provider.host)

    def limit_window(self, tokens: int, *, evidence: str) -> None:
        with self._lock:
            if tokens < (before := self.window):
                self._window_limit = tokens
                self._window_limit_until = time.monotonic() + GUESS_SECONDS
                self._report_if_below(before, evidence)

    def limit_concurrency(self, most: int) -> None:
        with self._lock:
            if 1 <= most < self.slots.limit:
                self._fewer_slots_until = time.monotonic() + GUESS_SECONDS
                self.slots.resize(most)
                self.report(
                    f"its slots share one window, which filled up, so for an hour it gets {most} "
                    "at a time. Give the server a larger window, or set concurrency."
                )

    def restore_concurrency(self) -> None:
        with self._lock:
            usual = self.endpoint.concurrency or self.provider.slots or DEFAULT_CONCURRENCY
            if usual != self.slots.limit and time.monotonic() >= self._fewer_slots_until:
                self.slots.resize(usual)

    def claim_try(self) -> bool:
        """False during a rest. After it, true for one caller, so that a dead server delays one."""
        with self._lock:
            if time.monotonic() < self._skip_until:
                return False
            self._skip_until = time.monotonic() + self._rest_seconds
            return True

    def record_success(self, guessed: Collection[str]) -> None:
        with self._lock:
            calls, now = self._health.calls + 1, datetime.now(UTC)
            self._health = replace(
                self._health, calls=calls, failures_in_a_row=0, last_answer_at=now
            )
            self._rest_seconds = self._rest_ends = self._skip_until = 0.0
            self.timed_out_at = -math.inf
            for quirk in guessed:
                # Staff hear of lost tools each time, and of the rest once.
                if quirk not in (self.guesses if loses_tools(quirk) else self._guessed_until):
                    self.report(
                        f"it seems that it {quirk}. Timmy adapts, and checks again in an hour."
                    )
            until = time.monotonic() + GUESS_SECONDS
            self._guessed_until = self._guessed_until | dict.fromkeys(guessed, until)

    def record_failure(self, failure: Failure) -> None:
        reason, now = self.explain(failure, quoting=False), time.monotonic()
        if failure.affects_all and failure.kind is not Kind.RATE_LIMIT:
            self.needs_probe = True  # It may come back with other settings.
            self.warm_until.clear()
        with self._lock:
            health = self._health
            self._health = replace(
                health,
                calls=health.calls + 1,
                failures=health.failures + 1,
                # A filter that refuses is working.
                failures_in_a_row=health.failures_in_a_row + (failure.kind is not Kind.CONTENT),
                last_error=reason,
                last_error_at=datetime.now(UTC),
                last_error_kind=failure.kind.value,
            )
            # Requests that fail together, or during a rest, count as one.
            if failure.affects_all and now >= self._rest_ends:
                if not self._rest_seconds:
                    self.report(f"resting, and tried last until it recovers: {reason}")
                rest = failure.retry_after or max(FIRST_REST_SECONDS, 2 * self._rest_seconds)
                self._rest_seconds = min(rest, LONGEST_REST_SECONDS)
                self._rest_ends = self._skip_until = now + self._rest_seconds

    def explain(self, failure: Failure, *, quoting: bool) -> str:
        """The failure in words for staff. `quoting` adds the server's, which may hold a line."""
        if failure.kind is Kind.CONTENT and failure.status == 500:
            return f"it breaks on this text, and answers others ({failure.cause})"
        if failure.kind is Kind.CONTENT:
            return f"its content filter refused the text ({failure.cause})"
        reason = scrub(failure.reason, self.endpoint) if quoting else failure.cause
        if failure.status in (401, 403) and not self.endpoint.api_key:
            reason += " (no key was sent: api_key_env must name a variable that is set)"
        return reason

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
