"""Which lines get a hint for a small model, and which leave it a free hand."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest

from tests.support.fake_model import FakeModel
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.lines import Line, Role
from timmy_contrib.agent.recall.render import Found
from timmy_contrib.agent.reply import Replier, prompt_of, with_finding
from timmy_contrib.agent.snapshot import Snapshot
from timmy_contrib.agent.tools import Action
from timmy_contrib.agent.wording import DEFAULT_WORDING as wording

AT = datetime(2026, 5, 1, tzinfo=UTC)
SPEAKERS = {"Ana": 1, "Bo": 2}
FROM_MEMORY = f"{wording.fact_wanted} {wording.unanswerable}".format(name="Ana")
NEVER_TOLD = wording.answer_unknown.format(name="Ana")


def line(row, number=1):
    name, text = row.split(": ", 1)
    role = Role.PLAYER if name in SPEAKERS else Role.NPC
    return Line(number, role, name, text, AT, SPEAKERS.get(name, 1), id=number)


def last_message(question, *said, hints=True, **parts):
    snapshot = Snapshot(
        "Timmy", NpcConfig(), 1, line(f"Ana: {question}", 99), date_labels={AT: "1 May"}
    )
    turns = [line(row, number) for number, row in enumerate(said, 1)]
    snapshot = replace(snapshot, **{"turns": turns, **parts})
    model = FakeModel(hints=hints)
    prompt = prompt_of(with_finding(snapshot, model, None, None), model)
    return prompt.messages[-1]["content"]


def lead_in(question, *said, **parts):
    *_, before, last = last_message(question, *said, company="Dusk.", **parts).splitlines()
    assert last == f"Ana: {question}"
    return before


@pytest.mark.parametrize(
    "question",
    [
        "What's my sister's name?",
        "whats my horse called",
        "what am i scared of",
        "what weapon do i use",
        "Which port does our proxy use?",
        "do you remember the password",
        "Where does Bo live?",
        "When is Bo's wedding?",
    ],
)
def test_a_question_about_a_player_or_the_past_gets_the_hints(question):
    assert lead_in(question, "Bo: Hello.") == NEVER_TOLD
    assert lead_in(question, "Bo: Hello.", "Ana: I came by the ferry.") == FROM_MEMORY
    assert lead_in(question, "Bo: Hello.", hints=False) == wording.new_line


@pytest.mark.parametrize(
    "text",
    [
        "What is a monad?",
        "What is the capital of France?",
        "Timmy, who was the first emperor of Rome?",
        "Who is the king?",
        "tell me who the king is",
        "how much for a room?",
        "What do you like to eat?",
        "What's the weather like?",
        "Can you mend my cart?",
        "What a day.",
        "what do you think of my hat?",
        "Where were you born?",
        "ale, son",
    ],
)
def test_advice_lore_and_general_knowledge_leave_the_model_a_free_hand(text):
    assert lead_in(text) == wording.new_line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("como me llamo?", f"{NEVER_TOLD} Answer in Spanish."),
        ("Как зовут мою сестру?", f"{NEVER_TOLD} Answer in Russian."),
        ("das ist ein Hund", "Answer in German."),
    ],
)
def test_the_players_language_is_named(text, expected):
    assert lead_in(text) == expected


@pytest.mark.parametrize("text", ["How do I sort my list?", "What should I do with my sword?"])
def test_what_may_ask_for_advice_is_never_denied_outright(text):
    assert lead_in(text) == wording.new_line


def test_an_npc_with_tools_may_find_the_answer_out():
    actions = [Action("look", "Look.", (), (), False, {"function": {"name": "look"}})]
    assert lead_in("Where is my hammer?", actions=actions) == wording.new_line


def test_a_question_of_fact_repeats_the_newer_line_from_the_turns():
    old, new = line("Ana: The key is in the jar.", 1), line("Ana: The key is in the barn now.", 50)
    parts = {"turns": [new], "found": [Found(old, 2), Found(new, 1)]}
    assert "jar.\nAna: The key is in the barn" in last_message("Where is the key?", **parts)
    assert last_message("I like that key.", **parts).count("barn") == 1


@pytest.mark.parametrize(("text", "temperature"), [("Where is my key?", 0), ("Hello.", 0.3)])
def test_a_fact_is_not_left_to_chance(text, temperature):
    model, snapshot = FakeModel("Yes."), Snapshot("Timmy", NpcConfig(), 1, line(f"Ana: {text}"))
    Replier(look=lambda: snapshot, act=print, model=model, words=wording, steps=0).answer()
    assert model.requests[0].temperature == temperature
