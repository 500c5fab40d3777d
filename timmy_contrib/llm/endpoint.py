"""One entry of TIMMY["ENDPOINTS"]."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from ipaddress import ip_address
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, PlainValidator

from ..validation import Must, nearest, validate, whole

DEFAULT_WINDOW = 8192
MIN_WINDOW = 256
_OWN_BODY_KEYS = ("messages", "model", "stream", "tools", "max_tokens", "max_completion_tokens")


def _address(address: object) -> str:
    shape = "must be an http:// or https:// address with no query, usually ending in /v1"
    if not isinstance(address, str) or not address.isprintable() or " " in address:
        raise ValueError(shape)
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.query or parts.fragment:
        raise ValueError(shape)
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise ValueError("must stop before /chat/completions")
    return address.rstrip("/")


def _extra_body(body: Any) -> Mapping[str, Any]:
    try:
        json.dumps({**body}, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("must be a dict of plain JSON values") from None
    if taken := [key for key in _OWN_BODY_KEYS if key in body]:
        raise ValueError(f"cannot set {', '.join(taken)}: Timmy does")
    return dict(body)


Flag = Annotated[bool, Must("be True or False")]
ModelName = Annotated[str, Must("be the name that the server knows the model by", pattern=r"\S")]
VariableName = Annotated[
    str, Must("be the name of an environment variable, not a key", pattern=r"^([^\W\d]\w*)?$")
]
Tokenizer = Annotated[
    str,
    Must("be a tiktoken name or the path of a tokenizer.json"),
    BeforeValidator(lambda value: os.fspath(value) if isinstance(value, os.PathLike) else value),
]
Seconds = Annotated[
    float, Must("be a number of seconds, above 0 and at most a day", gt=0, le=86400)
]


@dataclass(frozen=True, kw_only=True)
class Endpoint:
    """Make one with `from_settings`, which checks the values."""

    base_url: Annotated[str, PlainValidator(_address)] = field(repr=False)
    model: ModelName
    name: Annotated[str, Must("be text")] = ""  # What staff see. The model's name unless set.
    api_key_env: VariableName | None = field(default=None, repr=False)
    context_window: Annotated[int, whole(MIN_WINDOW)] = DEFAULT_WINDOW
    tokenizer: Tokenizer | None = None
    timeout: Seconds | None = None  # Unset: short where another endpoint can take over.
    concurrency: Annotated[int, whole(1)] | None = None  # Unset: the server's slots, if it tells.
    background: Flag = False
    billed: Flag | None = None  # Unset: guessed by `is_billed`.
    hints: Flag = True  # Send the wording that keeps a small model from inventing memories.
    read_ahead: Flag | None = None  # Unset: if the server keeps a prompt. Never if billed.
    # What the model can do. Unset: found out by trying.
    tools: Flag | None = None
    thinking: Flag | None = None
    extra_body: Annotated[Mapping[str, Any], PlainValidator(_extra_body)] = field(
        default_factory=dict, repr=False, hash=False
    )

    @classmethod
    def from_settings(cls, entry: Mapping[str, Any]) -> "Endpoint":
        """Raises ValueError for a bad value, without quoting it: it may be a misplaced key."""
        if not isinstance(entry, Mapping):
            raise ValueError("An endpoint must be a dict with base_url and model.")
        known = [each.name for each in fields(cls)]
        for key in entry:
            if key == "api_key":
                raise ValueError(
                    "api_key is not a setting. Put the key in an environment variable, "
                    "and give that variable's name as api_key_env."
                )
            if key not in known:
                close = nearest(key, known)
                hint = f"Did you mean {close}?" if close else f"Use: {', '.join(known)}."
                raise ValueError(f"An endpoint has no setting {key!r}. {hint}")
        given = {key: value for key, value in entry.items() if value is not None}
        if missing := [key for key in ("base_url", "model") if key not in given]:
            raise ValueError(f"An endpoint needs {' and '.join(missing)}.")
        endpoint, faults = validate(cls, given)
        if faults or endpoint is None:
            raise ValueError(" ".join(f"{key} {reason}." for key, reason in faults.items()))
        return endpoint

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.model)

    @property
    def api_key(self) -> str:
        return os.environ.get(self.api_key_env, "").strip() if self.api_key_env else ""

    @property
    def root_url(self) -> str:
        """Where servers put the routes that they add to OpenAI's."""
        return self.base_url.removesuffix("/v1")

    @property
    def is_on_loopback(self) -> bool:
        host = urlsplit(self.base_url).hostname or ""
        try:
            return ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    @property
    def is_billed(self) -> bool:
        if self.billed is not None:
            return self.billed
        return bool(self.api_key_env) and not self.is_on_loopback
