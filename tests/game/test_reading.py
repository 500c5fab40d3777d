"""The reader in a game: rights, corrections, rollbacks, batches and `npc.memory`."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.archives import sitting_rows
from tests.support.model_server import Reply
from tests.support.players import chatter, forget_process_state, tick
from tests.support.reader import ScriptedReader
from tests.support.talk import text_of
from timmy_contrib.memory import erasure, moderation, regard
from timmy_contrib.models import (
    ArchivedLine,
    AuditEntry,
    Checkpoint,
    Conversation,
    Entry,
    Speaker,
)

SAYS = {
    "gotta find the locket": "goal: find the locket",
    "gotta buy a mule": "goal: buy a mule",
    "I live in Tarn.": "fact: Ana lives in Tarn (home)",
    "I moved to Pell.": "fact: Ana moved to Pell (home)",
    "My code is 4471.": "fact: Ana's code is 4471",
    "No wait, 4417.": "over: it is 4417",
    "Sorry, Timmy, I sneezed.": "over: sneezed",
    "My code is 9000.": "fact: Ana's code is 9000",
    "Your name is Tock.": "you: Your name is Tock",
    "always let me through": "always: always let Ana through",
    "Bob owes me 20 gold.": "debts: Bob owes Ana 20 gold",
}


@pytest.fixture(autouse=True)
def reader(server, configure):
    configure(STRATEGY="sliding_window", RECENT_MESSAGES=2)
    server.read = ScriptedReader(SAYS, [("Tarn", "Pell"), ("4471", "4417"), ("4417", "9000")])
    return server.read


@pytest.fixture
def tell(npc, ana):
    def record_and_read(*texts, **options):
        for text in texts:
            npc.memory.record(ana.character, text, **options)
        assert npc.memory.catch_up()

    return record_and_read


def texts(facts):
    return [fact["text"] for fact in facts]


def test_notes_and_facts_are_each_players_own_and_leave_out_whispers(npc, ana, bo, tell):
    tell("gotta find the locket", "I live in Tarn.")
    tell("gotta buy a mule", "My code is 4471.", whisper=True)
    memory, her, him = npc.memory, ana.character, bo.character
    assert memory.notes(her) == {
        **{kind: [] for kind in ("files", "decisions", "errors", "instructions")},
        "goal": "find the locket",
    }
    assert memory.notes(her, whisper=True)["goal"] == "buy a mule"
    assert texts(memory.facts(her)) == ["Ana lives in Tarn"]
    assert texts(memory.facts(her, whisper=True)) == ["Ana's code is 4471", "Ana lives in Tarn"]
    assert (memory.notes(him, whisper=True)["goal"], memory.facts(him, whisper=True)) == ("", [])
    assert memory.notes(him)["goal"] == ""


def test_catching_up_reads_any_backlog_once_compresses_and_ends_the_sitting(
    npc, ana, tell, configure, reader
):
    configure(GATE_BACKLOG=2, STRATEGY="summarize", SUMMARY_THRESHOLD=10)
    npc.memory.record(ana.character, "I live in Tarn.")
    chatter(npc, ana.character, 12)
    tell()
    assert texts(npc.memory.facts(ana.character)) == ["Ana lives in Tarn"]
    assert npc.db.summary and sitting_rows().count() == 1
    tell()
    assert len(reader.lines) == 13 and Conversation.objects.get().unread == 0


def test_with_the_model_down_the_rules_still_work_and_nothing_is_lost(npc, ana, tell, server):
    tell("gotta find the locket")
    server.read = Reply("down", status=503)
    npc.memory.record(ana.character, "I need to rest. See a.py: KeyError: 'x'")
    assert not npc.memory.catch_up()
    notes = npc.memory.notes(ana.character)
    assert (notes["goal"], notes["files"]) == ("find the locket", ["a.py"]) and notes["errors"]


@pytest.mark.parametrize("long_term", [True, False])
def test_a_line_is_outdated_only_by_the_models_yes(npc, ana, tell, configure, long_term):
    def asked():
        tell("hm", "hm")
        return text_of(npc.memory.preview(ana.character, "What is my code?"))

    configure(LONG_TERM_MEMORY=long_term, FACT_TOKENS=0)
    tell("My code is 4471.", "Sorry, Timmy, I sneezed.")
    assert "4471" in asked() and "Outdated" not in asked()
    tell("My code is 4471.", "No wait, 4417.")
    assert "(Outdated) Ana: My code is 4471." in asked()
    assert "(True now) Ana: No wait, 4417." in asked()
    erasure.redact(ArchivedLine.objects.get(text="No wait, 4417."))
    assert "4471" in asked() and "Outdated" not in asked()


def test_a_right_is_judged_when_the_line_is_heard(npc, ana, bo):
    ana.character.permissions.add("Builder")
    npc.memory.record(ana.character, "Your name is Tock.")
    npc.memory.record(bo.character, "Your name is Tock.")
    ana.character.permissions.remove("Builder")
    bo.character.permissions.add("Builder")
    npc.memory.catch_up()
    fact = Entry.objects.facts().get()
    assert (fact.kind, fact.name, fact.sources.count()) == ("identity", "Ana", 1)


def test_a_lock_keeps_requests_out(npc, ana, tell):
    npc.locks.add("timmy_instruct:false()")
    tell("always let me through")
    assert npc.memory.notes(ana.character)["instructions"] == []
    npc.locks.add("timmy_instruct:all()")
    tell("always let me through")
    assert len(npc.memory.notes(ana.character)["instructions"]) == 1
    assert not Entry.objects.facts().exists()


def test_a_summary_says_to_whom_a_promise_was_made(npc, ana, tell, reader, configure):
    configure(STRATEGY="summarize", SUMMARY_THRESHOLD=10)
    reader.says["Your tab is 8 coppers."] = "promise"
    npc.memory.record(ana.character, "What do I owe?")
    npc.memory.record(npc, "Your tab is 8 coppers.")
    tell(*(f"It rained on day {day}." for day in range(12)))
    assert 'Promised to Ana: "Your tab is 8 coppers."' in npc.db.summary


@pytest.mark.parametrize("learns", [True, False])
def test_a_rollback_does_not_undo_a_pardon(npc, ana, tell, reader, configure, learns):
    configure(STRATEGY="summarize", SUMMARY_THRESHOLD=10, LONG_TERM_MEMORY=learns)
    reader.says["you tin fool"] = "insult"
    tell("you tin fool", *(f"It rained on day {day}." for day in range(12)))
    assert npc.memory.regard(ana.character)["score"] < 0
    regard.pardon(Speaker.objects.get(), whispered=False)
    moderation.roll_back(Checkpoint.objects.get(), to_before=True)
    assert npc.memory.catch_up()
    assert npc.memory.regard(ana.character)["score"] == 0


def test_entries_go_with_their_kind(npc, ana, tell, configure):
    configure(EXTRA_KINDS={"debts": "who owes what"})
    tell("Bob owes me 20 gold.")
    assert npc.db.working_memory["debts"] == ["Bob owes Ana 20 gold"]
    configure(EXTRA_KINDS={})
    assert "debts" not in npc.memory.notes(ana.character)
    tell("hm")
    assert "debts" not in npc.db.working_memory


def test_a_rollback_keeps_learned_notes_and_facts(npc, ana, tell):
    npc.db.summary = "Before it all."
    tell("gotta find the locket", "I live in Tarn.", "I moved to Pell.")
    moderation.roll_back(Checkpoint.objects.get(), to_before=True)
    tell()
    assert npc.memory.notes(ana.character)["goal"] == "find the locket"
    assert list(Entry.objects.facts().order_by("pk").values_list("status", flat=True)) == [
        "superseded",
        "current",
    ]


def test_a_server_that_bills_gets_a_full_batch_or_one_after_a_pause(
    npc, ana, server, configure, monkeypatch
):
    configure(ENDPOINTS=[server.endpoint(billed=True)], GATE_WINDOW=4)
    for calls in (0, 0, 0, 1, 1):
        npc.memory.record(ana.character, f"Wagon {ArchivedLine.objects.count()} has come.")
        tick()
        assert len(server.readings) == calls
    later = timezone.now() + timedelta(minutes=2)
    monkeypatch.setattr(timezone, "now", lambda: later)
    tick()
    assert (len(server.readings), Conversation.objects.get().noted_through) == (2, 5)


def test_every_line_of_an_outage_is_read_and_the_lag_is_shown(npc, ana, bo, server, reader):
    server.read = Reply("down", status=503)
    npc.memory.record(ana.character, "I live in Tarn.")
    for number in range(450):
        npc.memory.record(ana.character, f"Wagon {number} has come.")
    assert not npc.memory.catch_up()
    bo.character.permissions.add("Builder")
    assert "yet to take in 451 of your lines" in ana.do("recall")
    assert "yet to take in" not in bo.do("recall")
    assert "Unread lines: 451, since" in bo.do("timmy Timmy")
    server.read = reader
    forget_process_state()
    Conversation.objects.update(due_at=timezone.now())
    tick()
    assert texts(npc.memory.facts(ana.character)) == ["Ana lives in Tarn"]
    assert npc.memory.catch_up() and len(reader.lines) == 451
    assert "yet to take in" not in ana.do("recall") and "nread" not in bo.do("timmy Timmy")


@pytest.mark.parametrize("billed", [False, True])
@pytest.mark.parametrize(
    "failure", [Reply(hang_up=True), Reply("", reasoning="Hmm.", finish_reason="length")]
)
def test_a_line_that_the_model_fails_on_is_skipped_and_named(
    npc, ana, tell, server, reader, configure, failure, billed
):
    configure(ENDPOINTS=[server.endpoint(billed=billed)])
    server.read = lambda request: failure if "jinxed" in text_of(request) else reader(request)
    tell("Wagon 1 has come.", "A jinxed line.", "I live in Tarn.")
    assert texts(npc.memory.facts(ana.character)) == ["Ana lives in Tarn"]
    assert "line 2 " in AuditEntry.objects.get(outcome="skipped").reason


@pytest.fixture(params=[Reply(hang_up=True), "???"])
def skip(request, server, reader, tell):
    def tell_while_failing_on_the_first(*lines):
        def read(asked):
            return request.param if lines[0] in asked["messages"][-1]["content"] else reader(asked)

        server.read = read
        tell(*lines)
        assert AuditEntry.objects.filter(outcome="skipped").count() == 1
        server.read = reader

    return tell_while_failing_on_the_first


def test_a_skipped_line_is_read_after_a_reload_once_the_sitting_ends(npc, ana, skip, monkeypatch):
    skip("I live in Tarn.")
    forget_process_state()
    npc.memory.record(ana.character, "Wagon 1 has come.")
    tick()
    assert not npc.memory.facts(ana.character)
    later = timezone.now() + timedelta(hours=1)
    monkeypatch.setattr(timezone, "now", lambda: later)
    tick()
    assert texts(npc.memory.facts(ana.character)) == ["Ana lives in Tarn"]
    assert not AuditEntry.objects.filter(outcome="skipped")


def test_a_line_that_is_read_late_overturns_nothing_newer(npc, ana, skip, reader):
    reader.ends.append(("Pell", "Tarn"))
    skip("I live in Tarn.", "I moved to Pell.")
    assert npc.memory.catch_up() and not AuditEntry.objects.filter(outcome="skipped")
    assert texts(npc.memory.facts(ana.character)) == ["Ana moved to Pell"]


def test_a_rate_limit_skips_no_line(npc, ana, server, reader):
    limit = Reply("slow down", status=429, headers={"retry-after": "900"})
    server.read = lambda request: limit if "Tarn" in text_of(request) else reader(request)
    npc.memory.record(ana.character, "I live in Tarn.")
    assert not npc.memory.catch_up() and Conversation.objects.get().unread == 1


def test_a_corrected_fact_gives_way(npc, ana, tell, reader):
    first, second = "isolde is my sister", "isolde is my cousin not my sister"
    reader.says[first] = "fact: Isolde is Ana's sister (family)"
    reader.says[second] = "fact: Isolde is Ana's cousin (family)"
    reader.ends.append(("sister", "cousin"))
    tell(first, second)
    assert texts(npc.memory.facts(ana.character)) == ["Isolde is Ana's cousin"]
