"""Whose request a server gets next."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Bounds on a turn of background work, while replies wait.
LEAST_TURN_SECONDS = 8.0
MOST_EARNED_SECONDS = 15.0
EARNING = 0.5  # seconds for each second that it waits
PAUSE_SECONDS = 0.5  # between two of its requests


class Busy(Exception):
    """No slot came free in time."""


class Slots:
    """Replies go ahead of background work, which never takes the last slot of several.

    For as long as replies keep background work waiting, it earns time, which their pauses use
    up. If the pauses are too short for that, it takes a turn in which it goes first. So it gets
    about a third of a server that replies would fill, and one player alone seldom waits for it.
    """

    def __init__(self, limit: int, clock: Callable[[], float] = time.monotonic) -> None:
        self.limit = limit
        self.in_use = 0
        self.admitted = 0  # in all, to tell whether others came during a request
        self._clock = clock
        self._changed = threading.Condition()
        self._replies: deque[object] = deque()
        self._background: deque[object] = deque()
        self._sharing: set[object] = set()  # background tickets, waiting or at work
        self._giving_way: set[object] = set()  # replies' tickets that only read ahead
        self._answering: set[object] = set()  # the other replies' tickets, waiting or at work
        self._interruptions: dict[object, Callable[[], None]] = {}
        self._earned = 0.0  # seconds
        self._has_turn = False  # until those are spent
        self._counted_at = clock()
        self._reserved_until = 0.0

    @property
    def waiting(self) -> int:
        return len(self._replies) + len(self._background)

    @property
    def is_only_for_background(self) -> bool:
        """Whether there is one slot, and no reply wants it."""
        return self.limit == 1 and not self._answering

    @property
    def _reads_ahead_next(self) -> bool:
        """Only in a pause, so background work loses no share to it. It shortens the next reply."""
        return bool(self._replies) and self._giving_way.issuperset(self._replies)

    def resize(self, limit: int) -> None:
        with self._changed:
            self.limit = limit
            self._changed.notify_all()

    @contextmanager
    def hold(
        self,
        *,
        background: bool,
        seconds: float,
        interrupt: Callable[[], None] | None = None,
        shares: bool = True,
    ) -> Iterator[None]:
        """`interrupt` is called if a reply is due this slot. Without `shares`, it always is."""
        queue, ticket = self._background if background else self._replies, object()
        with self._changed:
            self._count_time()
            queue.append(ticket)
            if background and shares:
                self._sharing.add(ticket)
            elif not background:
                (self._giving_way if interrupt else self._answering).add(ticket)
            try:
                self._wait_for_turn(ticket, time.monotonic() + seconds)
                self.in_use += 1
                self.admitted += 1
                if interrupt:
                    self._interruptions[ticket] = interrupt
            except Busy:
                self._sharing.discard(ticket)
                self._giving_way.discard(ticket)
                self._answering.discard(ticket)
                raise
            finally:
                queue.remove(ticket)
                self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._count_time()
                self.in_use -= 1
                self._interruptions.pop(ticket, None)
                self._giving_way.discard(ticket)
                self._answering.discard(ticket)
                if ticket in self._sharing:
                    self._sharing.remove(ticket)
                    self._reserved_until = self._clock() + PAUSE_SECONDS
                self._changed.notify_all()

    def _wait_for_turn(self, ticket: object, deadline: float) -> None:
        while True:
            self._count_time()
            if self._next() is ticket:
                return
            if (left := deadline - time.monotonic()) <= 0:
                raise Busy
            if self._replies and self._replies[0] is ticket and self._has_turn:
                left = min(left, PAUSE_SECONDS)  # Nothing announces that the time is used up.
            due = [
                each
                for each in self._interruptions
                if not (self._has_turn and each in self._sharing and not self._reads_ahead_next)
                and not self._giving_way.issuperset([each, *self._replies])
            ]
            if due and self._replies and self.in_use >= self.limit:
                self._interruptions.pop(due[-1])()
            self._changed.wait(left)

    def _count_time(self) -> None:
        now = self._clock()
        passed, self._counted_at = now - self._counted_at, now
        waiting = self._sharing.intersection(self._background)
        if self._answering and waiting and waiting == self._sharing:
            self._earned = min(MOST_EARNED_SECONDS, self._earned + passed * EARNING)
        else:
            self._earned = max(0.0, self._earned - passed)
        self._has_turn = self._earned > 0 and (self._has_turn or self._earned >= LEAST_TURN_SECONDS)

    def _next(self) -> object | None:
        if self.in_use >= self.limit:
            return None
        waiting = [ticket for ticket in self._background if ticket in self._sharing]
        if len(waiting) == len(self._sharing) and not self._reads_ahead_next:  # None is at work.
            # Background work is many short requests, so its turn outlasts the pause between two.
            is_mid_turn = self._has_turn and self._clock() < self._reserved_until
            if waiting and self._has_turn:
                return waiting[0]
            if is_mid_turn and self.in_use == self.limit - 1:
                return None
        if self._replies:
            return self._replies[0]
        if self._background and self.in_use < max(1, self.limit - 1):
            return self._background[0]
        return None
