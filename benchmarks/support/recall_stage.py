"""Archives dialogues in a scratch game, and asks their questions through `preview`'s code."""

import time
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from tqdm import tqdm

from . import halves
from .locomo import Dialogue, Question, Turn
from .scratch_game import boot_scratch_game

CHAT_TURNS = 200
ORDINARY_TALK = "ordinary talk"


class Stage:
    """One NPC, and a character for each person in a dialogue."""

    def __init__(self, dialogue: Dialogue, *, cast: str) -> None:
        from evennia import DefaultCharacter, create_object

        from timmy_contrib import Timmy

        def character(name: str) -> Any:
            return create_object(DefaultCharacter, key=name, nohome=True)

        first, second = dialogue.speakers
        self.npc = create_object(Timmy, key=second if cast == "npc" else "Timmy", nohome=True)
        self.people = {first: character(first)}
        self.people[second] = self.npc if cast == "npc" else character(second)
        self.asker = character("Visitor") if cast == "visitor" else self.people[first]

    def record(self, turn: Turn) -> None:
        self.npc.memory.record(self.people[turn.speaker], turn.text, at=turn.at)

    def prompt(self, text: str, speaker: Any) -> tuple[str, int]:
        """All its text, and the tokens that recall put in it."""
        from timmy_contrib.game.handler import preview_prompt

        prompt = preview_prompt(self.npc, speaker, text, whisper=False)
        recalled = sum(part.tokens for part in prompt.parts if part.name == "recalled lines")
        return "\n".join(message["content"] for message in prompt.messages), recalled

    def ask(self, question: Question) -> dict[str, float]:
        started = time.process_time()
        text, tokens = self.prompt(question.text, self.asker)
        seconds = time.process_time() - started
        shown = _plain(text)
        evidence = 100 * fmean(_plain(turn.text) in shown for turn in question.evidence)
        return {"evidence": evidence, "tokens": tokens, "seconds": seconds}


def measure(job: dict[str, Any]) -> dict[str, dict[str, list[Any]]]:
    """For each set and method, a row for each question."""
    boot_scratch_game(TIMMY=job["game"])
    from django.test import override_settings

    results: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for name, dialogues in halves.load(job["paths"], job["half"]).items():
        for dialogue in tqdm(dialogues, name, leave=False, disable=None):
            stage = Stage(dialogue, cast=job["cast"])
            for turn in dialogue.turns:
                stage.record(turn)
            for label, settings in job["methods"].items():
                with override_settings(TIMMY=job["game"] | settings):
                    _embed_everything()
                    results[name][label] += map(stage.ask, dialogue.questions[:: job["every"]])
            if job["talk"]:
                with override_settings(TIMMY=job["game"] | job["talk"]):
                    results[name][ORDINARY_TALK] += _chat_costs(dialogue)
    return results


def _embed_everything() -> None:
    """As the game does in the background."""
    from timmy_contrib.models import Conversation
    from timmy_contrib.search import semantic

    newest = Conversation.objects.latest("pk").pk
    while semantic.embed_pending(newest):
        pass


def _chat_costs(dialogue: Dialogue) -> Iterator[int]:
    """What recall adds to a prompt when each line of the dialogue is a player's turn."""
    stage = Stage(dialogue, cast="player")
    for turn in dialogue.turns[:CHAT_TURNS]:
        yield stage.prompt(turn.text, stage.people[turn.speaker])[1]
        stage.record(turn)


def _plain(text: str) -> str:
    """Without the line breaks and invisible characters that no prompt keeps."""
    return "".join(filter(str.isprintable, "".join(text.split())))
