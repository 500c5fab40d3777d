"""The hooks that no other file's subject calls for, and what a fault in a hook may cost."""

from datetime import UTC, datetime
from unittest.mock import Mock

import pytest

from tests.support.players import chatter, tick
from tests.support.talk import text_of
from timmy_contrib.models import ArchivedLine, Conversation, Entry


def broken(*args, **kwargs):
    raise RuntimeError("a fault in the game's code")


def test_the_games_calendar_dates_recalled_lines(npc, ana, configure):
    configure(STRATEGY="sliding_window")
    npc.get_date_label = lambda at, **kwargs: f"Frostfall of {at.year - 1000}"
    npc.memory.record(ana.character, "My horse is Biscuit.", at=datetime(2020, 1, 5, tzinfo=UTC))
    chatter(npc, ana.character, 8)
    assert "Frostfall of 1020" in text_of(npc.memory.preview(ana.character, "Which horse?"))
    assert "Frostfall of 1020" in ana.do("history/search horse")


def test_a_game_can_say_what_was_heard(npc, ana):
    npc.get_heard_speech = lambda rendered, speaker: f"Timmy, {speaker.key} mumbles."
    assert "Very well." in ana.do("say anything")
    assert ArchivedLine.objects.get(number=1).text == "Timmy, Ana mumbles."


def test_game_state_knows_of_whispers_and_is_not_archived(npc, ana, server):
    npc.get_game_state = lambda speaker, *, whisper, **kwargs: "Key: 4417." if whisper else ""
    ana.do("whisper timmy = hello")
    ana.do("talk hello")
    assert ["4417" in text_of(request) for request in server.requests] == [True, False]
    assert not ArchivedLine.objects.filter(text__contains="4417").exists()


@pytest.mark.parametrize(
    ("hook", "answered"),
    [
        ("at_pre_reply", False),
        ("get_game_state", True),
        ("get_date_label", True),
        ("get_heard_speech", True),
    ],
)
def test_a_faulty_hook_withholds_only_what_it_guards(npc, ana, hook, answered):
    npc.memory.record(ana.character, "My horse is Biscuit.")
    setattr(npc, hook, faulty := Mock(side_effect=broken))
    assert ("Very well." in ana.do("talk What is my horse called?")) is answered
    assert faulty.called and ArchivedLine.objects.get(number=2).text == "What is my horse called?"


def test_faulty_hooks_cost_no_compression_and_no_fact(npc, ana, configure, server):
    server.read.says["My name is Ana."] = "fact: (name)"
    configure(SUMMARY_THRESHOLD=10)
    npc.at_compression = npc.at_fact_learned = broken
    npc.memory.record(ana.character, "My name is Ana.")
    for wagon in range(22):
        npc.memory.record(ana.character, f"Has wagon {wagon} come?")
    tick()
    conversation = Conversation.objects.get()
    assert conversation.covered_through and not conversation.failures
    assert Entry.objects.facts().filter(text="My name is Ana.").exists()
