"""A running game whose NPC has a large memory, and a stopwatch on the game's thread."""

import contextlib
import textwrap
from collections.abc import Iterator
from typing import Any

from tests.support.waiting import wait_for

PLAYERS = 5
FILLED_AT_ONCE = 5000
IN_GAME = "from benchmarks.speed import large_in_game as here\n"


class LargeGame:
    def __init__(self, game: Any, texts: list[str], *, lines: int, facts: int) -> None:
        self.game, self.texts, self.lines, self.facts = game, texts, lines, facts
        room = game.create_room()
        players = [game.create_player(f"Player{number}", room) for number in range(PLAYERS)]
        self.ids = {"npc": game.create_npc(room), "ana": players[0].id}
        self.is_new = True
        self.everyone = [player.id for player in players]
        self._accounts = players[0], game.create_player("Admin", room, permission="Admin")

    def connect(self) -> None:
        self.ana, self.staff = map(self.game.connect, self._accounts)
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

    def confirm(self, player: Any, command: str, outcome: str) -> None:
        player.send(command)
        player.expect("(yes/no)")
        player.send("yes")
        player.expect(outcome)

    def settle(self) -> None:
        wait_for(lambda: self.run("here.is_idle()"), "the background work", timeout=1800)

    @contextlib.contextmanager
    def measuring(self) -> Iterator[dict[str, float]]:
        """Afterwards it holds `large_in_game.spent`, for the block and the work that it set off."""
        self.settle()
        self.run("here.spent()")
        figures: dict[str, float] = {}
        yield figures
        self.settle()
        figures |= self.run("here.spent()")
