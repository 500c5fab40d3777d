"""What the reader drops when the model is unsure, or its wording is not borne out."""

import pytest

from tests.agent.test_reader import after, entries
from tests.support.reader import ScriptedReader
from timmy_contrib.agent.chat import Completion
from timmy_contrib.agent.reader.asking import Response
from timmy_contrib.agent.wording import DEFAULT_WORDING


def test_a_second_look_drops_a_fact_from_passing_talk_and_nothing_else():
    said = "I roll 17, and we go by barge."
    script = ScriptedReader({said: "fact: Ana rolls 17\ndecision: go by barge"})
    assert len(entries(script, f"Ana: {said}")) > 1
    script.passing = [said]
    assert entries(script, f"Ana: {said}") == [("decisions", "go by barge")]


@pytest.mark.parametrize(
    ("text", "odds", "chance"),
    [
        ("ended", {"ended": 0.45, "holds": 0.4, " End": 0.15}, 0.6),
        ("holds", {"holds": 0.6, "end": 0.4}, 0),
        ("Ended.", {}, 1),
        ("holds", {}, 0),
        ("Sure!", {"Sure": 0.99, "ended": 0.01}, 0),
        ("", {}, 0),
    ],
)
def test_only_the_answer_that_was_given_has_a_chance(text, odds, chance):
    assert Response(text, odds).chance_of(["ended"]) == pytest.approx(chance)


@pytest.mark.parametrize(
    ("row", "passing", "is_kept"),
    [
        ("fact: Ana climbs the rope", 0.6, True),
        ("fact: Ana is a sailor", 0.6, False),
        ("fact: Ana is a sailor", 0.4, True),
        ("goal: climb the rope", 0.9, True),
        ("goal: reach the deck", 0.9, False),
        ("goal: reach the deck", 0.6, True),
    ],
)
def test_a_quotation_is_doubted_more_than_a_wording_that_is_borne_out(row, passing, is_kept):
    def script(request):
        if request.messages[0]["content"] != DEFAULT_WORDING.reader_of_worth:
            return row
        odds = {"errand": 1 - passing, "move": passing / 2, "dice": passing / 2}
        return Completion(max(odds, key=odds.get), odds=odds)

    assert bool(entries(script, "Ana: I climb the rope.")) == is_kept


@pytest.mark.parametrize(
    ("row", "said"), [("fact: Ana is 17 years old", "17."), ("bug: lost connection", "gotta dash")]
)
def test_a_quotation_that_would_mean_nothing_is_not_kept(row, said):
    assert entries(row, f"Ana: {said}") == []


def test_a_plan_does_not_end_an_error():
    plan = "next we tackle the KeyError"
    script = ScriptedReader({plan: "goal: tackle the KeyError"}, ends=[("KeyError", "tackle")])
    assert after(script, "Ana: KeyError: 'id'", f"Ana: {plan}")["errors"]
