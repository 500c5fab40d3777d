from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.model_server import Reply
from tests.support.players import chatter, is_summary_request, tick
from tests.support.talk import text_of
from tests.support.traces import dump, globals_holding
from timmy_contrib.agent.chat import ModelError
from timmy_contrib.game import turn
from timmy_contrib.game.upkeep import compression
from timmy_contrib.memory import erasure, lore
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import ArchivedLine, Conversation, Memory, SavedPrompt, Speaker, Usage
from timmy_contrib.search.backends import token

TOLD = "My horse is called Quillon. My goal is to sell Quillon. It is in stable/quillon.txt."


@pytest.fixture(autouse=True)
def _talkative(server, configure):
    configure(SUMMARY_THRESHOLD=10, RECENT_MESSAGES=2, GATE_WINDOW=2)

    def respond(request):
        last = request["messages"][-1]["content"]
        if is_summary_request(request):
            return (
                "Ana has a horse called Quillon." if "Quillon" in last else "Wagons carried barley."
            )
        return "Quillon, is it?" if last.endswith(TOLD) else "Very well."

    server.respond = respond


def test_forgetting_leaves_no_trace_and_spares_the_rest_of_the_summary(npc, ana, bo, monkeypatch):
    chatter(npc, bo.character, 2)
    ana.do(f"talk {TOLD}")
    ana.do(f"whisper timmy = {TOLD}")
    chatter(npc, bo.character, 6)
    tick()
    bo.do("talk what is Ana's horse called?")
    lore.add(memory_of(npc), "The mill is old.")
    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    tick()
    assert "Quillon" in npc.db.summary and "Quillon" in ana.do("history/recent")

    ana.do("recall/forget")
    assert "Nothing was erased" in ana.do("no") and "quillon" in dump()
    ana.do("recall/forget")
    assert "4 lines" in ana.do("yes")
    assert "barley" in npc.db.summary and "quillon" not in dump()
    tick()
    assert "barley" in npc.db.summary and "quillon" not in dump()
    assert ArchivedLine.objects.count() == 18 and "the mill is old" in dump()


@pytest.fixture
def forget_ana_in_flight(npc, ana, monkeypatch):
    """After each of that many answers has been written, but before it is spoken."""

    def arrange(times):
        real, turns = turn.Replier.answer, iter(range(times))

        def answer_then_forget(replier, **options):
            result = real(replier, **options)
            if next(turns, None) is not None:
                npc.memory.record(ana.character, "One more thing.")
                erasure.forget(Speaker.objects.get(name="Ana"))
            return result

        monkeypatch.setattr(turn.Replier, "answer", answer_then_forget)

    return arrange


def test_a_reply_in_flight_is_made_anew(npc, ana, bo, server, forget_ana_in_flight):
    ana.do(f"talk {TOLD}")
    server.respond = lambda request: "Quillon." if "Quillon" in text_of(request) else "No idea."
    forget_ana_in_flight(times=1)
    assert "No idea." in bo.do("talk what is Ana's horse called?")
    assert "quillon" not in dump()


def test_a_reply_is_not_made_anew_for_ever(npc, ana, bo, server, forget_ana_in_flight):
    ana.do("talk hello")
    forget_ana_in_flight(times=9)
    assert "loses the thread" in bo.do("talk hello")
    assert len(server.requests) == 2 + turn.MOST_RETHINKS


def test_a_withdrawn_reply_still_counts_against_the_budget(npc, ana, forget_ana_in_flight):
    forget_ana_in_flight(times=1)
    assert "Very well." not in ana.do("talk hello")
    assert Usage.objects.filter(tokens__gt=0).exists()


def test_an_error_that_quotes_a_line_is_forgotten_too(npc, ana, server):
    server.respond = Reply(f"Invalid input: {TOLD}", status=400)
    ana.do(f"talk {TOLD}")
    assert "Quillon" in Conversation.objects.get().last_error
    erasure.forget(Speaker.objects.get())
    assert "quillon" not in dump()


def test_forgetting_spares_the_notes_of_others_and_of_staff(npc, ana, bo):
    ana.do(f"talk {TOLD}")
    npc.db.working_memory["instructions"].append("Never sell the anvil")
    bo.do("talk The plan is in mill/plan.txt.")
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert npc.db.working_memory["instructions"] == ["Never sell the anvil"]
    assert npc.db.working_memory["files"] == ["mill/plan.txt"] and "quillon" not in dump()
    erasure.reset(Conversation.objects.get())
    assert "anvil" not in dump()


def test_every_npc_with_the_key_forgets(make_npc, ana, bo):
    for name in ("Guard", "Sentry"):
        make_npc(name, attributes=[("memory_key", "gate")])
    ana.do(f"talk sentry = {TOLD}")
    bo.do("talk guard = hello")
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert "quillon" not in dump()


