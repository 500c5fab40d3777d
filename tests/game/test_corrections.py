"""What is withdrawn stays withdrawn everywhere, and takes nothing else along."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.players import chatter, is_summary_request, tick
from tests.support.talk import text_of
from tests.support.traces import dump
from timmy_contrib import files
from timmy_contrib.memory import erasure, facts, moderation, saved_prompts
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import ArchivedLine, Checkpoint, Echo, Entry, SavedPrompt, Speaker

HOME, RED, BLUE = "I live in Duskhollow.", "I serve the Red guild.", "I joined the Blue guild."
BOAT, GOAL = "My boat is called Heron.", "I need to mend the mill."


@pytest.fixture(autouse=True)
def _model(server):
    server.read.says = {
        HOME: "fact: Ana lives in Duskhollow (home)",
        RED: "fact: Ana serves the Red guild (allegiance)",
        BLUE: "fact: Ana joined the Blue guild (allegiance)",
        GOAL: "goal: mend the mill",
        "I live in Reedby.": "fact: Bo lives in Reedby (home)",
        "The mill is mended.": "over: The mill is mended",
        "You are a fool.": "insult",
        "I am a tanner and I live in Duskhollow.": "fact: Ana is a tanner (work)\n"
        "fact: Ana lives in Duskhollow (home)",
    }
    server.read.ends = [("Red", "Blue"), ("mill", "mended")]
    server.respond = lambda request: "Nothing." if is_summary_request(request) else "Very well."


@pytest.fixture
def ada(make_player):
    return make_player("Ada", permissions=["Developer"])


@pytest.fixture
def compress(npc, ada):
    """Has everything so far read and summarised."""

    def run():
        npc.memory.catch_up()
        for _ in range(5):
            npc.memory.record(ada.character, "Hello.")
            npc.memory.record(npc, "Hello.")
        ada.do("timmy/compress Timmy")
        tick()

    return run


@pytest.fixture
def shown(npc):
    """All that a player's prompt, screens and the Attributes hold."""

    def everything(player, line="hello"):
        screens = [player.do(c) for c in ("recall", "history", "history 2", "history/recent")]
        prompt = text_of(npc.memory.preview(player.character, line))
        return "\n".join([prompt, *screens, npc.db.summary, str(npc.db.working_memory)])

    return everything


def line(text):
    return ArchivedLine.objects.get(text=text)


def fact(word):
    return Entry.objects.facts().get(text__contains=word)


@pytest.mark.parametrize("change", [{"retire": True}, {"text": "Ana lives in Oxmoor"}], ids=str)
@pytest.mark.parametrize("is_summarised", [False, True])
def test_a_corrected_fact_is_nowhere_the_next_day(
    npc, ana, ada, compress, shown, monkeypatch, change, is_summarised
):
    ana.do(f"talk {HOME}")
    compress() if is_summarised else npc.memory.catch_up()
    assert "Duskhollow" in ana.do("history/recent")
    assert ("Duskhollow" in npc.db.summary) == is_summarised

    facts.edit(fact("Duskhollow"), **change)
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)

    for step in (
        tick,
        compress,
        *(lambda s=s: ada.do(f"timmy/{s}") for s in ("rollback", "forward")),
    ):
        step()
        assert "duskhollow" not in shown(ana, "Where do I live?").lower()
    assert ("Oxmoor" in shown(ana)) == ("text" in change)


def test_the_other_fact_of_a_line_stays_and_a_restored_one_brings_its_line_back(npc, ana, shown):
    ana.do("talk I am a tanner and I live in Duskhollow.")
    npc.memory.catch_up()

    facts.edit(fact("Duskhollow"), retire=True)
    assert "Ana is a tanner" in shown(ana) and "Duskhollow" not in shown(ana)

    facts.edit(fact("Duskhollow"), retire=False)
    assert "I live in Duskhollow" in ana.do("history") and "Duskhollow" in ana.do("history/recent")


@pytest.mark.parametrize("is_summarised_first", [True, False])
def test_only_the_newer_guild_is_current_until_it_is_redacted(
    npc, ana, compress, is_summarised_first
):
    def current():
        return f"{npc.db.summary} {npc.memory.facts(ana.character)} {ana.do('recall')}"

    ana.do(f"talk {RED}")
    compress() if is_summarised_first else tick()
    ana.do(f"talk {BLUE}")
    compress()
    assert "Blue" in npc.db.summary and "Red" not in current()

    erasure.redact(line(BLUE))

    assert "Blue" not in current() and "Red" in npc.db.summary and "Red" in ana.do("recall")
    prompt = text_of(npc.memory.preview(ana.character, "Which guild do I serve?"))
    assert RED in prompt and "Outdated" not in prompt


