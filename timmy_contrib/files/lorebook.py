"""SillyTavern's World Info and a card's book as entries of lore, and the macros in both."""

import re
from collections import Counter
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from ..agent.lore import MAX_ENTRIES, LoreEntry
from ..memory.lore import has_lock, looks_like_lock
from ..text.text import one_line, printable
from .marks import SHUT, remark_on, restriction_in
from .report import FoundLore, split_to_fit, subject_of
from .textfiles import blaming, fields_of

_PATTERN = re.compile(r"/.+/[a-z]*")
_DECORATOR = re.compile(r"^[ \t]*+@@@?+(\w++).*+\n?", re.MULTILINE)
_PATTERN_SYNTAX = re.compile(r"[\\^$*+?|\[\]{}()]")
# They say where an entry goes, or for how long. Any other may be a condition.
_HARMLESS_DECORATOR = re.compile(
    r"(?:dont_)?activate|\w*depth|role|position|\w+_after_match|ignore_on_max_context|disable_ui_prompt"
)
_MAX_TITLE_CHARACTERS = 80
_ENTRIES = ("entries", "originaldata")
_READ = ("content", "text", "entry", "lock", "characterfilter")

# One macro may stand inside another.
_MACRO = re.compile(r"\{\{((?:[^{}]++|\{\{[^{}]*+\}\}|\{(?!\{)|\}(?!\}))*+)\}\}")
_HIDDEN = re.compile(r"//|(?:comment|hidden_key) ?:|(?:trim|noop|original)$", re.IGNORECASE)
_CHOICE = re.compile(r"(?:random|pick) ?(?:::(.*?)(?:::|$)|:(.*?)(?:(?<!\\),|$))", re.I | re.DOTALL)
_NAMES = ("char", "user")


def _split(keys: Any) -> Any:
    return keys.split(",") if isinstance(keys, str) else keys


Keys = Annotated[list[str], BeforeValidator(_split)]


class _CharacterFilter(BaseModel):
    model_config = ConfigDict(extra="forbid")

    names: Keys = []
    tags: list[Any] = []  # ids that mean something only in the SillyTavern that made them
    is_exclude: bool = Field(default=False, validation_alias="isExclude")

    def admits(self, character: str) -> bool:
        if self.tags or not (self.names and character):
            return not (self.tags or self.names)
        return (_name_key(character) in map(_name_key, self.names)) != self.is_exclude


def _name_key(name: str) -> str:
    """A filter names a character by the file of their card."""
    return one_line(name.casefold().removesuffix(".png").replace("_", " "))


class _Entry(BaseModel):
    """Names are as `_key` gives them. Later ones are those of World Info, NovelAI and Agnai."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    content: str = Field(validation_alias=AliasChoices("content", "text", "entry"))
    keys: Keys = Field([], validation_alias=AliasChoices("keys", "key", "keywords"))
    secondary: Keys = Field([], validation_alias=AliasChoices("secondarykeys", "keysecondary"))
    enabled: bool = True
    disable: bool = Field(False, validation_alias=AliasChoices("disable", "disabled"))
    constant: bool = Field(False, validation_alias=AliasChoices("constant", "forceactivation"))
    title: str = Field("", validation_alias=AliasChoices("displayname", "title", "name"))
    comment: str = ""
    useregex: bool = False
    probability: float = 100
    useprobability: bool = True
    group: str = ""
    category: str = ""
    delay: float = 0
    delayuntilrecursion: float = 0
    triggers: list[str] = []
    advancedconditions: list[Any] = []
    sticky: float = 0
    cooldown: float = 0
    lock: str = ""
    aloud: bool = False
    only_for: _CharacterFilter = Field(_CharacterFilter(), validation_alias="characterfilter")

    @property
    def decorators(self) -> set[str]:
        return set(_DECORATOR.findall(self.content))

    @property
    def is_on(self) -> bool:
        is_held_back = self.decorators & {"activate", "dont_activate"} == {"dont_activate"}
        return self.enabled and not (self.disable or is_held_back)

    @property
    def groups(self) -> set[str]:
        return set(filter(None, map(str.strip, self.group.split(","))))

    def condition(self, group_sizes: Counter[str]) -> str | None:
        """What makes it true only at times. Lore is always true."""
        conditions = {
            "a probability": self.useprobability and self.probability < 100,
            "rivals in a group": any(group_sizes[group] > 1 for group in self.groups),
            "a delay": self.delay or self.delayuntilrecursion,
            "other conditions": self.advancedconditions
            or (self.triggers and "normal" not in self.triggers)
            or not all(map(_HARMLESS_DECORATOR.fullmatch, self.decorators)),
        }
        return next((name for name, holds in conditions.items() if holds), None)

    def subject(self, keywords: tuple[str, ...]) -> str:
        """SillyTavern's comment is its title, unless long or in lower case like a memo."""
        comment = one_line(self.comment)
        is_name = comment in keywords or not comment[:1].islower()
        title = comment if is_name and len(comment) <= _MAX_TITLE_CHARACTERS else ""
        return subject_of([one_line(self.title) or title or next(iter(keywords), "")])


