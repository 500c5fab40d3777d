"""Calls to one endpoint, in bounded time and size.

Chat and embeddings go through the `openai` package, as raw JSON both ways: servers add fields to
OpenAI's format and depart from it, and the package's typed layer is slow.
"""

import contextlib
import json
import os
import socket
import ssl
import threading
from base64 import b64encode
from collections import deque
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

import httpx2

from .endpoint import Endpoint
from .errors import BrokenConnection, ErrorResponse, Failure, Kind, interpret, unless_error
from .streams import OnText, joined

CONNECT_SECONDS = 3.0
MAX_BODY_BYTES = 16 * 2**20  # Lists of models and batches of vectors are large.
MAX_ERROR_BYTES = CHAT_BASE_BYTES = 2**18
CHAT_BYTES_PER_TOKEN = 64
STREAM_BYTES_PER_TOKEN = 1024

_importing = threading.Lock()


class Interrupted(Exception):
    """The request gave way to a reply, and should be made again."""


class Interruption:
    """Closes a request's socket from another thread: when called, or at the request's deadline."""

    def __init__(self) -> None:
        self.requested = self.timed_out = False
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


class Client:
    """Safe to share between threads. Each call returns JSON data or raises `Failure`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle: deque[_Connection] = deque()

    def chat(
        self,
        body: dict[str, Any],
        *,
        seconds: float,
        interruption: Interruption | None = None,
        on_text: OnText = None,
    ) -> Any:
        """Raises `Interrupted` if `interruption` is called meanwhile. A stream is joined."""
        load_openai()
        per_token = STREAM_BYTES_PER_TOKEN if body.get("stream") else CHAT_BYTES_PER_TOKEN
        most_bytes = CHAT_BASE_BYTES + per_token * cap_of(body)
        return self.request("/chat/completions", body, seconds, most_bytes, interruption, on_text)

    def embed(self, texts: list[str], *, seconds: float) -> Any:
        load_openai()
        body = {"model": self._endpoint.model, "input": texts, "encoding_format": "float"}
        return self.request("/embeddings", body, seconds)

    def request(
        self,
        route: str,
        body: dict[str, Any] | None,
        seconds: float,
        most_bytes: int = MAX_BODY_BYTES,
        interruption: Interruption | None = None,
        on_text: OnText = None,
    ) -> Any:
        """`route` is a path of OpenAI's, or the whole address of one that a server adds."""
        hang_up = interruption or Interruption()
        try:
            with self._connection() as connection:
                data = connection.send(route, body, seconds, most_bytes, hang_up, on_text)
            return unless_error(data)
        except Exception as error:  # Also what an odd host name or proxy setting raises.
            failure = _failure(TimeoutError() if hang_up.timed_out else error, body, seconds)
        # Raised out here, so that no traceback carries the library's error and its address.
        raise Interrupted if hang_up.requested else failure

    @contextlib.contextmanager
    def _connection(self) -> Iterator["_Connection"]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = _Connection(self._endpoint)
        try:
            yield connection
        finally:
            self._idle.append(connection)


