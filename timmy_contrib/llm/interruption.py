"""Hanging up on background work, so that a player need not wait for it."""

import contextlib
import socket
from typing import Any


class Interrupted(Exception):
    """The request gave way to a reply, and should be made again."""


class Interruption:
    """llama.cpp drops a request whose client has gone, and keeps what it had read in its cache."""

    def __init__(self) -> None:
        self.requested = False
        self._socket: socket.socket | None = None

    def __call__(self) -> None:
        """From any thread."""
        self.requested = True
        if self._socket:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def trace(self, event: str, info: dict[str, Any]) -> None:
        """The HTTP client's `trace` extension: the one way to the socket before an answer comes."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            if self.requested:
                self()