def test_a_reply_that_repeats_a_redacted_line_goes_too(ana, server, shown):
    server.respond = "Duskhollow is a grim place."
    ana.do(f"talk {HOME}")
    server.respond = "Rain is coming."
    ana.do("talk Any news?")

    erasure.redact(line(HOME))

    assert "Duskhollow" not in shown(ana) and "Rain is coming." in shown(ana)


def test_what_was_repeated_to_others_and_as_gossip_is_forgotten(npc, make_npc, ana, bo, server):
    marta = make_npc("Marta")
    npc.db.gossip_circles = marta.db.gossip_circles = ["town"]
    ana.do(f"talk Timmy = {HOME}")
    server.respond = "She is from Duskhollow."
    for name in ("Timmy", "Marta"):
        bo.do(f"talk {name} = Where does Ana live?")
    server.respond = "The ferry leaves at dawn."
    bo.do("talk Timmy = When is the ferry?")

    erasure.forget(Speaker.objects.get(name="Ana"))

    assert "duskhollow" not in dump()
    assert "leaves at dawn" in bo.do("history Timmy") and "Ana live" in bo.do("history Marta")


def test_a_word_that_the_listener_or_the_persona_has_is_no_echo(npc, ana, bo, server):
    npc.db.persona = "You sell cider."
    ana.do("talk I like cider and lanterns.")
    server.respond = "Lanterns cost more than cider."
    bo.do("talk What do lanterns cost?")

    erasure.forget(Speaker.objects.get(name="Ana"))

    assert "Lanterns cost more" in bo.do("history")


def test_a_sentence_that_staff_reworded_goes_with_its_player(npc, ana, bo, compress, shown):
    ana.do(f"talk {BOAT}")
    compress()
    npc.db.summary = npc.db.summary.replace("Heron", "Egret") + "\nThe bridge is down."

    assert "Egret" in shown(bo) and "Heron" not in shown(ana, "What is my boat called?")
    erasure.forget(Speaker.objects.get(name="Ana"))

    assert "egret" not in dump() and npc.db.summary == "The bridge is down."


def test_only_going_to_before_the_edit_takes_a_correction_back(npc, ana, compress, shown):
    ana.do(f"talk {BOAT}")
    compress()
    npc.db.summary = npc.db.summary.replace("Heron", "Egret")
    compress()
    first, edit, _ = Checkpoint.objects.order_by("pk")

    moderation.roll_back(first, to_before=False)
    assert "Egret" in npc.db.summary and "Heron" not in shown(ana)

    moderation.roll_back(edit, to_before=True)
    assert "Egret" not in shown(ana) and BOAT in npc.db.summary and BOAT in ana.do("history 2")

    moderation.roll_back(edit, to_before=False)
    assert "Egret" in npc.db.summary and "Heron" not in shown(ana)


def test_one_players_forgetting_leaves_all_that_came_from_others(npc, ana, bo, server, compress):
    ana.do(f"talk {BOAT}")
    bo.do("talk I live in Reedby.")
    ana.do("talk Good night.")
    compress()
    checkpoints, calls = list(Checkpoint.objects.all()), len(server.requests)
    assert "Reedby" in npc.db.summary

    bo.do("recall/forget"), bo.do("yes"), tick()

    assert "Heron" in npc.db.summary and "reedby" not in dump() and len(server.requests) == calls
    assert list(Checkpoint.objects.all()) == checkpoints and "Heron" in checkpoints[0].summary
    hers = SavedPrompt.objects.order_by("pk")
    turns = {part.name: part.text for part in saved_prompts.parts_of(hers.last())}["turns"]
    assert hers.count() == 2 and BOAT in turns and saved_prompts.ERASED in turns
    assert not Speaker.objects.filter(name="Bo").exists()


@pytest.mark.parametrize("erase", [lambda row: erasure.forget(row.speaker), erasure.redact])
def test_the_words_of_an_insult_go_and_the_standing_stays(npc, ana, shown, erase):
    ana.do("talk You are a fool.")
    tick()

    erase(line("You are a fool."))

    assert npc.memory.regard(ana.character)["score"] == -25 and "fool" not in shown(ana)


