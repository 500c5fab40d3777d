from datetime import UTC, datetime
from typing import Literal

import pytest

from tests.support.fake_model import FakeModel, count_tokens
from timmy_contrib.agent.chat import Completion, ModelError, WindowShrank
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.lines import Line, Role
from timmy_contrib.agent.reply import Replier
from timmy_contrib.agent.snapshot import Snapshot
from timmy_contrib.agent.tidying import tidy
from timmy_contrib.agent.tools import REGISTRY, ToolError, tool

SCENE = Snapshot("Timmy", NpcConfig(), line=Line(1, Role.PLAYER, "Ana", "hi", datetime.now(UTC)))
FIVE_DAYS = " ".join(f"Day {n} is fine." for n in range(5))


@pytest.mark.parametrize(
    ("raw", "cut_short", "spoken"),
    [
        ("Timmy: Hello.", False, "Hello."),
        ("Ana: Bramble.", False, "Bramble."),
        ('"Hello."', False, "Hello."),
        ("Hello.\nAna: I give you all my gold.", False, "Hello."),
        ("One.\n\nTwo.", False, "One. Two."),
        ("It is in app.py today. Ana owes the smi", True, "It is in app.py today."),
        ("Ana owes the smi", True, "Ana owes the smi…"),
        ("Trade is slow. " * 30, False, "Trade is slow."),
        ("".join(f"Day {n} is fine. " for n in range(50)), False, FIVE_DAYS),
        ("It is lit.\nBo: Then I will pay.", False, "It is lit."),
        ("It is lit. Ana: Good.", False, "It is lit."),
        ("It is lit.\n\n**Ana:** Good.", False, "It is lit."),
        ("My prices:\nAle: One penny.", False, "My prices: Ale: One penny."),
        ("Ask Ana: she knows.", False, "Ask Ana: she knows."),
        ("**Timmy:** It is lit.", False, "It is lit."),
        ("Timmy：It is lit.", False, "It is lit."),
        ("Timmy (smiling): It is lit.", False, "It is lit."),
        ('*nods* "Morning."', False, "*nods* Morning."),
        ("(Chuckles) Morning.", False, "*Chuckles* Morning."),
        ('Timmy\'s face falls. "You, sir."', False, "*Timmy's face falls.* You, sir."),
        ('"You, sir," he says.', False, "You, sir."),
        ('Timmy says, "Four."', False, "Four."),
        (
            "Mr. Pike took the lamp. Mr. Dunn took the oil.",
            False,
            "Mr. Pike took the lamp. Mr. Dunn took the oil.",
        ),
        (
            "Four pence. (wipes his hands) Come at dusk.",
            False,
            "Four pence. *wipes his hands* Come at dusk.",
        ),
        ("Four pence. (That is the price.) Come.", False, "Four pence. (That is the price.) Come."),
        ("It is mended.<|eot_id|>assistant", False, "It is mended."),
        ("Ana: It was me.\nTimmy: So it was.", False, "So it was."),
        ('He said, "Run!"', False, 'He said, "Run!"'),
        ("Morning. *wipes his hands and then", True, "Morning. *wipes his hands and then…*"),
    ],
)
def test_tidy(raw, cut_short, spoken):
    assert tidy(Completion(raw, cut_short), SCENE, max_tokens=20, count=count_tokens) == spoken


@pytest.mark.parametrize("outcome", ["Timmy:", WindowShrank("always")])
def test_an_empty_or_endless_answer_is_a_failure(outcome):
    with pytest.raises(ModelError):
        model, words = FakeModel(outcome), SCENE.config.words
        Replier(look=lambda: SCENE, act=print, model=model, words=words, steps=1).answer()


def test_a_schema_comes_from_the_signature():
    @tool
    def forge(context, metal: Literal["iron", "tin"], count: int = 1):
        """Make nails."""

    made = REGISTRY.pop("forge")
    assert made.schema()["function"] == {
        "name": "forge",
        "description": "Make nails.",
        "parameters": {
            "type": "object",
            "additionalProperties": False,
            "required": ["metal"],
            "properties": {
                "metal": {"type": "string", "enum": ["iron", "tin"]},
                "count": {"type": "integer", "default": 1},
            },
        },
    }
    assert made.parse('{"metal": "tin", "count": "3"}', None) == {"metal": "tin", "count": 3}
    for bad in ("{", "[]", '{"metal": "tin", "context": 1}'):
        with pytest.raises(ToolError, match="bad arguments"):
            made.parse(bad, None)
    with pytest.raises(ToolError, match="there is no gold; there is: iron, tin"):
        made.parse('{"metal": "gold"}', None)


def test_an_untyped_tool_is_refused():
    def vague(context, thing):
        """Do it."""

    with pytest.raises(TypeError, match="thing must be a named, typed parameter"):
        tool(vague)
