"""What is found for a reply, and what the reply is told of it."""

import pytest

from tests.support.finding import HORSE, MAY_DAY, LastWord, last_prompt, teach
from tests.support.model_server import LLAMA_CPP, Reply, streamed
from tests.support.talk import text_of
from timmy_contrib.agent.chat import SmallModelError
from timmy_contrib.agent.lore import LoreEntry
from timmy_contrib.agent.recall.query import Need, read_intent
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.game.turn import Turn
from timmy_contrib.llm import small_models
from timmy_contrib.memory import erasure
from timmy_contrib.models import ArchivedLine
from timmy_contrib.search import semantic


def test_the_date_on_an_old_turn_is_no_part_of_what_was_said(npc, ana, small, monkeypatch):
    read = []
    monkeypatch.setattr(LastWord, "answer", lambda _, question, rows: read.extend(rows) or "")
    npc.memory.record(ana.character, "lovely soup, that", at=MAY_DAY)
    ana.do("talk when is my birthday?")
    assert read == ["Ana: lovely soup, that"]


def test_what_a_game_note_covers_is_not_denied(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "")
    npc.memory.remember(ana.character, "They owe you 28 coins.", key="debt")
    server.respond = "You owe me 28 coins."
    assert server.respond in ana.do("talk what do I owe you?")
    assert "I don't know anything" in ana.do("talk when do I owe my rent?")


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


@pytest.mark.parametrize(("finds", "is_told"), [("unknown", False), ("tenpence", True)])
def test_an_event_with_no_word_of_the_question_answers_only_if_the_chat_model_agrees(
    npc, ana, server, small, monkeypatch, finds, is_told
):
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: 9)
    server.routes, server.read.finds = LLAMA_CPP, finds
    npc.memory.event("Ana earns tenpence", about=ana.character)
    server.respond = "Tenpence."
    assert (server.respond in ana.do("talk what is my bounty?")) == is_told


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


def test_a_name_that_opens_with_a_stop_word_spoils_no_question(npc, ana, bo, server):
    bo.character.key = "The Baron"
    bo.do("talk good day")
    assert "Very well." in ana.do("talk where is the smithy?")


def test_a_follow_up_is_not_given_the_answer_to_the_question_before(npc, ana, server, small):
    npc.memory.record(ana.character, HORSE)
    ana.do("talk whats my horse called")
    ana.do("talk where did i get him")
    assert WORDS.answer_found.format(answer="Biscuit", name="Ana") not in last_prompt(server)


def test_a_line_that_only_looks_like_a_question_is_evidence(npc, ana, small):
    npc.memory.record(ana.character, "did my training as a cooper, then my family moved to Dover")
    assert npc.memory.answer(ana.character, "where did my family move?")["text"] == "Dover"


def test_lore_with_no_word_of_the_question_is_not_what_a_player_told(
    npc, ana, server, small, monkeypatch
):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "Mother Sedge")
    monkeypatch.setattr(LastWord, "odds_of_answering", lambda *_: 9.0)
    teach(npc, LoreEntry(text="Mother Sedge heals wounds.", keywords=("tell",)))
    server.respond = "Mother Sedge."
    assert "Sedge" not in ana.do("talk did I tell you who she was?")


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
    ("line", "is_shown"),
    [("who else is about?", True), ("greet Bo", True), ("she is off on a ship", False)],
)
def test_a_small_model_is_shown_bystanders_only_if_it_may_need_them(
    npc, ana, bo, server, line, is_shown
):
    ana.do(f"talk {line}")
    assert ("Also here: Bo." in last_prompt(server)) == is_shown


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


@pytest.mark.parametrize("tag", ["Do you remember?", "Did I say it?", "Did I mention?"])
def test_a_tag_is_no_second_question(npc, ana, server, small, tag):
    npc.memory.record(ana.character, HORSE)
    server.respond = "You have a horse."
    assert WORDS.plain_unknown in ana.do(f"talk What is my dog called? {tag}")
    assert WORDS.answer_unknown.format(name="Ana") in last_prompt(server)
