"""The conversation page, and what its buttons do."""

import json
import re

import pytest

from tests.admin.pages import SUMMARY, body, filled_in, panel, run_action, submit, text, url
from tests.support.archives import add_lines
from tests.support.model_server import Reply
from tests.support.players import chatter, tick
from tests.support.talk import text_of
from timmy_contrib.models import Checkpoint, Conversation, Speaker


@pytest.fixture
def address(talk):
    return url("conversation_change", talk)


def test_it_shows_budget_chart_memory_archive_and_checkpoints(staff, address):
    page = staff.get(address)
    shares = {segment.name: segment.tokens for segment in page.context["bar"].segments}
    assert sum(shares.values()) == 8192 and shares["kept for the reply"] == 2000
    assert {"persona", "summary", "turns", "working memory", "free"} <= set(shares)
    assert panel(page, "chart").count("Compression at line 20") == 1
    assert SUMMARY in panel(page, "memory") and "world/forge.py" in panel(page, "memory")
    assert "Wagon 0 carried barley" in panel(page, "archive")
    assert re.search(rf"(?s)<ins>.*{SUMMARY}.*</ins>", panel(page, "checkpoints"))
    assert f">{Checkpoint.objects.get().verdict}<" in panel(page, "checkpoints")


def test_looking_calls_no_model_and_changes_nothing(staff, talk, address, server):
    asked = len(server.requests)
    staff.get(address)
    assert len(server.requests) == asked and talk.checkpoints.count() == 1


def test_an_edit_is_a_checkpoint_and_reaches_the_next_prompt(staff, address, npc, ana):
    reworded = npc.db.summary.replace("barley", "rye", 1)
    edits = {"summary": reworded, "notes-decisions": "Pay in tin\r\n\r\n"}
    page = submit(staff, address, **edits)
    # The quotation of the line that it corrects goes with the old wording.
    assert npc.db.summary == re.sub(r'- Ana said: "Wagon 0 .*\n', "", reworded) != reworded
    assert list(npc.db.working_memory["decisions"]) == ["Pay in tin"]
    assert list(npc.db.working_memory["files"]) == ["world/forge.py"]
    assert "Pay in tin" in text_of(npc.memory.preview(ana.character, "hello"))
    assert "<del> barley</del><ins> rye</ins>" in panel(page, "checkpoints")


def test_a_diff_takes_a_dropped_line_out_whole(staff, address):
    submit(staff, address, summary="- Bo said: mind the ladder\n- Bo said: the beam sags")
    page = submit(staff, address, summary="- Bo said: the beam sags")
    assert "<del>- Bo said: mind the ladder\n</del>- Bo" in panel(page, "checkpoints")


def test_saving_an_untouched_form_makes_no_checkpoint(staff, talk, address):
    assert "no change to save" in text(submit(staff, address))
    assert talk.checkpoints.count() == 1


def test_an_edit_keeps_what_was_noted_since_the_page_was_loaded(staff, address, npc, ana):
    form = filled_in(panel(staff.get(address), "memory"))
    npc.memory.record(ana.character, "Also see world/anvil.py today.")
    staff.post(address, {**form, f"notes{Speaker.objects.get().pk}-files": "world/bell.py"})
    assert list(npc.db.working_memory["files"]) == ["world/anvil.py", "world/bell.py"]


def test_an_edit_does_not_overwrite_a_newer_summary_unseen(staff, address, npc):
    form = filled_in(panel(staff.get(address), "memory"))
    npc.db.summary = "The mill burned."
    page = staff.post(address, {**form, "summary": "Mine."}, follow=True)
    assert "The mill burned." in panel(page, "memory")
    assert sorted(npc.db.summary.splitlines()) == ["Mine.", "The mill burned."]


def test_notes_that_no_prompt_has_room_for_are_pointed_out(staff, address):
    assert "This much fits" not in text(staff.get(address))
    many = "\n".join(f"Wagon {number} goes by the north road" for number in range(30))
    page = submit(staff, address, **{"notes-decisions": many})
    fitting = re.search("has room for 100.*This much fits: “(.*?)”", text(page))[1]
    assert 0 < fitting.count("Wagon") < 30


