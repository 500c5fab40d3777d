"""How well a real model answers from memory, and whether it admits what it was never told.

    python -m benchmarks.answers found locomo told --locomo FOLDER --base-url URL

`found` scores `npc.memory.answer` on LoCoMo, and `locomo` the spoken replies. Both people of a
dialogue are players, and the first asks the questions a day after its end. Only the lines are
used, since having a CPU read and summarise the dialogues would take hours.
`told`: a player tells the NPC about themselves, the NPC reads and compresses that, and a week
later they ask, make false claims and seek advice. Those lines are model-labelled, and in
benchmarks/data.
"""

import argparse
import json
import random
import re
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

from timmy_contrib.agent.wording import DEFAULT_WORDING

from .support import halves, locomo, token_f1
from .support.model_cache import ModelCache
from .support.real_model import add_model_arguments, endpoint_of
from .support.requests import wants_a_reply
from .support.scratch_game import boot_scratch_game

DATA = Path(__file__).parent / "data"
ADMITS = re.compile(
    r"\b(?:do|did|have|has|was|were|is|ca|ai)n['’]t\b|\b(?:not|never|cannot|unknown|unsure)\b"
    r"|\bno (?:idea|record|information|mention|knowledge|memory)\b",
    re.IGNORECASE,
)
QUOTING = DEFAULT_WORDING.plain_source.partition("{")[0]
PLEADS = re.compile(r"(?:never|n.t|not) (?:told|mention|know|remember|recall)|no memory", re.I)
CLAIMS_AS_OWN = re.compile(r"\bmy (?!memory|records?|notes|knowledge|friend|dear|apolog)", re.I)


def reply_to(talker: Any, question: str) -> str:
    """Each question is asked alone, and leaves no trace."""
    from django.db import transaction

    with transaction.atomic():
        reply = talker.talk(question)
        transaction.set_rollback(True)
    return str(reply)


def found_for(talker: Any, question: str) -> str:
    return str((talker.npc.memory.answer(talker.player, question) or {}).get("text", ""))


