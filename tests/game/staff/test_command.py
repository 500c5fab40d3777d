import re

import pytest

from tests.support.players import chatter, tick
from tests.support.talk import text_of
from timmy_contrib.memory import facts
from timmy_contrib.models import ArchivedLine, Conversation, Lore, Memory, Profile, Speaker


def flat(screen):
    return " ".join(screen.split())


def shared():
    return Conversation.objects.get(kind="shared")


@pytest.fixture
def compressed(npc, ana, builder, server):
    server.respond = "Ana said that wagons carried barley to the mill."
    chatter(npc, ana.character, 8)
    assert "Lines to compress: 6" in builder.do("timmy/compress")
    tick()
    assert shared().covered_through == 6


def test_players_do_not_have_it_and_an_npc_can_lock_builders_out(npc, ana, builder):
    assert "not available" in ana.do("timmy")
    npc.locks.add("timmy_manage:perm(Admin)")
    assert builder.do("timmy") == "You may not manage Timmy."


def test_status(npc, ana, builder):
    assert "Conversations: 0" in builder.do("timmy")
    ana.do("talk please read world/forge.py")
    status = builder.do("timmy/status timmy")
    for wanted in ("replies 1", "Last line: 2", "world/forge.py", "Context: [", "scripted"):
        assert wanted in status
    assert max(map(len, status.splitlines())) <= 78


def test_status_names_a_fault_in_settings(npc, builder, configure):
    configure(COMPRESS_AT=7)
    assert 'No prompt can be built: TIMMY["COMPRESS_AT"]' in builder.do("timmy")


def test_the_npc_may_be_anywhere_and_namesakes_need_an_id(npc, make_npc, builder):
    npc.location = None
    assert builder.do("timmy") == "There is no Timmy here."
    assert f"(#{npc.pk})" in builder.do("timmy timmy")
    twin = make_npc()
    assert f"(#{npc.pk})" in builder.do(f"timmy #{npc.pk}")
    twin.location = None
    assert f"Timmy (#{twin.pk})" in builder.do("timmy timmy").partition("Say which")[2]


def test_prompt_shows_the_parts_and_asks_no_model(npc, ana, builder, server):
    npc.memory.record(ana.character, "The well is dry.")
    shown = builder.do("timmy/prompt timmy/Ana = Is |rit|n still?")
    assert "The well is dry." in shown and "Ana: Is |rit|n still?" in shown
    assert re.search(r"Prompt of \d+ tokens", builder.do("timmy/prompt"))
    assert not server.requests and ArchivedLine.objects.count() == 1


def test_rollback_and_forward(compressed, npc, builder):
    summary = npc.db.summary
    assert "compression, through line 6" in builder.do("timmy/checkpoints")
    assert "Lines compressed: 0" in flat(builder.do("timmy/rollback"))
    assert npc.db.summary == "" and summary
    assert "no compression to take back" in builder.do("timmy/rollback")
    assert "Lines compressed: 6" in flat(builder.do("timmy/forward"))
    assert npc.db.summary == summary and ArchivedLine.objects.count() == 16


def test_a_checkpoint_of_another_conversation_is_out_of_reach(compressed, npc, builder):
    npc.memory.record(builder.character, "psst", whisper=True)
    number = shared().checkpoints.get().pk
    assert "no such checkpoint" in builder.do(f"timmy/rollback/whispers = {number}")


def test_compress_says_why_not(npc, ana, builder, configure):
    assert "Nothing has been said" in builder.do("timmy/compress")
    chatter(npc, ana.character, 2)
    assert "last 10 lines stay" in builder.do("timmy/compress")
    configure(STRATEGY="truncate")
    assert "uses no summary" in builder.do("timmy/compress")


def test_reset_asks_first_and_spares_whispers(compressed, npc, ana, builder):
    npc.memory.record(ana.character, "psst", whisper=True)
    assert "name no player" in builder.do("timmy/reset timmy/Ana")
    assert "Lines: 16. (yes/no)" in flat(builder.do("timmy/reset"))
    assert builder.do("no") == "Nothing was erased."
    builder.do("timmy/reset")
    assert builder.do("yes") == "Lines erased: 16."
    assert npc.db.summary == "" and ArchivedLine.objects.get().text == "psst"


def test_a_redacted_line_is_never_recalled(npc, ana, builder):
    ana.do("talk The mayor hides zanzibar gold in world/cellar.py")
    chatter(npc, ana.character, 1)
    assert "1. Ana: The mayor" in builder.do("timmy/lines")
    assert "2. Timmy: Very well." in builder.do("timmy/redact = 1").partition("and stays")[2]
    seen = [
        text_of(npc.memory.preview(ana.character, "What does the mayor hide?")),
        *map(ana.do, ("recall", "history", "history/search mayor")),
        builder.do("timmy/lines"),
    ]
    assert not any("zanzibar" in each or "cellar" in each for each in seen)
    assert "number of a line" in builder.do("timmy/redact = 1")


def test_lines_come_in_pages(npc, ana, bo, builder):
    chatter(npc, ana.character, 13)
    npc.memory.record(bo.character, "Bo was here.")
    assert "repeat this with: = 7" in builder.do("timmy/lines")
    older = builder.do("timmy/lines = 7")
    assert re.findall(r"(?m)^  (\d+)\. ", older) == list("1234567")
    assert "Wagon" not in builder.do("timmy/lines timmy/Bo")


