"""Calls to one endpoint, in bounded time and size.

Chat and embeddings go through the `openai` package. Answers are read as raw JSON, because servers
add fields to OpenAI's format and depart from it.
"""

import contextlib
import json
import os
import re
import socket
import ssl
import threading
from base64 import b64encode
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property
from typing import Any
from urllib.parse import urlsplit

import httpx2

from ..text.text import ELLIPSIS, one_line
from .endpoint import Endpoint
from .errors import BrokenConnection, ErrorResponse, Failure, Kind, interpret


class Interrupted(Exception):
    """The request gave way to a reply, and should be made again."""


class Interruption:
    """llama.cpp drops a request whose client has gone, and keeps what it had read in its cache."""

    def __init__(self) -> None:
        self.requested = False
        self.timed_out = False
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    def __call__(self) -> None:
        self.requested = True
        self._hang_up_if_due()

    def time_out(self) -> None:
        self.timed_out = True
        self._hang_up_if_due()

    def attach(self, connected: socket.socket | None) -> None:
        """Give None when the request ends, since the next one will use the same socket."""
        with self._lock:
            self._socket = connected
        self._hang_up_if_due()

    def _hang_up_if_due(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._socket and (self.requested or self.timed_out):
                # Not a TLS socket's own method, which drops the encryption before it shuts.
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)


MAX_ERROR_BYTES = 2**18

_HEADERS = {"Accept": "application/json", "User-Agent": "evennia-timmy"}
_RAW_RESPONSE = "X-Stainless-Raw-Response"  # `openai` reads this back from its own request.
_importing = threading.Lock()


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._socket: socket.socket | None = None
        self._hang_up = Interruption()
        self.http = httpx2.Client(
            event_hooks={"request": [self._prepare], "response": [_raise_for_status]},
            limits=httpx2.Limits(max_connections=1),
            verify=_tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
            # A proxy named in the environment cannot reach this machine's loopback.
            trust_env=not endpoint.is_on_loopback,
        )

    @cached_property
    def sdk(self) -> Any:
        return load_openai().OpenAI(
            base_url=self._endpoint.base_url,
            api_key="unused",  # `_prepare` sets the credentials.
            max_retries=0,
            http_client=self.http,
        )

    @contextmanager
    def limited(self, hang_up: Interruption, *, seconds: float) -> Iterator[None]:
        """The library's timeout is for each read, so a server that trickles would never meet it."""
        timer = threading.Timer(seconds, hang_up.time_out)
        timer.daemon = True
        self._hang_up = hang_up
        hang_up.attach(self._socket)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            hang_up.attach(None)

    def _prepare(self, request: httpx2.Request) -> None:
        """Replace the headers, since `openai` takes some from OPENAI_ environment variables."""
        headers = {"Host": request.url.netloc.decode(), **_HEADERS, **self._credentials()}
        if content := request.read():
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
        if _RAW_RESPONSE in request.headers:
            headers[_RAW_RESPONSE] = "stream"
        request.headers = httpx2.Headers(headers)
        request.extensions["trace"] = self._trace

    def _credentials(self) -> dict[str, str]:
        key, address = self._endpoint.api_key, httpx2.URL(self._endpoint.base_url)
        if not (key.isascii() and key.isprintable()):
            raise Failure(Kind.OUTAGE, "its key holds characters that cannot be sent", status=401)
        if key:
            return {"Authorization": f"Bearer {key}"}
        if address.userinfo:
            pair = f"{address.username}:{address.password}".encode()
            return {"Authorization": f"Basic {b64encode(pair).decode()}"}
        return {}

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        """The `trace` extension is the one way to the socket before an answer comes."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            self._hang_up.attach(self._socket)


@cache
def load_openai() -> Any:
    """The import takes a second, so it waits for the first call, which is on a worker thread."""
    with _importing:
        import openai.resources.chat
        import openai.resources.embeddings
    return openai


@cache
def _tls(*_certificate_settings: str | None) -> ssl.SSLContext:
    """Loading certificates is slow, so connections share them until those settings change."""
    return httpx2.create_ssl_context()


def read_json(response: Any, *, most_bytes: int) -> Any:
    try:
        return json.loads(_read_text(response, most_bytes=most_bytes))
    except (ValueError, RecursionError):
        raise Failure(Kind.BAD_ANSWER, "the answer is not JSON; check base_url") from None


def _raise_for_status(response: httpx2.Response) -> None:
    """Runs before `openai` sees the response, which would read an error of any size."""
    if response.is_success:
        return
    text = _read_text(response, most_bytes=MAX_ERROR_BYTES).strip()
    raise ErrorResponse(text, status=response.status_code, headers=response.headers)


def _read_text(response: Any, *, most_bytes: int) -> str:
    too_large = Failure(Kind.BAD_ANSWER, "the answer is too large")
    if int(response.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > most_bytes:
            raise too_large
    return data.decode("utf-8-sig", "replace")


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


def cap_of(body: dict[str, Any]) -> int:
    return int(body.get("max_tokens") or body.get("max_completion_tokens") or 0)
