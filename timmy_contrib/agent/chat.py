"""What the core needs from a chat model, whichever server is behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

Message = dict[str, Any]


class ModelError(Exception):
    """No usable answer came. The text is for staff, and holds no key or address.

    Where it quotes a server or a model, which may have repeated a whisper, `unquoted` does not.
    """

    def __init__(self, text: str = "", *, unquoted: str = "") -> None:
        super().__init__(text)
        self.unquoted = unquoted or text

    @classmethod
    def quoting(cls, cause: str, words: str) -> "ModelError":
        return cls(f"{cause}: {words}", unquoted=f"{cause}.")


class WindowShrank(ModelError):
    """The request was too long for the server. The model now knows better: rebuild and retry."""


class ContentRefused(ModelError):
    """A content filter refused the prompt or its answer. The same text would be refused again."""


class RateLimited(ModelError):
    """The server wants fewer requests. Nothing was wrong with this one."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON as the model wrote it, so possibly broken


@dataclass(frozen=True)
class Completion:
    text: str
    cut_short: bool = False
    tool_calls: tuple[ToolCall, ...] = ()
    prompt_tokens: int = 0
    generated_tokens: int = 0
    fresh_tokens: int | None = None  # prompt tokens outside the server's cache, where it tells
    # After `choices`, where the server tells it: the chance of each token that could open them.
    odds: Mapping[str, float] = field(default_factory=dict)
    endpoint: str = ""
    seconds: float = 0.0


class ChatModel(Protocol):
    """Any of these may wait on the network, so none belongs on the reactor thread."""

    @property
    def window(self) -> int: ...

    @property
    def billed(self) -> bool:
        """Whether the endpoint that background work tries first charges for each call."""
        ...

    @property
    def hints(self) -> bool:
        """Whether replies' prompts get the hints that a small model needs."""
        ...

    @property
    def keeps_several_prompts(self) -> bool:
        """Whether the server is free to use, and its cache of a prompt outlasts other requests."""
        ...

    def count(self, text: str) -> int: ...

    def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        tools: Sequence[dict[str, Any]] = (),
        choices: Sequence[str] = (),
    ) -> Completion:
        """Return text without any thinking, or tool calls; otherwise raise `ModelError`.

        With `choices`, a server that has a grammar gives one of them, cut to `max_tokens`. Any
        other answers freely, and gets room for a few words.
        """
        ...