def _without_nulls(value: Any) -> dict[str, Any]:
    """An object's fields, without those that are null. Raises `ValueError`."""
    return {key: each for key, each in fields_of(value).items() if each is not None}


def data_of(value: Any) -> dict[str, Any]:
    """The fields of a card or book, which from version 2 stand under "data"."""
    fields = _without_nulls(value)
    return _without_nulls(fields["data"]) if isinstance(fields.get("data"), dict) else fields


def read(book: Any, *, name: str, character: str = "") -> FoundLore:
    """`character` is the name that filters go by. A shared book has none. Raises `FileProblem`."""
    with blaming(name):
        items = _items(book)
    found, left_out, unknown = FoundLore(), Counter[str](), set[str]()
    # SillyTavern keeps a copy of the book that it imported, as "originalData".
    around = _fields_within(book, "data")
    if of_all := restriction_in(each for each in around if _key(each[0]) not in _ENTRIES):
        found.remarks.append(f"{name}: {remark_on(of_all)}")
    switched_off, wanted = _categories_off(book), []
    for label, item in items:
        with blaming(place := f"{name}, entry {label:.40}"):
            fields, restriction = _parse_entry(item)
        if not fields.is_on or fields.category in switched_off:
            left_out["Disabled entries"] += 1
        elif not fields.only_for.admits(character):
            left_out["Entries with a character filter that is not met"] += 1
        else:
            wanted.append((place, fields, restriction))
    group_sizes = Counter(group for _, fields, _ in wanted for group in fields.groups)
    for place, fields, restriction in wanted:
        if condition := fields.condition(group_sizes):
            left_out[f"Entries with {condition}"] += 1
        elif entry := _entry(fields, left_out, unknown):
            if restriction:
                found.remarks.append(f"{place}: {remark_on(restriction)}")
            shut = replace(entry, lock=SHUT, aloud=False)
            with blaming(place):
                found.entries += split_to_fit(shut if of_all or restriction else entry)
    found.remarks += [f"{what}, left out: {count}." for what, count in left_out.items() if count]
    found.remarks += remarks_on_macros(unknown)
    return found


def of_card(card: Any, *, name: str, character: str) -> FoundLore:
    """Nothing keeps a persona secret, so a lock on it is refused. Raises `FileProblem`."""
    with blaming(name):
        for key, value in _fields_within(card, "data", "extensions", "timmy"):
            is_lock = looks_like_lock(f"{key}:") and value
            if is_lock or (isinstance(value, str) and has_lock(value)):
                raise ValueError(f"{key!r:.40} has a lock, which works only on an entry of a book.")
    book = data_of(card).get("character_book") or {}
    return read(book, name=f"{name}, its book", character=character)


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "")


