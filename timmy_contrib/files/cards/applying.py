"""Giving an NPC a card's persona, greeting, examples and book."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...agent.budget import plan_budget
from ...agent.chat import ModelError
from ...agent.prompt import build_prompt
from ...agent.snapshot import Snapshot
from ...engine.threads import on_reactor
from ...game.metering import client_for
from ...memory.context import (
    ConversationContext,
    config_of,
    conversation_for,
    memory_of,
    profile_of,
)
from ...models import Conversation
from ...text.text import ELLIPSIS
from ..lore_files.importing import store
from ..textfiles import blaming
from .reading import Card

SOURCE = "character card"  # of its book, so that the next card replaces it
CROWDING_SHARE = 1 / 3  # of a prompt


def apply_card(npc: Any, card: Card, *, dry_run: bool, game_is_running: bool) -> list[str]:
    """Returns a report, in sentences. Raises `FileProblem`. It may wait for the model server."""
    ctx = on_reactor(_context, npc)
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


def _context(npc: Any) -> ConversationContext:
    memory = memory_of(npc)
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
