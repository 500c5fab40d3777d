"""Reading the messages of a chat log."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..agent.lines import Role
from ..llm.answer import without_thinking
from ..memory.context import NAME_CHARS
from ..text.text import one_line, printable
from . import chat_shapes
from .dates import DateReader
from .textfiles import fields_of

UNNAMED_PLAYER = "Player"
NO_RESULT = "(no result was recorded)"
MAX_MESSAGE_CHARS = 100_000

_ROLES = {
    **dict.fromkeys(("user", "human"), Role.PLAYER),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "chatgpt", "bard", "bing"), Role.NPC),
    **dict.fromkeys(("system", "developer", chat_shapes.NARRATOR), Role.EVENT),
    **dict.fromkeys(("tool", "function", "observation"), Role.TOOL),
}
_DATE_KEYS = (
    "timestamp",
    "created_at",
    "createdat",
    "create_time",
    "created",
    "at",
    "date",
    "time",
)


@dataclass
class Said:
    role: Role
    text: str
    at: datetime | None
    name: str = ""  # the speaker's, or the tool's
    arguments: str = ""


class MessageReader:
    def __init__(self, dates: DateReader) -> None:
        self.dates = dates
        self.said: list[Said] = []
        self.opening: list[str] = []  # the system messages before anyone spoke
        self.empty = self.hidden = 0
        self.character = ""  # whom the file says that it is a chat with
        self._open_calls: list[tuple[Any, Said]] = []

    def add(self, value: Any) -> None:
        """Raises `ValueError`."""
        message = fields_of(value)
        if chat_shapes.is_header(message):
            self.character = _name(message.get("character_name"))
        elif (plain := chat_shapes.as_openai(message)) is None:
            self.hidden += 1
        else:
            self._add(plain)

    def _add(self, message: dict[str, Any]) -> None:
        role = _ROLES.get(written_role := str(message.get("role")).strip().lower())
        if role is None:
            given = f", not {message['role']!r:.30}" if "role" in message else ""
            raise ValueError(f'a message needs a "role": user, assistant, system or tool{given}.')
        calls = message.get("tool_calls") or message.get("function_call") or []
        if not calls and "content" not in message:
            raise ValueError('a message needs "content".')
        text = _bounded(_text(message.get("content")) or _text(message.get("refusal")))
        if role is Role.NPC:
            text = without_thinking(text)
        is_prompt = role is Role.EVENT and written_role != chat_shapes.NARRATOR
        written = next((message[key] for key in _DATE_KEYS if message.get(key)), None)
        at = self.dates.read(written) if written else None
        name = _name(message.get("name"))
        if role is Role.TOOL:
            self._add_result(message.get("tool_call_id"), Said(role, text or "Done.", at, name))
        elif not text:
            self.empty += not calls
        elif is_prompt and (not self.said or text in self.opening):
            self.opening += [text] * (text not in self.opening)
        else:
            unnamed = UNNAMED_PLAYER if role is Role.PLAYER else ""
            self.said.append(Said(role, text, at, name or unnamed))
        for call in calls if isinstance(calls, list) else [calls]:
            self._add_call(fields_of(call), at)

    def _add_call(self, call: dict[str, Any], at: datetime | None) -> None:
        function = fields_of(call.get("function", call))
        arguments = function.get("arguments") or "{}"
        if not isinstance(arguments, str):
            arguments = json.dumps(arguments, ensure_ascii=False)
        said = Said(Role.TOOL, NO_RESULT, at, _name(function.get("name")), _bounded(arguments))
        self.said.append(said)
        self._open_calls = [*self._open_calls[-100:], (call.get("id"), said)]

    def _add_result(self, call_id: Any, result: Said) -> None:
        """A call and its result are one line of the archive."""
        for position, (open_id, call) in enumerate(self._open_calls):
            if open_id == call_id or (call_id is None and result.name in ("", call.name)):
                call.text = result.text
                del self._open_calls[position]
                return
        self.said.append(result)


def _name(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError('"name" must be text.')
    return "" if value is None else one_line(str(value))[:NAME_CHARS]


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_part, content)))
    return _part(content)


def _part(part: Any) -> str:
    if not isinstance(part, dict):
        return "" if part is None else printable(str(part)).strip()
    kind = part.get("type")
    if kind in ("thinking", "reasoning", "redacted_thinking"):
        return ""
    text = part.get("text", part.get("refusal"))
    if isinstance(text, dict):
        text = text.get("value")
    if not isinstance(text, str):
        # Images and sound are marked. A tool's result may be any object.
        text = f"({kind:.40})" if isinstance(kind, str) else json.dumps(part, ensure_ascii=False)
    return printable(text).strip()


def _bounded(text: str) -> str:
    if len(text) > MAX_MESSAGE_CHARS:
        raise ValueError(f"a message holds at most {MAX_MESSAGE_CHARS:,} characters.")
    return text
