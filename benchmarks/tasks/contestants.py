"""The NPCs that are compared. Import this after the scratch game has booted."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any
from unittest import mock

from django.conf import settings
from django.db import transaction
from django.test import override_settings
from evennia.contrib.rpg.llm.llm_npc import LLMNPC
from evennia.objects.models import ObjectDB
from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.utils import create

from timmy_contrib import Timmy, conf
from timmy_contrib.agent.budget import MESSAGE_TOKENS
from timmy_contrib.agent.lines import Role
from timmy_contrib.engine.objects import flush_idmapper
from timmy_contrib.game import hearing
from timmy_contrib.llm import FallbackClient
from timmy_contrib.memory.context import context_for
from timmy_contrib.models import Checkpoint, Conversation

from ..support.talkers import stock_reply
from .catalogue import PLAYERS, Question, Task, Turn

# Prompts hold dates, so only a fixed clock lets a run repeat.
START = datetime(2025, 3, 3, 9, tzinfo=UTC)
TURN_TIME = timedelta(seconds=20)


class Contestant:
    """One NPC in a room of its own. The database keeps its progress from run to run."""

    typeclass: Any

    def __init__(self, task: Task, *, room: str, **overrides: Any) -> None:
        self.task, self.room, self.overrides = task, f"{task.name} {room}", overrides
        if not ObjectDB.objects.filter(db_key=self.room).exists():
            self._furnish()

    @property
    def played(self) -> int:
        return int(self._find("Timmy").db.played or 0)

    def play_next(self) -> None:
        played = self.played
        with self._settings(), _clock(played), transaction.atomic():
            self._record(self.task.turns[played])
            self._find("Timmy").db.played = played + 1

    def ask(self, question: Question) -> str:
        """Each question meets the same state, so that no answer gives another away."""
        with self._settings(), _clock(len(self.task.turns)), transaction.atomic():
            answer = self._answer(question)
            transaction.set_rollback(True)
        flush_idmapper()
        return answer

    def _record(self, turn: Turn) -> None:
        raise NotImplementedError

    def _answer(self, question: Question) -> str:
        raise NotImplementedError

    def _settings(self) -> AbstractContextManager[None]:
        return override_settings(TIMMY={**settings.TIMMY, **self.overrides})

    def _find(self, name: str) -> Any:
        return ObjectDB.objects.get(db_key=name, db_location__db_key=self.room)

    @transaction.atomic
    def _furnish(self) -> None:
        room = create.create_object(DefaultRoom, key=self.room, nohome=True)
        for name in PLAYERS:
            create.create_object(DefaultCharacter, key=name, location=room, home=room)
        npc = create.create_object(self.typeclass, key="Timmy", location=room, home=room)
        npc.db.persona = self.task.persona


class TimmyContestant(Contestant):
    typeclass = Timmy

    @property
    def conversation(self) -> Conversation:
        return context_for(self._find("Timmy"), None).conversation

    @property
    def compressions(self) -> int:
        return self.conversation.checkpoints.filter(reason=Checkpoint.Reason.COMPRESSION).count()

    @property
    def script_is_compressed(self) -> bool:
        return bool(self.conversation.covered_through >= 2 * self.task.scripted_turns)

    def _record(self, turn: Turn) -> None:
        npc = self._find("Timmy")
        npc.memory.record(self._find(turn.player), turn.text)
        npc.memory.record(npc, turn.reply)
        if conf.npc_defaults().working_memory_tokens:
            npc.memory.catch_up()

    def _answer(self, question: Question) -> str:
        npc, player = self._find("Timmy"), self._find(question.player)
        hearing.hear(context_for(npc, player), player, question.text)
        last = self.conversation.lines.latest("number")
        return str(last.text) if last.role == Role.NPC else ""


class StockContestant(Contestant):
    typeclass = LLMNPC

    def _record(self, turn: Turn) -> None:
        npc, player = self._find("Timmy"), self._find(turn.player)
        npc._add_to_memory(player, player, turn.text)
        npc._add_to_memory(player, npc, turn.reply)

    def _answer(self, question: Question) -> str:
        npc, player = self._find("Timmy"), self._find(question.player)
        return stock_reply(npc, player, question.text, max_tokens=60).strip().partition("\n")[0]


def contestant(condition: str, task: Task) -> Contestant:
    no_archive = {"RECALL_TOKENS": 0, "FACT_TOKENS": 0}
    if condition == "stock":
        return StockContestant(task, room="stock")
    if condition == "truncate":
        bare = {**no_archive, "WORKING_MEMORY_TOKENS": 0, "LONG_TERM_MEMORY": False}
        return TimmyContestant(task, room="truncate", STRATEGY="truncate", **bare)
    # These two share one NPC, and so its compressions.
    return TimmyContestant(task, room="timmy", **(no_archive if condition == "summary" else {}))


def task_tokens(task: Task) -> int:
    """What the whole task would take as chat messages."""
    count = FallbackClient(conf.endpoints()).count
    texts = (text for turn in task.turns for text in (f"{turn.player}: {turn.text}", turn.reply))
    return sum(MESSAGE_TOKENS + count(text) for text in texts)


@contextmanager
def _clock(turns: int) -> Iterator[None]:
    with mock.patch("django.utils.timezone.now", return_value=START + turns * TURN_TIME):
        yield
