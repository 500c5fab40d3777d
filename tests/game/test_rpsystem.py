"""With rpsystem, everyone knows a character by a description, or by a name of their own choice."""

import pytest
from django.core.management import call_command
from evennia.contrib.rpg.rpsystem import ContribRPCharacter, RPSystemCmdSet

from tests.support.talk import text_of
from timmy_contrib import TimmyMixin
from timmy_contrib.memory import erasure
from timmy_contrib.memory.moderation import set_muted
from timmy_contrib.models import ArchivedLine, Conversation, Speaker


class RPTimmy(TimmyMixin, ContribRPCharacter):
    pass


@pytest.fixture
def make_stranger(make_player):
    def make(key, sdesc):
        player = make_player(key, ContribRPCharacter)
        player.character.cmdset.add(RPSystemCmdSet)
        player.character.sdesc.add(sdesc)
        return player

    return make


@pytest.fixture
def npc(make_npc):
    npc = make_npc("Marta", RPTimmy)
    npc.sdesc.add("a sooty smith")
    return npc


@pytest.fixture
def zed(make_stranger):
    return make_stranger("Zed", "a tall man")


@pytest.fixture
def yva(make_stranger):
    return make_stranger("Yva", "a pale woman")


def said():
    rows = ArchivedLine.objects.filter(role="player").order_by("pk")
    return list(rows.values_list("name", "text"))


@pytest.mark.parametrize("speech", ["talk smith = {}", "talk {}", "whisper smith = {}"])
def test_it_is_addressed_by_its_description(npc, zed, yva, server, speech):
    assert "Very well." in zed.do(speech.format("Is the forge hot?"))
    assert said() == [("a tall man", "Is the forge hot?")]
    assert "Zed" not in text_of(server.requests[0]) + yva.screen
    assert "Marta" not in zed.screen + yva.screen


def test_a_say_may_name_it_as_the_speaker_knows_it(npc, zed):
    assert "Very well." not in zed.do("say The smith is out.")
    assert "Very well." in zed.do("say Are you a sooty smith?")
    zed.character.recog.add(npc, "Granny")
    assert "Very well." in zed.do("say Morning, Granny.")


def test_the_npc_uses_the_name_that_it_has_for_someone(npc, zed, server):
    npc.recog.add(zed.character, "Lanky")
    zed.do("talk hello")
    assert "Lanky: hello" in text_of(server.requests[0])


def test_each_listener_gets_the_names_that_they_would_see(npc, zed, yva):
    yva.character.recog.add(zed.character, "Lanky")
    yva.character.recog.add(npc, "Granny")
    assert "sooty smith says" in zed.do("talk hello")
    assert "Granny says" in yva.screen
    history = yva.do("history")
    assert "Lanky: hello" in history and "Granny: Very well." in history
    for command in ("history", "recall", "history/search hello", "history/recent"):
        assert "Marta" not in zed.do(command) and "Zed" not in yva.do(command)


@pytest.mark.parametrize(
    ("speech", "heard"),
    [
        ('talk Call it "the anvil!" now.', 'Call it "the anvil!" now.'),
        ("talk a {b} |w |lcx", "a {b} |w |lcx"),
        ("whisper smith = Read world/forge.py", "Read world/forge.py"),
        ("say Is /pale with you, /smith?", "Is a pale woman with you, Marta?"),
    ],
)
def test_it_hears_the_words_without_rpsystems_colours(npc, zed, yva, speech, heard):
    zed.do(speech)
    assert said() == [("a tall man", heard)]


def test_a_reply_is_not_read_as_an_emote(npc, zed, server):
    server.respond = 'Ask /tall about {x} and "it".'
    assert server.respond in zed.do("talk hello")


def test_an_emote_is_heard_and_a_pose_keeps_the_name_hidden(npc, zed, yva, server):
    yva.character.recog.add(npc, "Granny")
    server.respond = 'Marta wipes Marta\'s hands. "Coming."'
    assert "A sooty smith wipes" in zed.do('emote nods at /smith. "An ale, please."')
    assert said() == [("a tall man", "*nods at Marta.* An ale, please.")]
    assert "Granny wipes Granny's hands." in yva.screen and "Marta" not in zed.screen + yva.screen


@pytest.mark.parametrize("disguises", [False, True])
def test_a_mask_makes_a_stranger_only_if_the_game_allows(npc, zed, configure, disguises):
    configure(DISGUISES=disguises)
    npc.memory.remember(zed.character, "Owes 8 pence.")
    zed.do("talk hello")
    zed.do("mask a hooded figure")
    assert ("Owes 8" not in text_of(npc.memory.preview(zed.character, "hi"))) == disguises
    zed.do("talk good evening")
    zed.do("unmask")
    assert "Owes 8" in text_of(npc.memory.preview(zed.character, "hi"))
    zed.do("recall/forget")
    zed.do("yes")
    assert said() == []


def test_a_masked_player_is_exported_and_imported(npc, zed, configure, tmp_path):
    configure(DISGUISES=True)
    for command in "talk hello", "mask a hooded figure", "talk good evening":
        zed.do(command)
    before, file = said(), tmp_path / "memory.jsonl"
    call_command("timmy", "export", npc.key, str(file))
    erasure.reset(Conversation.objects.get())
    call_command("timmy", "import", npc.key, str(file))
    assert said() == before
    assert [each.character for each in Speaker.objects.all()] == [zed.character] * 2


def test_staff_name_a_masked_player_without_renaming_them(npc, zed, configure):
    configure(DISGUISES=True)
    zed.do("talk hello")
    zed.do("mask a hooded figure")
    zed.character.permissions.add("Builder")
    zed.do(f"timmy/mute {npc.key}/me")
    assert set(Speaker.objects.values_list("name", "muted")) == {
        ("a tall man", True),
        ("a hooded figure [masked]", True),
    }


def test_a_mask_does_not_lift_a_mute(npc, zed, configure):
    configure(DISGUISES=True)
    zed.do("talk hello")
    set_muted(Speaker.objects.get(), muted=True)
    zed.do("mask a hooded figure")
    assert "not listening" in zed.do("talk hello")
