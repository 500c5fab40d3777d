import json
from datetime import UTC, datetime

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext
from evennia.prototypes.spawner import spawn
from evennia.utils.dbserialize import deserialize

from tests.support.players import chatter, tick
from tests.support.talk import text_of
from timmy_contrib.engine import staff
from timmy_contrib.memory import moderation
from timmy_contrib.memory.context import memory_of
from timmy_contrib.models import ArchivedLine, Checkpoint, Conversation, Profile

EMPTY = {"goal": "", "files": [], "decisions": [], "errors": [], "instructions": []}


def rows():
    models = apps.get_app_config("timmy_contrib").get_models()
    return {model.__name__: count for model in models if (count := model.objects.count())}


def prompt(npc, player, text="hi"):
    return text_of(npc.memory.preview(player.character, text))


def test_paths_and_errors_reach_the_attribute_on_the_turn_they_are_said(npc, ana):
    assert (npc.db.working_memory, npc.db.summary) == (EMPTY, "")
    npc.memory.record(ana.character, "src/app.py gives KeyError: 'gold'")
    plain = json.loads(json.dumps(deserialize(npc.db.working_memory)))
    assert plain["files"] == ["src/app.py"] and "KeyError" in plain["errors"][0]


def test_preview_is_what_would_be_sent_and_writes_nothing(npc, ana, bo, server):
    npc.memory.record(ana.character, "My horse is called Biscuit.")
    chatter(npc, ana.character, 30)
    tick()
    npc.db.working_memory["decisions"].append("Use oak.")
    assert "Use oak." in prompt(npc, ana)  # which records the edit
    for player, whisper in ((ana, False), (bo, False), (bo, True)):
        line = "Is the horse in barn/stall.txt?"
        calls = len(server.requests)
        with CaptureQueriesContext(connection) as queries:
            previewed = npc.memory.preview(player.character, line, whisper=whisper)
        assert all(query["sql"].lstrip(" \n(").startswith("SELECT") for query in queries)
        assert len(server.requests) == calls
        player.do(f"{'whisper' if whisper else 'talk'} timmy = {line}")
        assert server.requests[-1]["messages"] == previewed


def test_an_edited_attribute_becomes_a_checkpoint(npc, ana):
    npc.db.summary = "Ana is the queen."
    npc.db.working_memory["goal"] = "Find the crown"
    ana.do("talk hello")
    checkpoint = Checkpoint.objects.get()
    assert (checkpoint.reason, checkpoint.summary) == ("edit", "Ana is the queen.")
    assert "Find the crown" in prompt(npc, ana) and "Ana is the queen." in prompt(npc, ana)


def test_returning_to_an_edit_keeps_the_line_that_followed_it(npc, ana):
    npc.db.summary = "The forge is cold."
    ana.do("talk The pass is in tolls/pass.txt")
    npc.db.summary += " Bo is banned."
    moderation.roll_back(Checkpoint.objects.get(), to_before=False)
    assert npc.db.summary == "The forge is cold."
    assert npc.db.working_memory["files"] == ["tolls/pass.txt"]


@pytest.mark.parametrize("junk", ["text", 7, {"files": "a.py"}, {"goal": ["x"]}, {"files": [1]}])
def test_a_malformed_attribute_is_reported_and_put_back(npc, ana, junk, monkeypatch):
    logged = []
    monkeypatch.setattr(staff.logger, "log_warn", logged.append)
    npc.memory.record(ana.character, "Open src/app.py")
    npc.db.working_memory = junk
    assert "src/app.py" in prompt(npc, ana)
    assert "Very well." in ana.do("talk hello")
    assert npc.db.working_memory["files"] == ["src/app.py"]
    assert len(logged) == 1 and repr(junk) in logged[0]


def test_a_copy_starts_empty_but_keeps_the_profile(npc, ana):
    memory = memory_of(npc)
    memory.profile = Profile.objects.create(name="smith", persona="You shoe horses.")
    memory.save()
    npc.memory.record(ana.character, "Open src/app.py")
    npc.db.summary = "An edit not yet adopted."
    copy = npc.copy()
    assert (copy.db.working_memory, copy.db.summary) == (EMPTY, "")
    assert "app.py" not in prompt(copy, ana) and "You shoe horses." in prompt(copy, ana)
    assert "app.py" in prompt(npc, ana)


def test_a_deleted_npc_leaves_nothing(npc, ana):
    chatter(npc, ana.character, 30)
    ana.do("whisper timmy = hello")
    tick()
    assert {"Checkpoint", "SavedPrompt", "Usage", "IndexedLine"} <= set(rows())
    npc.delete()
    assert rows() == {}