class _Connection:
    """Kept alive, and used by one request at a time so that its socket is known."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._socket: socket.socket | None = None
        self._http = httpx2.Client(
            event_hooks={"request": [self._prepare], "response": [_raise_for_status]},
            limits=httpx2.Limits(max_connections=1),
            verify=_tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR")),
            # A proxy named in the environment cannot reach this machine's loopback.
            trust_env=not endpoint.is_on_loopback,
        )

    def send(
        self,
        route: str,
        body: Any,
        seconds: float,
        most_bytes: int,
        hang_up: Interruption,
        on_text: OnText,
    ) -> Any:
        # A lone surrogate, which a telnet client can send, has no UTF-8 form.
        content = body and json.dumps(body, ensure_ascii=False).encode(errors="replace")
        timeout = httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        # That timeout is for each read, so a server that trickles would never meet it.
        deadline = threading.Timer(seconds, hang_up.time_out)
        deadline.daemon = True
        self._hang_up = hang_up
        hang_up.attach(self._socket)
        deadline.start()
        try:
            with contextlib.closing(self._open(route, content, timeout)) as response:
                if "event-stream" in response.headers.get("content-type", ""):
                    return joined(_read_pieces(response, most_bytes), on_text)
                return json.loads(_read_text(response, most_bytes))
        finally:
            deadline.cancel()
            hang_up.attach(None)

    def _open(self, route: str, content: bytes | None, timeout: httpx2.Timeout) -> Any:
        if route.startswith("/"):
            options = {"timeout": timeout}
            return self._sdk.post(
                route, content=content, options=options, cast_to=httpx2.Response, stream=True
            )
        method = "POST" if content else "GET"
        request = self._http.build_request(method, route, content=content, timeout=timeout)
        return self._http.send(request, stream=True)

    @cached_property
    def _sdk(self) -> Any:
        return load_openai().OpenAI(
            base_url=self._endpoint.base_url,
            api_key="unused",  # `_prepare` sets the credentials.
            max_retries=0,
            http_client=self._http,
        )

    def _prepare(self, request: httpx2.Request) -> None:
        """Replace the headers, since `openai` takes some from OPENAI_ environment variables."""
        headers = {
            "Host": request.url.netloc.decode(),
            "Accept": "application/json",
            "User-Agent": "evennia-timmy",
        }
        if content := request.read():
            headers |= {"Content-Type": "application/json", "Content-Length": str(len(content))}
        key, address = self._endpoint.api_key, request.url
        if not (key.isascii() and key.isprintable()):
            raise Failure(Kind.OUTAGE, "its key holds characters that cannot be sent", status=401)
        if key:
            headers["Authorization"] = f"Bearer {key}"
        elif address.userinfo:
            pair = f"{address.username}:{address.password}".encode()
            headers["Authorization"] = f"Basic {b64encode(pair).decode()}"
        request.headers = httpx2.Headers(headers)
        request.extensions["trace"] = self._trace

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        """The `trace` extension is the one way to the socket before an answer comes."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            self._hang_up.attach(self._socket)


def cap_of(body: dict[str, Any]) -> int:
    return int(body.get("max_tokens") or body.get("max_completion_tokens") or 0)


@cache
def load_openai() -> Any:
    """The import takes a second, so it waits for the first call. Do it before a clock starts."""
    with _importing:
        import openai
    return openai


@cache
def _tls(*_certificate_settings: str | None) -> ssl.SSLContext:
    """Loading certificates is slow, so connections share them until those settings change."""
    return httpx2.create_ssl_context()


def _raise_for_status(response: httpx2.Response) -> None:
    """Runs before `openai` sees the response, which would read an error of any size."""
    if not response.is_success:
        text = _read_text(response, MAX_ERROR_BYTES).strip()
        raise ErrorResponse(text, response.status_code, response.headers.get("retry-after", ""))


def _read_text(response: httpx2.Response, most_bytes: int) -> str:
    return b"".join(_read_pieces(response, most_bytes)).decode("utf-8-sig", "replace")


def _read_pieces(response: httpx2.Response, most_bytes: int) -> Iterator[bytes]:
    too_large = Failure(Kind.BAD_ANSWER, "the answer is too large")
    if int(response.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    for piece in response.iter_bytes():
        if (most_bytes := most_bytes - len(piece)) < 0:
            raise too_large
        yield piece


def _failure(error: BaseException, sent: Any, seconds: float) -> Failure:
    """Never in the library's words, which may hold the address."""
    if not isinstance(error, Failure | ErrorResponse | httpx2.HTTPError):
        error = error.__cause__ or error  # `openai` wraps what its HTTP client raises.
    if isinstance(error, Failure):
        return error
    if isinstance(error, ErrorResponse):
        return interpret(error, sent=text_of(sent))
    if isinstance(error, json.JSONDecodeError | RecursionError):
        return Failure(Kind.BAD_ANSWER, "the answer is not JSON; check base_url")
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        hint = "check its certificate" if "SSL" in str(error) else "is the server running?"
        return Failure(Kind.OUTAGE, f"cannot connect ({hint})")
    if isinstance(error, httpx2.TimeoutException | TimeoutError):
        return Failure(Kind.TIMEOUT, f"timed out after {seconds:g} s")
    return BrokenConnection(Kind.OUTAGE, f"the connection broke ({type(error).__name__})")


def text_of(data: Any) -> str:
    """All the values in JSON data."""
    if isinstance(data, dict):
        data = list(data.values())
    return " ".join(map(text_of, data)) if isinstance(data, list) else str(data)