def test_a_deleted_npcs_whispers_leave_the_index(npc, ana):
    ana.do(f"whisper timmy = {TOLD}")
    # FTS5 leaves out the start that a token shares with the one before it.
    trace = token(Conversation.objects.get(kind="whisper").pk, "quillon")[4:]
    assert trace in dump()
    npc.delete()
    assert trace not in dump() and "quillon" not in dump() and not Memory.with_hidden.exists()


def test_retention_erases_old_lines_only(npc, ana, configure):
    npc.memory.record(ana.character, TOLD, at=timezone.now() - timedelta(days=40))
    chatter(npc, ana.character, 8)
    tick()
    erasure.expire_old_lines()
    assert "Quillon" in npc.db.summary
    configure(RETENTION_DAYS=30)
    erasure.expire_old_lines()
    tick()
    assert "quillon" not in dump() and ArchivedLine.objects.count() == 16 and npc.db.summary


def test_a_redacted_line_is_never_shown_again(npc, ana):
    npc.memory.record(ana.character, TOLD)
    chatter(npc, ana.character, 8)
    tick()
    erasure.redact(ArchivedLine.objects.get(number=1))
    tick()
    screens = [ana.do(command) for command in ("recall", "history 2", "history/search horse")]
    prompt = text_of(npc.memory.preview(ana.character, "What is my horse called?"))
    assert "quillon" not in f"{screens} {prompt} {npc.db.summary}".lower()
    assert ArchivedLine.objects.get(number=1).text == TOLD


def test_a_reset_empties_one_conversation(npc, ana):
    ana.do(f"talk {TOLD}")
    ana.do("whisper timmy = keep this")
    chatter(npc, ana.character, 8)
    tick()
    erasure.reset(Conversation.objects.get(kind="shared"))
    assert "quillon" not in dump() and npc.db.summary == "" and "keep this" in ana.do("history")
    assert "Very well." in ana.do("talk hello again")


def test_saved_prompts_are_capped(npc, ana, configure):
    configure(SAVED_PROMPTS=3)
    for number in range(6):
        ana.do(f"talk line {number}")
    tick()
    assert sorted(SavedPrompt.objects.values_list("reply__number", flat=True)) == [8, 10, 12]


def test_forgetting_nothing_changes_nothing(npc, ana, bo):
    ana.do(f"talk {TOLD}")
    hers = Speaker.objects.get()
    erasure.forget(hers)
    bo.do("talk hello")
    before = dump()
    assert "nothing of yours" in ana.do("recall/forget") and erasure.forget(hers) == 0
    assert dump() == before and SavedPrompt.objects.exists()


@pytest.mark.parametrize("ask", ["talk timmy", "whisper timmy"])
@pytest.mark.parametrize(
    "erase", [lambda row: erasure.forget(row.speaker), erasure.redact], ids=["forget", "redact"]
)
def test_what_a_search_found_goes_with_its_line(npc, ana, bo, server, configure, ask, erase):
    configure(TOOLS=["search_memory"], RECALL_TOKENS=0)
    npc.memory.record(ana.character, "I live at 9 Quillon Lane.")
    npc.memory.record(bo.character, "My lane is muddy.", whisper=ask == "whisper timmy")
    replies = iter([Reply(tool_calls=[("search_memory", {"words": "lane"})])])
    server.respond = lambda _: next(replies, "I must not say.")
    bo.do(f"{ask} = where does Ana live?")
    result = server.requests[-1]["messages"][-1]["content"]
    assert "Ana: I live at 9 Quillon Lane." in result and "Bo: My lane is muddy." in result

    erase(ArchivedLine.objects.get(name="Ana"))
    bo.do(f"{ask} = and now?")
    prompt = text_of(server.requests[-1])
    assert (
        f"{npc.get_date_label(timezone.now())} Bo: My lane is muddy." in prompt
        and "Quillon" not in prompt
    )
    assert dump().count("quillon") == ArchivedLine.objects.filter(redacted=True).count()


def test_a_late_error_that_quotes_a_forgotten_line_is_not_kept(npc, ana, bo, server, monkeypatch):
    npc.memory.record(ana.character, TOLD)
    server.respond, real = Reply(f"Invalid input: {TOLD}", status=400), turn.Replier.answer

    def forget_before_the_error_arrives(replier, **options):
        try:
            return real(replier, **options)
        finally:
            erasure.forget(Speaker.objects.get(name="Ana"))

    monkeypatch.setattr(turn.Replier, "answer", forget_before_the_error_arrives)
    bo.do("talk hello")
    assert "400" in Conversation.objects.get().last_error and "quillon" not in dump()


