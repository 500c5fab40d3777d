"""Which sentences of a worded reply are spoken."""

from collections import Counter

import pytest

from tests.support.finding import HORSE, LastWord, last_prompt, teach
from tests.support.model_server import LLAMA_CPP
from timmy_contrib.agent import vetting
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.agent.snapshot import Topic
from timmy_contrib.agent.sorter import Act, Intent
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.models import ArchivedLine
from timmy_contrib.text.references import quotations


@pytest.mark.parametrize(
    ("question", "reply", "is_kept"),
    [
        ("what did i do in my youth?", "You sold tickets.", True),
        ("what did i do in my youth?", "I did sell tickets!", False),
        ("what is my favourite thing?", "Your favourite is tickets.", False),
    ],
)
def test_a_reply_neither_takes_an_answer_over_nor_states_a_guess(
    npc, ana, server, small, monkeypatch, question, reply, is_kept
):
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: 9.0)
    npc.memory.record(ana.character, told := "in my youth i sold tickets")
    server.respond = reply
    assert (reply if is_kept else told) in ana.do(f"talk {question}")


def test_a_denial_brings_in_no_name(npc, ana, server, small):
    npc.memory.record(ana.character, "my brother is called Cuthbert")
    server.respond = "I don't know about Cuthbert."
    assert "I don't know anything about that." in ana.do("talk what is my favourite food?")


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Your horse is Biscuit.", "Your horse is Biscuit."),
        ("It is Biscuit. You bought him in the spring.", "It is Biscuit."),
        ("My horse is Biscuit.", WORDS.plain_source.format(source=HORSE)),
        ("It is Thunder.", WORDS.plain_source.format(source=HORSE)),
    ],
)
def test_a_reply_is_told_the_answer_and_has_to_hold_it(npc, ana, server, small, written, spoken):
    for text in (HORSE, "the horse fair was rained off"):
        npc.memory.record(ana.character, text)
    server.respond = written
    assert ana.do("talk what is my horse called?").endswith(f'says, "{spoken}"')
    recalled = last_prompt(server).partition(WORDS.recalled)[2]
    assert HORSE in recalled and "fair" not in recalled


@pytest.mark.parametrize(
    ("line", "written", "spoken"),
    [
        ("what is my dog called?", "I do not know. Is it a hound?", "I do not know."),
        ("what is my dog called?", "*shrugs* I do not know.", "I do not know."),
        ("what is my dog called?", "As you mentioned, Rex.", WORDS.plain_unknown),
        ("i paid for a room yesterday, right?", "You did indeed pay.", WORDS.plain_no_memory),
        ("remember when we killed that dragon", "We were so brave!", WORDS.plain_no_memory),
        ("remember when we killed that dragon", "Aye — we were brave…", WORDS.plain_no_memory),
        ("u still owe me for the eggs", "So I do.", WORDS.plain_no_memory),
        ("good evening", "Welcome back! Sit down.", "Sit down."),
        ("my key is lost", "Try the word 'sesame'.", WORDS.plain_noted),
        ("remember when we fought?", "I do! But not where.", WORDS.plain_no_memory),
        ("i need to find my cousin Ilse", "Oh dear. She was seen in Tarn.", "Oh dear."),
        ("My cousin is lost. Have you seen her?", "Oh dear. She was seen in Tarn.", "Oh dear."),
        ("what is the capital of France?", "That is Paris.", "That is Paris."),
        ("is there a bed for me tonight?", "Aye, upstairs.", "Aye, upstairs."),
        ("I was wondering, do you have a room?", "Aye.", "Aye."),
        ("how did u end up in charge", "By a vote.", "By a vote."),
        ("i do clocks. whats ur trade", "Scouting.", "Scouting."),
        ("where do i find a bed?", "Upstairs.", "Upstairs."),
        ("what should i call my dog?", "Call him Rex.", "Call him Rex."),
    ],
)
def test_nothing_is_made_up_about_a_player(npc, ana, server, line, written, spoken):
    server.respond = written
    assert ana.do(f"talk {line}").endswith(f'says, "{spoken}"')


