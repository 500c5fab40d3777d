"""The one way to ask a model for a choice."""

import pytest

from tests.support.fake_model import FakeModel
from timmy_contrib.agent.asking import Asker, Question
from timmy_contrib.agent.budget import plan_budget
from timmy_contrib.agent.chat import Completion
from timmy_contrib.agent.config import NpcConfig

EXAMPLES = (("a rope", "sell_rope"), ("hello", "talk"), ("a torch", "sell_torch"))
ORDER = Question("Choose.", EXAMPLES, ("sell_rope", "sell_torch"), ("talk",))


def choose(*answers, cases=("rope please",), billed=False):
    model = FakeModel(*answers, billed=billed)
    return Asker(model, plan_budget(NpcConfig(), window=8192)).choose(ORDER, cases), model.requests


def test_one_token_is_enough_where_it_tells_the_choices_apart():
    [choice], [request] = choose(Completion("ta", cut_short=True, odds={"ta": 0.6, "Talk": 0.2}))
    assert (choice.label, choice.is_sure, choice.odds["talk"]) == ("talk", False, 1)
    assert (request.max_tokens, request.grammar) == (
        1,
        'root ::= "sell_rope" | "sell_torch" | "talk"',
    )


def test_a_token_that_opens_two_choices_is_asked_for_in_full():
    odds = {"sell": 0.9, "talk": 0.1}
    answers = (Completion("sell", cut_short=True, odds=odds), Completion("sell_torch", odds=odds))
    [choice], requests = choose(*answers)
    assert (choice.label, choice.is_sure, len(requests)) == ("sell_torch", True, 2)


@pytest.mark.parametrize(
    ("second", "is_sure"), [("sell_rope", True), ("talk", False), ("?", False)]
)
def test_without_odds_the_model_has_to_agree_with_itself(second, is_sure):
    [choice], (first, again) = choose("**sell_rope**", second)
    assert (choice.label, choice.is_sure) == ("sell_rope", is_sure)
    assert again.messages[1:3] == first.messages[5:7]


@pytest.mark.parametrize(("answer", "label"), [("Talk.", "talk"), ("talkative", ""), ("t", "")])
def test_a_harmless_answer_or_none_is_asked_for_once(answer, label):
    [choice], [_] = choose(answer)
    assert (choice.label, choice.is_sure) == (label, False)


def test_cases_missing_from_a_batchs_answer_are_asked_alone():
    choices, requests = choose("#2\ntalk", "talk", cases=["one", "two"], billed=True)
    assert [choice.label for choice in choices] == ["talk", "talk"]
    assert [each.messages[-1]["content"] for each in requests] == ["#1\none\n#2\ntwo", "one"]
