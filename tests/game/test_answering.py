"""Finding an answer: `npc.memory.answer` and `recall/ask`."""

import pytest

from tests.support.finding import HORSE, MAY_DAY, LastWord, teach
from tests.support.talk import text_of
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.search import finder_models


def test_an_answer_comes_with_its_line_and_calls_no_chat_model(npc, ana, server, small):
    npc.memory.record(ana.character, HORSE, at=MAY_DAY)
    found = npc.memory.answer(ana.character, "what is my horse called?")
    assert found == {"text": "Biscuit", "source": HORSE, "said_at": MAY_DAY}
    assert npc.memory.answer(ana.character, "what colour is my horse?") is None
    assert server.requests == server.readings == []


def test_another_players_horse_and_a_whisper_are_no_evidence(npc, ana, bo, small):
    npc.memory.record(ana.character, HORSE, whisper=True)
    npc.memory.record(bo.character, "my horse is called Pepper")
    assert npc.memory.answer(ana.character, "what is my horse called?") is None
    assert (
        npc.memory.answer(ana.character, "my horse is called what?", whisper=True)["text"]
        == "Biscuit"
    )


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("what is the horse called?", None),
        ("what horse have i bought off you?", None),
        ("what horse did i buy from you?", None),
        ("what did you call the horse?", "thunder"),
    ],
)
def test_what_the_model_made_up_is_evidence_only_of_what_it_said(
    npc, ana, server, monkeypatch, question, text
):
    server.respond = "I guess the horse you bought is called thunder"
    assert "thunder" in ana.do("talk fine day for a ride")
    monkeypatch.setattr(finder_models, "current_models", LastWord)
    found = npc.memory.answer(ana.character, question)
    assert (found and found["text"]) == text


def test_an_outdated_line_is_no_evidence(npc, ana, server, small):
    new = "no wait, my horse is called Pepper"
    server.read.says |= {HORSE: "fact: Ana's horse is called Biscuit", new: "fact"}
    server.read.ends.append(("Biscuit", "Pepper"))
    for text in (HORSE, new):
        npc.memory.record(ana.character, text)
        npc.memory.catch_up()
    assert npc.memory.answer(ana.character, "what is my horse called?")["text"] == "Pepper"


def test_an_answer_is_not_lost_to_a_word_that_contains_it(npc, ana, small, monkeypatch):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "Tom")
    for text in ("my brother is called Tom", "my brother is called up tomorrow"):
        npc.memory.record(ana.character, text)
    assert npc.memory.answer(ana.character, "what is my brother called?")["text"] == "Tom"


def test_a_question_in_another_script_goes_to_the_chat_model(npc, ana, server, small):
    npc.memory.record(ana.character, "моей сестре 12 лет")
    server.read.finds = "12"
    assert npc.memory.answer(ana.character, "Сколько лет моей сестре?")["text"] == "12"


def test_two_questions_get_two_answers(npc, ana, small):
    for text in (HORSE, "my boat is called Gull"):
        npc.memory.record(ana.character, text)
    found = npc.memory.answer(ana.character, "whats my horse called and whats my boat called")
    assert found["text"] == "Biscuit; Gull"


@pytest.mark.parametrize(
    ("said", "day"),
    [
        ("i sold the cart yesterday", "7 May 2025"),
        ("i sold the cart last week", "the week before 8 May 2025"),
        ("i sold the cart last year", "2024"),
        ("i sold the cart", "by 8 May 2025"),
    ],
)
def test_a_day_is_counted_from_when_it_was_said(npc, ana, small, said, day):
    npc.memory.record(ana.character, said, at=MAY_DAY)
    assert npc.memory.answer(ana.character, "when was the cart sold?")["text"] == day


def test_the_games_note_outranks_an_old_line(npc, ana, small):
    npc.memory.event("Ana's tab is 2", about=ana.character)
    npc.memory.remember(ana.character, "their tab is 4", key="tab")
    assert npc.memory.answer(ana.character, "what is my tab?")["text"] == "4"


@pytest.mark.parametrize(
    ("finds", "text"), [("Biscuit", "Biscuit"), ("Dobbin", None), ("unknown", None)]
)
def test_without_small_models_the_chat_models_answer_must_stand_in_a_line(
    npc, ana, server, finds, text
):
    npc.memory.record(ana.character, HORSE)
    server.read.finds = finds
    found = npc.memory.answer(ana.character, "what is my horse called?")
    assert (found and found["text"]) == text


@pytest.mark.parametrize("question", ["", "x" * 5000, None])
def test_a_bad_question_is_refused(npc, ana, question):
    with pytest.raises((TypeError, ValueError)):
        npc.memory.answer(ana.character, question)


