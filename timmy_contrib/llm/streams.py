"""A streamed answer, joined into what the server would have sent in one piece."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .errors import BrokenConnection, Kind, unless_error

OnText = Callable[[str], None] | None


def joined(pieces: Iterable[bytes], on_text: OnText) -> dict[str, Any]:
    """`on_text` gets all the text so far, whenever it has grown."""
    message: dict[str, Any] = {"role": "assistant", "content": ""}
    tokens: list[Any] = []
    choice: dict[str, Any] = {"message": message, "logprobs": {"content": tokens}}
    whole: dict[str, Any] = {"choices": [choice]}
    for event in _events(pieces):
        whole |= {key: event[key] for key in ("usage", "timings") if event.get(key)}
        for part in (event.get("choices") or [])[:1]:
            choice |= {key: part[key] for key in part if key.endswith("reason") and part[key]}
            tokens += (part.get("logprobs") or {}).get("content") or ()
            delta = part.get("delta") or {}
            for key in ("content", "reasoning_content", "reasoning", "refusal"):
                message[key] = message.get(key, "") + text_in(delta.get(key))
            if on_text and delta.get("content"):
                on_text(message["content"])
    if "finish_reason" not in choice:
        raise BrokenConnection(Kind.OUTAGE, "the answer broke off")
    return whole


def text_in(content: Any) -> str:
    """Mistral sends a list of parts, with its thinking among them."""
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content or ""


def _events(pieces: Iterable[bytes]) -> Iterator[Any]:
    rest = b""
    for piece in pieces:
        *rows, rest = (rest + piece).split(b"\n")
        for row in rows:
            if row.startswith(b"data:") and row[5:].strip() not in (b"", b"[DONE]"):
                yield unless_error(json.loads(row[5:].decode(errors="replace")))
