"""Making text from players and models harmless, and short enough."""

import re
from collections.abc import Callable

Counter = Callable[[str], int]  # counts a text's tokens

ELLIPSIS = "…"

_ANSI_SEQUENCE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Control bytes, lone surrogates and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")
# Servers read these as a chat template's own tokens, even inside a message.
_TEMPLATE_TOKEN = re.compile(
    r"<(?=[|｜]|/?(?:s|bos|eos|think|start_of_turn|end_of_turn|tool_call|tool_response|<SYS>)>)"
    r"|\[(?=/?(?:INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS)\])"
)


def printable(text: str) -> str:
    """Text that any database can store and any terminal can show."""
    return text if text.isprintable() else _UNPRINTABLE.sub("", _ANSI_SEQUENCE.sub("", text))


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def defuse(text: str) -> str:
    """Break up template tokens, so that the text cannot open a role of its own."""
    text = printable(text)
    return _TEMPLATE_TOKEN.sub(r"\g<0> ", text) if "<" in text or "[" in text else text


def for_model(text: str) -> str:
    return defuse(one_line(text))


def clip(text: str, *, max_tokens: int, count: Counter) -> str:
    """The text, or as much of its start as fits together with an ellipsis."""
    if count(text) <= max_tokens:
        return text
    best, fits, too_long = "", 0, len(text)
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        candidate = text[:middle].rstrip() + ELLIPSIS
        if count(candidate) <= max_tokens:
            best, fits = candidate, middle
        else:
            too_long = middle
    return best


def whole_rows(text: str, *, max_tokens: int, count: Counter) -> str:
    """As many of its first rows as fit. Half a row could say the opposite of the whole."""
    kept = clip(text, max_tokens=max_tokens, count=count)
    return text if kept == text else kept.rpartition("\n")[0]
