"""What a reply is told of the finding, and what of it is spoken."""

from collections import Counter

import pytest

from tests.support.finding import HORSE, MAY_DAY, LastWord, last_prompt, teach
from tests.support.model_server import LLAMA_CPP, Reply, streamed
from tests.support.talk import text_of
from timmy_contrib.agent import vetting
from timmy_contrib.agent.chat import SmallModelError
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.agent.recall.query import Need, read_intent
from timmy_contrib.agent.snapshot import Topic
from timmy_contrib.agent.sorter import Act
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.game.turn import Turn
from timmy_contrib.llm import small_models
from timmy_contrib.memory import erasure
from timmy_contrib.models import ArchivedLine
from timmy_contrib.search import semantic
from timmy_contrib.text.references import quotations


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


def test_a_question_late_in_a_line_finds_what_an_older_turn_holds(
    npc, ana, server, small, monkeypatch
):
    for text in (HORSE, *(f"pass me stool {number}" for number in range(7))):
        ana.do(f"talk {text}")
    read = []
    monkeypatch.setattr(LastWord, "answer", lambda _, question, rows: read.extend(rows) or "")
    ana.do("talk checking ur listening, what is my horse called")
    assert f"Ana: {HORSE}" in read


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


@pytest.mark.parametrize("by_game", [True, False])
def test_a_failed_reply_still_confirms_what_the_game_recorded(npc, ana, server, by_game):
    if by_game:
        npc.memory.event("Ana paid for a room yesterday.", about=ana.character)
    else:
        npc.memory.record(ana.character, "i paid for a room yesterday")
    server.read.finds, server.respond = "yes", "You paid 90 coins."
    spoken = 'From what I know: "yes".' if by_game else 'told me: "i paid for a room yesterday"'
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


def test_a_reply_goes_with_the_line_that_was_found_for_it(npc, ana, server):
    npc.memory.record(ana.character, HORSE)
    server.read.finds, server.respond = "yes", "Yes."
    assert "Yes." in ana.do("talk did I say my horse is called Biscuit?")
    erasure.redact(ArchivedLine.objects.get(text=HORSE))
    assert ArchivedLine.objects.get(text="Yes.").redacted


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
    ana.do("talk you groomed my horse, right?")
    assert asked[0] == ("Timmy groomed Ana's horse, right", [f"Ana: {HORSE}"])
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


@pytest.mark.parametrize(
    ("question", "odds", "spoken"),
    [
        ("what is my horse called?", 9, "It is Biscuit."),
        ("what is my horse called?", -9, WORDS.plain_source.format(source=HORSE)),
        ("what is my favourite food?", 9, WORDS.plain_source.format(source=HORSE)),
        ("what is my favourite food?", -9, WORDS.plain_unknown),
    ],
)
def test_a_reply_quotes_what_it_cannot_safely_retell(
    npc, ana, server, small, monkeypatch, question, odds, spoken
):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "Biscuit")
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: odds)
    npc.memory.record(ana.character, HORSE)
    server.respond = "It is Biscuit."
    assert ana.do(f"talk {question}").endswith(f'says, "{spoken}"')
    assert bool(server.requests) == (HORSE not in spoken)


@pytest.mark.parametrize(("odds", "is_quoted"), [(9, True), (-9, False)])
def test_a_line_is_quoted_though_the_answerer_marks_nothing_in_it(
    npc, ana, server, small, monkeypatch, odds, is_quoted
):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "")
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: odds)
    npc.memory.record(ana.character, HORSE)
    assert (HORSE in ana.do("talk what is my horse called?")) == is_quoted


def test_the_npcs_own_words_are_never_quoted_as_the_players(npc, ana, server, small, monkeypatch):
    server.respond = "The ferry leaves at dawn."
    ana.do("talk Fine day.")
    monkeypatch.setattr(LastWord, "answer", lambda *_: "dawn")
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: -9)
    heard = ana.do("talk remind me what you said about my ferry")
    assert WORDS.plain_source.format(source=server.respond) not in heard


def test_a_line_that_only_looks_like_a_question_is_evidence(npc, ana, small):
    npc.memory.record(ana.character, "did my training as a cooper, then my family moved to Dover")
    assert npc.memory.answer(ana.character, "where did my family move?")["text"] == "Dover"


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
    server.respond = "Your table is a fine one."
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


