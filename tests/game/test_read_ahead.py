"""A local server reads the known part of the next prompt after each reply."""

import pytest
from evennia.objects.objects import DefaultRoom
from evennia.utils.create import create_object

from tests.support.model_server import LLAMA_CPP, Reply
from tests.support.players import chatter, tick
from tests.support.talk import text_of
from timmy_contrib.agent import sorter
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.game.upkeep.read_ahead import at_start
from timmy_contrib.llm.client import Interruption
from timmy_contrib.memory.context import context_for

OLLAMA = {"/api/ps": {"models": [{"name": "scripted", "context_length": 8192}]}}


def read_ahead(server):
    return [request for request in server.requests if request["max_tokens"] == 1]


@pytest.mark.parametrize("routes", [LLAMA_CPP, OLLAMA])
def test_only_the_new_line_is_left_to_read(npc, ana, server, configure, routes):
    server.routes = routes
    server.read.says["I am a baker."] = "fact: Ana is a baker (work)"
    npc.memory.remember(ana.character, "owes 8 coppers", key="tab")
    ana.do("talk I am a baker.")
    tick()
    known = [x for x in map(text_of, read_ahead(server)) if x.startswith("You are Timmy")][-1]
    assert "Ana is a baker" in known and "owes 8 coppers" in known
    ana.do("talk Fine weather.")
    assert text_of(server.requests[-1]) == f"{known}Ana: Fine weather."


def test_nothing_is_read_for_a_player_who_has_left(npc, ana, server):
    server.routes = LLAMA_CPP
    server.read.says["I am a baker."] = "fact: Ana is a baker (work)"
    ana.do("talk I am a baker.")
    ana.character.location = None
    tick()
    assert npc.memory.facts(ana.character)
    assert not any("Ana is a baker" in text_of(each) for each in read_ahead(server))


def test_reading_stops_for_an_npc_that_its_player_has_left(npc, ana, bo, monkeypatch):
    interruption, street = Interruption(), create_object(DefaultRoom, key="Street", nohome=True)
    reading = (context_for(npc, ana.character), interruption)
    monkeypatch.setitem(runtime.being_read, npc.pk, reading)
    bo.character.move_to(street)
    assert not interruption.requested
    ana.character.move_to(street)
    assert interruption.requested


def test_an_unchanged_prompt_is_sent_once(npc, ana, server):
    server.routes = LLAMA_CPP
    ana.do("talk hello")
    tick()
    sent = [text for text in map(text_of, read_ahead(server)) if text != "."]  # "." parks a prompt
    assert len(set(sent)) == len(sent)
    assert sum(text.startswith("You are Timmy") for text in sent) == 1


@pytest.mark.parametrize(
    ("routes", "keys", "sent"),
    [
        ({}, {}, False),
        ({}, {"read_ahead": True}, True),
        (LLAMA_CPP, {"read_ahead": False}, False),
        (LLAMA_CPP, {"billed": True}, False),
        (LLAMA_CPP, {"billed": True, "read_ahead": True}, False),
    ],
)
def test_a_server_that_may_bill_is_left_alone(npc, ana, server, configure, routes, keys, sent):
    server.routes = routes
    configure(ENDPOINTS=[server.endpoint(**keys)])
    ana.do("talk hello")
    tick()
    assert bool(read_ahead(server)) == sent


def test_recorded_lines_expect_no_next_one(npc, ana, server):
    server.routes = LLAMA_CPP
    chatter(npc, ana.character, 2)
    npc.memory.catch_up()
    assert not read_ahead(server)


@pytest.mark.parametrize("billed", [False, True])
def test_a_local_server_reads_the_questions_examples_at_the_start(server, configure, billed):
    server.routes = LLAMA_CPP
    configure(ENDPOINTS=[server.endpoint(billed=billed)])
    for _ in range(2):
        at_start()
    fronts = [each["messages"][0]["content"] for each in (*server.requests, *server.readings)]
    assert fronts.count(WORDS.reader) == fronts.count(WORDS.chooser) == (not billed)
    assert bool(server.paths) != billed


@pytest.mark.parametrize("is_on_disk", [False, True])
def test_the_examples_are_saved_for_the_servers_next_start(server, is_on_disk):
    sought, saved = [], []

    def restore(request):
        sought.append(request["filename"])
        return Reply(body={}, status=200 if is_on_disk else 400)

    server.routes = LLAMA_CPP | {
        "/slots/0?action=restore": restore,
        "/slots/0?action=save": lambda request: saved.append(request["filename"]) or Reply(body={}),
    }
    at_start()
    assert len(set(sought)) > 1 and set(saved) == (set() if is_on_disk else set(sought))


def test_saved_examples_are_restored_before_anything_slow(server, monkeypatch):
    restored = []
    server.routes = LLAMA_CPP | {"/slots/0?action=restore": lambda _: Reply(body={})}
    monkeypatch.setattr(
        sorter, "learn", lambda _: restored.append(server.paths.count("/slots/0?action=restore"))
    )
    at_start()
    assert restored[0] == server.paths.count("/slots/0?action=restore") > 1
