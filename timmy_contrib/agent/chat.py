"""What the core needs from a chat model and the small models, whatever runs them."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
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


class SmallModelError(Exception):
    """The text is for staff, and holds no key or address."""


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
    # If asked for, and where the server tells it: the chance of each token that could come first.
    odds: Mapping[str, float] = field(default_factory=dict)
    endpoint: str = ""
    seconds: float = 0.0


class SmallModels(Protocol):
    """Each may raise `SmallModelError`."""

    def vector(self, text: str) -> Sequence[float]: ...

    def relevance(self, question: str, passages: Sequence[str]) -> list[float]: ...

    def answer(self, question: str, passages: Sequence[str]) -> str: ...

    def odds_of_answering(self, question: str, passage: str) -> float: ...

    def odds_of_following(self, statement: str, passages: Sequence[str]) -> float: ...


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

    @property
    def chooses_actions(self) -> bool:
        """Whether it is a small local model, which chooses well and calls tools badly."""
        ...

    def keeping_slot(self) -> AbstractContextManager[None]:
        """Within this, no other request comes between two of this caller's on one slot."""
        ...

    def count(self, text: str) -> int: ...

    def complete(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float = 0.0,
        tools: Sequence[dict[str, Any]] = (),
        grammar: str = "",
        odds: bool = False,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        """Return text without any thinking, or tool calls; otherwise raise `ModelError`.

        A server that takes no `grammar` (llama.cpp's GBNF) answers freely, with room for a few
        words. `on_text` gets the text so far as it grows, where that cannot be thinking.
        """
        ...
