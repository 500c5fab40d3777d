"""Reading the messages and dates of a chat log: OpenAI's, ShareGPT's or SillyTavern's."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from dateutil import parser
from django.utils import timezone
from pydantic import BaseModel

from ..agent.lines import Role
from ..llm.messages import without_thinking
from ..memory.context import NAME_CHARS
from ..text.text import one_line, printable
from .textfiles import fields_of

_EXAMPLE = "Write it as 2025-03-31T14:00:00Z."
_NUMBER = re.compile(r"[0-9]{9,20}(\.[0-9]+)?")
# Unix times from 1973 on. Smaller numbers are more likely a spreadsheet's, or a year.
_LEAST_SECONDS, _MOST_SECONDS = 1e8, 1e10
# SillyTavern's: 2024-7-12@01h31m37s, with spaces and milliseconds in some versions.
_TAVERN = re.compile(r"(\d{4}-\d\d?-\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d{1,3}ms)?")
_UNLIKE_DAYS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001

LIST_KEYS = ("messages", "conversations", "conversation")  # under which an object holds messages
NARRATOR = "narrator"  # the role of an event, which unlike "system" is never the persona
_TAVERNS_OWN_NAMES = ("SillyTavern System", "System", "Note")

UNNAMED_PLAYER = "Player"
NO_RESULT = "(no result was recorded)"
MAX_MESSAGE_CHARS = 100_000

_ROLES = {
    **dict.fromkeys(("user", "human"), Role.PLAYER),
    **dict.fromkeys(("assistant", "ai", "model", "gpt", "chatgpt", "bard", "bing"), Role.NPC),
    **dict.fromkeys(("system", "developer", NARRATOR), Role.EVENT),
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
class DateReader:
    order: str | None = None  # "dmy" or "mdy"
    zoneless: int = 0  # how many were taken to be in the game's time zone

    def read(self, value: Any) -> datetime:
        """Raises `ValueError`."""
        try:
            at = self._parse(value)
            if timezone.is_naive(at):
                self.zoneless += 1
                at = timezone.make_aware(at)
            timezone.localtime(at)  # It has to be showable, too.
            return at.astimezone(UTC)
        except (OverflowError, parser.ParserError) as error:
            raise ValueError(f"{value!r:.60} is not a date. {_EXAMPLE}") from error

    def _parse(self, value: Any) -> datetime:
        if type(value) in (int, float):
            return _from_unix(value)
        if not isinstance(value, str) or len(value) > 100:
            raise parser.ParserError("not text")
        text = _TAVERN.sub(r"\1 \2:\3:\4", " ".join(value.split()))
        if _NUMBER.fullmatch(text):
            return _from_unix(float(text))
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._from_words(text)

    def _from_words(self, text: str) -> datetime:
        # dateutil takes GMT+2 the POSIX way, as two hours behind.
        plain = re.sub(r"(?:GMT|UTC) ?(?=[+-][0-9])| \([A-Za-z ]+\)$", " ", text)
        month_first, again = (_dateutil(plain, default=day) for day in _UNLIKE_DAYS)
        if month_first != again or f"{month_first.year:04}" not in text:
            raise ValueError(f"{text!r} needs a day, a month and a four-digit year. {_EXAMPLE}")
        if re.match("[0-9]{4}", text):
            return month_first
        day_first = _dateutil(plain, dayfirst=True)
        if day_first != month_first and self.order is None:
            raise ValueError(
                f"{text!r} could be {day_first:%d %B} or {month_first:%d %B}. "
                "Say which with --date-order dmy or --date-order mdy."
            )
        return day_first if self.order == "dmy" else month_first


def _dateutil(text: str, **options: Any) -> datetime:
    def zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise ValueError(f"the time zone {name} is not the same everywhere. {_EXAMPLE}")
        return offset

    return parser.parse(text, tzinfos=zone, **options)  # type: ignore[arg-type]


def _from_unix(number: float) -> datetime:
    for per_second in (1, 10**3, 10**6, 10**9):
        if _LEAST_SECONDS <= number / per_second < _MOST_SECONDS:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(f"{number!r:.30} is not a Unix time. {_EXAMPLE}")


class _TavernFlags(BaseModel):
    is_user: bool
    is_system: bool | None = None


def messages_in(value: Any) -> Iterator[tuple[str, Any]]:
    """Each message in a JSON value, after words that say where. Raises `ValueError`."""
    if not isinstance(value, dict | list):
        raise ValueError("this is neither a Timmy export nor a list of chat messages.")
    if (listed := _listed(value)) is None:
        yield "", value
        return
    within = "of the list that starts on "
    for position, item in listed:
        if isinstance(item, dict | list) and (inner := _listed(item)) is not None and item:
            for nth, message in inner:
                yield f"message {nth} in conversation {position} {within}", message
        else:
            yield f"message {position} {within}", item


def _listed(value: Any) -> Iterable[tuple[int, Any]] | None:
    """The numbered items, if it is a list or holds one. None for a single message."""
    if not isinstance(value, dict):
        return enumerate(value, 1)
    fields = fields_of(value)
    lists = (fields.get(key) for key in LIST_KEYS)
    if (items := next((each for each in lists if isinstance(each, list)), None)) is None:
        return None
    prompt = [(0, {"role": "system", "content": fields["system"]})] if fields.get("system") else []
    return chain(prompt, enumerate(items, 1))


def is_header(fields: dict[str, Any]) -> bool:
    """SillyTavern's first line."""
    has_text = fields.keys() & {"mes", "content", "value"}
    return not has_text and bool(fields.keys() & {"chat_metadata", "user_name", "character_name"})


def as_openai(fields: dict[str, Any]) -> dict[str, Any] | None:
    """None for a comment, or a notice by the program. Raises `ValueError`."""
    if "role" in fields:
        return fields
    if "mes" in fields:
        return _from_tavern(fields)
    return _from_sharegpt(fields) if "from" in fields else fields


def _from_tavern(fields: dict[str, Any]) -> dict[str, Any] | None:
    flags, extra = _TavernFlags.model_validate(fields), fields.get("extra")
    kind = extra.get("type") if isinstance(extra, dict) else None
    is_narrated = kind == NARRATOR
    # Hiding a line, as people do once it is summarised, sets is_system too.
    is_by_program = kind or (not flags.is_user and fields.get("name") in _TAVERNS_OWN_NAMES)
    if flags.is_system and is_by_program and not is_narrated:
        return None
    return {
        "role": NARRATOR if is_narrated else "user" if flags.is_user else "assistant",
        "name": fields.get("name"),
        "content": fields["mes"],
        "timestamp": fields.get("send_date"),
    }


def _from_sharegpt(fields: dict[str, Any]) -> dict[str, Any]:
    if "value" not in fields:
        raise ValueError('a message with "from" needs a "value".')
    if fields["from"] != "function_call":
        return {**fields, "role": fields["from"], "content": fields["value"]}
    try:
        calls = json.loads(fields["value"]) if isinstance(fields["value"], str) else fields["value"]
    except (ValueError, RecursionError) as error:
        raise ValueError('the "value" of a function_call must be JSON.') from error
    return {"role": "assistant", "tool_calls": calls}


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
        if is_header(message):
            self.character = _name(message.get("character_name"))
        elif (plain := as_openai(message)) is None:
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
        is_prompt = role is Role.EVENT and written_role != NARRATOR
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