def test_the_trigger_that_will_come_first_is_the_one_shown(staff, address, configure):
    shown = panel(staff.get(address), "budget")
    assert "<b>20 lines that the summary does not cover; there are 12</b>" in shown
    assert "4,644" not in shown
    for threshold in (None, 1000):
        configure(SUMMARY_THRESHOLD=threshold)
        assert "Compresses at <b>4,644</b>" in panel(staff.get(address), "budget")


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"notes-errors": "x" * 1001}, "over 1000 characters"),
        ({"notes-goal": "a\0b"}, "Null characters"),
        ({"shown": "stale"}, "Reload the page"),
    ],
)
def test_a_bad_edit_is_refused_and_what_was_typed_stays(staff, address, npc, changes, reason):
    page = text(submit(staff, address, summary="Typed with care.", **changes))
    assert reason in page and "Typed with care." in page
    assert SUMMARY in npc.db.summary


def test_search_finds_lines_that_the_summary_covers(staff, address):
    found = staff.get(address, {"q": "forge"}).context["lines"]
    assert [line.number for line in found] == [21]
    assert 1 in [line.number for line in staff.get(address, {"q": "wagons"}).context["lines"]]


def test_paging_reaches_every_line_once(staff, talk, address):
    add_lines(talk, [f"filler {number}" for number in range(73)])
    page, seen = staff.get(address), []
    while True:
        seen[:0] = [line.number for line in page.context["lines"]]
        if not page.context["older"]:
            break
        page = staff.get(address, {"through": page.context["older"]})
    assert seen == list(range(1, 96))


@pytest.mark.parametrize("given", ["", "-1", "x", "²", "9" * 17, "9" * 40, "\0", '" OR (*'])
def test_odd_parameters_still_give_the_page(staff, address, given):
    for name in ("q", "line", "through", "checkpoint"):
        assert staff.get(address, {name: given}).status_code == 200


def test_rows_that_do_not_exist_are_not_found(staff, talk):
    for missing in (999, 10**30):
        assert staff.get(url("conversation_change", missing)).status_code == 404
        assert staff.get(url("conversation_why", talk, missing)).status_code == 404
        assert staff.get(url("conversation_redact", talk, missing)).status_code == 404
        assert staff.post(url("conversation_rollback", talk, missing)).status_code == 404


def test_compress_now(staff, talk):
    assert "under way" in text(staff.post(url("conversation_compress", talk), follow=True))
    tick()
    talk.refresh_from_db()
    assert talk.covered_through == 12
    assert "Nothing to compress" in text(run_action(staff, "conversation", "compress", talk))


def test_compressing_is_refused_under_a_strategy_with_no_summary(staff, talk, configure):
    configure(STRATEGY="truncate")
    assert "uses no summary" in text(staff.post(url("conversation_compress", talk), follow=True))
    talk.refresh_from_db()
    assert not talk.compress_requested


def test_roll_back_and_forward_again(staff, talk, npc):
    address = url("conversation_rollback", talk, talk.checkpoints.get())
    staff.post(address, {"to": "before"})
    assert npc.db.summary == ""
    staff.post(address, {"to": "this"})
    assert SUMMARY in npc.db.summary and talk.lines.count() == 22
    assert "Rolled back to before" in text(staff.get(url("conversation_history", talk)))


def test_older_checkpoints_are_a_page_away(staff, address):
    for number in range(8):
        page = submit(staff, address, summary=f"Edit {number}.")
    older = staff.get(address, {"checkpoint": page.context["history"].older})
    assert [step.checkpoint.reason for step in older.context["history"].steps] == ["compression"]


def test_a_link_changes_nothing(staff, talk):
    assert staff.get(url("conversation_compress", talk)).status_code == 405
    assert staff.get(url("conversation_rollback", talk, talk.checkpoints.get())).status_code == 405
    for address in (url("conversation_reset", talk), url("conversation_redact", talk, 1)):
        assert "cannot be undone" in text(staff.get(address))
    assert talk.lines.filter(redacted=False).count() == 22


def test_reset(staff, talk, npc):
    assert "No lines." in text(staff.post(url("conversation_reset", talk), follow=True))
    assert not talk.lines.exists() and npc.db.summary == ""


