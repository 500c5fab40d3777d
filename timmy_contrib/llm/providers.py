"""What each kind of server needs, and asking a server which kind it is."""

import json
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from hashlib import blake2b
from typing import Any
from urllib.parse import urlencode

from .client import Client
from .endpoint import Endpoint
from .errors import Failure, Kind

LIFE_SECONDS = 3600.0


class Quirk(StrEnum):
    MAX_COMPLETION_TOKENS = "takes max_completion_tokens"
    SMALLEST_CAP = "takes no cap under 16 tokens"
    NO_TEMPERATURE = "takes no temperature"
    TOP_P_ONE = "wants top_p 1 at temperature 0"
    NO_SYSTEM = "takes no system message"
    NO_TOOLS = "takes no tools"
    NO_EFFORT_WITH_TOOLS = "takes tools only with reasoning_effort none"
    PAST_CALLS_NEED_TOOLS = "takes past tool calls only with tools"
    NO_PAST_CALLS = "takes no past tool calls"
    WANTS_SIGNATURES = "wants a thought signature with each past tool call"
    WANTS_REASONING = "wants its reasoning sent back"
    THINKS = "thinks before it answers"


@dataclass(frozen=True)
class Refused:
    """One tool that the server will not take, though it takes others."""

    what: str
    digest: bytes

    @classmethod
    def tool(cls, tool: dict[str, Any]) -> "Refused":
        return cls(f"the tool {tool['function']['name']}", _digest(tool))

    def __str__(self) -> str:
        return f"refuses {self.what}"


Guess = Quirk | Refused


def _digest(data: Any) -> bytes:
    return blake2b(json.dumps(data).encode(), digest_size=8).digest()


def declared(endpoint: Endpoint) -> dict[Guess, bool]:
    """Whether each quirk holds, for those that the settings decide."""
    holds: dict[Guess, bool | None] = {
        Quirk.NO_TOOLS: None if endpoint.tools is None else not endpoint.tools,
        Quirk.THINKS: endpoint.thinking,
    }
    return {quirk: value for quirk, value in holds.items() if value is not None}


def costs_a_feature(guess: Guess) -> bool:
    return isinstance(guess, Refused) or guess is Quirk.NO_TOOLS


class Guesses:
    """The caller holds a lock while it adds. Reading needs none."""

    def __init__(self) -> None:
        self._until: dict[Guess, float] = {}

    def current(self) -> frozenset[Guess]:
        now = time.monotonic()
        return frozenset(guess for guess, until in self._until.items() if now < until)

    def add(self, guesses: Collection[Guess]) -> list[Guess]:
        """Returns those that staff should hear of: a lost feature each time, the rest once."""
        current = self.current()
        news = [
            guess
            for guess in guesses
            if guess not in (current if costs_a_feature(guess) else self._until)
        ]
        kept = {g: t for g, t in self._until.items() if g in current or isinstance(g, Quirk)}
        self._until = kept | dict.fromkeys(guesses, time.monotonic() + LIFE_SECONDS)
        return news


PROBE_SECONDS = 3.0


@dataclass(frozen=True, kw_only=True)
class Traits:
    window: int | None = None
    slots: int | None = None
    lacks_tools: bool = False
    # So it keeps what it has read, and takes `logprobs`, which many hosted models refuse.
    runs_the_model: bool = False
    separates_thinking: bool = False  # It never leaves thinking in the text of an answer.
    model_unloaded: bool = False  # The window will be told once a request has loaded the model.


def probe(endpoint: Endpoint, client: Client) -> Traits:
    """Raises `Failure` if the server is not answering."""
    root = _root(endpoint)
    routes: tuple[tuple[str, Callable[[Any, str], Traits]], ...] = (
        (f"{root}/props", partial(_llama_cpp_or_router, client, f"{root}/props")),
        (f"{root}/api/ps", _ollama),
        (f"{endpoint.base_url}/models", _model_list),
        (f"{root}/api/v1/models", _lm_studio),
    )
    for url, read in routes:
        try:
            return read(client.request(url, None, seconds=PROBE_SECONDS), endpoint.model)
        except Failure as failure:
            if failure.affects_all and failure.status in (0, 503):
                raise
        except (LookupError, TypeError, AttributeError, ValueError):
            pass  # Another kind of server.
    return Traits()


def tokenize(endpoint: Endpoint, client: Client, text: str) -> int:
    """The server's own count. Raises `Failure`."""
    # llama.cpp reads "content"; vLLM reads the rest.
    body = {"content": text, "prompt": text, "model": endpoint.model, "add_special_tokens": False}
    answer = client.request(f"{_root(endpoint)}/tokenize", body, seconds=PROBE_SECONDS)
    if not isinstance(answer, dict) or not isinstance(answer.get("tokens"), list):
        raise Failure(Kind.BAD_ANSWER, "the server does not count tokens")
    return len(answer["tokens"])


def _root(endpoint: Endpoint) -> str:
    return endpoint.base_url.removesuffix("/v1")


def _positive(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("not a size")
    return value


def _llama_cpp_or_router(client: Client, url: str, props: Any, model: str) -> Traits:
    if props.get("role") == "router" or props["default_generation_settings"]["n_ctx"] == 0:
        query = urlencode({"model": model, "autoload": "false"})
        try:
            props = client.request(f"{url}?{query}", None, seconds=PROBE_SECONDS)
        except Failure:
            return Traits(model_unloaded=True)
    return Traits(
        separates_thinking=True,
        runs_the_model=bool(props.get("total_slots")),
        window=_positive(props["default_generation_settings"]["n_ctx"]),
        slots=_positive(props["total_slots"]) if props.get("total_slots") else None,
        lacks_tools=props.get("chat_template_caps", {}).get("supports_tools") is False,
    )


def _ollama(running: Any, model: str) -> Traits:
    for entry in running["models"]:
        if entry["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
            window = _positive(entry["context_length"])
            return Traits(window=window, separates_thinking=True, runs_the_model=True)
    return Traits(model_unloaded=True)


def _model_list(models: Any, model: str) -> Traits:
    entry = {each["id"]: each for each in models["data"]}[model]
    # vLLM's word for it, then OpenRouter's.
    return Traits(window=_positive(entry.get("max_model_len") or entry["context_length"]))


def _lm_studio(models: Any, model: str) -> Traits:
    windows = [
        _positive(instance["config"]["context_length"])
        for entry in models["models"]
        for instance in entry["loaded_instances"]
        if model in (entry.get("key"), instance.get("id"))
    ]
    return Traits(window=min(windows, default=None), model_unloaded=not windows)
