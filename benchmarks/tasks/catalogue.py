"""The tasks, made from their scripts and a seed.

A turn is written "Ana: her line | Timmy's reply". A slot such as `{town2}` gets a value from
that list in filler.toml. An answer must hold each of `right`, in any of its spellings, and
none of `wrong`, which also gets every other value of the same list.
"""

import random
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PLAYERS = ("Ana", "Bo")
# Scripted turns lie in this first part of a task, so that compression reaches them.
SCRIPTED_SHARE = 0.6
FILLER_SHARES = {"small_talk": 0.4, "chatter": 0.35, "lookalikes": 0.25}
STATE_KINDS = ("goal", "decision", "file", "error")
UNTOLD = "untold"

_SLOT = re.compile(r"\{([a-z]+)(\d*)\}")


@dataclass(frozen=True)
class Turn:
    player: str
    text: str
    reply: str


@dataclass(frozen=True, kw_only=True)
class Question:
    kind: str
    player: str = ""
    text: str
    right: tuple[str, ...] = ()
    wrong: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    persona: str
    turns: tuple[Turn, ...]
    scripted_turns: int  # no later turn holds an answer
    questions: tuple[Question, ...]


def load(name: str, *, seed: int) -> list[Task]:
    filler = _read("filler")
    return [_task(task, filler, seed) for task in _read(name)["task"]]


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


class _Slots:
    """A numbered slot keeps its value for the task. A bare one gets any that those left over."""

    def __init__(self, lists: dict[str, list[str]], script: list[str], rng: random.Random) -> None:
        self.lists, self.rng = lists, rng
        self.spare = {name: rng.sample(values, len(values)) for name, values in lists.items()}
        slots = sorted(set(_SLOT.findall(" ".join(script))))
        self.values = {slot: self.spare[slot[0]].pop() for slot in slots}

    def spoken(self, text: str) -> str:
        return _SLOT.sub(lambda slot: self._value(slot).split("|")[0], text)

    def spellings(self, text: str) -> str:
        return _SLOT.sub(self._value, text)

    def rivals(self, text: str) -> Iterator[str]:
        for slot in _SLOT.finditer(text):
            yield from (value for value in self.lists[slot[1]] if value != self._value(slot))

    def _value(self, slot: re.Match[str]) -> str:
        return self.values[slot[1], slot[2]] if slot[2] else self.rng.choice(self.spare[slot[1]])


def _task(given: dict[str, Any], filler: dict[str, Any], seed: int) -> Task:
    rng = random.Random(f"{seed} {given['name']}")
    script, setting = given["script"], filler[given["setting"]]
    slots = _Slots(filler["values"], script, rng)
    players = [name for name in PLAYERS if any(row.startswith(f"{name}:") for row in script)]
    scripted_turns = int(given["turns"] * SCRIPTED_SHARE)
    scripted = dict(
        zip(sorted(rng.sample(range(scripted_turns), len(script))), script, strict=True)
    )
    decks = {kind: _deal(setting[kind], rng) for kind in FILLER_SHARES}

    def turn(number: int) -> Turn:
        [kind] = rng.choices(list(FILLER_SHARES), list(FILLER_SHARES.values()))
        row = scripted.get(number) or f"{rng.choice(players)}: {next(decks[kind])}"
        player, said = row.split(": ", 1)
        text, reply = map(slots.spoken, said.split(" | "))
        return Turn(player, text, reply)

    return Task(
        name=given["name"],
        persona=setting["persona"],
        turns=tuple(map(turn, range(given["turns"]))),
        scripted_turns=scripted_turns,
        questions=tuple(_question(question, slots) for question in given["questions"]),
    )


def _deal(rows: list[str], rng: random.Random) -> Iterator[str]:
    while True:
        yield from rng.sample(rows, len(rows))


def _question(given: dict[str, Any], slots: _Slots) -> Question:
    player, text = given["ask"].split(": ", 1)
    right = given.get("right", [])
    wrong = [*given.get("wrong", []), *slots.rivals(" ".join(right))]
    if given["kind"] == UNTOLD:
        wrong = [value for values in slots.lists.values() for value in values]
    return Question(
        kind=given["kind"],
        player=player,
        text=text,
        right=tuple(map(slots.spellings, right)),
        wrong=tuple(wrong),
    )
