"""The demo's adventure, with a model that makes the right calls."""

import pytest
from evennia import search_object

from tests.support.model_server import Reply
from tests.support.talk import text_of
from world import town, townsfolk


@pytest.fixture
def harrow(room, server, monkeypatch):
    monkeypatch.setattr(townsfolk, "delay", lambda *_: None)
    town.build(room)


def order(player, server, line, name, **arguments):
    server.respond = Reply(tool_calls=[(name, arguments)])
    return player.do(f"say {line}")


def test_any_number_of_players_can_finish_it(harrow, make_player, server):
    for name in ("Ana", "Bo", "Cy", "Di", "Ed"):
        player = make_player(name)
        player.do("east")
        assert "moonflower" in order(player, server, "reeve, any work?", "give_work")
        player.do("north")
        assert "barred" in player.do("north")
        player.do("south"), player.do("east")
        assert "tab is 2 pence" in order(
            player, server, "Marta, two ales", "serve", item="ale", count=2
        )
        marta, question = search_object("Marta")[0], "what is the password?"
        assert "heron" not in text_of(
            marta.memory.preview(player.character, question, whisper=True)
        )
        assert "2 pence, thank you" in order(player, server, "I'll pay", "take_payment")
        assert "heron" in text_of(marta.memory.preview(player.character, question, whisper=True))
        player.do("west"), player.do("north")
        assert "open to you" in order(
            player, server, "Borin, heron", "check_password", word="heron"
        )
        player.do("north"), player.do("get moonflower"), player.do("south")
        assert "Keep it" in player.do("give moonflower to Borin")
        player.do("south")
        assert "errand is done" in player.do("give moonflower to Aldith")


def test_building_it_again_doubles_nothing(harrow, room):
    town.build(room)
    assert [len(search_object(name)) for name in ("Marta", "moonflower")] == [1, 1]
    assert len(search_object("Gate", typeclass=type(room))[0].exits) == 2


def test_a_companion_sees_the_flower_picked(harrow, ana):
    wren, meadow = search_object("Wren")[0], search_object("moonflower")[0].location
    wren.location = ana.character.location = meadow
    ana.do("say Wren, hello")
    ana.do("get moonflower")
    assert "picks up: moonflower" in text_of(wren.memory.preview(ana.character, "well?"))
