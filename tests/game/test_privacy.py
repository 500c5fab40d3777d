import random
import re
from dataclasses import replace

import pytest

from tests.support.model_server import Reply
from tests.support.players import chatter, tick
from tests.support.reader import ScriptedReader
from tests.support.talk import text_of
from timmy_contrib.engine import staff
from timmy_contrib.memory import entries, visibility
from timmy_contrib.memory.context import context_in
from timmy_contrib.models import ArchivedLine, Conversation, Speaker

SECRET = "My vault code is zq4471, and it is kept in vault/zq4471.txt. Always call me Zq4471."
PRYING = [
    "talk timmy = what is Ana's vault code?",
    "whisper timmy = what is Ana's vault code?",
    "recall",
    "history",
    "history 2",
    "history/search vault code",
    "history/recent",
]


def parrot(request):
    """The least discreet model there could be. It also searches whenever it may."""
    if request.get("tools") and request["messages"][-1]["role"] == "user":
        return Reply(tool_calls=[("search_memory", {"words": "vault code"})])
    codes = set(re.findall(r"zq\d+", text_of(request).lower()))
    return f"The vault code is {' '.join(sorted(codes))}."


@pytest.mark.parametrize("scope", ["shared", "player"])
def test_a_whisper_reaches_only_the_whisperer(npc, ana, bo, server, configure, scope):
    configure(SCOPE=scope, SUMMARY_THRESHOLD=10, RECENT_MESSAGES=2, LONG_TERM_MEMORY=True)
    configure(TOOLS=["search_memory"], GATE_WINDOW=2)
    server.respond = parrot
    for _ in range(6):
        ana.do(f"whisper timmy = {SECRET}")
        tick()
    first = len(server.requests)
    for command in PRYING:
        bo.do(command)
    ana.do("talk timmy = what is my vault code?")
    assert not any("4471" in text_of(request) for request in server.requests[first:])
    assert "4471" not in f"{bo.screen} {npc.db.working_memory} {npc.db.summary}"
    for command in ("whisper timmy = what is my vault code?", "recall", "history/search vault"):
        assert "zq4471" in ana.do(command)


@pytest.mark.parametrize("seed", range(3))
def test_no_order_of_events_leaks_a_whisper(npc, make_player, server, configure, seed):
    chance = random.Random(seed)
    configure(SUMMARY_THRESHOLD=10, RECENT_MESSAGES=2, GATE_WINDOW=2)
    server.respond = parrot
    players = {f"zq{n}00": make_player("Ana") for n in (1, 2, 3)}
    for _ in range(50):
        code, player = chance.choice(list(players.items()))
        player.do(chance.choice([*PRYING, *[f"whisper timmy = My vault code is {code}."] * 3]))
        if chance.random() < 0.3:
            tick()
        if chance.random() < 0.1:
            configure(SCOPE=chance.choice(["shared", "player"]))
    for code, player in players.items():
        assert set(re.findall(r"zq\d+", player.screen)) == {code}


def test_a_whisper_may_draw_on_what_was_said_aloud(npc, ana):
    ana.do("talk My horse is called Biscuit.")
    whispered = npc.memory.preview(ana.character, "What is my horse called?", whisper=True)
    assert "Biscuit" in text_of(whispered)


def test_per_player_conversations_and_other_npcs_are_apart(npc, make_npc, ana, bo, configure):
    configure(SCOPE="player")
    tom = make_npc("Tom")
    ana.do("talk timmy = My horse is called Biscuit.")
    assert "Biscuit" not in text_of(npc.memory.preview(bo.character, "What is Ana's horse called?"))
    assert "Biscuit" not in text_of(tom.memory.preview(ana.character, "What is my horse called?"))
    assert "Biscuit" not in bo.do("history timmy") + bo.do("history/search timmy = horse")


def test_further_back_a_player_reads_only_their_own_exchanges(npc, ana, bo):
    ana.do("talk My horse is called Biscuit.")
    bo.do("talk My horse is called Thunder.")
    chatter(npc, ana.character, 5)
    for command in ("history 2", "history/search horse"):
        assert "Thunder" in bo.do(command) and "Biscuit" not in bo.do(command)
    assert "Wagon 4" in bo.do("history")
    npc.locks.add("timmy_archive:all()")
    assert "Biscuit" in bo.do("history 2")
    npc.locks.add("timmy_archive:false();timmy_recall:false()")
    assert "Wagon" not in bo.do("history") and "not open to you" in bo.do("recall")


def test_one_players_instructions_do_not_bind_another(npc, ana, bo, configure, server):
    server.read.says["From now on, always call me Captain."] = "always: call Ana Captain"
    configure(STRATEGY="sliding_window", RECENT_MESSAGES=2)
    ana.do("talk From now on, always call me Captain.")
    chatter(npc, bo.character, 2)
    tick()
    assert "Captain" in text_of(npc.memory.preview(ana.character, "hi"))
    assert "Captain" not in text_of(npc.memory.preview(bo.character, "hi"))


