import pytest
from evennia.contrib.rpg.llm.llm_npc import LLMNPC
from twisted.internet.defer import succeed

from tests.support.talk import text_of
from timmy_contrib import Timmy, TimmyMixin
from timmy_contrib.models import ArchivedLine, Profile


class Taverner(LLMNPC):
    prompt_prefix = "You are {name} of {location}, serving {character}. Say {{ale}}."


class RememberingTaverner(TimmyMixin, Taverner):
    pass


class Client:
    """Stands in for the server of the stock NPC, which is otherwise the real one."""

    def __init__(self, answer):
        self.get_response = lambda prompt: succeed(answer)


def chat(npc, player, line, answer):
    npc.ndb.llm_client = Client(answer)
    npc.at_talked_to(line, player.character)


def archived():
    rows = ArchivedLine.objects.order_by("conversation__speaker__name", "number")
    return list(rows.values_list("conversation__speaker__name", "role", "text"))


@pytest.fixture
def stock(make_npc, ana, bo):
    npc = make_npc("Marta", LLMNPC, attributes=[("desc", "|rgruff|n smith")])
    chat(npc, ana, "My horse is Biscuit.", "Note: a fine name.")
    chat(npc, bo, "Marta: I owe 12 gold.", "Pay up.")
    return npc


def test_prefix_and_memory_come_along_and_stay_per_player(stock, shell, ana, bo, server):
    assert "Players: 2, lines: 4." in shell("convert", "marta")
    assert isinstance(stock, Timmy) and not stock.attributes.has("chat_memory")
    assert stock.db.persona.startswith("You are roleplaying as Marta, a gruff smith existing in W")
    assert archived() == [
        ("Ana", "player", "My horse is Biscuit."),
        ("Ana", "npc", "Note: a fine name."),
        ("Bo", "player", "Marta: I owe 12 gold."),
        ("Bo", "npc", "Pay up."),
    ]
    assert "Very well." in ana.do("talk What is my horse called, and who owes gold?")
    prompt = text_of(server.requests[0])
    assert "Biscuit" in prompt and "12 gold" not in prompt
    assert "Biscuit" not in bo.do("history")


def test_in_game_it_needs_the_right_to_change_a_typeclass(stock, builder):
    stock.locks.add("control:false();edit:false()")
    assert "may not change the typeclass" in builder.do("timmy/convert marta")
    stock.locks.add("control:perm(Builder)")
    assert "is a Timmy now" in builder.do("timmy/convert marta")
    assert "Conversations: 2" in builder.do("timmy marta")


def test_renamings_silences_and_deleted_players(stock, shell, ana, bo):
    chat(stock, ana, "Hello?", "")
    ana.character.key = "Anne"
    chat(stock, ana, "It is me.", "So it is.")
    bo.character.delete()
    shell("convert", stock.pk)
    assert [role for _, role, _ in archived()] == ["player", "npc", "player", "player", "npc"]


def test_all_at_once_with_subclasses_and_one_that_is_damaged(stock, make_npc, npc, shell):
    inn, broken = make_npc("Ivo", Taverner), make_npc("Odd", LLMNPC)
    broken.db.chat_memory = ["not", "a", "dict"]
    output = shell.refusal("convert", "--all")
    assert f"Odd (#{broken.pk}) was left as it is" in output and type(broken) is LLMNPC
    assert "Taverner no longer applies" in output
    assert inn.db.persona == "You are Ivo of Workshop, serving the player. Say {ale}."
    assert isinstance(stock, Timmy) and Profile.objects.count() == 1


def test_a_typeclass_of_the_games_own(make_npc, shell):
    inn = make_npc("Ivo", Taverner)
    for path in ("no.such.Class", "evennia.DefaultRoom", "timmy_contrib.TimmyMixin", "x"):
        assert "left as it is" in shell.refusal("convert", "Ivo", "--typeclass", path)
    assert "no longer" not in shell("convert", "Ivo", "--typeclass", RememberingTaverner.path)
    assert isinstance(inn, RememberingTaverner)
    assert "no stock LLMNPC called Ivo" in shell.refusal("convert", "Ivo")


def test_the_default_profile_is_copied_and_left_alone(stock, shell):
    Profile.objects.create(name="House", is_default=True, reply_tokens=60)
    shell("convert", "Marta")
    profiles = Profile.objects.order_by("pk").values_list("scope", "is_default", "reply_tokens")
    assert list(profiles) == [("", True, 60), ("player", False, 60)]


def test_the_shell_refuses_while_the_game_runs(stock, shell):
    shell.pretend_game_runs()
    assert "timmy/convert" in shell.refusal("convert", "Marta")
    assert type(stock) is LLMNPC
