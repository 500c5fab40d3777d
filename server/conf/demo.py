"""What `make demo` chose, kept in a file so that `evennia` commands find the same game later."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from timmy_contrib.llm.endpoint import Endpoint
from timmy_contrib.llm.local import DEFAULT_MODEL

FILE = Path(__file__).with_name("secrets.json")

EMBEDDED_WINDOW = 4096
# A CPU reads a prompt and writes a summary slowly.
TIMEOUT_SECONDS = 300
# A CPU reads only tens of tokens a second, so prompts and replies are kept short.
# The thresholds are low, so that a visitor sees a compression within twenty turns.
TIMMY_SETTINGS = {
    "EMBEDDINGS": "local",
    "COMPRESS_AT": 0.55,
    "SUMMARY_THRESHOLD": 30,
    "RECENT_MESSAGES": 4,
    "SUMMARY_TOKENS": 120,
    "REPLY_TOKENS": 60,
    "TOOL_MODULES": ["world.tools"],
    "PROFILES": {"handyman": {"TOOLS": ["take", "give", "move"]}},
}


class DemoError(Exception):
    """Its message says what to do."""


@dataclass(frozen=True, kw_only=True)
class Demo:
    secret_key: str = field(default_factory=lambda: secrets.token_urlsafe(40))
    password: str = field(default_factory=lambda: secrets.token_hex(8))
    first_port: int = 4000
    base_url: str | None = None  # None for the embedded model
    model: str = DEFAULT_MODEL
    context_window: int | None = EMBEDDED_WINDOW

    @classmethod
    def load(cls) -> Self:
        if not FILE.exists():
            cls().save()
        return cls(**json.loads(FILE.read_text()))

    def save(self) -> None:
        FILE.touch(mode=0o600)
        FILE.write_text(json.dumps(asdict(self), indent=2))

    def chosen_by(self, environment: Mapping[str, str]) -> Self:
        """The same secrets, and everything else as the environment says."""
        base_url = environment.get("TIMMY_BASE_URL") or None
        model = environment.get("TIMMY_MODEL")
        if base_url and not model:
            raise DemoError("With TIMMY_BASE_URL, also set TIMMY_MODEL to the model's name there.")
        if base_url and model:
            _check_endpoint(base_url, model)
        window = _number(environment, "TIMMY_CONTEXT_WINDOW", range(1024, 2**24 + 1))
        return replace(
            self,
            first_port=_number(environment, "TIMMY_PORT", range(1024, 65529)) or Demo.first_port,
            base_url=base_url,
            model=model or Demo.model,
            context_window=window or (None if base_url else EMBEDDED_WINDOW),
        )

    @property
    def ports(self) -> dict[str, int]:
        """From 4000, these are Evennia's usual ones."""
        offsets = {"telnet": 0, "web": 1, "websocket": 2, "inner web": 5, "amp": 6}
        if not self.base_url:
            offsets["model"] = 7
        return {name: self.first_port + offset for name, offset in offsets.items()}

    def endpoint(self, environment: Mapping[str, str]) -> dict[str, Any]:
        endpoint: dict[str, Any] = {
            "base_url": self.base_url or f"http://127.0.0.1:{self.ports['model']}/v1",
            "model": self.model,
            "timeout": TIMEOUT_SECONDS,
        }
        if self.context_window:
            endpoint["context_window"] = self.context_window
        if self.base_url and environment.get("TIMMY_API_KEY"):
            endpoint["api_key_env"] = "TIMMY_API_KEY"
        return endpoint


def _check_endpoint(base_url: str, model: str) -> None:
    try:
        Endpoint.from_settings({"base_url": base_url, "model": model})
    except ValueError as error:
        raise DemoError(f"TIMMY_BASE_URL or TIMMY_MODEL is wrong: {error}") from error


def _number(environment: Mapping[str, str], name: str, allowed: range) -> int | None:
    if not (text := environment.get(name)):
        return None
    if not text.isdecimal() or int(text) not in allowed:
        raise DemoError(
            f"{name} must be a number from {allowed[0]} to {allowed[-1]}, not {text!r}."
        )
    return int(text)
