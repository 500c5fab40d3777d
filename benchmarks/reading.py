"""What the reader keeps of what players say, with a real model.

    python -m benchmarks.reading typing persona goals table notes --data FOLDER --base-url URL

`typing`, `cases` and `notes` are model-labelled, and in benchmarks/data. There `# name` starts a
conversation, and labels follow a line after ` => `, separated by ` | `:

    goal=words      the line should add an entry that holds those words; `a/b` means either
    goal?=words     such an entry is neither needed nor wrong; `either` says the same of any
    chatter         it should add nothing
    leaves=words    the earlier entry with those words should go; `stays=words`, that it should not

`untidy` is in the same form, with an entry counted only under the right kind. Each row of `claims`
is a line, ` => `, and retellings of it that are true (`+`) or false (`-`).

FOLDER holds persona.jsonl, goals.jsonl and table-talk.jsonl, which docs/benchmarks.md describes.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from .support.model_cache import ModelCache
from .support.real_model import add_model_arguments, endpoint_of
from .support.scratch_game import boot_scratch_game

Item = TypeVar("Item")
Labels = list[tuple[str, str]]

DATA = Path(__file__).parent / "data"
EXPECTED = ("goal", "decisions", "fact", "files", "errors", "instructions")
FILED = {"goal": ("goal", "plans"), "fact": ("user",)}
# A goal is right if it matches each of its intent's patterns.
_BOOKING = "book|reserv|buy|purchas|rent|ticket|get"
INTENTS = {
    "AddAlarm": ("alarm", "add|set|new|creat|make"),
    "BookAppointment": ("appointment|visit|book|schedul",),
    "BuyBusTicket": ("bus|ticket|seat", _BOOKING),
    "BuyEventTickets": ("ticket|seat",),
    "CheckBalance": ("balance|account|money|funds|saving|checking",),
    "FindApartment": ("apartment|place|home|flat",),
    "FindAttractions": ("attraction|visit|to do|see|place|sight",),
    "FindBus": ("bus",),
    "FindEvents": ("event|concert|game|match|show|to do|music|sport|play",),
    "FindMovies": ("movie|film",),
    "FindProvider": ("salon|stylist|therapist|doctor|dentist|psych|hair|counsel",),
    "GetAlarms": ("alarm",),
    "GetCarsAvailable": ("car|rental|vehicle",),
    "GetRide": ("cab|ride|taxi",),
    "GetWeather": ("weather|forecast|temperature",),
    "RentMovie": ("rent|watch|play",),
    "ReserveCar": ("reserv|book|rent",),
    "ReserveRestaurant": ("restaurant|table|reserv",),
    "SearchHotel": ("hotel|room|stay",),
    "SearchOnewayFlight": ("flight|fly",),
    "SearchRoundtripFlights": ("flight|fly",),
    "TransferMoney": ("transfer|send",),
}


class Score:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.right: Counter[str] = Counter()
        self.total: Counter[str] = Counter()

    def add(self, measure: str, counts: object, *, is_good: bool = True, detail: object) -> None:
        self.right[measure] += bool(counts)
        self.total[measure] += 1
        if self.options.mistakes and bool(counts) != is_good:
            print(f"  {'not ' * is_good}{measure}: {detail}", flush=True)

    def report(self) -> Iterator[str]:
        for measure, total in self.total.items():
            yield f"{measure}: {self.right[measure]} of {total} ({self.right[measure] / total:.0%})"

    def sample(self, tuning: Sequence[Item], set_aside: Sequence[Item]) -> Sequence[Item]:
        """Spread evenly over the chosen half."""
        half = set_aside if self.options.half == "set_aside" else tuning
        most = self.options.most or len(half)
        return half[:: max(1, len(half) // most)][:most]

    def records(self, name: str) -> list[dict[str, Any]]:
        text = (self.options.data / f"{name}.jsonl").read_text(encoding="utf-8")
        return [json.loads(row) for row in text.splitlines()]


def listener() -> Any:
    from .support.listener import Listener

    return Listener()


def holding(words: str, entries: set[tuple[str, str]]) -> set[tuple[str, str]]:
    choices = [words] if "." in words else words.split("/")  # a path is taken whole
    return {each for each in entries if any(w.lower() in each[1].lower() for w in choices)}


def labelled(score: Score, name: str) -> Iterator[list[tuple[str, str, Labels]]]:
    half = "" if name == "hard_cases" else f"_{score.options.half}"
    text = (DATA / f"{name}{half}.txt").read_text(encoding="utf-8")
    blocks = text.strip().split("\n\n")
    for block in score.sample(blocks, blocks):
        rows = (row.partition(" => ") for row in block.splitlines()[1:])
        yield [
            (*said.partition(": ")[::2], [x.partition("=")[::2] for x in labels.split(" | ") if x])
            for said, _, labels in rows
        ]


def follow(score: Score, name: str, *, by_kind: bool) -> None:
    for conversation in labelled(score, name):
        npc, true = listener(), set()
        for speaker, text, labels in conversation:
            before = npc.entries()
            npc.hear(speaker, text)
            after = npc.entries()
            added, detail = after - before, (text, after - before)
            for label, words in labels:
                if label in EXPECTED:
                    found = holding(words, added)
                    score.add("caught", found, detail=detail)
                    if by_kind:
                        is_right = any(kind in FILED.get(label, [label]) for kind, _ in found)
                        score.add("caught under the right kind", is_right, detail=detail)
                        score.add(f"{label} caught", is_right, detail=detail)
                    true |= found
                elif label == "chatter":
                    score.add("chatter stored", added, is_good=False, detail=detail)
                elif label == "leaves" and (old := holding(words, before & true)):
                    score.add("ended entry left", not old & after, detail=(text, old))
                    true -= old
            for kind, entry in added if name == "working_memory" else ():
                wanted = [words for label, words in labels if label.rstrip("?") == kind]
                is_wanted = any(holding(words, {(kind, entry)}) for words in wanted)
                if kind in EXPECTED:
                    score.add(f"{kind} deserved", is_wanted, detail=(text, entry))
            for entry in true - after:
                score.add("true entry lost", True, is_good=False, detail=(text, entry))
            true &= after
        for entry in true:
            score.add("true entry lost", False, is_good=False, detail=entry)


def claims(score: Score) -> None:
    from timmy_contrib import conf
    from timmy_contrib.agent.asking import Asker
    from timmy_contrib.agent.budget import plan_budget
    from timmy_contrib.agent.check import Claim, supported
    from timmy_contrib.agent.lines import Line, Role
    from timmy_contrib.llm import FallbackClient

    config, model = conf.npc_defaults(), FallbackClient(conf.endpoints(), background=True)
    asker = Asker(model, plan_budget(config, window=model.window))
    for row in (DATA / "claims.txt").read_text(encoding="utf-8").splitlines():
        said, _, retellings = row.partition(" => ")
        line = Line(1, Role.PLAYER, "Ana", said, datetime.now(UTC), 1)
        for sign, _, text in (each.partition(" ") for each in retellings.split(" | ")):
            [passed] = supported([Claim(text, [line])], asker=asker, words=config.words)
            measure = "true ones passed" if sign == "+" else "false ones passed"
            score.add(measure, passed, is_good=sign == "+", detail=(said, text))


def persona(score: Score) -> None:
    rows = score.records("persona")
    for row in score.sample(rows[: len(rows) // 2], rows[len(rows) // 2 :]):
        npc = listener()
        npc.hear("Ana", row["line"])
        facts = {("", fact["text"]) for fact in npc.npc.memory.facts(npc.player("Ana"))}
        score.add("fact kept", holding(row["word"], facts), detail=(row, npc.entries()))


def goals(score: Score) -> None:
    dialogues = score.records("goals")
    for dialogue in score.sample(dialogues[::2], dialogues[1::2]):
        npc, turns = listener(), dialogue["turns"]
        intents = [(at, turn["intent"]) for at, turn in enumerate(turns) if "intent" in turn]
        changes = {
            at: intent
            for (at, intent), (_, before) in zip(intents, [(0, ""), *intents], strict=False)
            if intent not in (before, "NONE")
        }
        for at, turn in enumerate(turns[: max(changes) + 1]):
            npc.hear("Ana" if turn["speaker"] == "USER" else "Timmy", turn["text"])
            if at in changes:
                goal = npc.goal("Ana")
                is_right = all(re.search(p, goal, re.IGNORECASE) for p in INTENTS[changes[at]])
                score.add("goal right", is_right, detail=(turn["text"], changes[at], goal))


def table(score: Score) -> None:
    """Consecutive turns. What is left has to be read and judged."""
    rows, npc = score.records("table-talk"), listener()
    start = len(rows) // (2 if score.options.half == "set_aside" else 5)
    turns = rows[start : start + (score.options.most or 300)]
    for turn in turns:
        npc.hear(turn["speaker"].title(), turn["text"])
    print(f"{len(turns)} turns left:", *sorted(npc.entries()), sep="\n  ")


PARTS: dict[str, Callable[[Score], None]] = {
    "typing": lambda score: follow(score, "player_typing", by_kind=False),
    "cases": lambda score: follow(score, "hard_cases", by_kind=False),
    "untidy": lambda score: follow(score, "untidy", by_kind=True),
    "claims": claims,
    "persona": persona,
    "goals": goals,
    "table": table,
    "notes": lambda score: follow(score, "working_memory", by_kind=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Score what the reader keeps.")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--data", type=Path, help="the folder of the outside data")
    parser.add_argument("--half", choices=("tuning", "set_aside"), default="tuning")
    parser.add_argument("--most", type=int, help="the most conversations or lines of each part")
    parser.add_argument("--mistakes", action="store_true", help="list each mistake")
    add_model_arguments(parser)
    options = parser.parse_args()
    parts = options.parts or list(PARTS)
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    if set(parts) & {"persona", "goals", "table"} and not options.data:
        parser.error("persona, goals and table need --data")

    with ModelCache(options.base_url, options.state) as cache:
        endpoint = endpoint_of(cache, options)
        boot_scratch_game(TIMMY={"ENDPOINTS": [endpoint], "STRATEGY": "sliding_window"})
        for name in parts:
            score, calls = Score(options), len(cache.calls)
            PARTS[name](score)
            spent = f"{len(cache.calls) - calls} model calls"
            print(f"{name}, {options.half}", *score.report(), spent, sep="\n  ", flush=True)


if __name__ == "__main__":
    main()
