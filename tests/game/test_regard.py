"""An NPC's standing toward each player, from what the reader saw and the game reported."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.talk import text_of
from timmy_contrib.memory import erasure, regard
from timmy_contrib.models import ArchivedLine, Conversation, Deed, Speaker

INSULT, THREAT, PRAISE = "you are a tin fool", "i will melt you down", "you do lovely work"
GRUDGE = "Ana insulted you. You hold a grudge against Ana"


@pytest.fixture
def tell(npc, ana, server):
    server.read.says |= {INSULT: "insult", THREAT: "threat", PRAISE: "kindness"}

    def record_and_read(*texts, days_ago=0, **options):
        for text in texts:
            at = timezone.now() - timedelta(days=days_ago)
            npc.memory.record(ana.character, text, at=at, **options)
        assert npc.memory.catch_up()

    return record_and_read


def prompt(npc, player, text="Hello.", **options):
    return text_of(npc.memory.preview(player.character, text, **options))


def score(npc, player, **options):
    return npc.memory.regard(player.character, **options)["score"]


def test_an_insult_is_held_against_that_player_alone(npc, ana, bo, tell):
    tell(INSULT)
    found = npc.memory.regard(ana.character)
    assert (found["score"], found["feeling"], found["knows"]) == (-25, "cold", "stranger")
    assert [(r["kind"], r["text"]) for r in found["reasons"]] == [("insult", "insulted Timmy")]
    assert GRUDGE in prompt(npc, ana) and GRUDGE in prompt(npc, ana, "Any nails for sale?")
    assert "grudge" not in prompt(npc, bo) and score(npc, bo) == 0
    assert "Cold; a stranger.\n  You insulted Timmy." in ana.do("recall")
    assert "feels about" not in bo.do("recall")


def test_a_whisper_changes_nothing_that_is_said_aloud(npc, ana, tell):
    before = prompt(npc, ana), npc.memory.regard(ana.character)
    tell(INSULT, whisper=True, days_ago=3)
    tell(PRAISE, whisper=True)
    npc.memory.adjust_regard(ana.character, -30, "offered a bribe", whisper=True)
    assert (prompt(npc, ana), npc.memory.regard(ana.character)) == before
    assert "Ana insulted you." in prompt(npc, ana, whisper=True)
    assert "feels about you, in your whispers" in ana.do("recall")
    assert regard.seen_aloud(Speaker.objects.all()) == []
    tell(PRAISE)
    assert score(npc, ana) == 5


def test_a_compliment_counts_once_a_day_and_pushes_out_no_insult(npc, ana, tell):
    tell(INSULT, *[PRAISE] * 12)
    assert score(npc, ana) == -20 and Deed.objects.count() == 2


def test_a_line_that_is_read_again_counts_once(npc, ana, tell):
    tell(INSULT)
    Conversation.objects.update(noted_through=0)
    tell()
    assert score(npc, ana) == -25


def test_it_knows_a_player_by_their_earlier_days(npc, ana, tell):
    known = []
    for days_ago in (0, 9, 8, 7, 6):
        tell("Morning.", "Fine weather.", days_ago=days_ago)
        known.append(npc.memory.regard(ana.character)["knows"])
    assert known == ["stranger", *["acquaintance"] * 3, "regular"]
    assert "You know Ana well." in prompt(npc, ana)


@pytest.mark.parametrize(
    "erase",
    [
        lambda: erasure.forget(Speaker.objects.get()),
        lambda: erasure.reset(Conversation.objects.get()),
        lambda: erasure.redact(ArchivedLine.objects.get()),
    ],
    ids=["forget", "reset", "redact"],
)
def test_the_words_go_and_the_standing_stays(npc, ana, tell, erase):
    tell(INSULT)
    npc.memory.adjust_regard(ana.character, -15, "offered a bribe")
    erase()
    assert score(npc, ana) == -40 and INSULT not in prompt(npc, ana)
    reasons = [(each.kind, each.text) for _, each in regard.seen_aloud(Speaker.objects.all())]
    assert reasons[0] == ("insult", "") and [text for _, text in reasons[1:]] == ["offered a bribe"]


def test_a_deleted_character_leaves_no_deed_or_note(npc, ana, tell):
    tell(INSULT)
    npc.memory.adjust_regard(ana.character, 10, "found the cat")
    npc.memory.remember(ana.character, "Owes 3.")
    ana.character.delete()
    assert not Deed.objects.exists() and not Speaker.objects.get().entries.filter(part="game_note")


def test_a_per_player_conversation_does_not_travel(npc, ana, tell, configure):
    configure(SCOPE="player")
    tell(THREAT)
    assert score(npc, ana) == -40 and regard.seen_aloud(Speaker.objects.all()) == []


def test_the_lock_leaves_forgetting_to_staff(npc, ana, bo, tell):
    tell(INSULT)
    npc.locks.add("timmy_forget:perm(Builder)")
    assert "Only staff can erase" in ana.do("recall/forget")
    ana.do("yes")
    assert score(npc, ana) == -25
    bo.character.permissions.add("Builder")
    assert "Cold (-25)" in bo.do("timmy/regard Timmy/Ana")
    assert "for good?" in bo.do("timmy/forget Timmy/Ana")
    bo.do("yes")
    assert score(npc, ana) == -25 and not ArchivedLine.objects.exists()


def test_a_builders_pardon_keeps_the_lines_and_leaves_whispers_alone(npc, ana, bo, tell):
    tell(INSULT)
    tell(THREAT, whisper=True)
    bo.character.permissions.add("Builder")
    assert "threat" not in bo.do("timmy/regard Timmy/Ana")
    bo.do("timmy/pardon Timmy/Ana")
    assert (score(npc, ana), score(npc, ana, whisper=True)) == (0, -40)
    assert ArchivedLine.objects.count() == 2


def test_a_repeated_report_counts_for_less_and_is_bounded(npc, ana, monkeypatch):
    monkeypatch.setattr(regard, "MOST_REPORTED", 20)
    for _ in range(25):
        npc.memory.adjust_regard(ana.character, 10, "|gbought a round|n.")
    assert score(npc, ana) == 40 and Deed.objects.count() == 20
    assert "Ana bought a round more than once. You like Ana." in prompt(npc, ana)


@pytest.mark.parametrize(
    ("change", "reason"),
    [(0, "x"), (101, "x"), (1.5, "x"), (True, "x"), (5, " "), (5, "x" * 201), (5, None)],
)
def test_a_bad_report_is_refused(npc, ana, change, reason):
    with pytest.raises((TypeError, ValueError)):
        npc.memory.adjust_regard(ana.character, change, reason)
    assert not Deed.objects.exists()


def test_the_setting_turns_it_off(npc, ana, tell, configure):
    tell(INSULT)
    configure(REGARD=False)
    tell(THREAT)
    assert score(npc, ana) == 0 and "grudge" not in prompt(npc, ana)
    assert "feels about" not in ana.do("recall") and Deed.objects.count() == 1


def test_an_apology_mends_part_of_an_offence_once(npc, ana, tell, server):
    server.read.says[sorry := "sorry, that was rude of me"] = "apology"
    tell(sorry, days_ago=2)
    assert not Deed.objects.exists()
    tell(INSULT, sorry, days_ago=1)
    mended = score(npc, ana)
    assert -25 < mended < -10 and "Ana apologised to you." in prompt(npc, ana)
    tell(sorry)
    assert score(npc, ana) == mended
