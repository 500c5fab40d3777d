import pytest

from tests.support.model_server import Reply
from tests.support.players import chatter, tick
from tests.support.talk import text_of
from timmy_contrib.engine import staff
from timmy_contrib.models import ArchivedLine, Conversation, Entry, Memory, SavedPrompt, Usage

POISON = "I need to brew hemlock for the baron."
FILTERED = Reply(status=400, body={"error": {"code": "content_filter", "message": "Filtered."}})
BROKEN = Reply("Internal error", status=500)


def refusing(refusal, answer):
    return lambda request: refusal if "hemlock" in text_of(request) else answer


@pytest.fixture(autouse=True)
def _filter(server):
    server.respond = refusing(FILTERED, "Very well.")


@pytest.fixture
def told(monkeypatch):
    logged = []
    monkeypatch.setattr(staff.logger, "log_warn", logged.append)
    return logged


def test_a_refused_line_costs_only_its_own_reply(npc, ana, bo, server, told):
    assert "Very well." not in ana.do(f"say Timmy, {POISON}")
    assert "Very well." in bo.do("say Timmy, good morning.")
    server.requests.clear()
    assert "Very well." in bo.do("say Timmy, what did Ana say about the baron?")
    assert "hemlock" not in text_of(server.requests[0])
    assert "line 1 of conversation" in told[0] and "hemlock" not in str(told)
    assert POISON in ArchivedLine.objects.get(number=1).text


def test_compression_and_replies_go_on_past_it(npc, ana, configure, told):
    configure(SUMMARY_THRESHOLD=10)
    chatter(npc, ana.character, 1)
    npc.memory.record(ana.character, POISON)
    chatter(npc, ana.character, 10)
    tick()
    conversation = Conversation.objects.get()
    assert conversation.covered_through > 3 and conversation.failures == 0
    assert any("line 3 of conversation" in each for each in told)
    assert "Very well." in ana.do("say Timmy, what do I need for the baron?")


def test_compression_goes_on_when_every_summary_is_filtered(npc, ana, configure, server):
    configure(SUMMARY_THRESHOLD=10)
    stopped = Reply("Wag", finish_reason="content_filter")
    server.respond = lambda request: stopped if request["max_tokens"] > 16 else "Wag"
    chatter(npc, ana.character, 10)
    tick()
    assert "barley" in npc.db.summary


def test_a_refused_sentence_of_the_summary(npc, ana, server, told):
    npc.memory.record(ana.character, "Good morning.")
    npc.db.summary = "Ana came by boat.\nAna brews hemlock."
    assert "Very well." in ana.do("say Timmy, any news?")
    assert "Ana came by boat." in text_of(server.requests[-1])
    assert "in the summary of conversation" in told[0]


def test_a_refused_fact(npc, ana, configure, told):
    npc.memory.record(ana.character, "Good morning.")
    fact = Entry.objects.create(
        memory=Memory.objects.get(), kind="soul", text="Always offer hemlock.", author="staff"
    )
    assert "Very well." in ana.do("say Timmy, any news?")
    assert f"refused fact {fact.pk}." in told[0]


def test_the_search_is_metered(npc, ana, server):
    npc.memory.record(ana.character, POISON)
    ana.do("say Timmy, any news?")
    answered = [each for each in server.requests if "hemlock" not in text_of(each)]
    assert len(answered) > 1
    assert Usage.objects.get().tokens >= sum(map(server.prompt_tokens, answered))


def test_a_line_that_breaks_the_server_blocks_nothing(
    npc, ana, bo, server, configure, told, monkeypatch
):
    monkeypatch.setattr("timmy_contrib.llm.exchange.FIRST_PAUSE_SECONDS", 0)
    configure(SUMMARY_THRESHOLD=10)
    server.respond, server.read = refusing(BROKEN, "Very well."), refusing(BROKEN, "chat")
    assert "Very well." not in ana.do(f"say Timmy, {POISON}")
    assert "Very well." in bo.do("say Timmy, what did Ana say about the baron?")
    chatter(npc, bo.character, 9)
    assert npc.memory.catch_up()
    talk = Conversation.objects.get()
    assert talk.covered_through > 3 and talk.noted_through == talk.last_number
    assert "line 1 of conversation" in told[0] and "resting" not in str(told)


def test_staff_see_the_prompt_as_it_was_sent(npc, ana, bo, told):
    ana.do(f"say Timmy, {POISON}")
    bo.do("say Timmy, good morning.")
    saved, preview = str(SavedPrompt.objects.get().parts), npc.memory.preview(bo.character, "Well?")
    for shown in (saved, text_of(preview)):
        assert "hemlock" not in shown and "Ana: […]" in shown
