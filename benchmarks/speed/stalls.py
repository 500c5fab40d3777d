"""The longest that any one piece of work holds the game's thread, with a large memory.

It is measured in that thread's CPU time, which other programs on the machine do not add to.
"""

import contextlib
import math
from collections.abc import Iterator, Sequence

from benchmarks.speed.large import PLAYERS, LargeGame
from benchmarks.speed.stage import Model, game_with, speech
from benchmarks.support.locomo import Dialogue
from tests.support.long_text import COMMANDS, PIECES, repetitive
from tests.support.stage import SEARCHED

LINES = 100_000
FACTS = 2000

READING = ("recall", "history", "history 50", "history/recent", "history/search great time family")
FROM_A_WORKER = {"recall": "knows about you", "history/search": SEARCHED}
PETS = ("horse", "dog", "cat", "goat")
STAFF = ("", "/prompt", "/lines", "/checkpoints", "/facts", "/lore")


def run(dialogues: Sequence[Dialogue], *, scale: float) -> None:
    texts = speech(dialogues)
    settings = {"LINES_PER_MINUTE": None, "TOOLS": ["search_memory"]}
    with game_with(model := Model(texts), **settings) as game:
        stage = LargeGame(game, texts, lines=round(LINES * scale), facts=round(FACTS * scale))
        stage.fill()
        stage.connect()
        print("| Work | Lines | Facts | CPU | Of it, collecting garbage | By the clock |")
        print("|---|---|---|---|---|---|")
        _commands(stage, [text for text in texts if text.endswith("?")][:10])
        _learning(stage, model)
        _erasures(stage)


def _commands(stage: LargeGame, questions: Sequence[str]) -> None:
    with _measuring(stage, "Ten questions and a whisper"):
        for command in (*(f"talk timmy = {x}" for x in questions), "whisper timmy = Where is it?"):
            stage.ana.ask(command)
            stage.settle()
    for command in READING:
        with _measuring(stage, f"`{command}`"):
            stage.ana.send(command)
            stage.ana.expect(FROM_A_WORKER.get(command.split()[0], ""))
            stage.ana.drain()
    for switch in (*STAFF, "/rollback", "/forward", "/consolidate", "/consolidate/undo"):
        with _measuring(stage, f"`timmy{switch}`"):
            stage.staff.send(f"timmy{switch} timmy")
            stage.staff.expect(
                {"/consolidate": "merged", "/consolidate/undo": "Undone"}.get(switch, "")
            )
            stage.staff.ask("look")
    for command in COMMANDS:
        with _measuring(stage, f"`{command}` and long, repetitive text"):
            for piece in PIECES:
                stage.staff.ask(repetitive(command, piece))
                stage.settle()
    with _measuring(stage, "Rebuilding the index"):
        stage.run("""
            from timmy_contrib.memory import housekeeping
            from timmy_contrib.search import reindexing
            reindexing.start_over()
            housekeeping.start(reindexing.rebuild)
        """)


def _learning(stage: LargeGame, model: Model) -> None:
    known = stage.run("here.count_rows()")[1]
    with _measuring(stage, "Learning from 40 sentences of facts"):
        for number in range(10):
            pets = [f"{pet} number {number} is called Rex{number}." for pet in PETS]
            text = " ".join(f"My {pet}" for pet in pets)
            model.read.says[text] = "\n".join(f"fact: Player0's {pet}" for pet in pets)
            stage.run("obj(npc).memory.record(obj(ana), text)", text=text)
    assert stage.run("here.count_rows()")[1] > known, "nothing was learned"


def _erasures(stage: LargeGame) -> None:
    with _measuring(stage, f"Forgetting {stage.lines // PLAYERS:,} lines, while others read"):
        stage.confirm(stage.ana, "recall/forget", "forgotten it all")
        _read_meanwhile(stage)
    stage.fill()
    with _measuring(stage, f"A first retention run, of {stage.lines // PLAYERS:,} lines or more"):
        stage.run(
            """
            from timmy_contrib.memory import erasure
            settings.TIMMY["RETENTION_DAYS"] = here.AGE_DAYS - days
            erasure.expire_old_lines()
            """,
            days=math.ceil(stage.lines / (PLAYERS - 1) / 1440) + 1,
        )
    stage.run('del settings.TIMMY["RETENTION_DAYS"]')
    stage.fill()
    with _measuring(stage, "`timmy/redact` of the oldest line"):
        first = stage.run("here.ArchivedLine.objects.order_by('pk').first().number")
        assert "Redacted" in stage.staff.ask(f"timmy/redact timmy = {first}")
    with _measuring(stage, "`timmy/reset`, while others read"):
        stage.confirm(stage.staff, "timmy/reset timmy", "Lines erased")
        _read_meanwhile(stage)
    stage.fill()
    with _measuring(stage, "Deleting the NPC"):
        stage.run("obj(npc).delete()")
    assert stage.run("here.count_rows()") == [0, 0]
    assert "Traceback" not in stage.game.log(), stage.game.log()


def _read_meanwhile(stage: LargeGame) -> None:
    for command in ("talk timmy = What did you do last summer?", *READING):
        stage.ana.ask(command)


@contextlib.contextmanager
def _measuring(stage: LargeGame, work: str) -> Iterator[None]:
    stage.settle()
    lines, facts = stage.run("here.count_rows()")
    with stage.measuring() as ms:
        yield
    figures = f"{ms['cpu']:.0f} ms | {ms['collecting']:.0f} ms | {ms['clock']:.0f} ms"
    print(f"| {work} | {lines:,} | {facts:,} | {figures} |", flush=True)
