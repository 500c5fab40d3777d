"""What a server's refusal means. Each server words it in its own way."""

import json
import re
from typing import Any

_OVERFLOW = re.compile(
    r"exceed_context_size|context_length_exceeded|maximum (context|model|prompt) length"
    r"|context (length|size|window)\b.{0,80}(exceed|not enough)|prompt is too long"
    r"|(exceeds?|greater than|longer than).{0,40}context (length|size|window|limit)",
    re.IGNORECASE,
)
_WINDOW = re.compile(
    r"(?:\bn_ctx\W{1,4}|maximum (?:context|model|prompt) length (?:is|of) "
    r"|context (?:length|size|window) (?:of only |is only |of |\()|limit of |tokens > )(\d{3,9})",
    re.IGNORECASE,
)


class Failure(Exception):
    """One request failed. `reason` adds the server's `words`, so scrub it before it is shown."""

    def __init__(
        self,
        cause: str,
        *,
        words: str = "",
        status: int = 0,
        details: str = "",
        retry_after: float | None = None,
    ) -> None:
        super().__init__()
        self.cause = cause
        self.reason = f"{cause}: {words}" if words else cause
        self.status = status  # 0: nothing came back.
        self.details = details or self.reason
        self.retry_after = retry_after  # Seconds, where trying again may help.

    @property
    def is_overflow(self) -> bool:
        return self.status != 429 and bool(_OVERFLOW.search(self.details))

    @property
    def stated_window(self) -> int | None:
        return int(match[1]) if (match := _WINDOW.search(self.details)) else None

    @property
    def is_outage(self) -> bool:
        """Whether any other request would have failed too."""
        return self.status not in (200, 400, 413, 422) and not self.is_overflow


def refusal(body: Any, *, status: int, retry_after: str = "") -> Failure:
    """From an error's body: flat or nested JSON, or plain text."""
    error = (body.get("error") or body) if isinstance(body, dict) else body
    message = error
    if isinstance(error, dict):
        message = error.get("message") or error.get("detail") or ""
        code = error.get("code")
        if status == 200 and isinstance(code, int) and 400 <= code < 600:
            status = code
    wait = None
    if status in (429, 502, 503, 529):
        wait = float(retry_after) if retry_after.isdecimal() else 0.5
    return Failure(
        f"HTTP {status}",
        words=str(message or "no reason given"),
        status=status,
        details=json.dumps(body, ensure_ascii=False),
        retry_after=wait,
    )
