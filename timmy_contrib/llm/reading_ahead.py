"""Putting prompts into a server's cache, and keeping those on disk that never change."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..agent.chat import Message
from .client import Interrupted, Interruption
from .errors import Failure
from .messages import Request, build_body, read_answer
from .providers import Quirk
from .slots import Busy
from .state import EndpointState

WAIT_SECONDS = 30.0
READ_SECONDS = 300.0
MOST_SAVES = 5


@dataclass(frozen=True)
class CacheFiller:
    state: EndpointState
    interruption: Interruption

    def read(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Any:
        request = Request(messages=messages, max_tokens=1, tools=tools, background=True)
        body = build_body(request, self.state, self.state.quirks - {Quirk.THINKS})
        return self.state.client.chat(body, seconds=READ_SECONDS, interruption=self.interruption)

    def restore(self, messages: Sequence[Message]) -> bool:
        """From the file of an earlier start, if llama.cpp has a `--slot-save-path`."""
        if not self._keeps_files:
            return False
        # A file overwrites the prompt in the slot, where an unlike prompt parks it.
        self.read([{"role": "user", "content": "."}])
        return self._on_slot("restore", messages) is not None

    def keep(self, messages: Sequence[Message]) -> None:
        """Restores it, or else reads and saves it."""
        is_done = not self._keeps_files or self.restore(messages)
        for _ in range(MOST_SAVES):
            tokens = read_answer(self.read(messages)).completion.prompt_tokens
            # Another process may have put a player's words in the slot between the two.
            if is_done or (self._on_slot("save", messages) or {}).get("n_saved", tokens) == tokens:
                return

    @property
    def _keeps_files(self) -> bool:
        return self.state.provider.slots == self.state.slots.limit == 1

    def _on_slot(self, action: str, messages: Sequence[Message]) -> Any:
        digest = hashlib.sha256(json.dumps([self.state.endpoint.model, messages]).encode())
        name = f"timmy-{digest.hexdigest()[:16]}.bin"
        address = f"{self.state.endpoint.root_url}/slots/0?action={action}"
        with suppress(Failure):
            return self.state.client.request(address, {"filename": name}, WAIT_SECONDS)
        return None


def in_turn(
    state: EndpointState,
    job: Callable[[CacheFiller], object],
    *,
    background: bool,
    interruption: Interruption | None = None,
) -> bool:
    """Whether it was done. A reply cuts it short, and will report any failure itself."""
    interruption = interruption or Interruption()
    with (
        suppress(Busy, Failure, Interrupted),
        state.slots.hold(
            background=background, seconds=WAIT_SECONDS, interrupt=interruption, shares=False
        ),
    ):
        job(CacheFiller(state, interruption))
        return True
    return False
