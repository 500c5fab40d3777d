"""What each interface costs in CPU, in a game of a usual size and in one ten times as large."""

import contextlib
import multiprocessing
import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.speed import shell
from benchmarks.speed.large import LargeGame
from benchmarks.speed.stage import Model, game_with, speech
from benchmarks.support.locomo import Dialogue
from tests.support.stage import SEARCHED

USUAL = {"lines": 3000, "facts": 200, "lore": 200, "npcs": 20, "visitors": 30, "company": 2}
IN_GAME = "from benchmarks.speed import interfaces_in_game as town\n"

# Each with words that show it to have worked.
PLAYER_COMMANDS = {
    "look": "Workshop",
    "talk timmy = Hello.": "Timmy says",  # The first line after a start loads the model's client.
    "say Good morning, Timmy.": "Timmy says",
    "talk timmy = I painted the lake last summer.": "Timmy says",
    "talk timmy = What did I do with my family?": "Timmy says",
    "whisper timmy = Where did I go camping?": "Timmy whispers",
    "pose waves to Timmy.": "Timmy says",
    "recall": "knows about you",
    "recall/ask What did I paint?": re.compile("recalls|never told"),
    "history": "Recent turns",
    "history 5": "Page 5",
    "history/recent": "Recent conversations",
    "history/search great time": SEARCHED,
    "history/search great zeppelin": SEARCHED,
}
STAFF_COMMANDS = {
    "timmy timmy": "Endpoints",
    "timmy/prompt timmy": "Prompt of",
    "timmy/prompt timmy/Player0 = What did I paint?": "Prompt of",
    "timmy/lines timmy/Player0": "For older",
    "timmy/checkpoints timmy": "Checkpoints",
    "timmy/rollback timmy": "Rolled back",
    "timmy/forward timmy": "Restored",
    "timmy/compress timmy": "to compress",
    "timmy/profile timmy = roleplay": "uses the profile",
    "timmy/profile timmy = none": "uses the settings",
    "timmy/mute timmy/Player1": "now ignores",
    "timmy/unmute timmy/Player1": "now listens",
    "timmy/regard timmy/Player0 = 30": "regard for",
    "timmy/pardon timmy/Player0": "holds nothing",
    "timmy/facts timmy": "For older",
    "timmy/facts/remove timmy = {fact}": "Removed",
    "timmy/lore timmy = The ferry sails at dawn.": "Added",
    "timmy/lore timmy": "also reads",
    "timmy/lore/mark timmy = {lore} pinned": "now has",
    "timmy/lore/remove timmy = {lore}": "Removed",
    "timmy/consolidate timmy": "Consolidated",
    "timmy/consolidate/undo timmy": re.compile("Undone|no consolidation"),
    "timmy/redact timmy = 1": "Redacted",
    "timmy/convert Guard": "Guard",
}
METHODS = (
    'record(ana, "I keep bees.")',
    'record(npc, "So you said.")',
    'event("The mill burned down.")',
    'react("A bell rings.", ana)',
    'preview(ana, "What did I paint?")',
    "notes(ana)",
    "facts(ana)",
    'remember(ana, "They owe 8 pence.", key="tab")',
    "regard(ana)",
    'adjust_regard(ana, 10, "paid their tab")',
)

Figures = dict[str, tuple[str, str]]  # all CPU, and the longest stretch on the game's thread


def run(dialogues: Sequence[Dialogue], *, scale: float) -> None:
    usual, large = (_time_all(speech(dialogues), times * scale) for times in (1, 10))
    print("| Interface | CPU | At ten times | Longest stretch | At ten times |")
    print("|---|---|---|---|---|")
    for name, (cpu, stretch) in usual.items():
        print(f"| {name} | {cpu} | {large[name][0]} | {stretch} | {large[name][1]} |")


def _time_all(texts: list[str], times: float) -> Figures:
    size = {name: round(count * times) for name, count in USUAL.items()}
    with game_with(model := Model(texts), LINES_PER_MINUTE=None) as game:
        stage = LargeGame(game, texts, lines=size["lines"], facts=size["facts"])
        stage.fill()
        stage.run(IN_GAME + "town.populate(obj(npc), texts, size)", texts=texts, size=size)
        database = stage.run("settings.DATABASES['default']")
        game.stop()
        in_the_shell = _time_the_shell(database, model, lore=texts[: size["lore"]])
        game.start()
        stage.connect()
        in_the_game = _time_the_game(stage)
        assert "Traceback" not in game.log(), game.log()
    return in_the_game | in_the_shell


def _time_the_shell(database: dict[str, Any], model: Model, *, lore: list[str]) -> Figures:
    """In a process of its own, since Django starts only once in each."""
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, context) as pool:
        timed = pool.submit(shell.time_all, database, model.endpoint(), lore, Path(folder))
        return {name: (f"{ms:,.0f}", "") for name, ms in timed.result().items()}


def _time_the_game(stage: LargeGame) -> Figures:
    figures: Figures = {}

    @contextlib.contextmanager
    def timing(name: str) -> Iterator[None]:
        with stage.measuring() as ms:
            yield
        figures[name] = (f"{ms['total']:,.0f}", f"{ms['cpu']:,.0f}")

    ids = stage.run(IN_GAME + "town.ids(obj(npc), obj(ana))")
    for player, commands in ((stage.ana, PLAYER_COMMANDS), (stage.staff, STAFF_COMMANDS)):
        for command, outcome in commands.items():
            player.drain()
            with timing(f"`{command}`"):
                player.send(command.format(**ids))
                player.expect(outcome)
    for call in METHODS:
        with timing(f"`npc.memory.{call}`"):
            stage.run(f"npc, ana = obj(npc), obj(ana)\nnpc.memory.{call}\nNone")
    for page in stage.run(IN_GAME + "town.load_pages(ids)", ids=ids):
        with timing(f"Admin: {page}"):
            stage.run(IN_GAME + "town.visit(page, ids)", page=page, ids=ids)
    for player, command, outcome in (
        (stage.staff, "timmy/forget timmy/Player1", "What stays"),
        (stage.ana, "recall/forget", "forgotten it all"),
        (stage.staff, "timmy/reset timmy", "Lines erased"),
    ):
        with timing(f"`{command}`"):
            stage.confirm(player, command, outcome)
    return figures
