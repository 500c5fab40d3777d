"""The longest that any one piece of work holds the game's thread, with a large memory.

It is measured in that thread's CPU time, which other programs on the machine do not add to.
"""

import contextlib
import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from benchmarks.speed.stage import Model, game_with, speech
from benchmarks.support.locomo import Dialogue
from tests.support.long_text import COMMANDS, PIECES, repetitive
from tests.support.stage import SEARCHED
from tests.support.waiting import wait_for

LINES = 100_000
FACTS = 2000
PLAYERS = 5
FILLED_AT_ONCE = 5000
IN_GAME = "from benchmarks.speed import stalls_in_game as here\n"

READING = ("recall", "history", "history 50", "history/recent", "history/search great time family")
FROM_A_WORKER = {"recall": "knows about you", "history/search": SEARCHED}
PETS = ("horse", "dog", "cat", "goat")
STAFF = ("", "/prompt", "/lines", "/checkpoints", "/facts", "/lore")


def run(dialogues: Sequence[Dialogue], *, scale: float) -> None:
    texts = speech(dialogues)
    settings = {"LINES_PER_MINUTE": None, "TOOLS": ["search_memory"]}
    with game_with(model := Model(texts), **settings) as game:
        stage = _Stage(game, texts, lines=round(LINES * scale), facts=round(FACTS * scale))
        print("| Work | Lines | Facts | CPU | Of it, collecting garbage | By the clock |")
        print("|---|---|---|---|---|---|")
        _commands(stage, [text for text in texts if text.endswith("?")][:10])
        _learning(stage, model)
        _erasures(stage)


def _commands(stage: "_Stage", questions: Sequence[str]) -> None:
    stage.fill()
    with stage.measuring("Ten questions and a whisper"):
        stage.do(*(f"talk timmy = {text}" for text in questions), "whisper timmy = Where is it?")
    for command in READING:
        with stage.measuring(f"`{command}`"):
            stage.ana.send(command)
            stage.ana.expect(FROM_A_WORKER.get(command.split()[0], ""))
            stage.ana.drain()
    for switch in (*STAFF, "/rollback", "/forward", "/consolidate", "/consolidate/undo"):
        with stage.measuring(f"`timmy{switch}`"):
            stage.staff.send(f"timmy{switch} timmy")
            stage.staff.expect(
                {"/consolidate": "merged", "/consolidate/undo": "Undone"}.get(switch, "")
            )
            stage.staff.ask("look")
    for command in COMMANDS:
        with stage.measuring(f"`{command}` and long, repetitive text"):
            for piece in PIECES:
                stage.staff.ask(repetitive(command, piece))
                stage.settle()
    with stage.measuring("Rebuilding the index"):
        stage.run("""
            from timmy_contrib.memory import housekeeping
            from timmy_contrib.search import reindexing
            reindexing.start_over()
            housekeeping.start(reindexing.rebuild)
        """)


def _learning(stage: "_Stage", model: Model) -> None:
    known = stage.run("here.count_rows()")[1]
    with stage.measuring("Learning from 40 sentences of facts"):
        for number in range(10):
            pets = [f"{pet} number {number} is called Rex{number}." for pet in PETS]
            text = " ".join(f"My {pet}" for pet in pets)
            model.read.says[text] = "\n".join(f"fact: Player0's {pet}" for pet in pets)
            stage.run("obj(npc).memory.record(obj(ana), text)", text=text)
    assert stage.run("here.count_rows()")[1] > known, "nothing was learned"


def _erasures(stage: "_Stage") -> None:
    with stage.measuring(f"Forgetting {stage.lines // PLAYERS:,} lines, while others read"):
        stage.confirm(stage.ana, "recall/forget", "forgotten it all")
        stage.read_meanwhile()
    stage.fill()
    with stage.measuring(f"A first retention run, of {stage.lines // PLAYERS:,} lines or more"):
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
    with stage.measuring("`timmy/redact` of the oldest line"):
        first = stage.run("here.ArchivedLine.objects.order_by('pk').first().number")
        assert "Redacted" in stage.staff.ask(f"timmy/redact timmy = {first}")
    with stage.measuring("`timmy/reset`, while others read"):
        stage.confirm(stage.staff, "timmy/reset timmy", "Lines erased")
        stage.read_meanwhile()
    stage.fill()
    with stage.measuring("Deleting the NPC"):
        stage.run("obj(npc).delete()")
    assert stage.run("here.count_rows()") == [0, 0]
    assert "Traceback" not in stage.game.log(), stage.game.log()


class _Stage:
    def __init__(self, game: Any, texts: list[str], *, lines: int, facts: int) -> None:
        self.game, self.texts, self.lines, self.facts = game, texts, lines, facts
        room = game.create_room()
        players = [game.create_player(f"Player{number}", room) for number in range(PLAYERS)]
        self.ids = {"npc": game.create_npc(room), "ana": players[0].id}
        self.is_new = True
        self.everyone = [player.id for player in players]
        self.ana = game.connect(players[0])
        self.staff = game.connect(game.create_player("Admin", room, permission="Admin"))
        self.run("here.watch()")

    def run(self, code: str, **variables: Any) -> Any:
        return self.game.run(IN_GAME + textwrap.dedent(code), **self.ids, **variables)

    def fill(self) -> None:
        """Bring the memory back to its full size."""
        add = "here.add_lines(obj(npc), list(map(obj, everyone)), texts, lines=lines)"
        while (missing := self.lines - self.run("here.count_rows()")[0]) > 0:
            lines = min(missing, FILLED_AT_ONCE)
            self.run(add, everyone=self.everyone, texts=self.texts, lines=lines)
        missing = max(0, self.facts - self.run("here.count_rows()")[1])
        # After the first player has forgotten, the oldest lines are the second's.
        teller = self.everyone[0 if self.is_new else 1]
        self.run("here.add_facts(obj(npc), obj(teller), facts=n)", teller=teller, n=missing)
        self.is_new = False

    def do(self, *commands: str) -> None:
        for command in commands:
            self.ana.ask(command)
            self.settle()

    def confirm(self, player: Any, command: str, outcome: str) -> None:
        player.send(command)
        player.expect("(yes/no)")
        player.send("yes")
        player.expect(outcome)

    def read_meanwhile(self) -> None:
        for command in ("talk timmy = What did you do last summer?", *READING):
            self.ana.ask(command)

    def settle(self) -> None:
        wait_for(lambda: self.run("here.is_idle()"), "the background work", timeout=1800)

    @contextlib.contextmanager
    def measuring(self, work: str) -> Iterator[None]:
        self.settle()
        lines, facts = self.run("here.count_rows()")
        self.run("here.longest()")
        yield
        self.settle()
        ms = {name: 1000 * seconds for name, seconds in self.run("here.longest()").items()}
        figures = f"{ms['cpu']:.0f} ms | {ms['collecting']:.0f} ms | {ms['clock']:.0f} ms"
        print(f"| {work} | {lines:,} | {facts:,} | {figures} |", flush=True)
