import pytest
from evennia.objects.objects import DefaultCharacter, DefaultObject
from evennia.utils import create

from tests.support.model_server import Reply
from tests.support.players import is_summary_request, tick
from tests.support.talk import text_of
from timmy_contrib import TimmyMixin, ToolError, tool
from timmy_contrib.engine.runtime import runtime
from timmy_contrib.game import queue, tool_calls
from timmy_contrib.models import ArchivedLine, Checkpoint, Conversation


@tool
def read_ledger(context, page: int) -> str:
    """Read a page of the ledger."""
    context.npc.ndb.pages = [*(context.npc.ndb.pages or []), page]
    if page < 0:
        raise ToolError("no such page")
    if page == 666:
        raise RuntimeError("password hunter2")
    if page == 999:
        raise SystemExit
    tick()
    return f"Page {page} is in books/page{page}.txt. " + "Barley sold at the mill. " * 60


@tool
def write_plan(context) -> str:
    """Write the plan."""
    context.npc.db.summary = "The plan is written."
    return "Saved to notes/plan.txt."


class Careful(TimmyMixin, DefaultCharacter):
    def at_pre_tool_call(self, name, arguments, *, speaker, summary, instructions, **kwargs):
        return f"{speaker.key} said: {instructions[0]}" if instructions else True


def calls(*arguments, name="read_ledger"):
    pending = list(arguments)
    return lambda _: Reply(tool_calls=[(name, pending.pop(0))]) if pending else "All done."


def results():
    return list(
        ArchivedLine.objects.filter(role="tool").order_by("pk").values_list("text", flat=True)
    )


@pytest.fixture(autouse=True)
def _ledger(server, configure):
    configure(TOOLS=["read_ledger", "look"])


def test_tools_are_off_by_default(npc, ana, server, configure):
    configure(TOOLS=())
    server.respond = Reply("Hm.", tool_calls=[("read_ledger", {"page": 1})])
    ana.do("talk read it")
    assert "tools" not in server.requests[0] and not npc.ndb.pages


def test_a_30_step_task_of_several_windows_is_compressed_on_the_way(
    npc, ana, server, configure, monkeypatch
):
    monkeypatch.setattr("timmy_contrib.game.script.MOST_TICKS_DEFERRED", 0)
    server.window = 2048
    configure(ENDPOINTS=[server.endpoint(context_window=2048)], MAX_STEPS=30, RECENT_MESSAGES=2)
    step = calls(*({"page": page} for page in range(30)))
    server.respond = lambda r: "Barley sold at the mill." if is_summary_request(r) else step(r)
    assert "All done." in ana.do("talk read all thirty pages")
    assert npc.ndb.pages == list(range(30)) and not server.overflows
    assert sum(map(server.count, results())) > 4 * 2048 and Checkpoint.objects.count() >= 2
    assert "books/page29.txt" in npc.db.working_memory["files"]
    summaries = [text_of(r) for r in server.requests if is_summary_request(r)]
    assert "read_ledger" in summaries[0] and '"page": 0' in summaries[0]
    steps = [r["messages"] for r in server.requests if not is_summary_request(r)]
    for page, messages in enumerate(steps[1:]):
        assert "read all thirty pages" in text_of(messages)
        assert messages[-1]["content"].startswith(f"Page {page} is in")
        asked = [call["id"] for m in messages for call in m.get("tool_calls", ())]
        assert asked == [m["tool_call_id"] for m in messages if m["role"] == "tool"]


def test_steps_are_bounded(npc, ana, server, configure):
    configure(MAX_STEPS=3)
    server.respond = Reply("Enough.", tool_calls=[("read_ledger", {"page": 1})] * 2)
    assert "Enough." in ana.do("talk read for ever")
    assert npc.ndb.pages == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "arguments", "error"),
    [
        ("read_ledger", {"page": "first"}, "page: Input should be a valid integer"),
        ("read_ledger", '{"page": ', "bad arguments"),
        ("read_ledger", {"page": -1}, "no such page"),
        ("read_ledger", {"page": 666}, "did not work"),
        ("search_memory", {"words": "x"}, "no such tool"),
    ],
)
def test_errors_go_back_to_the_model(npc, ana, server, name, arguments, error):
    server.respond = calls(arguments, name=name)
    assert "All done." in ana.do("talk read it")
    assert error in server.requests[-1]["messages"][-1]["content"]
    assert "hunter2" not in text_of(server.requests[-1])