def _fields_within(value: Any, *holders: str) -> list[tuple[str, Any]]:
    """An object's fields, after those that it keeps under the first holder, and so on."""
    inner, own = [], []
    for name, each in value.items():
        if _key(name) in holders and isinstance(each, dict):
            inner += _fields_within(each, *holders[holders.index(_key(name)) + 1 :])
        elif each is not None:
            own.append((name, each))
    return inner + own


def _parse_entry(item: Any) -> tuple[_Entry, str | None]:
    """With the name of any other field that seems to limit who is told."""
    if not isinstance(item, dict):
        raise ValueError(f"expected an object in braces, not {item!r:.40}.")
    pairs = _fields_within(item, "extensions", "timmy")
    fields = {_key(name): value for name, value in pairs}
    entry = _Entry.model_validate(
        {key: each for key, each in fields.items() if each != "" or key in _READ}
    )
    # Of two locks or filters only one is read, so the other counts as not understood.
    others = ((n, each) for n, each in pairs if _key(n) not in _READ or each != fields[_key(n)])
    return entry, "content" if has_lock(entry.content) else restriction_in(others)


def _categories_off(book: Any) -> list[Any]:
    """NovelAI switches entries off by their folder."""
    categories = data_of(book).get("categories")
    listed = categories if isinstance(categories, list) else []
    return [
        each.get("id")
        for each in listed
        if isinstance(each, dict) and not each.get("enabled", True)
    ]


def _items(book: Any) -> list[tuple[str, Any]]:
    entries = data_of(book).get("entries", [])
    if not isinstance(entries, list | dict):
        raise ValueError('"entries" must be a list, or an object of entries.')
    if len(entries) > MAX_ENTRIES:
        raise ValueError(f"a lorebook holds at most {MAX_ENTRIES:,} entries.")
    pairs = entries.items() if isinstance(entries, dict) else enumerate(entries, 1)
    return [(str(label), item) for label, item in pairs]


def _entry(item: _Entry, left_out: Counter[str], unknown: set[str]) -> LoreEntry | None:
    if not (text := expand_macros(_DECORATOR.sub("", item.content), unknown)):
        left_out["Empty entries"] += 1
        return None
    keys = list(dict.fromkeys(filter(None, map(one_line, item.keys))))
    # SillyTavern sets use_regex on every entry, so a key of plain words still counts.
    words = tuple(
        key
        for key in keys
        if not (_PATTERN.fullmatch(key) or (item.useregex and _PATTERN_SYNTAX.search(key)))
    )
    left_out["Keys that are regular expressions"] += len(keys) - len(words)
    left_out["Secondary keys"] += sum(map(bool, item.secondary))
    left_out["Decorators"] += len(item.decorators - {"activate"})
    left_out["Sticky and cooldown timers"] += bool(item.sticky or item.cooldown)
    return LoreEntry(
        text=text,
        subject=item.subject(words),
        keywords=words,
        pinned=item.constant or "activate" in item.decorators,
        lock=one_line(item.lock),
        aloud=item.aloud and bool(item.lock),
    )


def expand_macros(text: str, unknown: set[str]) -> str:
    """Without comments, and with the first of each choice. The rest are added to `unknown`."""

    def resolve(macro: re.Match[str]) -> str:
        inside = macro[1].strip()
        if _HIDDEN.match(inside):
            return ""
        if choice := _CHOICE.match(inside):
            return expand_macros((choice[1] or choice[2] or "").replace("\\,", ","), unknown)
        if inside.lower() not in _NAMES:
            unknown.add(re.split(r"[\s:]", inside)[0][:30])
        return macro[0]

    return _MACRO.sub(resolve, "\n".join(printable(text).splitlines())).strip()


def remarks_on_macros(unknown: set[str]) -> list[str]:
    listed = ", ".join("{{" + name + "}}" for name in sorted(unknown)[:20])
    return [f"Macros that Timmy does not fill in, left as typed: {listed}."] if unknown else []
