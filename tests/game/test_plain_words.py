"""What an NPC says without a model: quotations, and words in place of a failed reply."""

import pytest

from tests.support.finding import HORSE, LastWord
from tests.support.model_server import LLAMA_CPP
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.memory import erasure
from timmy_contrib.models import ArchivedLine


@pytest.mark.parametrize("by_game", [True, False])
def test_a_failed_reply_still_confirms_what_the_game_recorded(npc, ana, server, by_game):
    if by_game:
        npc.memory.event("Ana paid for a room yesterday.", about=ana.character)
    else:
        npc.memory.record(ana.character, "i paid for a room yesterday")
    server.read.finds, server.respond = "yes", "You paid 90 coins."
    spoken = 'From what I know: "yes".' if by_game else 'told me: "i paid for a room yesterday"'
    assert spoken in ana.do("talk i paid for a room yesterday, right?")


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


def test_a_quotation_keeps_the_speech_after_a_starred_word(npc, ana, server, small, monkeypatch):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "goat hair")
    npc.memory.record(ana.character, "*sneezes* sorry, goat hair. It sets me off")
    server.respond = "Who can say."
    assert "goat hair" in ana.do("talk what did I tell you sets me off?")


@pytest.mark.parametrize(
    ("told", "written"),
    [
        ("my horse is called Pim. No, Biscuit", "It is Pim."),
        ("my horse is called Pim. Biscuit. They renamed him", "It is Pim."),
        ("my horse is not called Pim", "It is Pim."),
        ("my horse is called Pim", "Your lame horse is Pim."),
    ],
)
def test_a_line_that_takes_words_back_or_is_retold_with_more_is_quoted(
    npc, ana, server, small, monkeypatch, told, written
):
    monkeypatch.setattr(LastWord, "answer", lambda *_: "Pim")
    monkeypatch.setattr(LastWord, "odds_of_following", lambda *_: 9)
    npc.memory.record(ana.character, told)
    server.respond = written
    assert WORDS.plain_source.format(source=told) in ana.do("talk what is my horse called?")