def test_the_game_can_veto_a_call(make_npc, ana, server):
    npc = make_npc(typeclass=Careful)
    npc.memory.record(ana.character, "From now on, never open my ledger.")
    server.read.says["From now on, never open my ledger."] = "always: never open Ana's ledger"
    npc.memory.catch_up()
    server.respond = calls({"page": 1})
    ana.do("talk read it")
    assert not npc.ndb.pages and "Ana said:" in results()[0] and "never open" in results()[0]


def test_a_call_cut_off_by_a_crash_is_not_run_again(npc, ana, server, monkeypatch):
    server.respond = calls({"page": 999})
    with monkeypatch.context() as patch:
        patch.setattr(queue, "enqueue", lambda *_: None)
        ana.do("talk read it")
    with pytest.raises(SystemExit):
        queue.resume()
    runtime.queues.clear()
    queue.resume()
    assert npc.ndb.pages == [999] and "All done." in ana.screen
    assert server.requests[-1]["messages"][-1]["content"] == tool_calls.INTERRUPTED


def test_look_obeys_locks(npc, ana, room, server):
    for key, locks in (("anvil", ""), ("diary", "view:false()")):
        attributes = [("desc", f"A heavy {key}.")]
        create.create_object(DefaultObject, key, room, room, locks=locks, attributes=attributes)
    server.respond = calls({"target": "anvil"}, {"target": "diary"}, {}, name="look")
    ana.do("talk look about")
    anvil, diary, workshop = results()
    assert "A heavy anvil." in anvil and "heavy" not in diary
    assert "anvil" in workshop and "diary" not in workshop


def test_an_endpoint_without_tools_still_talks(npc, ana, server):
    refusal = Reply("this model does not support tools", status=400)
    server.respond = lambda request: refusal if "tools" in request else "Just words."
    assert "Just words." in ana.do("talk hello")


@pytest.mark.parametrize(("page", "made"), [(-1, 2), (1, 8)])
def test_the_same_failure_twice_running_ends_the_task(npc, ana, server, page, made):
    call = Reply(tool_calls=[("read_ledger", {"page": page})])
    server.respond = lambda request: call if request.get("tools") else "I give up."
    assert "I give up." in ana.do("talk read it")
    assert len(results()) == made


def test_a_tool_may_edit_the_attributes(npc, ana, server, configure):
    configure(TOOLS=["write_plan"])
    server.respond = calls({}, name="write_plan")
    ana.do("talk write it")
    assert npc.db.summary == "The plan is written."
    assert npc.db.working_memory["files"] == ["notes/plan.txt"]


def test_a_faulty_module_costs_only_its_own_tools(npc, ana, server, configure):
    configure(TOOL_MODULES=["no.such.tools"])
    server.respond = calls({"page": 1})
    assert "All done." in ana.do("talk read it") and npc.ndb.pages == [1]


@pytest.mark.parametrize(
    ("made", "told"),
    [
        ([("read_ledger", {"page": 1})], '"Done."'),
        ([("read_ledger", {"page": -1})], "I can't do that."),
        ([("read_ledger", {"page": 1}), ("read_ledger", {"page": -1})], "Done. The rest"),
        ([("look", {})], "Try again"),
    ],
)
def test_when_the_model_fails_after_a_call_the_player_hears_its_outcome(
    npc, ana, server, made, told
):
    answers = iter([Reply(tool_calls=made)])
    server.respond = lambda _: next(answers, Reply("down", status=503))
    shown = ana.do("talk read it")
    assert told in shown and ("Try again" in shown) == (told == "Try again")
    assert Conversation.objects.get().failed_replies == 1
    assert not ArchivedLine.objects.filter(awaiting_reply=True)
