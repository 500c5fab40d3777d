"""A character card of version 1, 2 or 3, as the texts that an NPC takes from it."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from ...text.text import one_line
from .. import file_kinds
from ..file_kinds import FileKind
from ..lore_files import lorebook, macros
from ..lore_files.found import FoundLore
from ..textfiles import blaming

MAX_TEXT_CHARACTERS = 100_000  # of the persona, the greeting and the examples, each

_START = re.compile("<start>|END_OF_DIALOG", re.IGNORECASE)
_UNUSED = (
    *("system_prompt", "post_history_instructions", "alternate_greetings"),
    *("group_only_greetings", "creator_notes", "nickname", "tags", "assets"),
)


@dataclass(frozen=True)
class Card:
    name: str
    persona: str
    greeting: str
    examples: str
    book: FoundLore
    remarks: list[str]


def _joined(value: Any) -> Any:
    is_rows = isinstance(value, list) and all(isinstance(row, str) for row in value)
    return "\n".join(value) if is_rows else value


def _also(*names: str) -> Any:
    return Field("", validation_alias=AliasChoices(*names))


Text = Annotated[str, BeforeValidator(_joined)]


class _Fields(BaseModel):
    """Real cards lack fields that the specifications require. Second names are Pygmalion's."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Text = _also("name", "char_name")
    description: Text = _also("description", "char_persona")
    personality: Text = ""
    scenario: Text = _also("scenario", "world_scenario")
    first_mes: Text = _also("first_mes", "char_greeting")
    mes_example: Text = _also("mes_example", "example_dialogue")
    system_prompt: Text = ""


def read_card(data: bytes, *, name: str) -> Card:
    """From JSON or a PNG. Raises `FileProblem`."""
    warnings: list[str] = []
    _, value = file_kinds.recognise(data, name=name, wanted=[FileKind.CARD], warn=warnings.append)
    given, unknown = lorebook.data_of(value), set[str]()
    with blaming(name):
        fields = _Fields.model_validate(given)
        persona = _persona(fields, unknown)
        if not persona:  # Some cards describe their character nowhere else.
            persona = macros.resolved(fields.system_prompt, unknown)
            given.pop("system_prompt", None)
        greeting = macros.resolved(fields.first_mes, unknown)
        exchanges = _START.split(macros.resolved(fields.mes_example, unknown))
        examples = "\n\n".join(filter(None, map(str.strip, exchanges)))
        if max(map(len, (persona, greeting, examples))) > MAX_TEXT_CHARACTERS:
            raise ValueError(
                "a card's persona, greeting and examples hold at most "
                f"{MAX_TEXT_CHARACTERS:,} characters each."
            )
        book = lorebook.of_card(value, name=name, character=fields.name)
        if not (persona or greeting or examples or book.entries):
            raise ValueError("this card has no description, greeting, examples or book.")
    remarks = [
        *_left_out(given, has_book=bool(book.entries)),
        *macros.remarks_on(unknown),
        *warnings,
    ]
    return Card(one_line(fields.name)[:255], persona, greeting, examples, book, remarks)


def _persona(fields: _Fields, unknown: set[str]) -> str:
    parts = {
        "": fields.description,
        "Personality: ": fields.personality,
        "Scenario: ": fields.scenario,
    }
    texts = {label: macros.resolved(text, unknown) for label, text in parts.items()}
    return "\n\n".join(label + text for label, text in texts.items() if text)


def _left_out(given: dict[str, Any], *, has_book: bool) -> list[str]:
    unused = [key for key in _UNUSED if given.get(key)]
    extensions = given["extensions"] if isinstance(given.get("extensions"), dict) else {}
    # SillyTavern gives every card these extensions, mostly empty.
    note = extensions.get("depth_prompt")
    if isinstance(note, dict) and note.get("prompt"):
        unused.append("the character's note (depth_prompt)")
    if extensions.get("regex_scripts"):
        unused.append("regex_scripts")
    if extensions.get("world") and not has_book:
        unused.append(f"the lorebook {extensions['world']!r:.60}, which is a file of its own")
    return [f"Left out: {', '.join(unused)}."] if unused else []
