"""A reply to a question about a player is checked against the nearest lines."""

from dataclasses import replace

import pytest

from tests.support.fake_model import FakeModel
from tests.support.talk import talk
from timmy_contrib.agent.chat import Completion, ModelError
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.recall.render import Found
from timmy_contrib.agent.reply import answer
from timmy_contrib.agent.snapshot import Snapshot
from timmy_contrib.agent.wording import DEFAULT_WORDING, fill

TOLD = ("Ana: my heron is called Sedge", "Timmy: A fine name.", "Ana: i fish for eels")
COLOUR = "what colour is my heron?"


def judged(word, chance=0.99):
    return Completion(word, odds={word: chance, "x": 1 - chance})


def local(*answers, **options):
    model = FakeModel(*answers, **options)
    model.keeps_several_prompts = True
    return model


def reply(model, question=COLOUR, *, told=TOLD, **scene):
    *turns, line = talk(*told, f"Ana: {question}")
    snapshot = replace(Snapshot("Timmy", NpcConfig(), line=line, turns=turns), **scene)
    return answer(look=lambda: snapshot, act=print, model=model, steps=0).text


def last_words(request):
    return request.messages[-1]["content"]


@pytest.mark.parametrize("question", [COLOUR, "how old is sedge", "who is my best friend"])
def test_an_invention_is_answered_again_once(question):
    model = local("It is grey.", judged("untold"), "You never said.")
    assert reply(model, question) == "You never said."
    _, _, again = model.requests
    assert fill(DEFAULT_WORDING.never_told, name="Ana") in last_words(again)


def test_a_wrong_denial_is_answered_again_without_the_way_out():
    model = local("I wasn't told.", judged("told"), "Sedge.")
    assert reply(model, "what is my heron called?") == "Sedge."
    first, _, again = map(last_words, model.requests)
    assert DEFAULT_WORDING.unanswerable in first
    assert DEFAULT_WORDING.unanswerable not in again


@pytest.mark.parametrize(
    ("first", "check"),
    [
        ("It is grey.", judged("told")),
        ("It is grey.", judged("general")),
        ("It is grey.", judged("untold", 0.9)),
        ("It is grey.", Completion("untold")),
        ("It is grey.", ModelError("down")),
        ("You never said.", judged("untold")),
    ],
)
def test_a_reply_stands_unless_the_check_is_certain_of_the_contrary(first, check):
    model = local(first, check)
    assert reply(model) == first
    assert len(model.requests) == 2


@pytest.mark.parametrize(
    ("model", "question"),
    [
        (FakeModel("Grey."), COLOUR),
        (local("Grey.", hints=False), COLOUR),
        (local("Grey."), "what colour is your heron?"),
        (local("Grey."), "who is the king?"),
        (local("Grey."), "my heron is ill"),
    ],
)
def test_other_lines_and_servers_are_not_checked(model, question):
    assert reply(model, question) == "Grey."
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "scene",
    [
        {"config": NpcConfig(persona=f"{'You brew ale. ' * 40}Every heron here is grey.")},
        {"lore": lambda **_: "Every heron here is grey."},
        {"game_notes": "Every heron here is grey."},
        {"told": (*TOLD, "Timmy: Every heron here is grey.", "Ana: whats my herons colour")},
    ],
)
def test_the_check_sees_whatever_the_reply_drew_on(scene):
    model = local("It is grey.", judged("told"))
    reply(model, **scene)
    notes = last_words(model.requests[1])
    assert "Every heron here is grey." in notes and "Sedge" in notes
    assert "eels" not in notes and len(notes) < 400


def test_a_question_of_time_is_checked_with_the_date():
    [line] = talk("Ana: i bought a heron")
    model = local("In May.", judged("told"))
    scene = {"found": [Found(replace(line, id=99), 0)], "date_labels": {line.at: "4 May"}}
    reply(model, "when did i buy a heron?", told=(), **scene)
    assert "[4 May] Ana: i bought a heron" in last_words(model.requests[1])