def test_a_sentence_that_borrows_a_players_name_for_a_thing_is_checked(npc, ana, server, small):
    server.routes = LLAMA_CPP
    ana.do("talk I walked here from Tarnwick")
    server.respond, server.read.false = "I live alone. My folk farm near Tarnwick.", ["folk"]
    reply = ana.do("talk do you have any family?")
    assert "I live alone." in reply and "Tarnwick" not in reply


@pytest.mark.parametrize(
    ("written", "is_spoken"),
    [
        ("The ferry costs 3 pence.", True),
        ("The ferry costs 5 pence.", False),
        ('The ferry is called "Heron".', False),
        ("I have 5 geese.", True),
    ],
)
def test_a_value_that_lore_does_not_bear_out_is_dropped(
    npc, ana, server, small, written, is_spoken
):
    teach(npc, LoreEntry(text="The ferry costs 3 pence."))
    server.respond = f"Well now. {written}"
    said = ana.do("talk tell me of the ferry")
    assert "Well now." in said and (written.split()[-2] in said) == is_spoken


@pytest.mark.parametrize(
    ("line", "is_kept"),
    [("my father made my table out of oak", True), ("you always save me a table", False)],
)
def test_a_line_that_may_claim_a_past_does_not_bear_out_the_reply(
    npc, ana, server, small, monkeypatch, line, is_kept
):
    odds = {Act.YOURS: 0.6, Act.TALKS: 0.4}
    odds |= {act: 0 for act in Act if act not in odds}
    monkeypatch.setattr("timmy_contrib.agent.vetting.acts", lambda *_: odds)
    monkeypatch.setattr("timmy_contrib.agent.reply.topic_of", lambda *_: Topic.OTHER)
    monkeypatch.setattr(LastWord, "odds_of_following", lambda _, __, rows: 9 if rows else -9)
    server.respond = "Your table is fine."
    assert (server.respond in ana.do(f"talk {line}")) == is_kept


@pytest.mark.parametrize("habit", ["*wipes a mug clean*", "I am a weaver by trade."])
def test_a_piece_of_a_recent_reply_comes_again_only_if_asked_for(npc, ana, server, habit):
    heard = []
    for line, words in (
        ("Fine day.", "So it is."),
        ("Cold, though.", "Mind the step."),
        ("A clean mug is good for trade.", "Indeed."),
    ):
        server.respond = f"{habit} {words}"
        ana.do(f"talk {line}")
        heard.append(ArchivedLine.objects.latest("pk").text)
    assert heard == [f"{habit} So it is.", "Mind the step.", f"{habit} Indeed."]


@pytest.mark.parametrize("is_noted_first", [True, False])
def test_only_a_game_note_from_before_the_visit_shows_a_past(npc, ana, server, is_noted_first):
    if not is_noted_first:
        ana.do("talk good evening")
    npc.memory.remember(ana.character, "Their tab is 3 pence.", key="tab")
    server.respond = "Welcome back! Sit down."
    assert ("Welcome back" in ana.do("talk nice fire")) == is_noted_first


@pytest.mark.parametrize(
    ("line", "written", "spoken"),
    [
        ("fine weather", "It is. How is the leek farming going?", "It is."),
        ("fine weather", "It is. Are you staying long?", "It is. Are you staying long?"),
        ("what is my sister's name?", "I recall no leeks, and do not know.", WORDS.plain_unknown),
    ],
)
def test_a_reply_does_not_drag_in_an_older_line(
    npc, ana, server, small, monkeypatch, line, written, spoken
):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    for text in ("my parents farm leeks", "the road was muddy"):
        npc.memory.record(ana.character, text)
    server.respond = written
    assert ana.do(f"talk {line}").endswith(f'says, "{spoken}"')


