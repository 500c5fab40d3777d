"""Whether a question in a player's typing brings the right entry of lore into the prompt.

    python -m benchmarks.lore --half set_aside

The town, the questions and the greetings are model-labelled, and in benchmarks/data/town. Each
question has some words of its entry beside it. No chat model is called.
"""

import argparse
from pathlib import Path
from statistics import fmean
from typing import Any

from tests.support.model_server import ScriptedServer

from .support.scratch_game import boot_scratch_game

DATA = Path(__file__).parent / "data" / "town"


def lore_for(talker: Any, line: str) -> tuple[str, int]:
    from timmy_contrib.game.handler import preview_prompt

    prompt = preview_prompt(talker.npc, talker.player, line, whisper=False)
    return next(((p.text, p.tokens) for p in prompt.parts if p.name == "lore"), ("", 0))


def score(talker: Any, options: argparse.Namespace) -> str:
    def rows(name: str) -> list[str]:
        return (DATA / name.format(options.half)).read_text(encoding="utf-8").splitlines()

    talker.npc.memory.catch_up()
    questions = [row.split("\t") for row in rows("questions_{}.tsv")]
    found = [lore_for(talker, question) for question, _ in questions]
    missed = [
        q for (q, words), (text, _) in zip(questions, found, strict=True) if words not in text
    ]
    greetings = rows("greetings_{}.txt")
    noisy = [line for line in greetings if lore_for(talker, line)[0]]
    if options.mistakes:
        print(f"  missed: {missed}\n  lore for: {noisy}")
    right = len(questions) - len(missed)
    return (
        f"{right} of {len(questions)} found ({right / len(questions):.0%}), in a mean of "
        f"{fmean(tokens for _, tokens in found):.0f} tokens; "
        f"lore for {len(noisy)} of {len(greetings)} greetings"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the search of lore.")
    parser.add_argument("--half", choices=("tuning", "set_aside"), default="tuning")
    parser.add_argument("--mistakes", action="store_true", help="list each mistake")
    options = parser.parse_args()

    with ScriptedServer("", window=8192) as server:
        game = {"ENDPOINTS": [server.endpoint()]}
        boot_scratch_game(TIMMY=game)
        from django.test import override_settings

        from timmy_contrib.files import markdown
        from timmy_contrib.memory import lore

        from .support.talkers import TimmyTalker

        town = markdown.read((DATA / "town.md").read_text(encoding="utf-8"), name="town.md")
        lore.sync("town", town.entries, source="town.md")
        talker = TimmyTalker("Ana", "Marta")
        talker.npc.db.lore_books = ["town"]
        print(f"{len(town.entries)} entries, {options.half}")
        for name, embeddings in (("By words", None), ("With embeddings", "local")):
            with override_settings(TIMMY=game | {"EMBEDDINGS": embeddings}):
                print(f"{name}: {score(talker, options)}")


if __name__ == "__main__":
    main()
