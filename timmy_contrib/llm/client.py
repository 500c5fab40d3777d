"""Calls to one endpoint, in bounded time and size.

Chat and embeddings go through the `openai` package. Answers are read as raw JSON, because servers
add fields to OpenAI's format and depart from it.
"""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from urllib.parse import urlsplit

import httpx2

from ..text.text import ELLIPSIS, one_line
from .connection import Connection, read_json
from .endpoint import Endpoint
from .failures import BrokenConnection, Failure, Kind
from .interruption import Interrupted, Interruption
from .refusals import ErrorResponse, interpret
from .request import cap_of

CONNECT_SECONDS = 3.0
MAX_BODY_BYTES = 16 * 2**20  # Lists of models and batches of vectors are large.
CHAT_BASE_BYTES = 2**18
CHAT_BYTES_PER_TOKEN = 64
MAX_REASON_CHARACTERS = 240

_ADDRESS_OR_KEY = re.compile(
    r"https?://\S+|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\bsk-[\w*.-]+|\S*\*{3}\S*|(?<=Bearer )\S+"
)

Send = Callable[..., AbstractContextManager[Any]]


class Client:
    """Safe to share between threads. Each call returns JSON data or raises `Failure`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle: deque[Connection] = deque()

    def chat(
        self, body: dict[str, Any], *, seconds: float, interruption: Interruption | None = None
    ) -> Any:
        """Raises `Interrupted` if `interruption` is called meanwhile."""
        rest = _encodable(body)
        named = {key: rest.pop(key) for key in ("model", "messages")}
        return self._call(
            lambda connection: connection.sdk.chat.completions.with_streaming_response.create,
            {**named, "extra_body": rest},
            seconds=seconds,
            most_bytes=CHAT_BASE_BYTES + CHAT_BYTES_PER_TOKEN * cap_of(body),
            interruption=interruption,
        )

    def embed(self, texts: list[str], *, seconds: float) -> Any:
        return self._call(
            lambda connection: connection.sdk.embeddings.with_streaming_response.create,
            {"model": self._endpoint.model, "input": _encodable(texts), "encoding_format": "float"},
            seconds=seconds,
        )

    def request(self, url: str, body: dict[str, Any] | None = None, *, seconds: float) -> Any:
        """For the routes that servers add to OpenAI's: POST the body, or GET without one."""
        arguments = {"method": "POST" if body else "GET", "url": url, "json": _encodable(body)}
        return self._call(lambda connection: connection.http.stream, arguments, seconds=seconds)

    def scrub(self, reason: str) -> str:
        """Fit for a log or a page: short, on one line, with no key and no address."""
        address = urlsplit(self._endpoint.base_url)
        for secret in (self._endpoint.api_key, address.password, address.netloc):
            if secret:
                reason = reason.replace(secret, "[hidden]")
        reason = re.sub(rf"\b{re.escape(address.hostname or '')}\b", "[hidden]", reason[:2000])
        reason = one_line(_ADDRESS_OR_KEY.sub("[hidden]", reason))
        too_long = len(reason) > MAX_REASON_CHARACTERS
        return reason[:MAX_REASON_CHARACTERS] + ELLIPSIS if too_long else reason

    def _call(
        self,
        method_of: Callable[[Connection], Send],
        arguments: dict[str, Any],
        *,
        seconds: float,
        most_bytes: int = MAX_BODY_BYTES,
        interruption: Interruption | None = None,
    ) -> Any:
        timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        hang_up = interruption or Interruption()
        try:
            with self._connection() as connection:
                send = method_of(connection)  # Before the clock starts: it may import `openai`.
                with (
                    connection.limited(hang_up, seconds=seconds),
                    send(**arguments, timeout=timeout) as response,
                ):
                    return _unless_error(read_json(response, most_bytes=most_bytes))
        except Exception as error:  # Also what an odd host name or proxy setting raises.
            failure = _failure(TimeoutError() if hang_up.timed_out else error, arguments, seconds)
        # Raised out here, so that no traceback carries the library's error and its address.
        raise Interrupted if hang_up.requested else failure

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = Connection(self._endpoint)
        try:
            yield connection
        finally:
            self._idle.append(connection)


def _encodable(data: Any) -> Any:
    """A lone surrogate, which a telnet client can send, has no UTF-8 form."""
    return json.loads(json.dumps(data, ensure_ascii=False).encode("utf-8", "replace"))


def _unless_error(data: Any) -> Any:
    """Some servers send their errors with status 200."""
    choices = data.get("choices") if isinstance(data, dict) else None
    for part in (data, *(choices[:1] if isinstance(choices, list) else ())):
        if isinstance(part, dict) and part.get("error"):
            raise ErrorResponse(part, status=200)
    return data


def _failure(error: BaseException, arguments: dict[str, Any], seconds: float) -> Failure:
    """Never in the library's words, which may hold the address."""
    if not isinstance(error, Failure | ErrorResponse | httpx2.HTTPError):
        error = error.__cause__ or error  # `openai` wraps what its HTTP client raises.
    if isinstance(error, Failure):
        return error
    if isinstance(error, ErrorResponse):
        return interpret(error, sent=_text_of(arguments))
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        hint = "check its certificate" if "SSL" in str(error) else "is the server running?"
        return Failure(Kind.OUTAGE, f"cannot connect ({hint})")
    if isinstance(error, httpx2.TimeoutException | TimeoutError):
        return Failure(Kind.TIMEOUT, f"timed out after {seconds:g} s")
    return BrokenConnection(Kind.OUTAGE, f"the connection broke ({type(error).__name__})")


def _text_of(data: Any) -> str:
    if isinstance(data, dict):
        data = list(data.values())
    return " ".join(map(_text_of, data)) if isinstance(data, list) else str(data)