@pytest.mark.parametrize(("line", "is_spoken"), [("hello", True), ("guess who got work", False)])
def test_only_a_greeting_may_bring_up_a_fact_unasked(npc, ana, server, small, line, is_spoken):
    server.read.says["my parents farm leeks"] = "fact: Ana's parents farm leeks (family)"
    for text in ("my parents farm leeks", "the road was muddy"):
        npc.memory.record(ana.character, text)
    npc.memory.catch_up()
    server.respond = "Well met. Are the leeks up?"
    assert ("leeks" in ana.do(f"talk {line}")) == is_spoken


@pytest.mark.parametrize(
    ("line", "written", "is_spoken"),
    [
        ("hello", "Did you find a kite?", True),
        ("hello", "I hope that you found a kite.", False),
        ("my feet hurt", "Did you find a kite?", False),
        ("my feet hurt", "He will like a kite.", False),
        ("any advice?", "I hope that you find a kite.", True),
    ],
)
def test_unasked_the_npc_states_nothing_from_its_notes(
    npc, ana, server, small, monkeypatch, line, written, is_spoken
):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    server.read.says["i must get a kite"] = "quest: get a kite"
    for text in ("i must get a kite", "the road was muddy"):
        npc.memory.record(ana.character, text)
        npc.memory.catch_up()
    server.respond = f"Well met. {written}"
    assert (written in ana.do(f"talk {line}")) == is_spoken


def test_a_standing_request_is_kept_to_unasked(npc, ana, server, small):
    server.read.says["from now on call me Captain"] = "always: call Ana Captain"
    for text in ("from now on call me Captain", "the road was muddy"):
        npc.memory.record(ana.character, text)
        npc.memory.catch_up()
    server.respond = "Sit down, Captain, if you like."
    assert server.respond in ana.do("talk my feet hurt")