def test_a_goal_that_staff_reworded_shows_once_and_ends(npc, bo, compress, shown):
    bo.do(f"talk {GOAL}")
    compress()
    npc.db.working_memory["goal"] = "mend the old mill"
    assert bo.do("recall").count("mill") == 1 and "mill" not in npc.db.summary

    bo.do("talk The mill is mended.")
    tick()

    assert npc.db.working_memory["goal"] == "" == npc.memory.notes(bo.character)["goal"]


def test_a_renamed_player_has_their_present_name(npc, ana, bo, ada, compress):
    bo.do("talk I live in Reedby.")
    compress()

    ada.do("name Bo = Corvin")

    prompt = text_of(npc.memory.preview(bo.character, "hello"))
    assert 'Corvin once told you: "Corvin lives in Reedby"' in prompt
    assert "Corvin said" in npc.db.summary and "Bo" not in prompt + npc.db.summary


def test_an_edit_that_changes_nothing_makes_no_checkpoint(npc, ana, compress):
    chatter(npc, ana.character, 3)
    compress()

    npc.db.summary += " "
    ana.do("recall")

    assert [each.reason for each in Checkpoint.objects.all()] == ["compression"]


def test_a_reply_outlasts_a_line_that_only_shared_an_entry_with_its_source(npc, ana, server):
    for text in (BOAT, "My horse is called Biscuit."):
        ana.do(f"talk Timmy = {text}")
    npc.memory.catch_up()
    sitting = Entry.objects.get(part="sitting")
    assert "Heron" in sitting.text and "Biscuit" in sitting.text
    npc.memory.record(npc, "So your boat is Heron.")
    reply = ArchivedLine.objects.get(text__startswith="So your boat")
    reply.echoes.all().delete()  # as if the prompt had had the sitting, and not its lines
    Echo.of(reply.pk, sitting.as_source()).save()

    erasure.redact(ArchivedLine.objects.get(text__contains="Biscuit"))
    assert "So your boat is Heron." in ana.do("history")

    erasure.redact(ArchivedLine.objects.get(text=BOAT))
    assert "Heron" not in ana.do("history")


@pytest.mark.parametrize("reimported", [None, "Timmy", "Marta"])
def test_gossip_of_a_reworded_fact_goes_when_that_is_retired(
    npc, make_npc, ana, server, tmp_path, reimported
):
    marta = make_npc("Marta", attributes=[("gossip_circles", ["town"])])
    npc.db.gossip_circles = ["town"]
    ana.do(f"talk Marta = {HOME}")
    marta.memory.catch_up()
    facts.edit(Entry.objects.facts().get(), text="Ana lives in Quillon")
    server.respond = "Marta tells me of Quillon."
    ana.do("talk Timmy = What have you heard?")
    if one := {"Timmy": npc, "Marta": marta}.get(reimported):
        path = tmp_path / "memory.jsonl"
        path.write_text("".join(files.export_lines(memory_of(one))), encoding="utf-8")
        files.import_memory(one, files.read_file(path), replace=True)
    assert "Quillon" in ana.do("history Timmy")

    facts.edit(Entry.objects.facts().get(), retire=True)
    assert "Quillon" not in ana.do("history Timmy")


def test_a_sitting_has_the_present_name_of_someone_renamed_twice(npc, ana, ada):
    ana.do(f"talk Timmy = {BOAT}")
    ada.do("name Ana = Quill")
    ana.do("talk Timmy = ok")
    ada.do("name Quill = Wren")
    ana.do("whisper Timmy = ok")
    npc.memory.catch_up()
    assert Entry.objects.get(part="sitting").rendered == f'Wren said: "{BOAT}"'


def test_a_retelling_of_two_corrected_lines_stays_out_while_either_is(npc, ana, shown):
    for text in (HOME, RED):
        ana.do(f"talk Timmy = {text}")
    npc.memory.catch_up()
    npc.memory.record(npc, "You serve the Red guild.")
    reply = ArchivedLine.objects.get(text__startswith="You serve")
    reply.echoes.all().delete()  # as if the prompt had had the sitting, and not its lines
    Echo.of(reply.pk, Entry.objects.get(part="sitting").as_source()).save()
    home, guild = Entry.objects.facts().order_by("pk")

    facts.edit(home, retire=True)
    facts.edit(guild, retire=True)
    assert "Red" not in shown(ana)
    facts.edit(Entry.objects.get(pk=home.pk), retire=False)
    assert "Duskhollow" in shown(ana) and "Red" not in shown(ana)
    facts.edit(Entry.objects.get(pk=guild.pk), retire=False)
    assert "You serve the Red guild." in shown(ana) and "Red" in ana.do("history/recent")
