"""What llama.cpp reads while a player waits, and how long that is, beside the stock NPC.

    python -m benchmarks.prompt_cost FILE.json --base-url http://127.0.0.1:8080/v1

The first speaker of a LoCoMo dialogue is the player. Its opening is recorded and read, so that
there are notes, facts and a summary. The model then answers the next lines, with the demo's
settings, and background work is done between them, as if the player were typing.
"""

import argparse
import time
from collections.abc import Iterator
from operator import add
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from server.conf.demo import TIMMY_SETTINGS
from tests.support.model_server import Reply

from .support import locomo
from .support.model_cache import STREAMING, ModelCache
from .support.real_model import add_model_arguments, endpoint_of
from .support.scratch_game import boot_scratch_game

RECORDED_EXCHANGES = 13  # these fill the stock NPC's 25 lines


class Timed(NamedTuple):
    read: int
    written: int
    seconds: float


class Meter(ModelCache):
    """Only the opening's answers come from the cache."""

    is_live = is_waiting = False
    noted = 0  # written in the background
    replies: list[Timed]
    background: int
    read_ahead: int
    asked: int

    def answer(self, path: str, request: dict[str, Any], headers: dict[str, str]) -> Reply:
        if not (self.is_live and path.endswith("/completions")):
            return super().answer(path, request, headers)
        request = {name: value for name, value in request.items() if name not in STREAMING}
        began = time.perf_counter()
        reply: Any = self.forward(path, request, headers)
        read, written = (reply.body["timings"][name] for name in ("prompt_n", "predicted_n"))
        self.asked += 1
        if self.is_waiting:
            self.replies[-1] = Timed(
                *map(add, self.replies[-1], (read, written, time.perf_counter() - began))
            )
        elif request["max_tokens"] == 1 and "grammar" not in request:
            self.read_ahead, self.asked = self.read_ahead + read, self.asked - 1
        else:
            self.background, self.noted = self.background + read, self.noted + written
        return reply  # type: ignore[no-any-return]


def exchanges(dialogue: locomo.Dialogue) -> Iterator[tuple[str, str]]:
    for said, answered in zip(dialogue.turns, dialogue.turns[1:], strict=False):
        if (said.speaker, answered.speaker) == dialogue.speakers:
            yield said.text, answered.text


def play(kind: str, dialogue: locomo.Dialogue, meter: Meter, turns: int) -> None:
    from .support.talkers import StockTalker, TimmyTalker

    talker = (StockTalker if kind == "Stock" else TimmyTalker)(*dialogue.speakers)
    played = list(exchanges(dialogue))
    meter.is_live = False
    for said, answered in played[:RECORDED_EXCHANGES]:
        talker.record(said, answered)
    talker.keep_up()
    meter.is_live = True
    # One turn more, which only fills the server's cache.
    for number, (said, _) in enumerate(played[RECORDED_EXCHANGES:][: turns + 1]):
        if number <= 1:
            meter.replies, meter.background, meter.read_ahead, meter.asked = [], 0, 0, 0
            meter.noted = 0
        meter.replies.append(Timed(0, 0, 0))
        meter.is_waiting = True
        talker.talk(said)
        meter.is_waiting = False
        talker.keep_up()
    read, written, seconds = zip(*meter.replies, strict=True)
    print(
        f"{kind}, {turns} turns: a mean of {sum(read) / turns:.0f} tokens read while the player "
        f"waits, {meter.background / turns:.0f} for memory, {meter.read_ahead / turns:.0f} ahead, "
        f"and {fmean(written) + meter.noted / turns:.0f} written, "
        f"in {meter.asked / turns:.1f} calls. "
        f"The median wait is {median(seconds):.1f} s."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dialogue", type=Path)
    parser.add_argument("--turns", type=int, default=10)
    parser.add_argument("--only", choices=("Timmy", "Stock"))
    add_model_arguments(parser)
    options = parser.parse_args()
    dialogue = locomo.load(options.dialogue)[0]
    with Meter(options.base_url, options.state) as meter:
        endpoint = endpoint_of(meter, options)
        game = {**TIMMY_SETTINGS, "ENDPOINTS": [endpoint], "LINES_PER_MINUTE": None}
        boot_scratch_game(TIMMY=game)
        for kind in [options.only] if options.only else ("Timmy", "Stock"):
            play(kind, dialogue, meter, options.turns)


if __name__ == "__main__":
    main()
