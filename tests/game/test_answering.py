"""Finding an answer before the reply is worded: `npc.memory.answer`, `recall/ask`, and speech."""

from datetime import UTC, datetime

import pytest

from tests.support.talk import text_of
from timmy_contrib.agent.chat import SmallModelError
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.llm import small_models
from timmy_contrib.memory import erasure, lore
from timmy_contrib.models import ArchivedLine
from timmy_contrib.search import finder_models
from timmy_contrib.text.terms import terms

HORSE = "my horse is called Biscuit"
MAY_DAY = datetime(2025, 5, 8, 12, tzinfo=UTC)


class LastWord:
    """Small models for which a passage fits by its shared words, and its last word answers."""

    vector = staticmethod(lambda text: ())

    def relevance(self, question, passages):
        return [4.0 * len(set(terms(question)) & set(terms(text))) - 8 for text in passages]

    def answer(self, question, passages):
        fitting = (text for text in passages if self.odds_of_answering(question, text) > 0)
        return next(fitting, ". ").split()[-1].strip(".")

    def odds_of_answering(self, question, passage):
        return -9.0 if set(terms(question)) - set(terms(f"{passage} name")) else 9.0

    def odds_of_following(self, statement, passages):
        return self.odds_of_answering(statement, " ".join(passages))


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(finder_models, "current_models", LastWord)


def last_prompt(server):
    return server.requests[-1]["messages"][-1]["content"]


def teach(npc, *entries):
    lore.sync("town", entries, source="town.md")
    npc.db.lore_books = ["town"]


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


def test_the_date_on_an_old_turn_is_no_part_of_what_was_said(npc, ana, small, monkeypatch):
    read = []
    monkeypatch.setattr(LastWord, "answer", lambda _, question, rows: read.extend(rows) or "")
    npc.memory.record(ana.character, "lovely soup, that", at=MAY_DAY)
    ana.do("talk when is my birthday?")
    assert read == ["Ana: lovely soup, that"]


