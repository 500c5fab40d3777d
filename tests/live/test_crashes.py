"""`kill -9` at random moments, while lines, replies, tools and compressions are under way."""

import random
import re
import time
from collections import Counter

import pytest

from tests.support.model_server import Reply
from tests.support.stage import echo, is_reply, new_line
from tests.support.waiting import wait_for

KILLS = 20
THRESHOLD, RECENT = 10, 2

REPLAYED_NOTES = """
from functools import reduce

from timmy_contrib.agent.working_memory import observe
from timmy_contrib.models import Conversation

talk = Conversation.objects.get(memory__npc_id=npc, kind="shared")
replayed = reduce(observe, talk.lines.order_by("number").plain(), ())
[[(note.kind, note.text, note.lines) for note in each] for each in (talk.state().notes, replayed)]
"""


def slow_bell_ringer(request):
    """Rings once for each errand that asks for it, unless the prompt shows that it has."""
    if not is_reply(request):
        return Reply(echo(request), delay=0.6)
    line = new_line(request)
    if "ring" in line and request["messages"][-1]["role"] != "tool":
        return Reply(tool_calls=[("ring_bell", {"errand": line.split()[-1]})], delay=0.1)
    return Reply(echo(request), delay=0.1)


@pytest.mark.external
@pytest.mark.timeout(1200)
def test_twenty_crashes_lose_nothing_and_repeat_nothing(stage, model):
    chance = random.Random(9)
    model.respond = slow_bell_ringer
    stage.tune(summary_threshold=THRESHOLD, recent_messages=RECENT, tools=["ring_bell"])
    stage.talk("good morning")
    # Only at a reload does the Portal learn whom its sessions play, which keeps them in character.
    stage.game.reload()

    for kill in range(KILLS):
        for turn in range(chance.randint(1, 5)):
            verb = chance.choice(["ring", "polish"])
            stage.ana.send(f"talk timmy = {verb} world/bell{kill}_{turn}.py errand{kill}x{turn}")
            time.sleep(chance.uniform(0, 0.6))
        stage.game.kill()
        stage.game.start()
        stage.bo.drain()
        assert "Timmy" in stage.ana.ask("look")
        check_state(stage)
        # Else, on a slow machine, every kill would come before the first answer.
        if kill % 3:
            wait_for(lambda: is_all_answered(stage.state()), "the answers")

    state = stage.settled()
    stage.bo.drain()
    check_state(stage)
    check_each_line_is_answered_once(state, stage.bo.screen)
    check_no_tool_ran_twice(state, (stage.game.directory / "rung.txt").read_text().split())

    covered = [checkpoint["covered_through"] for checkpoint in state["checkpoints"]]
    assert covered == sorted(set(covered))
    assert state["last_number"] - covered[-1] < THRESHOLD + RECENT


def is_all_answered(state):
    return not any(line["awaiting_reply"] for line in state["lines"])


def check_state(stage):
    state = stage.state()
    lines = state["lines"]
    assert [line["number"] for line in lines] == list(range(1, state["last_number"] + 1))
    seen = re.findall(r'^(\w+) says, "(.*)"$', stage.bo.screen, re.MULTILINE)
    assert set(seen) <= {(line["name"], line["text"]) for line in lines}

    latest = (state["checkpoints"] or [{"summary": "", "covered_through": 0}])[-1]
    assert state["summary"] == state["db.summary"] == latest["summary"]
    assert state["covered_through"] == latest["covered_through"]
    stored, replayed = stage.game.run(REPLAYED_NOTES, npc=stage.npc)
    assert stored == replayed
    paths = re.findall(r"world/\S+", " ".join(line["text"] for line in lines))
    assert set(paths[-1:]) <= set(state["db.working_memory"]["files"])


def check_each_line_is_answered_once(state, screen):
    asked = [line["number"] for line in state["lines"] if line["role"] == "player"]
    assert len(asked) > KILLS
    assert [line["answers"] for line in state["lines"] if line["role"] == "npc"] == asked
    assert set(Counter(re.findall(r"I heard \w+", screen)).values()) == {1}


def check_no_tool_ran_twice(state, rung):
    assert set(Counter(rung).values()) == {1}
    asked = [line for line in state["lines"] if line["text"].startswith("ring ")]
    calls = [line for line in state["lines"] if line["role"] == "tool"]
    assert [call["answers"] for call in calls] == [line["number"] for line in asked]
