from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from evennia.objects.objects import DefaultCharacter
from evennia.scripts.models import ScriptDB

from tests.support.model_server import Reply, ScriptedServer
from tests.support.players import chatter, is_summary_request, tick
from tests.support.talk import text_of
from timmy_contrib import TimmyMixin, conf
from timmy_contrib.engine import staff
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.game import script
from timmy_contrib.game.upkeep import chores, compression
from timmy_contrib.memory import moderation
from timmy_contrib.models import ArchivedLine, Checkpoint, Conversation

SUMMARY = "Wagons carried barley along the north road to the mill."


class Watchful(TimmyMixin, DefaultCharacter):
    def at_context_pressure(self, level, conversation, **kwargs):
        self.ndb.levels = [*(self.ndb.levels or []), level]

    def at_compression(self, checkpoint, **kwargs):
        self.ndb.compressed = checkpoint.summary


@pytest.fixture(autouse=True)
def _summariser(server):
    server.respond = lambda request: SUMMARY if is_summary_request(request) else "Very well."


@pytest.fixture
def small(server, configure):
    server.window = 2048
    configure(ENDPOINTS=[server.endpoint(context_window=2048)], SUMMARY_THRESHOLD=None)


@pytest.fixture
def warnings(monkeypatch):
    logged = []
    monkeypatch.setattr(staff.logger, "log_warn", logged.append)
    return logged


def shared():
    return Conversation.objects.get(kind="shared")


def end_of_sitting():
    return shared().last_at + timedelta(minutes=conf.get("SITTING_MINUTES"))


def test_the_message_count_alone_starts_a_compression(npc, ana, configure):
    configure(SUMMARY_THRESHOLD=10)
    chatter(npc, ana.character, 9)
    tick()
    assert npc.db.summary == ""
    chatter(npc, ana.character, 1)
    tick()
    assert SUMMARY in npc.db.summary and shared().pressure < 0.2
    assert (shared().covered_through, ArchivedLine.objects.count()) == (10, 20)


def test_the_token_count_alone_starts_one(make_npc, ana, small, server):
    npc = make_npc(typeclass=Watchful)
    pressures = []
    while not npc.db.summary:
        chatter(npc, ana.character, 1)
        tick()
        pressures.append(shared().pressure)
    assert 0.7 < pressures[-2] < 0.75 and pressures[-1] < 0.5
    assert npc.ndb.levels == [60, 75] and npc.ndb.compressed == npc.db.summary
    assert not server.overflows


@pytest.mark.parametrize("strategy", ["truncate", "sliding_window"])
def test_the_other_strategies_hide_lines_without_a_summary(npc, ana, small, configure, strategy):
    configure(STRATEGY=strategy, RECALL_TOKENS=0)
    chatter(npc, ana.character, 100)
    tick()
    shown = len(npc.memory.preview(ana.character, "hi")) - 2
    assert shown == 10 if strategy == "sliding_window" else 30 < shown < 200
    assert not Checkpoint.objects.exists() and ArchivedLine.objects.count() == 200


def test_each_pressure_level_warns_once(make_npc, ana, small, configure, warnings):
    configure(STRATEGY="truncate")
    npc = make_npc(typeclass=Watchful)
    for turn in range(45):
        chatter(npc, ana.character, 1, start=turn)
        tick()
    assert npc.ndb.levels == [60, 75, 85, 95]
    assert sum("pressure" in warning for warning in warnings) == 4
    assert "(critical)" in ana.do("recall")


def test_a_backlog_is_compressed_in_pieces_and_the_persona_stays(npc, ana, small, server):
    npc.db.persona = "You mend  clocks.\n\tAlways {politely}."
    chatter(npc, ana.character, 200)
    tick()
    covered = list(Checkpoint.objects.order_by("pk").values_list("covered_through", flat=True))
    assert len(covered) >= 3 and covered == sorted(set(covered)) and covered[-1] == 390
    assert not server.overflows and not any("clocks" in text_of(r) for r in server.requests)
    assert npc.db.persona in npc.memory.preview(ana.character, "hi")[0]["content"]


