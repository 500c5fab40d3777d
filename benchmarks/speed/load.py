"""100 players and 20 NPCs with a model that takes a second, while a bystander looks around."""

import contextlib
import random
import re
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from statistics import median, quantiles
from typing import Any

from tqdm import tqdm

from benchmarks.speed.stage import IN_GAME, TICKET, Model, game_with, speech
from benchmarks.support.locomo import Dialogue

ROOMS = 20
PLAYERS_A_ROOM = 5
PAUSE_SECONDS = 10
LINES_EACH = 30
LOOK_SECONDS = 0.25
REFUSED = "too many lines still to answer"
TAKEN_OR_REFUSED = re.compile(f"You say|{REFUSED}")
ANSWERED = re.compile(r'^Timmy says, "(#\d+\.\d+)', re.MULTILINE)


@dataclass(frozen=True)
class Player:
    number: int
    npc: int
    telnet: Any


def run(dialogues: Sequence[Dialogue], *, scale: float) -> None:
    lines, count = speech(dialogues), max(1, round(LINES_EACH * scale))
    with game_with(Model(lines[1::2], seconds=1)) as game:
        players = connect_players(game)
        bystander = game.connect(game.create_player("Bystander", game.create_room("Lookout")))
        looks = {
            command: _play(players, bystander, command, lines[0::2], count)
            for command in ("say", "talk timmy =")
        }
        faults = _faults(game, players, count)
        seconds, compressions = game.run(IN_GAME + "in_game.reply_seconds_and_compressions()")

    print("| Players use | Median look | p95 look |\n|---|---|---|")
    for command, times in looks.items():
        print(f"| `{command}` | {median(times):.1f} ms | {quantiles(times, n=20)[-1]:.1f} ms |")
    print(f"Of {count * len(players)} lines:", ", ".join(f"{n} {k}" for k, n in faults.items()))
    print(f"Mean wait for a reply: {seconds:.1f} s. Compressions: {compressions}.")


def connect_players(game: Any) -> list[Player]:
    players: list[Player] = []
    for _ in tqdm(range(ROOMS), "Connecting", leave=False):
        room = game.create_room()
        npc = game.create_npc(room)
        for _ in range(PLAYERS_A_ROOM):
            telnet = game.connect(game.create_player(f"Player{len(players)}", room))
            players.append(Player(len(players), npc, telnet))
    return players


def _play(
    players: list[Player], bystander: Any, command: str, lines: list[str], count: int
) -> list[float]:
    start = time.monotonic() + 1

    def speak(player: Player) -> None:
        offset = random.Random(player.number).uniform(0, PAUSE_SECONDS)
        for turn in range(count):
            time.sleep(max(0, start + offset + turn * PAUSE_SECONDS - time.monotonic()))
            line = lines[(player.number * count + turn) % len(lines)]
            player.telnet.send(f"{command} #{player.number}.{turn} {line}")
            player.telnet.expect(TAKEN_OR_REFUSED)

    times, chance = [], random.Random(0)
    with ThreadPoolExecutor(len(players)) as pool, tqdm(desc=command, leave=False) as progress:
        speaking = [pool.submit(speak, player) for player in players]
        while not all(each.done() for each in speaking):
            began = time.perf_counter()
            bystander.send("look")
            bystander.expect("Lookout")
            times.append((time.perf_counter() - began) * 1000)
            progress.update()
            time.sleep(chance.uniform(0, 2 * LOOK_SECONDS))
        for each in speaking:
            each.result()
    return times


def _faults(game: Any, players: list[Player], count: int) -> dict[str, int]:
    faults = dict.fromkeys(
        ("refused", "lost", "unanswered", "crossed", "out of order or doubled"), 0
    )
    for player in players:
        said = [f"#{player.number}.{turn}" for turn in range(count)]
        if said[-1] not in ANSWERED.findall(player.telnet.screen):
            with contextlib.suppress(TimeoutError):
                player.telnet.expect(f'Timmy says, "{said[-1]} ', timeout=PAUSE_SECONDS)
        rows = game.run(IN_GAME + "in_game.archived(obj(npc))", npc=player.npc)
        kept = [TICKET.findall(text)[0] for role, text in rows if role == "player"]
        heard = ANSWERED.findall(player.telnet.screen)
        roommates = {f"#{other.number}" for other in players if other.npc == player.npc}
        refused = player.telnet.screen.count(REFUSED)
        faults["refused"] += refused
        faults["lost"] += len(set(said) - set(kept)) - refused
        faults["unanswered"] += len(set(said) - set(heard))
        faults["crossed"] += sum(ticket.split(".")[0] not in roommates for ticket in heard)
        faults["out of order or doubled"] += sum(a != b for a, b in zip(heard, kept, strict=False))
    return faults
