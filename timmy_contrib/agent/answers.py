"""Reading what a model answered."""

import json
import re
from typing import Any

import json_repair

from .chat import ModelError

_MAX_REPAIRED_CHARS = 20_000
# A bracket that opens JSON, unlike the one in "Sure [smiles]".
_START = re.compile(r"""\{\s*(?:["'}]|\w+\s*:)|\[\s*(?:["'{\[\]\d-]|true|false|null)""")
_UNFINISHED_STRING = re.compile(r'((?:[^"]|"(?:[^"\\]|\\.)*+")*+)".*', re.DOTALL)
_DANGLING = re.compile(r'(?:(?<=[{,])\s*"[^"]*"\s*:\s*[\w.-]*|(?<=[\[,])\s*[\w.-]+)\s*$')
_ERROR_TEXT = re.compile(
    r"""\W{0,3}(?:(?:api |http |server |upstream |proxy )?error\b\s*(?:[:"\]\d-]|code|$)"""
    r"|an? (?:\w+ )?error (?:has )?occurred|(?:http\S* )?[45]\d\d\W+(?:bad|internal|service|gateway"
    r"|too many|unauth|forbidden|not found)|internal server error|service unavailable|bad gateway"
    r"|rate limit|too many requests|request timed out|traceback \(most|!doctype|html\b"
    r"|(?:the )?(?:model|server) is (?:currently )?(?:overloaded|loading|busy|unavailable)"
    r"|you (?:have )?exceeded your|(?:invalid|incorrect) api key)",
    re.IGNORECASE,
)


def is_error_text(text: str) -> bool:
    """Some proxies report a failure as if it were the model's answer."""
    return bool(_ERROR_TEXT.match(text.strip()))


def read_json(text: str) -> dict[str, Any] | list[Any]:
    """The first object or array in the text, which may be wrapped in prose or cut short.

    A value that was cut in the middle is left out. Raises `ModelError` if nothing can be read,
    because an unreadable answer must not pass for an empty one.
    """
    if start := _START.search(text):
        rest = text[start.start() :]
        try:
            value: dict[str, Any] | list[Any] = json.JSONDecoder().raw_decode(rest)[0]
        except (ValueError, RecursionError):
            if repaired := _repair(rest.partition("```")[0][:_MAX_REPAIRED_CHARS]):
                return repaired
        else:
            return value
    raise ModelError.quoting("The model's answer holds no readable JSON", repr(text[:80]))


def _repair(text: str) -> dict[str, Any] | list[Any] | None:
    if unfinished := _UNFINISHED_STRING.fullmatch(text):
        text = unfinished[1]
    try:
        value = json_repair.loads(_DANGLING.sub("", text))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict | list) and _holds_something(value) else None


def _holds_something(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(_holds_something, value)) if isinstance(value, list) else value != ""
