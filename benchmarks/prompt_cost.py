"""The prompt tokens that llama.cpp must read afresh over a real dialogue, beside the stock NPC.

    python -m benchmarks.prompt_cost FILE.json --base-url http://127.0.0.1:8080/v1 [--timed 25]

The first speaker of a LoCoMo dialogue is the player, and the NPC's replies are the second's.
A reply's fresh tokens are those after what it shares with the prompt before, by the server's own
template and tokenizer. Background calls and the `--timed` turns really go to the model, and
there the figures are the server's `timings`.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple
from unittest import mock

from tqdm import tqdm

from tests.support.model_server import Reply

from .support import locomo
from .support.model_cache import STATE, TIMEOUT_SECONDS, ModelCache
from .support.requests import wants_a_reply
from .support.scratch_game import boot_scratch_game

FIRST_TIMED_TURN = 100
QUESTIONS = 40
Exchange = tuple[locomo.Turn, str]


class Timed(NamedTuple):
    fresh: int  # computed here
    read: int  # by the server's timings
    written: int
    seconds: float


@dataclass
class Costs:
    replies: list[int] = field(default_factory=list)
    background: int = 0
    timed: list[Timed] = field(default_factory=list)


class Meter(ModelCache):
    def __init__(self, base_url: str, directory: Path) -> None:
        super().__init__(base_url, directory)
        self.costs, self.reply, self.is_live = Costs(), "", False
        self._cached_prompt: list[int] = []

    def answer(self, path: str, request: dict[str, Any], headers: dict[str, str]) -> Reply:
        if not path.endswith("/completions"):
            return self.forward(path, request, headers)
        is_warm_up = request["max_tokens"] == 1
        if not wants_a_reply(request):
            reply: Any = (self.forward if self.is_live else super().answer)(path, request, headers)
            self.costs.background += reply.body["timings"]["prompt_n"]
            return reply  # type: ignore[no-any-return]

        fresh, began = self._fresh_tokens(request), time.perf_counter()
        live: Any = self.forward(path, request, headers).body if self.is_live else None
        if is_warm_up:
            self.costs.background += fresh
            return Reply(body={})
        self.costs.replies.append(fresh)
        if live:
            read, written = live["timings"]["prompt_n"], live["timings"]["predicted_n"]
            self.costs.timed.append(Timed(fresh, read, written, time.perf_counter() - began))
        return Reply(body={"choices": [{"message": {"content": self.reply}}]})

    def _fresh_tokens(self, request: dict[str, Any]) -> int:
        rendered: Any = self.forward("/apply-template", request, {}).body
        text = {"content": rendered["prompt"], "parse_special": True}
        counted: Any = self.forward("/tokenize", text, {}).body
        pairs = zip(self._cached_prompt, counted["tokens"], strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        self._cached_prompt = counted["tokens"]
        return len(self._cached_prompt) - shared


def exchanges(dialogue: locomo.Dialogue) -> Iterator[Exchange]:
    for said, answered in zip(dialogue.turns, dialogue.turns[1:], strict=False):
        if (said.speaker, answered.speaker) == dialogue.speakers:
            yield said, answered.text


def play(kind: str, dialogue: locomo.Dialogue, meter: Meter, turns: int, timed: int) -> list[Costs]:
    """The costs of the dialogue, and then of questions about it."""
    from .support.talkers import StockTalker, TimmyTalker

    talker = (StockTalker if kind == "stock" else TimmyTalker)(*dialogue.speakers)
    played = list(exchanges(dialogue))[:turns]
    meter.costs = talk = Costs()
    for number, (said, meter.reply) in enumerate(tqdm(played, kind, disable=None)):
        # One turn more, which only fills the server's cache.
        meter.is_live = bool(timed) and 0 <= number - FIRST_TIMED_TURN <= timed
        with mock.patch("django.utils.timezone.now", return_value=said.at):
            talker.talk(said.text)
            talker.keep_up()
    meter.costs, meter.is_live, end = Costs(), False, played[-1][0].at
    asked = [q for q in dialogue.questions if all(line.at < end for line in q.evidence)]
    for question in asked[:QUESTIONS]:
        meter.reply = question.answer
        with mock.patch("django.utils.timezone.now", return_value=end):
            talker.talk(question.text)
    return [talk, meter.costs]


def report(results: dict[str, list[Costs]]) -> None:
    print("| NPC | Fresh tokens a reply | With background calls | A question about the past |")
    print("|---|---|---|---|")
    for kind, (talk, questions) in results.items():
        mean = fmean(talk.replies)
        with_background = mean + talk.background / len(talk.replies)
        print(f"| {kind} | {mean:.0f} | {with_background:.0f} | {fmean(questions.replies):.0f} |")
    for kind, (talk, _) in results.items():
        if len(talk.timed) > 1:
            fresh, read, written, seconds = zip(*talk.timed[1:], strict=True)
            print(
                f"{kind}, {len(seconds)} timed turns: the median reply takes "
                f"{median(seconds):.1f} s, reads {median(read):.0f} tokens and writes "
                f"{median(written):.0f}. Fresh tokens: {sum(fresh)} computed, "
                f"{sum(read)} by the server's timings."
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dialogue", type=Path)
    parser.add_argument("--base-url", required=True, help="a llama.cpp server")
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--timed", type=int, default=0, help="turns to time, after the 100th")
    parser.add_argument("--state", type=Path, default=STATE)
    options = parser.parse_args()
    dialogue = locomo.load(options.dialogue)[0]
    with Meter(options.base_url, options.state) as meter:
        endpoint = meter.endpoint(model="smollm2", timeout=TIMEOUT_SECONDS)
        boot_scratch_game(TIMMY={"ENDPOINTS": [endpoint], "LINES_PER_MINUTE": None})
        kinds = ("stock", "Timmy")
        report({kind: play(kind, dialogue, meter, options.turns, options.timed) for kind in kinds})


if __name__ == "__main__":
    main()
