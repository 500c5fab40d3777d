"""`evennia timmy player`, and changing a player's standing in the game."""

import json

import pytest

from tests.support.traces import dump
from timmy_contrib.memory import facts, housekeeping, regard
from timmy_contrib.models import ArchivedLine, Deed, Erasure, Speaker


@pytest.fixture
def known(npc, make_npc, ana, bo):
    marta = make_npc("Marta")
    marta.db.gossip_circles = npc.db.gossip_circles = ["town"]
    npc.memory.record(ana.character, "My boat is the Petrel.")
    line = ArchivedLine.objects.get()
    about = {"kind": "user", "about": line.speaker, "text": "Ana owns the Petrel."}
    facts.add(line.speaker.memory, by="test", **about).sources.add(line)
    marta.memory.record(ana.character, "The Petrel leaks.", whisper=True)
    npc.memory.remember(ana.character, "Owes 8.")
    npc.memory.adjust_regard(ana.character, -20, "broke a chair")
    npc.memory.record(bo.character, "Ana owes me a barrel.")
    return line.speaker


def test_it_shows_what_every_npc_holds(shell, known):
    shown = shell("player", "ana")
    for held in ("as Ana: cold (-20)", "Timmy, fact: Ana owns the Petrel.", "Owes 8.", "a chair"):
        assert held in shown
    assert "The Petrel leaks. [whispered]" in shown and "from Timmy: Ana owns the Petrel." in shown
    assert "barrel" not in shown and "leaks" not in shell("player", "Ana", "--no-whispers")


def test_it_exports_and_a_failed_export_stops_the_erasure(shell, known, tmp_path):
    path = tmp_path / "ana.jsonl"
    shell("player", "Ana", "--export", path)
    records = list(map(json.loads, path.read_text().splitlines()))
    said = {each["text"] for each in records if each["type"] == "line"}
    assert said == {"My boat is the Petrel.", "The Petrel leaks."}
    assert "--overwrite" in shell.refusal("player", "Ana", "--export", path, "--forget")
    assert "petrel" in dump()


def test_it_erases_and_lists_what_stays(shell, known):
    shown = shell("player", "Ana", "--forget")
    assert "petrel" not in dump() and "barrel" in dump() and not Erasure.objects.exists()
    for stays in ("The game's note: Owes 8.", "cold (-20)", "owes me a barrel", "Backups"):
        assert stays in shown


def test_a_running_game_is_left_an_erasure_that_empties_its_caches(shell, known):
    shell.pretend_game_runs()
    shell("player", "Ana", "--forget")
    assert "petrel" not in dump() and Erasure.objects.count() == 1
    housekeeping.finish_all()
    assert not Erasure.objects.exists()


def test_namesakes_deleted_and_unattached_players_can_each_be_named(shell, known, npc, make_player):
    twin, gone = make_player("Ana").character, make_player("Ana").character
    npc.memory.record(twin, "I am the twin."), npc.memory.record(gone, "I am going.")
    gone.delete()
    Speaker.objects.create(memory=known.memory, name="Ana")
    _, *rows = shell.refusal("player", "Ana", "--forget").splitlines()
    assert len(rows) == 4 and "(deleted)" in rows[2] and "(unattached)" in rows[3]
    shown = [shell("player", row.split()[0]) for row in rows]
    for words, own in zip(("Petrel", "the twin", "am going", "(unattached)"), shown, strict=True):
        assert [each for each in shown if words in each] == [own]
    shell("player", rows[2].split()[0], "--forget")
    assert "am going" not in dump() and "the twin" in dump()
    for name in ("Nobody", "speaker:x", "999999", ""):
        assert "No NPC holds anything" in shell.refusal("player", name)


def test_the_game_sets_a_standing_and_removes_a_deed(builder, known):
    def score():
        return regard.toward(known.pk, whispered=False).score

    assert "now +30" in builder.do("timmy/regard Timmy/Ana = 30 saved the mill") and score() == 30
    assert "from -100 to 100" in builder.do("timmy/regard Timmy/Ana = 101")
    assert "from -100 to 100" in builder.do("timmy/regard Timmy/Ana = high") and score() == 30
    chair = Deed.objects.get(weight=-20).pk
    assert f"{chair}. broke a chair (-20)" in builder.do("timmy/regard Timmy = Ana")
    assert "number of a deed" in builder.do(f"timmy/pardon Timmy/Bo = {chair}")
    builder.do(f"timmy/pardon Timmy/Ana = {chair}")
    assert score() == 50
