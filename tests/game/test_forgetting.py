"""A random session with every feature on, after which Ana forgets and none of her words is left.

To cover a new feature, turn it on in `FEATURES` and add an `@action` that uses it. Have players
say `session.sentence(player)`, which holds a word that only they use. If the feature keeps such
words in a new table, name it in `FILLED`, so that the test cannot pass by never using it.
"""

import json
import random
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import pytest
from django.utils import timezone

from tests.support.model_server import Reply
from tests.support.players import tick
from tests.support.reader import ScriptedReader
from tests.support.talk import text_of
from tests.support.traces import globals_holding, tables
from timmy_contrib.agent.reader.reading import CHAT
from timmy_contrib.memory import consolidation, housekeeping, moderation
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import Checkpoint, Conversation, LineVector

FEATURES = {
    "GATE_WINDOW": 2,
    "SUMMARY_THRESHOLD": 10,
    "RECENT_MESSAGES": 2,
    "TOOLS": ["search_memory", "look"],
}
FILLED = {"archivedline", "auditentry", "entry", "savedprompt"}
SENTENCES = {  # with the label that the reader gives each
    "My horse is called {}.": "fact",
    "My goal is to find the lantern of {}.": "goal",
    "The lantern is listed in maps/{}.txt.": "place",
    "I live in {}, by the lantern tower.": "fact",
    "Actually, my horse is called {}.": "fact",
    "From now on, call my lantern {}.": "always",
    "I decided to sell the lantern to {}.": "decision",
    "Who has the lantern of {}?": "question",
}
HERS, HIS = "zqa", "zqb"  # how each player's own words begin
ACTIONS = []


def action(function):
    ACTIONS.append(function)
    return function


@dataclass
class Session:
    chance: random.Random
    npc: Any
    ana: Any
    server: Any
    now: Any
    next_reply: Any = None  # a function of the request, used once

    def sentence(self, player):
        ending = "".join(self.chance.choices("bcdfgkmprtvw", k=5))
        word = (HERS if player is self.ana else HIS) + ending
        return self.chance.choice(list(SENTENCES)).format(word.capitalize())

    def respond(self, request):
        """Repeats all that it can, except one player's words in a reply to another."""
        if not request["messages"][0]["content"].startswith("You are Timmy"):
            return parrot(request)
        if self.next_reply:
            reply, self.next_reply = self.next_reply(request), None
            return reply
        asked = [each for each in request["messages"] if each["role"] == "user"][-1]["content"]
        return f"I heard {re.findall(r'[Zz]q[a-z]+', asked.splitlines()[-1])}."


def parrot(request):
    """A summary that keeps every line."""
    rows = re.findall(r"^\[\d+\] (.*)", request["messages"][-1]["content"], re.MULTILINE)
    return " ".join(rows) or "yes"


class Reader(ScriptedReader):
    """Notes each sentence in its own words, and lets one horse replace another."""

    def notes_on(self, name, text):
        label = SENTENCES.get(re.sub("Zq[a-z]+", "{}", text))
        return f"{label}: {text}" if label else CHAT


def embeddings(request):
    vectors = ([len(text) % 7, len(text) % 5, 1] for text in request["input"])
    return Reply(body={"data": [{"index": i, "embedding": v} for i, v in enumerate(vectors)]})


@action
def talks(session, player):
    player.do(f"talk timmy = {session.sentence(player)}")


@action
def whispers(session, player):
    player.do(f"whisper timmy = {session.sentence(player)}")


@action
def poses(session, player):
    player.do(f'pose looks at Timmy. "{session.sentence(player)}"')


@action
def is_reacted_to(session, player):
    session.npc.memory.react(session.sentence(player), about=player.character)


@action
def is_gossiped_about(session, player):
    player.do("talk marta = Who has a horse, or a lantern?")


@action
def is_recorded(session, player):
    for _ in range(len(SENTENCES)):
        session.npc.memory.record(player.character, session.sentence(player))


@action
def causes_an_event(session, player):
    session.npc.memory.event(session.sentence(player), about=player.character)


@action
def sets_off_a_search(session, player):
    session.next_reply = lambda _: Reply(tool_calls=[("search_memory", {"words": "lantern"})])
    session.chance.choice([talks, whispers])(session, player)


@action
def meets_an_error_that_quotes_the_prompt(session, player):
    def refuse(request):
        return Reply(f"Invalid: {re.findall(r'[Zz]q[a-z]+', text_of(request))}", status=401)

    session.next_reply = refuse
    talks(session, player)


@action
def reads_back(session, player):
    for command in ("recall", "history", "history/recent"):
        player.do(f"{command} timmy")
    player.do("history/search timmy = lantern")
    player.do("recall marta")


@action
def goes_away(session, player):
    session.now += timedelta(hours=2)
    tick()


@action
def has_staff_tidy_up(session, player):
    consolidation.consolidate(memory_of(session.npc))
    if checkpoint := Checkpoint.objects.order_by("pk").last():
        with suppress(ValueError):  # It may be in that state already.
            moderation.roll_back(checkpoint, to_before=True)


@pytest.fixture
def session(seed, npc, make_npc, ana, server, configure, monkeypatch):
    session = Session(random.Random(seed), npc, ana, server, timezone.now())
    npc.db.gossip_circles = make_npc("Marta").db.gossip_circles = ["town"]
    server.respond, server.routes["/v1/embeddings"] = session.respond, embeddings
    server.read = Reader(ends=[("horse", "Actually")])
    configure(**FEATURES, EMBEDDINGS={"base_url": server.base_url, "model": "lengths"})
    monkeypatch.setattr(timezone, "now", lambda: session.now)
    return session


def play(session, players):
    """Each player does everything once."""
    moves = [(act, player) for act in ACTIONS for player in players]
    for act, player in session.chance.sample(moves, len(moves)):
        session.now += timedelta(seconds=20)
        act(session, player)
        if session.chance.random() < 0.4:
            tick()
    tick()
    goes_away(session, players[0])


def holding(word):
    return {table for table, values in tables().items() if word in values}


@pytest.mark.parametrize(("seed", "scope"), [(1, "shared"), (2, "player")])
def test_nothing_is_left_of_a_player_who_forgets(session, ana, bo, server, configure, scope):
    configure(SCOPE=scope)
    play(session, [ana, bo])
    assert holding(HERS) >= FILLED and globals_holding(HERS) and LineVector.objects.exists()

    ana.do("recall/forget timmy")
    assert "forgotten it all" in ana.do("yes")
    housekeeping.finish_all()
    assert holding(HERS) == set() and globals_holding(HERS) == []
    assert not Conversation.objects.filter(speaker__name="Ana", memory__name="Timmy").exists()

    server.requests.clear()
    server.readings.clear()
    bo.raw.clear()
    play(session, [bo])
    later = json.dumps([server.requests, server.readings, bo.screen]).lower()
    assert HERS not in later and HIS in later
    assert holding(HERS) == set() and holding(HIS) >= FILLED