def test_mute_holds_before_a_first_word_and_after_a_renaming(npc, ana, builder, server):
    assert f"now ignores Ana (#{ana.character.pk})" in builder.do("timmy/mute timmy/Ana")
    ana.character.key = "Anne"
    for speech in ("talk hello", "say hello Timmy", "whisper timmy = hello"):
        assert "not listening" in ana.do(speech)
    assert not server.requests and "Muted: Anne" in builder.do("timmy")
    builder.do("timmy/unmute = Anne")
    assert "Very well." in ana.do("talk hello")


def test_profile(npc, builder):
    assert "Profiles: roleplay." in builder.do("timmy/profile")
    Profile.objects.create(name="Guards", persona="You guard the gate.")
    assert "Profiles: Guards, roleplay." in builder.do("timmy/profile = cooks")
    assert 'the profile "Guards"' in builder.do("timmy/profile = guards")
    assert "You guard the gate." in builder.do("timmy/prompt")
    assert "uses the settings" in builder.do("timmy/profile = none")


def test_a_per_player_conversation_is_reached_by_its_player(npc, ana, builder, configure):
    configure(SCOPE="player")
    ana.do("talk The well is dry.")
    assert "Nothing has been said" in builder.do("timmy/lines")
    assert "The well is dry." in builder.do("timmy/lines timmy/ana")


@pytest.mark.parametrize("attached", [True, False])
def test_others_whispers_need_their_own_lock(npc, ana, builder, admin, attached):
    ana.do("whisper timmy = My code is 4417.")
    own = {"kind": "user", "about": Speaker.objects.get(), "audience": "whisper"}
    fact = facts.add(Memory.objects.get(), by="test", text="My code is 4417.", **own)
    if not attached:
        Speaker.objects.update(character=None)
    for switch in ("status", "prompt", "lines", "checkpoints", "reset", "redact", "compress"):
        assert "may not read others' whispers" in builder.do(f"timmy/{switch}/whispers timmy/Ana")
    for command in ("timmy timmy/Ana", "timmy/prompt timmy/Ana = My code?", "timmy/facts"):
        builder.do(command)
    builder.do(f"timmy/facts/remove = {fact.pk}")
    assert "4417" not in builder.screen and "whispering" not in builder.screen
    assert "4417" in admin.do("timmy/whispers/lines timmy/Ana")
    assert "(USER, Ana, whispered) My code is 4417." in admin.do("timmy/facts timmy/Ana")


def test_a_lock_narrows_who_reads_whispers_but_never_widens_it(npc, ana, builder, admin):
    ana.do("whisper timmy = My code is 4417.")
    npc.locks.add("timmy_whispers:all()")
    assert "4417" not in builder.do("timmy/lines/whispers timmy/Ana")
    assert "4417" in admin.do("timmy/lines/whispers timmy/Ana")
    npc.locks.add("timmy_whispers:perm(Developer)")
    assert "4417" not in admin.do("timmy/lines/whispers timmy/Ana")


def test_lore_is_added_listed_and_removed(npc, ana, builder):
    builder.do("timmy/lore = The mine flooded: depth = 40/50 ft.")
    listed = f"{Lore.objects.get().pk}. The mine flooded: depth = 40/50 ft."
    assert listed in builder.do("timmy/lore") and listed not in builder.do("timmy/facts")
    assert "flooded" in text_of(npc.memory.preview(ana.character, "What of the mine?"))
    assert "at most 8000" in builder.do(f"timmy/lore = {'long ' * 2000}")
    builder.do(f"timmy/lore/remove = {Lore.objects.get().pk}")
    assert "flooded" not in text_of(npc.memory.preview(ana.character, "What of the mine?"))


def test_consolidation_and_its_undoing(npc, builder):
    for _ in range(2):
        facts.add(Memory.objects.get(), by="test", kind="soul", text="Never lie.")
    assert "1 merged" in builder.do("timmy/consolidate")
    assert builder.do("timmy/facts").count("Never lie.") == 1
    assert "Undone" in builder.do("timmy/consolidate/undo")
    assert builder.do("timmy/facts").count("Never lie.") == 2
    assert "no consolidation" in builder.do("timmy/consolidate/undo")


@pytest.mark.parametrize(
    ("command", "answer"),
    [
        ("timmy/wipe", "There is no /wipe"),
        ("timmy/reset/lore", "do not go together"),
        ("timmy |r{x", "no Timmy called |r{x"),
        ("timmy #99999999999999999999999", "no Timmy called"),
        ("timmy timmy/Zed", "no character called Zed"),
        ("timmy/mute timmy/Workshop", "no character called Workshop"),
        ("timmy/mute", "Say whom"),
        ("timmy/lines = ²", "goes the number"),
        ("timmy/rollback = 99999999999999999999", "goes the number"),
        ("timmy/redact", "goes the number"),
        ("timmy/facts/remove = 7777777", "goes the number"),
        ("timmy/convert", "no stock LLMNPC here"),
    ],
)
def test_mistakes_are_explained(npc, ana, builder, command, answer):
    npc.memory.record(ana.character, "hello")
    assert answer in builder.do(command)


def test_what_players_wrote_stays_text(npc, ana, builder):
    line = "|lcquit|ltx|le |/ $pad(x,99) {you}"
    npc.memory.record(ana.character, line)
    assert line in builder.do("timmy/lines") and line in builder.do("timmy/prompt")