def test_recall_ask_shows_the_source_and_archives_nothing(npc, ana, bo, small):
    npc.memory.record(ana.character, HORSE, at=MAY_DAY)
    shown = ana.do("recall/ask timmy = what is my horse called?")
    assert "Timmy recalls: Biscuit" in shown and f'"{HORSE}" (8 May 2025)' in shown
    assert "never told" in ana.do("recall/ask what is my dog called?")
    assert "dog" not in ana.do("history") and not bo.screen
    assert "Usage: recall/ask" in ana.do("recall/ask")


@pytest.mark.parametrize(
    ("written", "odds", "text"),
    [("Biscuit", 9, "Biscuit"), ("Biscuit", -9, None), ("Rex", 9, None)],
)
def test_a_small_models_answer_must_stand_in_a_line_that_answers_the_question(
    npc, ana, server, small, monkeypatch, written, odds, text
):
    monkeypatch.setattr(LastWord, "answer", lambda *_: written)
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: odds)
    npc.memory.record(ana.character, HORSE)
    found = npc.memory.answer(ana.character, "what is my mount called?")
    assert (found and found["text"]) == text
    assert (HORSE if text else WORDS.plain_unknown) in ana.do("talk whats my mount called")


def test_a_list_is_gathered_from_several_lines(npc, ana, small):
    for text in ("my pets have a cat", "my pets have a newt"):
        npc.memory.record(ana.character, text)
    found = npc.memory.answer(ana.character, "what pets do i have?")
    assert set(found["text"].split(", ")) == {"cat", "newt"}


def test_recall_ask_quotes_nothing_that_the_player_may_not_read(npc, ana, bo, small):
    npc.memory.record(ana.character, "the key is hidden under the anvil")
    npc.memory.remember(bo.character, "the bounty on them is 40")
    teach(npc, LoreEntry(text="The vault code is 771", lock="perm(Builder)"))
    for question in ("where is the key hidden?", "what is the bounty?", "what is the vault code?"):
        assert "never told" in bo.do(f"recall/ask {question}")
    bo.character.permissions.add("Builder")
    assert "anvil" in bo.do("recall/ask where is the key hidden?")
    assert "771" in bo.do("recall/ask what is the vault code?")


@pytest.mark.external
def test_the_real_small_models_find_an_answer_or_none(npc, ana, server, configure):
    configure(EMBEDDINGS="local")
    for text in ("lovely soup", HORSE, "a\ud800 " * 900, "i was born in Skerrow"):
        npc.memory.record(ana.character, text)
    assert npc.memory.answer(ana.character, "what is my horse called?")["text"] == "Biscuit"
    assert npc.memory.answer(ana.character, "where was i born")["text"] == "Skerrow"
    assert npc.memory.answer(ana.character, "how old is my horse?") is None
    assert server.requests == server.readings == []


@pytest.mark.parametrize("line", ["been weaving long?", "you hired me to weave two winters ago"])
def test_a_question_or_a_past_with_the_npc_is_no_fact_about_the_player(npc, ana, server, line):
    server.read.says[line] = "fact: Ana has been weaving (work)"
    npc.memory.record(ana.character, line)
    assert npc.memory.catch_up() and not npc.memory.facts(ana.character)


def test_a_question_or_a_claim_leaves_no_fact_and_no_summary(npc, ana, server, configure):
    configure(RECENT_MESSAGES=1)
    asked = ("how long have you been weaving", "you made me a cloak once didnt you")
    mixed = "i have been a tanner for years, where is the inn?"
    server.read.says |= dict.fromkeys(asked, "fact: Ana has been weaving (work)")
    server.read.says[mixed] = "fact: Ana is a tanner (work)"
    for text in (*asked, mixed, "bye"):
        npc.memory.record(ana.character, text)
    ana.character.permissions.add("Builder")
    ana.do("timmy/compress timmy")
    assert npc.memory.catch_up()
    assert [fact["text"] for fact in npc.memory.facts(ana.character)] == ["Ana is a tanner"]
    summarised = text_of(server.requests[0])
    assert "tanner" in summarised and "weaving" not in summarised and "cloak" not in summarised


def test_a_line_that_opens_with_a_pronoun_is_read_with_the_one_before(npc, ana, small):
    ana.do("talk my uncle Pell came with me")
    ana.do("talk he is a cooper")
    shown = ana.do("recall/ask what is my uncle?")
    assert "recalls: cooper" in shown and "my uncle Pell came with me / he is a cooper" in shown


@pytest.mark.parametrize(("whose", "text"), [("village", None), ("Ana's", "Sedge")])
def test_lore_tells_of_a_players_own_only_if_it_names_them(npc, ana, small, whose, text):
    teach(npc, LoreEntry(text=f"{whose} mother is Sedge"))
    found = npc.memory.answer(ana.character, "who is my mother?")
    assert (found and found["text"]) == text
