"""The Server's resident memory over 20,000 turns, beside a game without Timmy."""

import subprocess
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from benchmarks.speed.stage import Model, game_with, speech
from benchmarks.support.locomo import Dialogue
from tests.support.game import running_game

TURNS = 20_000
SAMPLES = 10
AT_ONCE = 8  # lines sent before waiting for their replies


def run(dialogues: Sequence[Dialogue], *, scale: float) -> None:
    lines, turns = speech(dialogues), round(TURNS * scale)
    with game_with(Model(lines[1::2]), LINES_PER_MINUTE=None) as game:
        room = game.create_room()
        game.create_npc(room)
        timmy = _sample(game, room, "talk timmy =", "Timmy says", lines[0::2], turns)
        apps = game.run("[app for app in settings.INSTALLED_APPS if app != 'timmy_contrib']")
    plain_cmdset = "evennia.commands.default.cmdset_character.CharacterCmdSet"
    with running_game(INSTALLED_APPS=apps, CMDSET_CHARACTER=plain_cmdset) as game:
        plain = _sample(game, game.create_room(), "say", "You say", lines[0::2], turns)
    print("| Turns | Timmy | Plain Evennia, with `say` |\n|---|---|---|")
    for turn, megabytes in timmy.items():
        print(f"| {turn:,} | {megabytes:.0f} MB | {plain[turn]:.0f} MB |")


def _sample(
    game: Any, room: int, command: str, echo: str, lines: list[str], turns: int
) -> dict[int, float]:
    telnet = game.connect(game.create_player("Ana", room))
    megabytes = {}
    sample_every = AT_ONCE * max(1, turns // AT_ONCE // SAMPLES)
    for done in tqdm(range(AT_ONCE, turns + 1, AT_ONCE), command, leave=False):
        for turn in range(done - AT_ONCE, done):
            # The number keeps every line new, as caches would find it in a real game.
            telnet.send(f"{command} {lines[turn % len(lines)]} ({turn})")
        for _ in range(AT_ONCE):
            telnet.expect(echo)
        if done % sample_every == 0:
            kibibytes = subprocess.check_output(["ps", "-o", "rss=", "-p", str(game.pid())])
            megabytes[done] = int(kibibytes) * 1024 / 1e6
    return megabytes