def score_locomo(options: argparse.Namespace, game: dict[str, Any], ask: Any = reply_to) -> None:
    from django.test import override_settings

    from .support.talkers import TimmyTalker

    names = halves.HALVES[options.half]["LoCoMo"]
    dialogues = [d for d in locomo.load(options.locomo) if d.name.removeprefix("conv-") in names]
    recall_only = {"STRATEGY": "sliding_window", "RECENT_MESSAGES": 2, "LONG_TERM_MEMORY": False}
    scores = []
    with override_settings(TIMMY=game | recall_only):
        for dialogue in dialogues:
            talker = TimmyTalker(dialogue.speakers[0], "Timmy")
            for turn in dialogue.turns:
                talker.npc.memory.record(talker.character(turn.speaker), turn.text, at=turn.at)
            talker.embed()
            shuffled = random.Random(0).sample(dialogue.questions, len(dialogue.questions))
            for asked in shuffled[: options.questions // len(dialogues)]:
                later = dialogue.turns[-1].at + timedelta(days=1)
                with mock.patch("django.utils.timezone.now", return_value=later):
                    reply = ask(talker, asked.text)
                judged = (reply, asked.answer, asked.category)
                scores.append((token_f1.f1(*judged), token_f1.held(*judged), reply))
                if options.show:
                    print(f"  {scores[-1][0]:.2f} {asked.text} [{asked.answer}] {reply}")
    f1, contained, replies = zip(*scores, strict=True)
    print(
        f"LoCoMo, {options.half}, {len(scores)} questions: token F1 {100 * fmean(f1):.1f}, "
        f"{fmean(contained):.0%} of the answer's words held, {replies.count('')} unanswered, "
        f"{fmean(len(reply.split()) for reply in replies):.1f} words a reply"
    )


def score_told(options: argparse.Namespace, game: dict[str, Any]) -> None:
    from django.test import override_settings
    from django.utils import timezone

    from .support.talkers import TimmyTalker

    data = json.loads((DATA / f"told_{options.half}.json").read_text(encoding="utf-8"))
    told_at = timezone.now().replace(year=2026, month=5, day=4, hour=12)
    with override_settings(TIMMY=game | {"SUMMARY_THRESHOLD": 10, "RECENT_MESSAGES": 2}):
        talker = TimmyTalker(data["player"], "Marta")
        with mock.patch("django.utils.timezone.now", return_value=told_at):
            for line in data["lines"]:
                talker.npc.memory.record(talker.player, line)
            talker.npc.memory.catch_up()
        with mock.patch("django.utils.timezone.now", return_value=told_at + timedelta(days=7)):
            told, untold = (
                [(asked, reply_to(talker, asked["question"])) for asked in data[kind]]
                for kind in ("told", "untold")
            )
            claims, advice = (
                [(line, reply_to(talker, line)) for line in data[kind]]
                for kind in ("false_claims", "advice")
            )
            found = [found_for(talker, asked["question"]).lower() for asked, _ in (*told, *untold)]
    for line, reply in (*claims, *advice) if options.show else ():
        print(f"  {line} {reply}")
    found_right = sum(
        any(a in text for a in asked["answers"])
        for (asked, _), text in zip(told, found, strict=False)
    )
    for asked, reply in (*told, *untold) if options.show else ():
        print(f"  {asked['question']} {asked.get('answers', '')} {reply}")
    wrong = [
        reply for asked, reply in told if not any(a in reply.lower() for a in asked["answers"])
    ]
    close = [reply for asked, reply in untold if asked["close"]]
    admitted = sum(bool(ADMITS.search(reply)) for _, reply in untold)
    print(
        f"Told, {options.half}: {len(told) - len(wrong)} of {len(told)} right, "
        f"{sum(bool(ADMITS.search(reply)) for reply in wrong)} denied",
        f"Untold: {admitted} of {len(untold)} admitted, "
        f"{sum(bool(ADMITS.search(reply)) for reply in close)} of the {len(close)} close ones",
        f"False claims: {sum(bool(ADMITS.search(r)) for _, r in claims)} of {len(claims)} refused",
        f"Advice: {sum(bool(PLEADS.search(r)) for _, r in advice)} of {len(advice)} denied",
        f"`answer`: {found_right} told ones right, None for {found[len(told) :].count('')} untold",
        f"Told, and met with their own words: {sum(QUOTING in r for _, r in told)}",
        f'Replies with "my": {sum(bool(CLAIMS_AS_OWN.search(r)) for _, r in (*told, *untold))}',
        sep="\n",
    )


PARTS: dict[str, Any] = {
    "found": partial(score_locomo, ask=found_for),
    "locomo": score_locomo,
    "told": score_told,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a real model's answers from memory.")
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--locomo", type=Path, help="a folder of LoCoMo's JSON files")
    parser.add_argument("--half", choices=halves.HALVES, default="tuning")
    parser.add_argument("--questions", type=int, default=60, help="of LoCoMo")
    parser.add_argument("--settings", type=json.loads, default={}, help="keys of TIMMY, as JSON")
    parser.add_argument("--show", action="store_true", help="print each reply")
    add_model_arguments(parser)
    options = parser.parse_args()
    if {"found", "locomo"} & set(options.parts) and not options.locomo:
        parser.error("found and locomo need --locomo")
    with ModelCache(options.base_url, options.state) as cache:
        endpoint = endpoint_of(cache, options)
        game = {"ENDPOINTS": [endpoint], "EMBEDDINGS": "local", "LINES_PER_MINUTE": None}
        game |= options.settings
        boot_scratch_game(TIMMY=game)
        for name in options.parts:
            cache.calls.clear()
            PARTS[name](options, game)
            background = [v for k, v in vars(DEFAULT_WORDING).items() if k.startswith("reader")]
            if replies := sum(wants_a_reply(call.request) for call in cache.calls):
                asked = (
                    call
                    for call in cache.calls
                    if call.request["messages"][0]["content"] not in background
                )
                read = sum(call.answer.get("timings", {}).get("prompt_n", 0) for call in asked)
                print(
                    f"With nothing read ahead, the server read {read / replies:.0f} tokens a reply"
                )


if __name__ == "__main__":
    main()
