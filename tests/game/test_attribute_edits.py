"""Edits that game code makes to `db.summary` and `db.working_memory`."""

import random

import pytest
from evennia.utils.dbserialize import deserialize

from tests.support.players import chatter, tick
from tests.support.reader import ScriptedReader
from timmy_contrib.memory import attributes, moderation
from timmy_contrib.models import Conversation

SAYS = {"gotta buy ale": "goal: buy ale", "gotta fix the mill": "goal: fix the mill"}


def state(npc):
    attributes.refresh(npc)
    return Conversation.objects.get().state()


@pytest.fixture
def goals(npc, ana, bo, server):
    server.read = ScriptedReader(SAYS)
    npc.memory.record(bo.character, "gotta buy ale")
    npc.memory.record(ana.character, "mill.py gives KeyError: 'x'")
    npc.memory.record(ana.character, "gotta fix the mill")
    assert npc.memory.catch_up() and npc.db.working_memory["goal"] == "fix the mill"


@pytest.fixture
def learned(npc, ana, server, configure):
    configure(SUMMARY_THRESHOLD=10, RECENT_MESSAGES=2)
    server.respond = "Ana sold 7 goats."
    for text in ("I sold 7 goats.", "I am a thief in Tarn. jk, a baker", *["hm"] * 10):
        npc.memory.record(ana.character, text)
    tick()
    assert npc.db.summary.startswith("Progress: Ana said: Ana sold 7 goats.\n")
    assert npc.db.summary.endswith('a baker"')
    return npc.db.summary


def test_an_edit_keeps_sources_and_other_players_goals(npc, bo, goals):
    changes = {"goal": "guard the gate", "errors": [], "debts": ["Bo owes 3"]}
    npc.db.working_memory = edit = deserialize(npc.db.working_memory) | changes
    notes = state(npc).notes
    assert npc.db.working_memory == edit
    assert [note.text for note in notes if not note.lines] == ["guard the gate", "Bo owes 3"]
    assert [note.text for note in notes if note.lines] == ["mill.py", "buy ale"]


def test_a_cleared_goal_stays_cleared_for_its_owner(npc, ana, bo, goals):
    npc.db.working_memory["goal"] = ""
    assert [npc.memory.notes(each.character)["goal"] for each in (ana, bo)] == ["", "buy ale"]


def test_an_edit_of_older_notes_keeps_what_came_since(npc, ana):
    npc.memory.record(ana.character, "See a.py, b.py and since.py")
    with moderation.editing(Conversation.objects.get().pk) as edit:
        edit.notes("files", ["b.py", "mine.py"], seen=["a.py", "b.py"])
    assert npc.db.working_memory["files"] == ["b.py", "since.py", "mine.py"]


def test_an_edit_of_an_older_summary_keeps_what_came_since(npc):
    npc.db.summary = "Two. Three. Four."
    state(npc)
    with moderation.editing(Conversation.objects.get().pk) as edit:
        edit.summary("One. Three. Mine.", seen="One. Two. Three.")
    assert sorted(npc.db.summary.split()) == ["Four.", "Mine.", "Three."]


@pytest.mark.parametrize(
    ("old", "new", "staffs", "has_source"),
    [
        ("goats.", "goats.", [], False),
        ("goats.", "goats. Bo is banned.", ["Bo is banned."], False),
        ('baker"', 'baker"\nBo is banned', ["Bo is banned"], False),
        ('baker"', 'baker" Believe her.', ["Believe her."], False),
        ("Progress: ", "Progress:\n- Bo left.\n- ", ["Bo left."], False),
        ("Progress: Ana said: Ana sold 7 goats.\n", "", [], False),
        ("7", "8", ["Ana said: Ana sold 8 goats."], True),
        ("Ana sold", "Untrue that Ana sold", ["Ana said: Untrue that Ana sold 7 goats."], True),
    ],
)
def test_only_what_staff_changed_is_theirs(npc, learned, old, new, staffs, has_source):
    npc.db.summary = learned.replace(old, new)
    sentences = state(npc).sentences
    written = [(each.text, bool(each.lines)) for each in sentences if each.by_staff]
    assert written == [(text, has_source) for text in staffs]
    assert "a baker" in npc.db.summary


@pytest.mark.parametrize("seed", range(3))
def test_no_sentence_is_lost_doubled_or_changes_hands(npc, ana, learned, seed):
    dice, staffs = random.Random(seed), []
    for step in range(8):
        if dice.random() < 0.6:
            staffs.append(f"staff{step}x")
            gap = dice.choice([" ", "\n", "\n- ", "\nNext steps:\n- "])
            shape = dice.choice(["{} came.", 'Ana: "Stop. {}"', "Is {} here?", "{}来了。"])
            npc.db.summary += gap + shape.format(staffs[-1])
        else:
            chatter(npc, ana.character, 6, start=6 * step)
            tick()
        sentences = state(npc).sentences
        assert all(each.by_staff == ("staff" in each.text) for each in sentences)
        assert [npc.db.summary.count(word) for word in staffs] == [1] * len(staffs)