def test_a_failure_keeps_everything_and_backs_off(npc, ana, server, warnings, monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)
    server.respond = Reply("overloaded", status=503)
    chatter(npc, ana.character, 35)
    tick()
    tried = len(server.requests)
    chatter(npc, ana.character, 1)
    tick()
    assert len(server.requests) == tried and npc.db.summary == ""
    assert "overloaded" in shared().last_error and any("overloaded" in each for each in warnings)

    server.respond = SUMMARY
    later = timezone.now() + chores.FIRST_RETRY + timedelta(seconds=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    tick()
    assert SUMMARY in npc.db.summary and shared().failures == 0
    for _ in range(5):  # the reader takes a batch at each tick
        tick()
    assert shared().due_at == end_of_sitting()


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs an action after the summary has been written, but before it is committed."""

    def arrange(action):
        real, actions = compression.compress, [action]

        def interrupted(*args, **kwargs):
            result = real(*args, **kwargs)
            while actions:
                actions.pop()()
            return result

        monkeypatch.setattr(compression, "compress", interrupted)

    return arrange


def test_lines_that_arrive_during_a_compression_stay(npc, ana, meanwhile):
    chatter(npc, ana.character, 30)
    meanwhile(lambda: (npc.memory.record(ana.character, "Open src/late.py now."), tick()))
    tick()
    assert Checkpoint.objects.get().covered_through == 50
    assert npc.db.working_memory["files"] == ["src/late.py"] and shared().due_at is not None


def test_an_edit_during_a_compression_voids_it(npc, ana, meanwhile):
    chatter(npc, ana.character, 30)
    meanwhile(lambda: npc.attributes.add("summary", "Staff wrote this."))
    tick()
    assert npc.db.summary == "Staff wrote this." and shared().covered_through == 0
    assert shared().due_at is not None
    tick()
    assert shared().covered_through == 50 and "Staff wrote this." in npc.db.summary


def test_rolling_back_and_forward(npc, ana):
    chatter(npc, ana.character, 30)
    tick()
    first, summary = Checkpoint.objects.get(), npc.db.summary
    npc.memory.record(ana.character, "Open src/late.py now.")
    moderation.roll_back(first, to_before=True)
    tick()
    assert (npc.db.summary, shared().covered_through) == ("", 0)
    assert "Wagon 0 " in text_of(npc.memory.preview(ana.character, "hi"))
    moderation.roll_back(first, to_before=False)
    assert (npc.db.summary, shared().covered_through) == (summary, 50)
    assert npc.db.working_memory["files"] == ["src/late.py"]


def test_a_persona_past_the_threshold_causes_no_loop(npc, ana, small, server, configure, warnings):
    configure(COMPRESS_AT=0.3, RECENT_MESSAGES=2)
    npc.db.persona = "You are very tall. " * 130
    for _ in range(5):
        ana.do("talk tell me about barley")
        tick()
    assert not any(map(is_summary_request, server.requests))
    assert sum("COMPRESS_AT" in warning for warning in warnings) == 1


def test_idle_npcs_cost_one_query(npc, make_npc, ana, django_assert_num_queries):
    for number in range(5):
        chatter(make_npc(f"Guard {number}"), ana.character, 1)
        tick()
    with django_assert_num_queries(1):
        tick()
    assert ScriptDB.objects.count() == 1


def test_upkeep_with_nothing_to_do_commits_once(npc, ana):
    chatter(npc, ana.character, 1)
    with CaptureQueriesContext(connection) as queries:
        tick()
    verbs = [query["sql"].split()[0] for query in queries]
    assert set(verbs[: verbs.index("SAVEPOINT")]) == {"SELECT"} and verbs.count("SAVEPOINT") == 1
    assert verbs[-1] == "RELEASE"
    assert (shared().noted_through, shared().due_at) == (2, end_of_sitting())
    assert shared().pressure > 0


def test_a_conversation_that_is_never_quiet_still_gets_its_turn(
    make_npc, ana, configure, monkeypatch
):
    configure(BACKGROUND_JOBS=1)
    npcs, started = [make_npc(name) for name in ("Al", "Cy", "Di")], []
    monkeypatch.setattr(script, "start_job_in", lambda _delay, _job, which: started.append(which))
    for _ in npcs:
        for npc in npcs:
            npc.memory.record(ana.character, "Hello.")
        tick()
        runtime.upkeep_running.clear()
    assert len(set(started)) == len(npcs)


def test_the_script_comes_back_if_it_is_deleted(npc, ana):
    ScriptDB.objects.get(db_key=script.KEY).delete()
    ana.do("talk hello")
    assert ScriptDB.objects.get(db_key=script.KEY).is_active


def test_background_work_uses_its_own_endpoint(npc, ana, server, configure):
    with ScriptedServer(SUMMARY) as cheap:
        configure(ENDPOINTS=[server.endpoint(), cheap.endpoint(name="cheap", background=True)])
        chatter(npc, ana.character, 30)
        ana.do("talk hello")
        tick()
    assert len(server.requests) == 1 and all(map(is_summary_request, cheap.requests))
    assert SUMMARY in npc.db.summary