def test_a_memory_key_outlives_a_respawn(room, ana, server):
    prototype = {"key": "Guard", "typeclass": "timmy_contrib.Timmy", "memory_key": "gate"}
    prototype.update(location=room, home=room, persona="You guard the gate.")
    (guard,) = spawn(prototype)
    guard.memory.record(ana.character, "The pass is in tolls/pass.txt")
    guard.delete()
    (guard,) = spawn(prototype)
    assert guard.db.working_memory["files"] == ["tolls/pass.txt"]
    assert "You guard the gate." in prompt(guard, ana) and rows()["Memory"] == 1


def test_a_key_set_just_before_deletion_still_counts(make_npc, ana):
    guard = make_npc("Guard")
    guard.memory.record(ana.character, "The pass is in tolls/pass.txt")
    guard.db.memory_key = "gate"
    guard.delete()
    guard = make_npc("Guard")
    guard.db.memory_key = "gate"
    assert "tolls/pass.txt" in ana.do("history") and rows()["Memory"] == 1


def test_an_edit_of_one_twin_keeps_what_the_other_has_heard(make_npc, ana):
    _, sentry = (
        make_npc(name, attributes=[("memory_key", "gate")]) for name in ("Guard", "Sentry")
    )
    ana.do("talk guard = The pass is in tolls/pass.txt")
    sentry.db.working_memory["decisions"].append("Close the gate")
    shown = ana.do("recall sentry")
    assert "tolls/pass.txt" in shown and "Close the gate" in shown


def test_an_npc_with_a_new_key_lets_go_of_the_old_memory(make_npc, ana):
    guard = make_npc("Guard", attributes=[("memory_key", "east")])
    ana.do("talk The pass is in tolls/pass.txt")
    guard.db.memory_key = "west"
    ana.do("talk hello")
    guard.db.summary = "The west gate is shut."
    tick()
    summaries = {each.memory.key: each.state().summary for each in Conversation.objects.all()}
    assert summaries == {"east": "", "west": "The west gate is shut."}


def test_a_renamed_character_keeps_their_lines(npc, ana, configure):
    configure(STRATEGY="sliding_window", RECENT_MESSAGES=2)
    npc.memory.record(ana.character, "My horse is called Biscuit.")
    chatter(npc, ana.character, 3)
    ana.character.key = "Annabel"
    assert "Annabel: My horse is called Biscuit." in prompt(npc, ana, "What is my horse called?")


def test_a_deleted_character_takes_their_whispers_along(npc, ana, make_player):
    ana.do("talk good day")
    ana.do("whisper timmy = the code is 4471")
    ana.character.delete()
    assert list(ArchivedLine.objects.values_list("text", flat=True)) == ["good day", "Very well."]
    assert "Ana (2): hi" in prompt(npc, make_player("Ana"))


def test_a_profile_is_live_on_the_next_line(npc, ana):
    profile = Profile.objects.create(name="all", is_default=True, persona="You bake.")
    assert "You bake." in prompt(npc, ana)
    profile.persona = "You brew."
    profile.save()
    assert "You brew." in prompt(npc, ana)
    Profile.objects.create(name="smith", persona="You forge.")
    npc.db.timmy_profile = "smith"
    assert "You forge." in prompt(npc, ana)
    npc.db.persona = "You fish."
    assert "You fish." in prompt(npc, ana) and "forge" not in prompt(npc, ana)


def test_the_npcs_recorded_line_goes_to_whoever_spoke_last(npc, ana, bo, configure):
    configure(SCOPE="player")
    with pytest.raises(ValueError, match="needs a character"):
        npc.memory.record(npc, "To nobody.")
    npc.memory.record(ana.character, "Hello.")
    npc.memory.record(bo.character, "Hello.")
    npc.memory.record(npc, "For Bo.")
    npc.memory.record(npc, "For Ana.", to=ana.character)
    assert "For Bo." in prompt(npc, bo) and "For Bo." not in prompt(npc, ana)
    assert "For Ana." in prompt(npc, ana) and "For Ana." not in prompt(npc, bo)


def test_record_refuses_bad_input(npc, ana):
    for speaker, text, at in (
        (ana.character, "x", datetime.now(UTC).replace(tzinfo=None)),
        (ana.character, " \x00", None),
        (ana.character, None, None),
        ("Ana", "x", datetime.now(UTC)),
    ):
        with pytest.raises((TypeError, ValueError)):
            npc.memory.record(speaker, text, at=at)
    assert not ArchivedLine.objects.exists()