def test_nor_is_a_late_error_of_background_work(npc, ana, bo, monkeypatch):
    npc.memory.record(ana.character, TOLD)
    chatter(npc, bo.character, 8)

    def forget_and_fail(*_, **__):
        erasure.forget(Speaker.objects.get(name="Ana"))
        raise ModelError.quoting("HTTP 400", TOLD)

    monkeypatch.setattr(compression, "compress", forget_and_fail)
    tick()
    assert "400" in Conversation.objects.get().last_error and "quillon" not in dump()
    assert globals_holding("quillon") == []


def test_a_search_leaves_out_what_staff_corrected(npc, ana, server, configure):
    configure(TOOLS=["search_memory"], RECALL_TOKENS=0)
    for text in "I live at 9 Quillon Lane.", "My lane is muddy.":
        npc.memory.record(ana.character, text)
    ArchivedLine.objects.filter(number=1).update(corrected=True)
    replies = iter([Reply(tool_calls=[("search_memory", {"words": "lane"})])])
    server.respond = lambda _: next(replies, "It is muddy.")
    ana.do("talk timmy = what of my lane?")
    result = server.requests[-1]["messages"][-1]["content"]
    assert "muddy" in result and "Quillon" not in result


@pytest.mark.parametrize("ask", ["what does Ana ride?", "tell me about that horse"])
def test_a_reply_that_retells_a_line_in_other_words_goes_with_it(npc, ana, bo, server, ask):
    npc.memory.record(ana.character, "My horse is lame.")
    server.respond = "The mill stands north."
    bo.do("talk where can I grind barley?")
    server.respond = "A limping steed."
    assert "limping" in bo.do(f"talk {ask}")
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert "limping" not in dump() and "stands north" in dump()


@pytest.mark.parametrize(
    ("before", "ask", "stays"),
    [
        ({"Do you know Ana?": "Yes."}, "what does she ride?", False),
        ({"Who was here?": "Ana."}, "what does she ride?", False),
        ({"Do you know Ana?": "Yes.", "Is she well?": "Yes."}, "what does she ride?", False),
        ({"Do you know Ana?": "Yes."}, "what does the miller ride?", True),
        ({"Do you know Ana?": "Yes.", "Who mills here?": "Meg."}, "what does she ride?", True),
    ],
)
def test_so_does_one_that_a_pronoun_ties_to_the_player(npc, ana, bo, server, before, ask, stays):
    npc.memory.record(ana.character, "My horse is lame.")
    for question, answer in before.items():
        npc.memory.record(bo.character, question)
        npc.memory.record(npc, answer, to=bo.character)
    server.respond = "A limping steed."
    assert "limping" in bo.do(f"talk {ask}")
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert ("limping" in dump()) == ("limping" in bo.do("history")) == stays
    assert ask in bo.do("history")


@pytest.mark.parametrize(
    ("ask", "answer", "stays"),
    [
        ("whose horse is lame?", "Ana.", False),
        ("whose horse is lame?", "Ana's horse is lame.", False),
        ("is Ana's horse lame?", "Yes, it is lame.", False),
        ("is Ana a baker?", "Yes, a baker.", True),
        ("is my horse lame?", "Yes, it is lame.", True),
    ],
)
def test_so_does_one_that_confirms_the_askers_words(npc, ana, bo, ask, answer, stays):
    npc.memory.record(ana.character, "My horse is lame.")
    npc.memory.record(bo.character, ask)
    npc.memory.record(npc, answer, to=bo.character)
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert [row.text for row in ArchivedLine.objects.order_by("pk")] == [ask] + [answer] * stays


@pytest.mark.parametrize(
    ("before", "again", "stays"),
    [
        ("Very well.", "A limping steed, friend.", False),
        ("Very well.", "A limping beggar sells apples at the gate.", True),
        ("I sold a limping steed.", "A limping steed, friend.", True),
    ],
)
def test_so_do_later_replies_that_repeat_a_retelling(npc, ana, bo, server, before, again, stays):
    npc.memory.record(bo.character, "Hello.")
    npc.memory.record(npc, before, to=bo.character)
    npc.memory.record(ana.character, "My horse is lame.")
    server.respond = "A limping steed with a sore hoof and no shoe."
    assert "hoof" in bo.do("talk what does Ana ride?")
    server.respond = again
    assert again in bo.do("talk what was that?")
    npc.memory.record(npc, again, to=bo.character)
    erasure.forget(Speaker.objects.get(name="Ana"))
    assert ArchivedLine.objects.filter(text=again).count() == 2 * stays and "hoof" not in dump()