@pytest.mark.parametrize(
    ("question", "reply", "is_kept"),
    [
        ("what did i do in my youth?", "You sold tickets.", True),
        ("what did i do in my youth?", "I did sell tickets!", False),
        ("what is my favourite thing?", "Tickets, Ana.", True),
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


def test_what_a_game_note_covers_is_not_denied(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "")
    npc.memory.remember(ana.character, "They owe you 28 coins.", key="debt")
    server.respond = "You owe me 28 coins."
    assert server.respond in ana.do("talk what do I owe you?")
    assert "I don't know anything" in ana.do("talk when do I owe my rent?")


def test_a_denial_brings_in_no_name(npc, ana, server, small):
    npc.memory.record(ana.character, "my brother is called Cuthbert")
    server.respond = "I don't know about Cuthbert."
    assert "I don't know anything about that." in ana.do("talk what is my favourite food?")


def test_two_questions_get_two_answers(npc, ana, small):
    for text in (HORSE, "my boat is called Gull"):
        npc.memory.record(ana.character, text)
    found = npc.memory.answer(ana.character, "whats my horse called and whats my boat called")
    assert found["text"] == "Biscuit; Gull"


def test_a_reply_to_two_questions_is_shown_both_answers(npc, ana, server, small):
    told = ("isolde is my cousin", "my job is tanning")
    for text in told:
        ana.do(f"talk {text}")
    server.respond = "Isolde is your cousin. Your job is tanning."
    assert server.respond in ana.do("talk whos isolde again and whats my job")
    assert all(text in last_prompt(server) for text in told)


def test_a_question_of_time_may_have_no_spaced_word(npc, ana, small):
    npc.memory.record(ana.character, "铺子明天开门")
    assert "Very well." in ana.do("talk 什么时候开门？")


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
    server.respond = f"It is {written}."
    assert (server.respond if text else WORDS.plain_unknown) in ana.do("talk whats my mount called")


def test_a_question_late_in_a_line_finds_what_an_older_turn_holds(
    npc, ana, server, small, monkeypatch
):
    for text in (HORSE, *(f"pass me stool {number}" for number in range(7))):
        ana.do(f"talk {text}")
    read = []
    monkeypatch.setattr(LastWord, "answer", lambda _, question, rows: read.extend(rows) or "")
    ana.do("talk checking ur listening, what is my horse called")
    assert f"Ana: {HORSE}" in read


def test_a_list_is_gathered_from_several_lines(npc, ana, small):
    for text in ("my pets have a cat", "my pets have a newt"):
        npc.memory.record(ana.character, text)
    found = npc.memory.answer(ana.character, "what pets do i have?")
    assert set(found["text"].split(", ")) == {"cat", "newt"}


def test_no_reply_waits_for_the_small_models_download(npc, ana, configure, monkeypatch, tmp_path):
    configure(RERANKER=True)
    monkeypatch.setenv("TIMMY_CACHE_DIR", str(tmp_path))
    with small_models._loading[small_models.ANSWERER]:
        assert "Very well." in ana.do("talk hello there")


@pytest.mark.parametrize(
    ("before", "is_unknown"), [("my son is coming", True), ("the abbot looks cross", False)]
)
def test_a_follow_up_about_the_players_own_people_is_a_question_of_memory(
    npc, ana, server, before, is_unknown
):
    ana.do(f"talk {before}")
    server.read.finds, server.respond = "unknown", "He is tall."
    for line in ("has he been by?", "how tall is he?"):
        assert (WORDS.plain_unknown if is_unknown else "He is tall.") in ana.do(f"talk {line}")


def test_recall_ask_quotes_nothing_that_the_player_may_not_read(npc, ana, bo, small):
    npc.memory.record(ana.character, "the key is hidden under the anvil")
    npc.memory.remember(bo.character, "the bounty on them is 40")
    teach(npc, LoreEntry(text="The vault code is 771", lock="perm(Builder)"))
    for question in ("where is the key hidden?", "what is the bounty?", "what is the vault code?"):
        assert "never told" in bo.do(f"recall/ask {question}")
    bo.character.permissions.add("Builder")
    assert "anvil" in bo.do("recall/ask where is the key hidden?")
    assert "771" in bo.do("recall/ask what is the vault code?")


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Your horse is Biscuit.", "Your horse is Biscuit."),
        ("It is Biscuit. You bought him in the spring.", "It is Biscuit."),
        ("My horse is Biscuit.", f'You told me: "{HORSE}"'),
        ("It is Thunder.", f'You told me: "{HORSE}"'),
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


@pytest.mark.parametrize("by_game", [True, False])
def test_a_failed_reply_still_confirms_what_the_game_recorded(npc, ana, server, by_game):
    if by_game:
        npc.memory.event("Ana paid for a room yesterday.", about=ana.character)
    else:
        npc.memory.record(ana.character, "i paid for a room yesterday")
    server.read.finds, server.respond = "yes", "You paid 90 coins."
    spoken = 'From what I know: "yes".' if by_game else WORDS.plain_unknown
    assert spoken in ana.do("talk i paid for a room yesterday, right?")


def test_a_large_model_gets_all_the_evidence_and_a_free_hand(npc, ana, server, small, configure):
    configure(ENDPOINTS=[server.endpoint(hints=False)])
    assert "Very well." in ana.do("talk what is my dog called?")
    assert not server.readings


def test_a_small_model_that_fails_costs_no_reply(npc, ana, small, monkeypatch):
    def fail(*_):
        raise SmallModelError

    monkeypatch.setattr(LastWord, "relevance", fail)
    assert "Very well." in ana.do("talk hello there")


def test_a_stranger_is_known_for_one(npc, ana, bo, server):
    bo.do("talk a room please")
    ana.do("talk good evening")
    assert "Ana is a stranger" in last_prompt(server)
    ana.do("talk cold out")
    assert "Ana is a stranger" in last_prompt(server)
    ArchivedLine.objects.update(at=MAY_DAY)
    ana.do("talk me again")
    assert "stranger" not in last_prompt(server)


def test_lore_is_found_for_a_follow_up_and_by_a_short_keyword(npc, ana, server):
    abbey = LoreEntry(text="Mother Ebba leads the Glass Abbey.")
    teach(npc, abbey, LoreEntry(text="A city of clay.", keywords=("Ur",)))
    ana.do("talk tell me about the Glass Abbey")
    ana.do("talk who runs it?")
    assert "Ebba" in last_prompt(server)
    ana.do("talk I have come from Ur")
    assert "clay" in last_prompt(server)


def test_each_players_own_conversation_differs_near_its_start(npc, ana, server, configure):
    configure(SCOPE="player")
    ana.do("talk hello")
    assert "Ana" in text_of(server.requests[-1])[:50]


@pytest.mark.external
def test_the_real_small_models_find_an_answer_or_none(npc, ana, server, configure):
    configure(EMBEDDINGS="local")
    for text in ("lovely soup", HORSE, "a\ud800 " * 900, "i was born in Skerrow"):
        npc.memory.record(ana.character, text)
    assert npc.memory.answer(ana.character, "what is my horse called?")["text"] == "Biscuit"
    assert npc.memory.answer(ana.character, "where was i born")["text"] == "Skerrow"
    assert npc.memory.answer(ana.character, "how old is my horse?") is None
    assert server.requests == server.readings == []


def test_a_reply_goes_with_the_line_that_was_found_for_it(npc, ana, server):
    npc.memory.record(ana.character, HORSE)
    server.read.finds, server.respond = "yes", "Yes."
    assert "Yes." in ana.do("talk did I say my horse is called Biscuit?")
    erasure.redact(ArchivedLine.objects.get(text=HORSE))
    assert ArchivedLine.objects.get(text="Yes.").redacted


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


LLAMA_CPP = {"/props": {"default_generation_settings": {"n_ctx": 8192}, "total_slots": 1}}


@pytest.mark.parametrize("question", ["what is my horse called?", "what is my horse's name?"])
def test_a_chat_models_answer_that_its_source_does_not_show_is_not_given(
    npc, ana, server, question
):
    server.routes = LLAMA_CPP
    npc.memory.record(ana.character, HORSE)
    server.read.finds, server.respond = "Biscuit", "It is Biscuit."
    server.read.false = ["Answer: Biscuit"]
    assert WORDS.plain_unknown in ana.do(f"talk {question}")
    server.read.false = []
    assert "It is Biscuit." in ana.do(f"talk {question}")


def test_a_line_that_opens_with_a_pronoun_is_read_with_the_one_before(npc, ana, small):
    ana.do("talk my uncle Pell came with me")
    ana.do("talk he is a cooper")
    shown = ana.do("recall/ask what is my uncle?")
    assert "recalls: cooper" in shown and "my uncle Pell came with me / he is a cooper" in shown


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
    ("odds", "hint"), [(9, WORDS.claim_reported), (-9, WORDS.claim_unconfirmed)]
)
def test_the_small_models_judge_a_claim_alone(npc, ana, server, small, monkeypatch, odds, hint):
    asked = []
    monkeypatch.setattr(LastWord, "odds_of_following", lambda _, *case: asked.append(case) or odds)
    npc.memory.record(ana.character, HORSE)
    ana.do("talk i told you about my horse, right?")
    assert asked[0] == ("Ana told Timmy about Ana's horse, right", [f"Ana: {HORSE}"])
    assert hint.format(name="Ana") in last_prompt(server) and not server.readings


def test_the_chat_model_judges_a_claim_about_the_games_events(npc, ana, server, small):
    server.routes, server.read.finds = LLAMA_CPP, "yes"
    npc.memory.event("Ana paid for a room.", about=ana.character)
    ana.do("talk did i pay for a room?")
    assert any(WORDS.claim_confirmed in text_of(each) for each in server.requests)


def test_a_line_that_says_otherwise_is_no_lack_of_memory(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "no")
    npc.memory.record(ana.character, "my horse hates water")
    server.respond = "No, it hates it."
    assert server.respond in ana.do("talk does my horse like water?")


def test_lore_is_found_for_a_question_that_only_seems_to_follow_up(npc, ana, server):
    teach(
        npc, LoreEntry(text="A ferry leaves at dawn."), LoreEntry(text="Old stone walls ring us.")
    )
    ana.do("talk who built those old stone walls?")
    ana.do("talk is there a ferry?")
    assert "at dawn" in last_prompt(server)


def test_plain_words_quote_only_the_askers_own_speech(npc, ana, bo, server):
    server.routes = LLAMA_CPP
    npc.memory.record(ana.character, "*hands over the key* my horse is called Biscuit")
    npc.memory.remember(ana.character, "their brother is hidden in the crypt")
    server.read.finds, server.respond = "Biscuit", "It is Thunder, from Tarn."
    reply = ana.do("talk what is my horse called?")
    assert "Biscuit" in reply and "key" not in reply
    assert "my horse" not in bo.do("talk what is Ana's horse called?")
    server.read.finds = "the crypt"
    assert "crypt" not in ana.do("talk where is my brother hidden?")


def test_a_name_that_opens_with_a_stop_word_spoils_no_question(npc, ana, bo, server):
    bo.character.key = "The Baron"
    bo.do("talk good day")
    assert "Very well." in ana.do("talk where is the smithy?")


def test_a_follow_up_is_not_given_the_answer_to_the_question_before(npc, ana, server, small):
    npc.memory.record(ana.character, HORSE)
    ana.do("talk whats my horse called")
    ana.do("talk where did i get him")
    assert WORDS.answer_found.format(answer="Biscuit", name="Ana") not in last_prompt(server)