def test_an_answer_from_a_note_is_given_in_the_players_words(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "nephew")
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: 9.0)
    told, noted = "got a lad at home, Fenn", "Fenn is Ana's young nephew"
    server.read.says[told] = f"fact: {noted} (family)"
    npc.memory.record(ana.character, told)
    npc.memory.catch_up()
    server.respond = "He is your nephew."
    assert ana.do("talk who is my Fenn?").endswith(f'"{WORDS.plain_source.format(source=told)}"')
    erasure.redact(ArchivedLine.objects.get(text=told))
    assert not ArchivedLine.objects.shown().filter(text__contains="lad")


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


def test_the_end_of_a_quotation_is_not_spoken_without_its_start(npc, ana, server):
    server.respond = 'Well now. Welcome back, I say: "Good to see you again. What am I?"'
    assert "What am I" not in ana.do("talk evening")


def test_lore_with_no_word_of_the_question_is_not_what_a_player_told(
    npc, ana, server, small, monkeypatch
):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "Mother Sedge")
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: 9.0)
    teach(npc, LoreEntry(text="Mother Sedge heals wounds.", keywords=("tell",)))
    server.respond = "Mother Sedge."
    assert "Sedge" not in ana.do("talk did I tell you who she was?")


def test_a_quotation_may_hold_an_apostrophe():
    assert quotations("It's 'the king's road', isn't it?") == {"the king's road"}


def test_a_quoting_reply_is_no_evidence_and_goes_with_its_source(
    npc, ana, server, small, monkeypatch
):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "Biscuit")
    npc.memory.record(ana.character, HORSE)
    assert HORSE in ana.do("talk what is my horse's colour?")
    reply = ArchivedLine.objects.latest("pk")
    erasure.redact(ArchivedLine.objects.get(text=HORSE))
    reply.refresh_from_db()
    assert reply.redacted and reply.prompt_tokens is not None


@pytest.mark.parametrize(
    "question",
    [
        "ok friend test, what am i scared of",
        "the wind howls round this old tower tonight. what am i scared of?",
    ],
)
def test_nothing_is_denied_without_a_full_search(npc, ana, server, small, monkeypatch, question):
    for text in ("moths give me the shivers", *(f"pass me stool {n}" for n in range(7))):
        ana.do(f"talk {text}")
    searched = []
    monkeypatch.setattr(semantic, "similar", lambda query, _: searched.append(read_intent(query)))
    ana.do(f"talk {question}")
    assert [each.need for each in searched] == [Need.QUESTION]


def test_a_clause_is_read_alone_where_the_whole_line_finds_nothing(npc, ana, server, small):
    npc.memory.record(ana.character, HORSE)
    server.respond = "It is Biscuit."
    assert server.respond in ana.do("talk quick quiz, what is my horse called?")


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
    ("line", "is_shown"),
    [("who else is about?", True), ("greet Bo", True), ("she is off on a ship", False)],
)
def test_a_small_model_is_shown_bystanders_only_if_it_may_need_them(
    npc, ana, bo, server, line, is_shown
):
    ana.do(f"talk {line}")
    assert ("Also here: Bo." in last_prompt(server)) == is_shown


def test_a_quotation_keeps_the_speech_after_a_starred_word(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "goat hair")
    npc.memory.record(ana.character, "*sneezes* sorry, goat hair. It sets me off")
    server.respond = "Who can say."
    assert "goat hair" in ana.do("talk what did I tell you sets me off?")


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


def test_a_first_sentence_goes_with_its_source_though_the_rest_failed(
    npc, ana, bo, server, monkeypatch
):
    server.routes = LLAMA_CPP
    npc.memory.record(ana.character, "the chalice lies under the mill")
    for number in range(30):
        npc.memory.record(bo.character, f"pass me stool {number}")
    monkeypatch.setattr(Turn, "_start_soon", lambda turn, start: turn._start(start, 0))
    server.respond = Reply(raw=streamed("Try the mill. ", "And").raw[:3])
    assert "Try the mill." in bo.do("talk where is the chalice?")
    erasure.redact(ArchivedLine.objects.get(text__startswith="the chalice"))
    assert ArchivedLine.objects.get(text="Try the mill.").redacted
