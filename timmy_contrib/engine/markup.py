"""Showing text from players and models as it was typed."""

import re
from collections.abc import Iterable
from typing import Any

from django.conf import settings

from ..text.text import printable

_ZERO_WIDTH_SPACE = "\u200b"
# With these options Evennia reads markup twice, or looks for links after removing colour.
_REREADING_OPTIONS = ("SCREENREADER", "NOCOLOR", "MXP")
_ESCAPED = re.compile(r"\|\|(?:\u200b|\|n(?=l))?|\{\{")


def escape(text: str, readers: Iterable[Any]) -> str:
    """`readers` are the characters who will see it."""
    text = printable(text).replace("{", "{{")
    if functions := _function_syntax():
        text = re.sub(functions, lambda found: settings.FUNCPARSER_ESCAPE_CHAR + found[0], text)
    if "|" not in text:
        return text
    if any(_rereads(reader) for reader in readers):
        return text.replace("|", "||" + _ZERO_WIDTH_SPACE)
    # Links are found after `||` has become `|`, so a colour reset has to part their tags.
    return re.sub(r"\|(l?)", lambda found: "|||nl" if found[1] else "||", text)


def unescape(text: str) -> str:
    if functions := _function_syntax():
        text = re.sub(functions, lambda found: found[0][1:], text)
    return _ESCAPED.sub(lambda found: found[0][0], text)


def _function_syntax() -> str | None:
    """Where a game runs `$functions` in all output. Its parser eats one backslash from a run."""
    if not settings.FUNCPARSER_PARSE_OUTGOING_MESSAGES_ENABLED:
        return None
    start, backslash = map(
        re.escape, (settings.FUNCPARSER_START_CHAR, settings.FUNCPARSER_ESCAPE_CHAR)
    )
    return f"{backslash}+{start}?|{start}"


def _rereads(reader: Any) -> bool:
    return any(
        session.protocol_flags.get(option)
        for session in reader.sessions.all()
        for option in _REREADING_OPTIONS
    )
