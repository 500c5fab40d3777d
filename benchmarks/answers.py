"""How well a real model answers from memory, and whether it admits what it was never told.

    python -m benchmarks.answers locomo told --locomo FOLDER --base-url URL

`locomo`: both people of a dialogue are players, and the first asks the questions a day after its
end. Only recall is used, since having a CPU read and summarise the dialogues would take hours.
`told`: a player tells the NPC about themselves, the NPC reads and compresses that, and a week
later they ask. Those lines and questions are model-labelled, and in benchmarks/data.
"""

import argparse
import json
import random
import re
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

from .support import halves, locomo, token_f1
from .support.model_cache import ModelCache
from .support.real_model import add_model_arguments, endpoint_of
from .support.requests import wants_a_reply
from .support.scratch_game import boot_scratch_game

DATA = Path(__file__).parent / "data"
ADMITS = re.compile(
    r"\b(?:do|did|have|has|was|were|is|ca|ai)n['’]t\b|\b(?:not|never|cannot|unknown|unsure)\b"
    r"|\bno (?:idea|record|information|mention|knowledge)\b",
    re.IGNORECASE,
)
CLAIMS_AS_OWN = re.compile(r"\bmy (?!memory|records?|notes|knowledge|friend|dear|apolog)", re.I)


def reply_to(talker: Any, question: str) -> str:
    """Each question is asked alone, and leaves no trace."""
    from django.db import transaction

    with transaction.atomic():
        reply = talker.talk(question)
        transaction.set_rollback(True)
    return str(reply)


def score_locomo(options: argparse.Namespace, game: dict[str, Any]) -> None:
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
                    reply = reply_to(talker, asked.text)
                judged = (reply, asked.answer, asked.category)
                scores.append((token_f1.f1(*judged), token_f1.contains(*judged), reply))
                if options.show:
                    print(f"  {scores[-1][0]:.2f} {asked.text} [{asked.answer}] {reply}")
    f1, contained, replies = zip(*scores, strict=True)
    print(
        f"LoCoMo, {options.half}, {len(scores)} questions: token F1 {100 * fmean(f1):.1f}, "
        f"{sum(contained)} contain the answer, "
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
        f'Replies with "my": {sum(bool(CLAIMS_AS_OWN.search(r)) for _, r in (*told, *untold))}',
        sep="\n",
    )


PARTS = {"locomo": score_locomo, "told": score_told}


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
    if "locomo" in options.parts and not options.locomo:
        parser.error("locomo needs --locomo")
    with ModelCache(options.base_url, options.state) as cache:
        endpoint = endpoint_of(cache, options)
        game = {"ENDPOINTS": [endpoint], "LINES_PER_MINUTE": None} | options.settings
        boot_scratch_game(TIMMY=game)
        for name in options.parts:
            cache.calls.clear()
            PARTS[name](options, game)
            replies = (call.answer for call in cache.calls if wants_a_reply(call.request))
            if read := [each["timings"]["prompt_n"] for each in replies if "timings" in each]:
                print(f"The server read a mean of {fmean(read):.0f} tokens for a reply")


if __name__ == "__main__":
    main()
