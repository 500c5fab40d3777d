"""The part of `interfaces` that needs no running game: `evennia timmy`, and methods that wait."""

import contextlib
import io
import shlex
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tests.support import cards
from tests.support.boot import boot

COMMANDS = (
    "doctor",
    "export Timmy memory.jsonl",
    "import Twin memory.jsonl",
    "export-files Timmy facts",
    "import-files Timmy facts",
    "lore Twin lore.md",
    "card Twin card.json",
    "convert Porter",
    "consolidate Twin",
    "consolidate Twin --undo",
    "player Player0",
    "player Player0 --export player.jsonl",
    "rehearse Timmy scenes.yaml",
    "player Player4 --forget",
    "reindex",
)
SCENES = "- scene: A question\n  steps:\n    - Ana: What did you paint?\n"


def time_all(
    database: dict[str, Any], endpoint: dict[str, Any], lore: list[str], folder: Path
) -> dict[str, float]:
    """Milliseconds of CPU, without the seconds that Evennia takes to start."""
    boot(database, TIMMY={"ENDPOINTS": [endpoint]})
    from django.core.management import CommandError, call_command
    from evennia import search_object

    (folder / "lore.md").write_text("\n\n".join(lore).replace("*", ""), encoding="utf-8")
    (folder / "card.json").write_bytes(cards.as_json(cards.versioned()))
    (folder / "scenes.yaml").write_text(SCENES, encoding="utf-8")
    figures = {}

    @contextlib.contextmanager
    def timing(name: str) -> Iterator[None]:
        began = time.process_time()
        yield
        figures[f"`{name}`"] = 1000 * (time.process_time() - began)

    for command in COMMANDS:
        # The doctor finds fault with a game that is made for tests.
        tolerated = [CommandError] if command == "doctor" else []
        with (
            contextlib.chdir(folder),
            timing(f"evennia timmy {command}"),
            contextlib.suppress(*tolerated),
        ):
            call_command("timmy", *shlex.split(command), stdout=io.StringIO())
    [npc], [ana] = search_object("Timmy"), search_object("Player0")
    with timing("npc.memory.catch_up()"):
        npc.memory.catch_up()
    with timing('npc.memory.answer(ana, "What did I paint?")'):
        npc.memory.answer(ana, "What did I paint?")
    return figures
