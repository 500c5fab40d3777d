"""What 1,000 NPCs that nobody talks to cost, beside 1,000 plain characters."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from statistics import median
from typing import Any

from tqdm import tqdm

from benchmarks.speed.stage import IN_GAME, Model, game_with
from benchmarks.support.locomo import Dialogue

CHARACTERS = 1000
A_ROOM = 10
RELOADS = 5
IDLE_SECONDS = 10
KINDS = {"Plain": "evennia.objects.objects.DefaultCharacter", "Timmy": "timmy_contrib.Timmy"}


def run(dialogues: Sequence[Dialogue], *, scale: float) -> None:
    rooms = max(2, round(CHARACTERS * scale / A_ROOM))
    games, queries = {}, {}
    with ExitStack() as running:
        for name, typeclass in KINDS.items():
            games[name] = game = running.enter_context(game_with(Model(["Hello."])))
            visitor = game.create_player("Ana", game.create_room()).id
            _populate(game, typeclass, visitor, rooms=1)
            with_few = _idle_queries(game)
            _populate(game, typeclass, visitor, rooms=rooms - 1)
            queries[name] = (with_few, _idle_queries(game))
        # The games take turns, so that each meets the same machine.
        rounds = [{name: _reload_seconds(games[name]) for name in KINDS} for _ in range(RELOADS)]
    print(
        f"| Characters | Median reload | Range | Queries in {IDLE_SECONDS} idle s, with {A_ROOM} "
        f"| With {rooms * A_ROOM} |\n|---|---|---|---|---|"
    )
    for name, (with_few, with_many) in queries.items():
        seconds = [each[name] for each in rounds]
        print(
            f"| {name} | {median(seconds):.1f} s | {min(seconds):.1f} to {max(seconds):.1f} "
            f"| {with_few} | {with_many} |"
        )


def _populate(game: Any, typeclass: str, visitor: int, *, rooms: int) -> None:
    code = IN_GAME + "in_game.populate(typeclass, count=count, visitor=obj(visitor))"
    for _ in tqdm(range(rooms), "Populating", leave=False):
        game.run(code, typeclass=typeclass, count=A_ROOM, visitor=visitor)


def _idle_queries(game: Any) -> int:
    game.run(IN_GAME + "in_game.count_queries()")
    time.sleep(IDLE_SECONDS)
    return int(game.run(IN_GAME + "len(in_game.queries)"))


def _reload_seconds(game: Any) -> float:
    # Evennia calls its reload hooks on the objects that are loaded.
    game.run("len(list(evennia.ObjectDB.objects.all()))")
    began = time.perf_counter()
    game.reload()
    return time.perf_counter() - began