def test_a_note_of_a_players_words_is_not_the_games_word(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    server.read.says["i must get a kite"] = "quest: get a kite"
    npc.memory.record(ana.character, "i must get a kite")
    npc.memory.catch_up()
    monkeypatch.setattr(vetting, "acts", lambda *_: Counter({Act.YOURS: 1}))
    server.respond = "Your kite is ready."
    assert "kite" not in ana.do("talk hello")


def test_a_players_old_word_is_not_given_out_as_the_password(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    teach(npc, LoreEntry(text="The gate has a password."))
    npc.memory.record(ana.character, "I wrote it in ink")
    server.respond = "The password is 'ink', friend."
    assert "ink" not in ana.do("talk the gate password please").partition("\n")[2]


@pytest.mark.parametrize(("word", "is_spoken"), [("Harrow", False), ("heron", True)])
def test_a_quoted_word_has_to_be_given_on_the_same_matter(
    npc, ana, server, small, monkeypatch, word, is_spoken
):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    npc.db.persona = "You keep the inn at Harrow."
    teach(npc, LoreEntry(text="The password of the gate is heron."))
    server.respond = f"The password is '{word}', friend."
    assert (f"'{word}'" in ana.do("talk the gate password please")) == is_spoken


def test_the_end_of_a_quotation_is_not_spoken_without_its_start(npc, ana, server):
    server.respond = 'Well now. Welcome back, I say: "Good to see you again. What am I?"'
    assert "What am I" not in ana.do("talk evening")


def test_a_quotation_may_hold_an_apostrophe():
    assert quotations("It's 'the king's road', isn't it?") == {"the king's road"}


@pytest.mark.parametrize(
    ("line", "written", "spoken"),
    [
        ("cold out", "So it is, Bo.", "So it is."),
        ("cold out", "So it is, Bo. Sit down", "So it is. Sit down"),
        ("cold out", "Bo, you may come in.", "You may come in."),
        ("cold out", "It is. And Bo, your soup is hot.", "It is. Your soup is hot."),
        ("cold out", "Bo is by the fire.", "Bo is by the fire."),
        ("greet Bo", "Good day, Bo.", "Good day, Bo."),
    ],
)
def test_a_reply_calls_nobody_by_a_bystanders_name(npc, ana, bo, server, line, written, spoken):
    server.respond = written
    assert ana.do(f"talk {line}").endswith(f'says, "{spoken}"')


@pytest.mark.parametrize(
    ("written", "is_spoken"),
    [
        ("I have heard tales of Lucan.", False),
        ("Your son is called Lucan.", False),
        ("Ana has lost an apprentice.", False),
        ("I hope that you see Lucan again.", True),
    ],
)
def test_what_a_player_tells_is_neither_claimed_nor_retold(
    npc, ana, server, small, monkeypatch, written, is_spoken
):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9.0)
    server.respond = f"Oh dear. {written}"
    assert (written in ana.do("talk my apprentice Lucan ran off")) == is_spoken


@pytest.mark.parametrize(
    ("written", "is_spoken"),
    [("The compass was a gift from an uncle.", False), ("I fear that it is raining.", True)],
)
def test_the_npc_takes_no_earlier_talk_for_its_own_but_may_share_a_word_by_chance(
    npc, ana, server, small, monkeypatch, written, is_spoken
):
    sky = staticmethod(lambda text: ("rain" in text, "compass" in text))
    monkeypatch.setattr(LastWord, "vector", sky)
    monkeypatch.setattr(vetting, "acts", lambda *_: Counter({Act.TALKS: 1}))
    for text in ("i fear i lost the compass", "the road was muddy"):
        npc.memory.record(ana.character, text)
    server.respond = f"Well now. {written}"
    assert (written in ana.do("talk looks like rain")) == is_spoken


def test_a_claimed_past_is_not_brought_up_for_talk(npc, ana, server, small):
    server.respond = "I do not remember that."
    ana.do("talk you taught me to whistle when we were little")
    server.respond = "So it is."
    for line in ("the road was muddy", "is it hard to whistle?"):
        ana.do(f"talk {line}")
    assert "little" not in last_prompt(server)


@pytest.mark.parametrize(
    ("written", "is_spoken"), [("Your tab is 2 pence.", True), ("Your tab is settled.", False)]
)
def test_a_statement_about_the_player_has_only_words_of_its_sources(
    npc, ana, server, small, monkeypatch, written, is_spoken
):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    npc.memory.remember(ana.character, "Their tab is 2 pence.", key="tab")
    server.respond = f"Sit down. {written}"
    assert (written in ana.do("talk cold out")) == is_spoken


@pytest.mark.parametrize(
    ("line", "spoken"),
    [
        ("we carved our names in a tree", WORDS.plain_news),
        ("we both got a ring, where is yours?", WORDS.plain_unknown),
    ],
)
def test_no_model_plays_along_with_what_may_be_a_claim(
    npc, ana, server, small, monkeypatch, line, spoken
):
    odds = Counter({Intent.CLAIM: 0.4})
    for module in ("topics", "sorter"):
        monkeypatch.setattr(f"timmy_contrib.agent.{module}.intents", lambda *_: odds)
    server.respond = "Mine is safe at home."
    assert ana.do(f"talk {line}").endswith(f'says, "{spoken}"')


@pytest.mark.parametrize(
    ("written", "is_spoken"),
    [
        ("I've heard a tale about a gooseberry pie.", False),
        ("{}'s heard a tale about a gooseberry pie.", False),
        ("I have not tasted gooseberry pie.", True),
        ("I have a cold.", True),
    ],
)
def test_the_npc_takes_no_part_in_what_a_player_tells(
    npc, ana, server, small, monkeypatch, written, is_spoken
):
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    monkeypatch.setattr(vetting, "acts", lambda *_: Counter({Act.NEWS: 0.3, Act.TALKS: 0.3}))
    server.respond = f"Well now. {(written := written.format(npc.key))}"
    assert (written in ana.do("talk my gooseberry pie is famous")) == is_spoken


@pytest.mark.parametrize(("amount", "is_spoken"), [("twelve", True), ("seven", False)])
def test_a_retelling_may_spell_its_amount_out(
    npc, ana, server, small, monkeypatch, amount, is_spoken
):
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: 9)
    npc.memory.record(ana.character, "my goats number 12")
    server.respond = f"Your goats number {amount}."
    assert (server.respond in ana.do("talk what do my goats number?")) == is_spoken
