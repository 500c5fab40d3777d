"""The most lines that a game answers in a second, when 100 players never pause."""

import itertools
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmarks.speed.load import Player, connect_players
from benchmarks.speed.stage import IN_GAME, Model, game_with, speech
from benchmarks.support.locomo import Dialogue

SECONDS = 120


def run(dialogues: Sequence[Dialogue], *, scale: float) -> None:
    lines = speech(dialogues)
    said = itertools.cycle(lines[0::2])

    def speak(player: Player) -> int:
        answered = 0
        while time.monotonic() < began + SECONDS * scale:
            ticket = f"#{player.number}.{answered}"
            player.telnet.send(f"talk timmy = {ticket} {next(said)}")
            player.telnet.expect(f'Timmy says, "{ticket} ')
            answered += 1
        return answered

    with game_with(Model(lines[1::2]), LINES_PER_MINUTE=None) as game:
        players = connect_players(game)
        began = time.monotonic()
        with ThreadPoolExecutor(len(players)) as pool:
            answered = sum(pool.map(speak, players))
        seconds = time.monotonic() - began
        wait, compressions = game.run(IN_GAME + "in_game.reply_seconds_and_compressions()")
    print(f"{answered} lines in {seconds:.0f} s: {answered / seconds:.0f} a second.")
    print(f"Mean wait for a reply: {wait:.1f} s. Compressions: {compressions}.")
