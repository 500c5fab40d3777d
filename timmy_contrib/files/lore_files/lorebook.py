"""SillyTavern's World Info and a card's book, as entries of lore."""

import re
from collections import Counter
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

from ...agent.lore import MAX_ENTRIES, LoreEntry
from ...text.text import one_line
from ..json_values import fields_of
from ..textfiles import blaming
from . import macros
from .found import FoundLore
from .sizing import fitted

_PATTERN = re.compile(r"/.+/[a-z]*")
_DECORATOR = re.compile(r"^[ \t]*+@@@?+(\w++).*+\n?", re.MULTILINE)


def _split(keys: Any) -> Any:
    return keys.split(",") if isinstance(keys, str) else keys


def _ours(name: str) -> AliasChoices:
    return AliasChoices(name, AliasPath("extensions", "timmy", name))


Keys = Annotated[list[str], BeforeValidator(_split)]


class _Entry(BaseModel):
    """The later names of a field are those of World Info, NovelAI and Agnai."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    content: str = Field(validation_alias=AliasChoices("content", "text", "entry"))
    keys: Keys = Field([], validation_alias=AliasChoices("keys", "key", "keywords"))
    secondary: Keys = Field([], validation_alias=AliasChoices("secondary_keys", "keysecondary"))
    enabled: bool = True
    disable: bool = Field(False, validation_alias=AliasChoices("disable", "disabled"))
    constant: bool = Field(False, validation_alias=AliasChoices("constant", "forceactivation"))
    lock: str = Field("", validation_alias=_ours("lock"))
    aloud: bool = Field(False, validation_alias=_ours("aloud"))


def _given(value: Any) -> dict[str, Any]:
    """An object's fields, without those that are null. Raises `ValueError`."""
    return {key: each for key, each in fields_of(value).items() if each is not None}


def data_of(value: Any) -> dict[str, Any]:
    """The fields of a card or book, which from version 2 stand under "data"."""
    fields = _given(value)
    return _given(fields["data"]) if isinstance(fields.get("data"), dict) else fields


def read(book: Any, *, name: str) -> FoundLore:
    """Raises `FileProblem`."""
    with blaming(name):
        items = _items(book)
    found, left_out, unknown = FoundLore(), Counter[str](), set[str]()
    for label, item in items:
        with blaming(f"{name}, entry {label:.40}"):
            if entry := _entry(_Entry.model_validate(_given(item)), left_out, unknown):
                found.entries += fitted(entry)
    found.remarks += [f"{what}, left out: {count}." for what, count in left_out.items() if count]
    found.remarks += macros.remarks_on(unknown)
    return found


def _items(book: Any) -> list[tuple[str, Any]]:
    entries = data_of(book).get("entries", [])
    if not isinstance(entries, list | dict):
        raise ValueError('"entries" must be a list, or an object of entries.')
    if len(entries) > MAX_ENTRIES:
        raise ValueError(f"a lorebook holds at most {MAX_ENTRIES:,} entries.")
    pairs = entries.items() if isinstance(entries, dict) else enumerate(entries, 1)
    return [(str(label), item) for label, item in pairs]


def _entry(item: _Entry, left_out: Counter[str], unknown: set[str]) -> LoreEntry | None:
    decorators = set(_DECORATOR.findall(item.content))
    is_forced = "activate" in decorators
    if item.disable or not item.enabled or ("dont_activate" in decorators and not is_forced):
        left_out["Disabled entries"] += 1
        return None
    if not (text := macros.resolved(_DECORATOR.sub("", item.content), unknown)):
        left_out["Empty entries"] += 1
        return None
    keys = list(dict.fromkeys(filter(None, map(one_line, item.keys))))
    words = tuple(key for key in keys if not _PATTERN.fullmatch(key))
    left_out["Keys that are regular expressions"] += len(keys) - len(words)
    left_out["Secondary keys"] += sum(map(bool, item.secondary))
    left_out["Decorators"] += len(decorators - {"activate"})
    return LoreEntry(
        text=text,
        # An entry's title is its author's memo, which the specification keeps out of prompts.
        subject=words[0] if words else "",
        keywords=words,
        pinned=item.constant or is_forced,
        lock=one_line(item.lock),
        aloud=item.aloud and bool(item.lock),
    )
