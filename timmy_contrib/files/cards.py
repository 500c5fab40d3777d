"""Reading a character card of version 1, 2 or 3, and giving an NPC its texts and its book."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from ..agent.budget import plan_budget
from ..agent.chat import ModelError
from ..agent.prompt import build_prompt
from ..agent.snapshot import Snapshot
from ..engine.threads import on_reactor
from ..game.metering import client_for
from ..memory.context import ConversationContext, config_of, conversation_for, memory_of, profile_of
from ..models import Conversation
from ..text.text import ELLIPSIS, one_line
from . import file_kinds, lorebook
from .file_kinds import FileKind
from .lore import store
from .report import FoundLore
from .textfiles import blaming

MAX_TEXT_CHARACTERS = 100_000  # of the persona, the greeting and the examples, each

_START = re.compile("<start>|END_OF_DIALOG", re.IGNORECASE)
_UNUSED = (
    *("system_prompt", "post_history_instructions", "alternate_greetings"),
    *("group_only_greetings", "creator_notes", "nickname", "tags", "assets"),
)

SOURCE = "character card"  # of its book, so that the next card replaces it
CROWDING_SHARE = 1 / 3  # of a prompt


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
            persona = lorebook.expand_macros(fields.system_prompt, unknown)
            given.pop("system_prompt", None)
        greeting = lorebook.expand_macros(fields.first_mes, unknown)
        exchanges = _START.split(lorebook.expand_macros(fields.mes_example, unknown))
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
        *lorebook.remarks_on_macros(unknown),
        *warnings,
    ]
    return Card(one_line(fields.name)[:255], persona, greeting, examples, book, remarks)


def _persona(fields: _Fields, unknown: set[str]) -> str:
    parts = {
        "": fields.description,
        "Personality: ": fields.personality,
        "Scenario: ": fields.scenario,
    }
    texts = {label: lorebook.expand_macros(text, unknown) for label, text in parts.items()}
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


def apply_card(npc: Any, card: Card, *, dry_run: bool, game_is_running: bool) -> list[str]:
    """Returns a report, in sentences. Raises `FileProblem`. It may wait for the model server."""
    ctx = on_reactor(_context, npc, create=not dry_run)
    crowding = list(_crowding(ctx, card))
    with blaming("The card's book"):
        book = store(
            ctx.memory, card.book, source=SOURCE, dry_run=dry_run, game_is_running=game_is_running
        )
    report = [f"The card {card.name or 'with no name'}, for {ctx.npc_name}:"]
    report += on_reactor(_set_attributes, npc, card, dry_run)
    if card.greeting and not ctx.config.greet_arrivals:
        report.append("The greeting is for strangers who arrive, once GREET_ARRIVALS is on.")
    if book.total or card.book.entries:
        counts = (
            f"{len(book.added)} added, {len(book.changed)} changed, {len(book.retired)} retired"
        )
        report.append(f"Lore from its book: {counts}.")
    if card.name and card.name.casefold() != ctx.npc_name.casefold():
        report.append(
            f"The NPC is still called {ctx.npc_name}, which is what {{{{char}}}} becomes. "
            f"If the card's text says {card.name}, rename the NPC or edit the text."
        )
    ending = ["This was a dry run: nothing was saved."] if dry_run else []
    return [*report, *card.remarks, *book.warnings, *crowding, *ending]


def _context(npc: Any, *, create: bool) -> ConversationContext:
    memory = memory_of(npc, create=create)
    profile = profile_of(memory, npc)
    shared = conversation_for(memory, Conversation.Kind.SHARED, None, create=False)
    return ConversationContext(npc, memory, profile, config_of(profile, npc), shared, None)


def _set_attributes(npc: Any, card: Card, dry_run: bool) -> list[str]:
    """What is replaced is quoted whole, since nothing else keeps it."""
    texts = {"persona": card.persona, "greeting": card.greeting, "example_dialogue": card.examples}
    rows = []
    for name, text in texts.items():
        before = str(npc.attributes.get(name) or "")
        if name == "persona" and not text:
            rows.append("db.persona stays, because the card describes no one.")
        elif text or before:
            now = f"{len(text):,} characters" if text else "none in this card"
            was = f" It was: {before}" if before and before != text else ""
            rows.append(f"db.{name}: {now}.{was}")
            if not dry_run:
                npc.attributes.add(name, text or None)
    return rows


def _crowding(ctx: ConversationContext, card: Card) -> Iterator[str]:
    config = replace(ctx.config, persona=card.persona or ctx.config.persona)
    try:
        model = on_reactor(client_for, ctx)
        budget = plan_budget(config, window=model.window)
        snapshot = Snapshot(ctx.npc_name, config, examples=card.examples)
        prompt = build_prompt(snapshot, budget=budget, count=model.count)
    except ModelError as error:
        yield f"Warning: the persona could not be measured against the window. {error}"
        return
    tokens = model.count(config.persona)
    if tokens > CROWDING_SHARE * budget.allowance:
        yield (
            f"Warning: the persona crowds the window. It takes {tokens:,} of the "
            f"{budget.allowance:,} tokens that a prompt has in a window of {budget.window:,}. "
            "Shorten it, move its background into lore, or use a larger window."
        )
    yield from (f"Warning: {warning}" for warning in prompt.warnings)
    shown = next((part.text for part in prompt.parts if part.name == "examples"), ELLIPSIS)
    if card.examples and shown.endswith(ELLIPSIS) and not card.examples.endswith(ELLIPSIS):
        yield "Warning: a prompt has no room for all the example dialogue, so its end is left out."