def test_a_redacted_line_is_never_recalled_but_staff_can_read_it(staff, talk, npc, ana):
    page = staff.post(url("conversation_redact", talk, 21), follow=True)
    assert "timmy-redacted" in panel(page, "archive") and "forge.py" in panel(page, "archive")
    assert "forge.py" not in text_of(npc.memory.preview(ana.character, "What about the forge?"))
    assert "forge.py" not in ana.do("history") + ana.do("recall")


def test_mute_and_unmute(staff, talk, ana):
    speaker = talk.memory.speakers.get()
    submit(staff, url("speaker_mute", speaker))
    assert "not listening" in ana.do("talk timmy = hello")
    run_action(staff, "speaker", "unmute", speaker)
    assert "Very well." in ana.do("talk timmy = hello")
    run_action(staff, "speaker", "mute", speaker)
    assert "not listening" in ana.do("talk timmy = hello")


def test_forgetting_a_player_leaves_the_others(staff, talk, bo):
    bo.do("talk timmy = hello")
    page = staff.post(url("speaker_forget", talk.memory.speakers.get(name="Ana")), follow=True)
    assert "forgotten" in text(page)
    assert [line.text for line in talk.lines.order_by("number")] == ["hello", "Very well."]


def test_export_is_a_whole_file_of_json_lines(staff, talk):
    for address in (url("conversation_export", talk), url("memory_export", talk.memory)):
        download = staff.get(address)
        kinds = [json.loads(line)["type"] for line in body(download).splitlines()]
        assert kinds.count("line") == 22 and kinds[-1] == "end"
        assert re.fullmatch(
            r'attachment; filename="timmy.*\.jsonl"', download["Content-Disposition"]
        )


def test_why_shows_what_was_sent_part_by_part(staff, talk, address, server):
    why = url("conversation_why", talk, 22)
    assert why in panel(staff.get(address), "why")
    page, sent = staff.get(why), text_of(server.requests[-1])
    parts = {part.name: part for part in page.context["parts"]}
    assert {"persona", "summary", "turns", "working memory", "new line"} <= set(parts)
    assert all(parts[name].text in sent for name in ("persona", "summary", "new line"))
    assert f"Summary {parts['summary'].tokens} tokens" in text(page)


def test_preview_says_and_saves_nothing(staff, talk, address, server):
    form, asked = filled_in(panel(staff.get(address), "preview")), len(server.requests)
    page = staff.post(url("memory_preview", talk.memory), {**form, "text": "Who drove wagon 2?"})
    parts = {part.name: part.text for part in page.context["parts"]}
    assert "Ana: Who drove wagon 2?" in parts["new line"] and "Wagon 2" in parts["recalled lines"]
    assert len(server.requests) == asked and talk.lines.count() == 22


@pytest.mark.parametrize(
    ("character", "line", "reason"),
    [
        ("Nobody", "hello", "Nobody in the game"),
        ("bo", "hello", "Several have this name"),
        ("Ana", "x" * 4001, "4000 characters at most"),
        ("Ana", " ", "required"),
    ],
)
def test_preview_refuses_with_the_reason(staff, talk, make_player, character, line, reason):
    make_player("Bo"), make_player("Bo")
    page = staff.post(url("memory_preview", talk.memory), {"character": character, "text": line})
    assert reason in text(page)


def test_a_memory_between_respawns_can_be_read_and_edited(staff, make_npc, ana):
    npc = make_npc(attributes=[("memory_key", "smith")])
    chatter(npc, ana.character, 1)
    npc.delete()
    talk = Conversation.objects.get(last_number=2)
    assert "Saved" in text(submit(staff, url("conversation_change", talk), summary="Gone out."))
    page = staff.post(url("memory_preview", talk.memory), {"character": "Ana", "text": "hello"})
    assert "No NPC in the game" in text(page)


def test_a_failure_is_shown_with_its_cause(staff, address, ana, server):
    server.respond = Reply("the furnace is out", status=500)
    ana.do("talk timmy = hello")
    for page in (address, url("conversation_changelist")):
        assert "the furnace is out" in text(staff.get(page))
    assert "HTTP 500" in text(staff.get(url("memory_changelist")))
