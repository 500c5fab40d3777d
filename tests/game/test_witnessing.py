"""When an NPC is addressed, mentioned or left, and what it sees its partner do."""

import pytest
from evennia.objects.objects import DefaultObject, DefaultRoom
from evennia.utils import create

from timmy_contrib.models import ArchivedLine


@pytest.fixture
def yard(db):
    return create.create_object(DefaultRoom, key="Yard", nohome=True)


@pytest.fixture
def locket(room):
    return create.create_object(DefaultObject, key="locket", location=room, home=room)


def events():
    return list(
        ArchivedLine.objects.filter(role="event").order_by("pk").values_list("text", flat=True)
    )


@pytest.mark.parametrize(
    ("line", "answering"),
    [
        ("what do you think of Bo?", ["Timmy"]),
        ("will the ferry run?", ["Timmy"]),
        ("is Bo, the smith, any good", ["Timmy"]),
        ("Hesta says the ferry is late", ["Timmy"]),
        ("Bo's horse is lame", ["Timmy"]),
        ("timmy what did hesta say", ["Timmy"]),
        ("hesta what did timmy say", ["Hesta"]),
        ("two ales, Hesta", ["Hesta"]),
        ("hey hesta two ales", ["Hesta"]),
        ("Will, are you coming?", []),
        ("thanks Bo", []),
        ("Bo, have you met Timmy?", []),
    ],
)
def test_a_mention_is_not_an_address(npc, make_npc, make_player, ana, bo, line, answering):
    make_npc("Hesta"), make_player("Will")
    ana.do("say Timmy, hello")
    shown = ana.do(f"say {line}")
    assert [name for name in ("Timmy", "Hesta") if f"\n{name} " in shown] == answering


def test_it_stays_out_once_the_player_has_turned_away(npc, ana, bo):
    ana.do("say Timmy, hello")
    for line in ("Bo, want a drink?", "two ales then", "I think Timmy waters it down"):
        assert "Very well." not in ana.do(f"say {line}")
    assert ArchivedLine.objects.filter(role="player").count() == 1
    assert "Very well." in ana.do("say how much is ale timmy")


def test_it_sees_its_partner_take_drop_and_give(npc, ana, bo, locket):
    bo.do("get locket"), bo.do("drop locket")
    assert not events()
    ana.do("say Timmy, hello")
    for command in ("get locket", "drop locket", "get locket", "give locket to Bo"):
        ana.do(command)
    took = "Ana picks up: locket."
    assert events() == [took, "Ana drops: locket.", took, "From Ana to Bo goes: locket."]


def test_what_game_code_conjures_up_was_not_picked_up(npc, ana):
    ana.do("say Timmy, hello")
    create.create_object(DefaultObject, key="token", nohome=True).move_to(ana.character)
    assert not events()


def test_the_npc_can_open_a_talk_again(npc, ana, bo):
    ana.do("talk hello"), ana.do("say Bo, hi")
    npc.memory.react("Ana sneezes.", about=ana.character)
    assert "Very well." in ana.do("say pardon me")


def test_it_does_not_see_what_is_hidden_or_elsewhere(npc, ana, locket, yard):
    ana.do("say Timmy, hello")
    locket.locks.add(f"view:id({ana.character.pk})")
    ana.do("get locket")
    locket.locks.add("view:all()")
    ana.character.move_to(yard, quiet=True)
    ana.do("drop locket")
    assert not events()


@pytest.mark.parametrize("npc_goes_first", [False, True])
def test_the_talk_goes_on_when_they_walk_together(npc, ana, yard, npc_goes_first):
    ana.do("say Timmy, hello")
    for mover in (ana.character, npc)[:: -1 if npc_goes_first else 1]:
        mover.move_to(yard, quiet=True)
    assert events() == ["Ana and Timmy travel together to: Yard."]
    assert "Very well." in ana.do("say nice yard")


def test_the_time_does_not_run_while_a_reply_is_awaited(npc, ana, monkeypatch):
    from timmy_contrib.game import attention, queue

    monkeypatch.setattr(queue, "start_job", lambda *_: None)
    ana.do("say Timmy, hello")
    later = attention.time.monotonic() + 90
    monkeypatch.setattr(attention.time, "monotonic", lambda: later)
    ana.do("say are you there")
    assert ArchivedLine.objects.filter(role="player").count() == 2