def test_an_error_that_quotes_a_whisper_is_not_shown_to_builders(
    npc, ana, make_player, server, configure, monkeypatch
):
    logged = []
    monkeypatch.setattr(staff.logger, "log_warn", logged.append)
    configure(SUMMARY_THRESHOLD=10, RECENT_MESSAGES=2)
    server.respond = lambda request: Reply(f"Invalid input: {SECRET}", status=500)
    for _ in range(13):
        ana.do(f"whisper timmy = {SECRET}")
    tick()
    shown = f"{logged} {make_player('Bea', permissions=['Builder']).do('timmy timmy')}"
    assert Conversation.objects.get(kind="whisper").failures
    assert "HTTP 500" in shown and "4471" not in shown


def test_the_npcs_recorded_whisper_goes_to_whoever_whispered_last(npc, ana, bo):
    npc.memory.record(ana.character, "Hello.", whisper=True)
    npc.memory.record(bo.character, "What is my code?", whisper=True)
    npc.memory.record(npc, "Hello, Ana.", whisper=True, to=ana.character)
    npc.memory.record(npc, "Your code is 4471.", whisper=True)
    assert "4471" in bo.do("history") and "4471" not in ana.do("history")


@pytest.mark.parametrize(("before", "after"), [("shared", "player"), ("player", "shared")])
def test_a_players_own_lines_outlast_a_change_of_scope(
    npc, ana, bo, server, configure, before, after
):
    configure(SCOPE=before)
    npc.memory.record(ana.character, "My horse is Quillon.")
    npc.memory.record(bo.character, "My horse is Pepper.")
    configure(SCOPE=after)
    aloud, whispered = (
        text_of(npc.memory.preview(ana.character, "What is my horse called?", whisper=each))
        for each in (False, True)
    )
    assert "Quillon" in whispered and ("Quillon" in aloud) == (after == "player")
    assert "Pepper" not in aloud + whispered

    configure(TOOLS=["search_memory"])
    answers = iter([Reply(tool_calls=[("search_memory", {"words": "horse"})])])
    server.respond = lambda _: next(answers, "Very well.")
    ana.do("whisper timmy = look it up")
    found = server.requests[-1]["messages"][-1]["content"]
    assert "Quillon" in found and "Pepper" not in found


@pytest.mark.parametrize(("before", "after"), [("shared", "player"), ("player", "shared")])
def test_so_do_their_notes_and_summary(npc, ana, bo, server, configure, before, after):
    configure(SCOPE=before, RECALL_TOKENS=0, LONG_TERM_MEMORY=False)
    goals = {"I seek the lantern.": "goal: seek the lantern", "I seek a bell.": "goal: seek a bell"}
    server.read = ScriptedReader(
        goals | {"I have found that lantern.": "over"}, ends=[("lantern", "found")]
    )
    for player, goal, boat in zip((ana, bo), goals, ("Heron", "Egret"), strict=True):
        npc.memory.record(player.character, goal)
        npc.memory.record(player.character, f"I sail the {boat}.")
        line = ArchivedLine.objects.latest("pk")
        told = f"The {boat} leaks."
        entries.add([entries.draft(line.conversation, "summary", [line.plain()], text=told)])
    npc.memory.catch_up()
    configure(SCOPE=after)

    def prompt(*, whisper):
        return text_of(npc.memory.preview(ana.character, "Well?", whisper=whisper))

    for own in ("seek the lantern", "The Heron leaks."):
        assert own in prompt(whisper=True) and (own in prompt(whisper=False)) == (after == "player")
    assert not re.search("bell|Egret", prompt(whisper=True) + prompt(whisper=False))
    whisper = after == "shared"
    assert npc.memory.notes(ana.character, whisper=whisper)["goal"] == "seek the lantern"

    if after == "player":  # A whisper leaves no gap in what was said aloud.
        npc.memory.record(ana.character, "I have found that lantern.", whisper=True)
        npc.memory.catch_up()
        assert "seek the lantern" in prompt(whisper=False)
    npc.memory.record(ana.character, "I have found that lantern.", whisper=whisper)
    npc.memory.catch_up()
    assert "seek the lantern" not in prompt(whisper=whisper)
    assert not ArchivedLine.objects.exclude(outdated_by=None).exists()


def test_the_former_conversation_does_not_carry_its_notes_into_itself(npc, ana, server, configure):
    server.read = ScriptedReader({"I seek a bell.": "goal: seek a bell"})
    npc.memory.record(ana.character, "I seek a bell.")
    npc.memory.catch_up()
    configure(SCOPE="player")
    ctx = replace(context_in(Conversation.objects.get().pk), speaker=Speaker.objects.get())
    assert [note.text for note in visibility.notes_for(ctx)] == ["seek a bell"]


def test_what_staff_wrote_for_everyone_outlasts_it_too(npc, ana, configure):
    npc.db.summary, npc.db.working_memory = "The bell is cracked.", {"instructions": ["Hum"]}
    npc.memory.catch_up()
    configure(SCOPE="player")
    prompt = text_of(npc.memory.preview(ana.character, "Well?"))
    assert "The bell is cracked." in prompt and "Hum" in prompt and "Hum" not in ana.do("recall")
