"""SillyTavern's and ShareGPT's chat logs, put into the shape of OpenAI's messages."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from pydantic import BaseModel

from .textfiles import fields_of

LIST_KEYS = ("messages", "conversations", "conversation")  # under which an object holds messages
NARRATOR = "narrator"  # the role of an event, which unlike "system" is never the persona
_TAVERNS_OWN_NAMES = ("SillyTavern System", "System", "Note")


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
