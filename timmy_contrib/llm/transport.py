"""JSON over HTTP to one endpoint, in bounded time and size."""

import contextlib
import json
import re
import threading
import time
from typing import Any
from urllib.parse import urlsplit

from ..agent.text import ELLIPSIS, one_line
from .endpoint import Endpoint
from .failures import Failure, refusal
from .interruption import Interrupted, Interruption

CONNECT_SECONDS = 3.0
MAX_BODY_BYTES = 16 * 2**20
MAX_REASON_CHARACTERS = 240

_PLAIN_HEADERS = (
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
)
_ADDRESS_OR_KEY = re.compile(
    r"https?://\S+|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\bsk-[\w*.-]+|\S*\*{3}\S*|(?<=Bearer )\S+"
)


class Transport:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._address = urlsplit(endpoint.base_url)
        self._lock = threading.Lock()
        self._clients: dict[bool, Any] = {}
        self._sending = threading.local()

    def request(
        self,
        url: str,
        body: dict[str, Any] | None = None,
        *,
        seconds: float,
        interruption: Interruption | None = None,
    ) -> Any:
        """POST the body, or GET without one. Raises `Failure` or `Interrupted`."""
        # Importing this takes a second, which a game that is starting should not pay.
        import openai

        self._sending.interruption = interruption
        try:
            # An interruption can find the socket only of a new connection.
            return _send(self._client(keep_alive=not interruption), url, body, seconds=seconds)
        except openai.APIStatusError as error:
            wait = error.response.headers.get("retry-after", "")
            failure = refusal(error.body, status=error.status_code, retry_after=wait)
        except Exception as error:  # Also what an odd host name or proxy setting raises.
            cause = error.__cause__ if isinstance(error, openai.OpenAIError) else None
            failure = _no_answer(cause or error, seconds=seconds)
        # Raised out here, so that no traceback carries the client's error and its address.
        raise Interrupted if interruption and interruption.requested else failure

    def scrub(self, reason: str) -> str:
        """Fit for a log or a page: short, on one line, with no key and no address."""
        address = self._address
        for secret in (self._endpoint.api_key, address.password, address.netloc):
            if secret:
                reason = reason.replace(secret, "[hidden]")
        reason = re.sub(rf"\b{re.escape(address.hostname or '')}\b", "[hidden]", reason[:2000])
        reason = one_line(_ADDRESS_OR_KEY.sub("[hidden]", reason))
        too_long = len(reason) > MAX_REASON_CHARACTERS
        return reason[:MAX_REASON_CHARACTERS] + ELLIPSIS if too_long else reason

    def _client(self, *, keep_alive: bool) -> Any:
        import httpx2
        import openai

        with self._lock:
            if keep_alive not in self._clients:
                http_client = openai.DefaultHttpxClient(
                    event_hooks={"request": [self._authorize, self._trace]},
                    follow_redirects=False,
                    limits=httpx2.Limits(max_keepalive_connections=None if keep_alive else 0),
                    # A proxy named in the environment cannot reach this machine's loopback.
                    trust_env=self._address.hostname not in ("localhost", "127.0.0.1", "::1"),
                )
                self._clients[keep_alive] = openai.OpenAI(
                    base_url=self._endpoint.base_url,
                    api_key="unused",
                    max_retries=0,
                    http_client=http_client,
                )
            return self._clients[keep_alive]

    def _trace(self, request: Any) -> None:
        if self._sending.interruption:
            request.extensions["trace"] = self._sending.interruption.trace

    def _authorize(self, request: Any) -> None:
        """The client adds credentials from OPENAI_* variables. Send the endpoint's own alone."""
        key = self._endpoint.api_key
        if not (key.isascii() and key.isprintable()):
            raise Failure("its key holds characters that cannot be sent", status=401)
        for name in list(request.headers):
            basic_login = name == "authorization" and self._address.username
            if name not in _PLAIN_HEADERS and not basic_login:
                del request.headers[name]
        if request.method == "POST":
            request.headers["Content-Type"] = "application/json"
        if key:
            request.headers["Authorization"] = f"Bearer {key}"


def _send(client: Any, url: str, body: dict[str, Any] | None, *, seconds: float) -> Any:
    import httpx2

    deadline = time.monotonic() + seconds
    options = {"timeout": httpx2.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))}
    # The client's typed methods spend milliseconds on validating each message.
    raw = {"cast_to": httpx2.Response, "stream": True, "options": options}
    if body is None:
        response = client.get(url, **raw)
    else:
        content = json.dumps(body, ensure_ascii=False).encode("utf-8", "replace")
        response = client.post(url, content=content, **raw)
    with contextlib.closing(response):
        return _read(response, deadline=deadline)


def _read(response: Any, *, deadline: float) -> Any:
    data = bytearray()
    # The client's timeout is for each read, and some gateways send spaces while they wait.
    for chunk in response.iter_bytes():
        data += chunk
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(data) > MAX_BODY_BYTES:
            raise Failure("the answer is too large", status=200)
    try:
        return json.loads(data.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        raise Failure("the answer is not JSON; check base_url", status=200) from None


def _no_answer(cause: BaseException, *, seconds: float) -> Failure:
    """In our own words, since the client's may hold the address."""
    import httpx2

    if isinstance(cause, Failure):
        return cause
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout):
        hint = "check its certificate" if "SSL" in str(cause) else "is the server running?"
        return Failure(f"cannot connect ({hint})")
    if isinstance(cause, httpx2.TimeoutException | TimeoutError):
        return Failure(f"timed out after {seconds:g} s")
    # A server may close an idle connection just as it is used again.
    return Failure(f"the connection broke ({type(cause).__name__})", retry_after=0.0)
