"""The ways in which a request can fail, and reading a server's error as one of them."""

import contextlib
import html
import json
import re
import time
from collections.abc import Iterator
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

from ..text.text import ELLIPSIS, one_line
from .endpoint import MIN_WINDOW, Endpoint

MAX_MESSAGE_CHARS = 4000
MAX_REASON_CHARS = 240
QUOTED_WORDS = 3  # This many in a row that the request also had are taken for a quotation.

_CONTENT_CODES = {"content_filter", "content_policy_violation", "invalid_prompt", "refusal"}
_WINDOW_CODES = {"exceed_context_size_error", "context_length_exceeded"}
_OVERFLOW = re.compile(
    r"maximum (context|model|prompt) length|prompt is too long"
    r"|context (length|size|window)\b.{0,80}(exceed|not enough)|context length is only"
    r"|(exceeds?|greater than|longer than).{0,40}"
    r"(context (length|size|window|limit)|maximum number of tokens)"
)
_WINDOW = re.compile(
    r"(?:\bn_ctx\W{1,4}|maximum (?:context|model|prompt) length (?:is|of) |tokens allowed \(?"
    r"|context (?:length|size|window) (?:of only |is only |of |\()|limit of |tokens > )(\d{3,9})"
)
# A limit for each minute that one request exceeds by itself is in effect a window.
_OVER_THE_LIMIT = re.compile(r"limit (\d{3,9}), requested \d")
_NO_ROOM = re.compile("could not finish the message")
_BAD_CALL = re.compile("tool_use_failed|failed_generation|failed to parse|parsing tool call")
# llama.cpp refuses a parameter with a 500, and OpenRouter with a 404.
_UNSUPPORTED = re.compile("support|requires|roles")
_PAGE = re.compile(r"<(?:!doctype|html|head|body)\b.*", re.DOTALL | re.IGNORECASE)
_TITLE = re.compile(r"<(?:title|h1)\b[^<>]*>\s*([^<\s][^<]*)", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_ADDRESS_OR_KEY = re.compile(
    r"https?://\S+|\b\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?|\bsk-[\w*.-]+|\S*\*{3}\S*|(?<=Bearer )\S+"
)


class Kind(StrEnum):
    OUTAGE = "outage"  # unreachable, broken, or refusing the key
    TIMEOUT = "timeout"
    RATE_LIMIT = "rate limit"
    WINDOW = "window"  # the request was too long
    CROWDED = "crowded"  # it would have fitted, but for other requests in the same window
    PARAMETER = "refused parameter"  # also any refusal that is not yet explained
    CONTENT = "refused content"
    NO_ROOM = "no room to answer"  # thinking used up the cap
    BAD_CALL = "unreadable tool call"  # the server could not parse what the model wrote
    BAD_ANSWER = "unusable answer"


class Failure(Exception):
    """One request failed.

    `reason` adds all that the server said, so scrub it before it is shown. `own_words` leaves out
    what the server quoted from the request, and is the only text that decisions may rest on.
    """

    def __init__(
        self,
        kind: Kind,
        cause: str,
        *,
        said: str = "",
        own_words: str = "",
        status: int = 0,
        retry_after: float | None = None,
        stated_window: int | None = None,
    ) -> None:
        super().__init__()
        self.kind = kind
        self.cause = cause
        self.reason = f"{cause}: {said}" if said else cause
        self.own_words = own_words
        self.status = status  # 0: no error status came back.
        self.retry_after = retry_after  # Seconds, if the server named a time.
        self.stated_window = stated_window

    @property
    def affects_all(self) -> bool:
        """Whether any other request would have failed too."""
        return self.kind in (Kind.OUTAGE, Kind.TIMEOUT, Kind.RATE_LIMIT)


class BrokenConnection(Failure):
    """A server may close an idle connection just as it is used again, so one retry is free."""


class ErrorResponse(Exception):
    """An error as it came: `body` is JSON data or text."""

    def __init__(self, body: Any, status: int, retry_after: str = "") -> None:
        super().__init__()
        self.body, self.status, self.retry_after = body, status, retry_after


def unless_error(data: Any) -> Any:
    """Some servers send their errors with status 200."""
    choices = data.get("choices") if isinstance(data, dict) else None
    for part in (data, *(choices[:1] if isinstance(choices, list) else ())):
        if isinstance(part, dict) and part.get("error"):
            raise ErrorResponse(part, 200)
    return data


def interpret(response: ErrorResponse, *, sent: str) -> Failure:
    """`sent` is the text of the request, which a server may quote and a player may have written."""
    errors = list(_errors(response.body))
    status = response.status
    if status == 200:
        codes = (error.get("code") for error in errors)
        status = next((code for code in codes if type(code) is int and 400 <= code < 600), 200)
    messages = [text[:MAX_MESSAGE_CHARS] for error in errors if (text := _message(error))]
    labels = {str(e[key]).lower() for e in errors for key in ("code", "type", "param") if key in e}
    phrases = _phrases(_WORD.findall(sent.lower()))
    words = " ".join([*(_unquoted(text.lower(), phrases) for text in messages), *sorted(labels)])
    flagged = labels & _CONTENT_CODES or any("flagged_input" in _metadata(e) for e in errors)
    kind = Kind.CONTENT if flagged else _kind(status, labels, words)
    return Failure(
        kind,
        f"HTTP {status}",
        said=": ".join(messages) or "no reason given",
        own_words=words,
        status=status,
        retry_after=_seconds(response.retry_after or _retry_delay(errors)),
        stated_window=_stated_window(errors, words) if kind is Kind.WINDOW else None,
    )


def scrub(reason: str, endpoint: Endpoint) -> str:
    """Fit for a log or a page: short, on one line, with no key and no address."""
    address = urlsplit(endpoint.base_url)
    for secret in (endpoint.api_key, address.password, address.netloc):
        if secret:
            reason = reason.replace(secret, "[hidden]")
    reason = re.sub(rf"\b{re.escape(address.hostname or '')}\b", "[hidden]", reason[:2000])
    reason = one_line(_ADDRESS_OR_KEY.sub("[hidden]", reason))
    return reason[:MAX_REASON_CHARS] + ELLIPSIS if len(reason) > MAX_REASON_CHARS else reason


def _kind(status: int, labels: set[str], words: str) -> Kind:
    if status == 413 or labels & _WINDOW_CODES or _OVER_THE_LIMIT.search(words):
        return Kind.WINDOW
    if status == 429:
        return Kind.OUTAGE if "insufficient_quota" in labels else Kind.RATE_LIMIT
    # These come first, since the rest of such a message is the model's own text.
    if _BAD_CALL.search(words):
        return Kind.BAD_CALL
    if _NO_ROOM.search(words):
        return Kind.NO_ROOM
    if _OVERFLOW.search(words):
        return Kind.WINDOW
    if status in (400, 403, 422) or (status in (404, 500, 501) and _UNSUPPORTED.search(words)):
        return Kind.PARAMETER
    return Kind.BAD_ANSWER if status == 200 else Kind.OUTAGE


def _errors(body: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    """The error and the causes within it, outermost first."""
    if depth > 5 or not body:
        return
    if isinstance(body, str):
        with contextlib.suppress(ValueError, RecursionError):
            body = json.loads(body)
    if isinstance(body, list):  # Gemini
        yield from _errors(body[0] if body else None, depth + 1)
    elif not isinstance(body, dict):
        yield {"message": str(body)}
    elif body.get("error"):
        yield from _errors(body["error"], depth + 1)
    else:
        yield body
        yield from _errors(_metadata(body).get("raw"), depth + 1)  # OpenRouter


def _metadata(error: dict[str, Any]) -> dict[str, Any]:
    return found if isinstance(found := error.get("metadata"), dict) else {}


def _message(error: dict[str, Any]) -> str:
    message = error.get("message") or error.get("detail") or ""
    if isinstance(message, dict):
        message = message.get("detail") or message
    if isinstance(message, list):  # pydantic's faults, whose "input" is the request
        faults = (fault for fault in message if isinstance(fault, dict))
        return "; ".join(f"{fault.get('loc')} {fault.get('msg')}" for fault in faults)
    return _PAGE.sub(_page_title, str(message))


def _page_title(page: re.Match[str]) -> str:
    """All that is kept of a proxy's error page."""
    title = _TITLE.search(page[0][:MAX_MESSAGE_CHARS])
    return html.unescape(title[1]) if title else "a web page"


def _phrases(words: list[str]) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(QUOTED_WORDS)), strict=False))


def _unquoted(message: str, sent: set[tuple[str, ...]]) -> str:
    found = list(_WORD.finditer(message))
    kept = list(message)
    for start in range(len(found)):
        run = found[start : start + QUOTED_WORDS]
        if tuple(word[0] for word in run) in sent:
            begin, end = run[0].start(), run[-1].end()
            kept[begin:end] = " " * (end - begin)
    return "".join(kept)


def _stated_window(errors: list[dict[str, Any]], words: str) -> int | None:
    figures = [error.get("n_ctx") for error in errors]
    figures += [int(m[1]) for rule in (_OVER_THE_LIMIT, _WINDOW) if (m := rule.search(words))]
    return next((n for n in figures if type(n) is int and n >= MIN_WINDOW), None)


def _retry_delay(errors: list[dict[str, Any]]) -> str:
    """Google names the wait among an error's details, as "34s"."""
    details = (each for e in errors if isinstance(e.get("details"), list) for each in e["details"])
    delays = (each.get("retryDelay") for each in details if isinstance(each, dict))
    return str(next(filter(None, delays), "")).removesuffix("s")


def _seconds(value: str) -> float | None:
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except (ValueError, OverflowError):
            return None
    return max(0.0, seconds)
