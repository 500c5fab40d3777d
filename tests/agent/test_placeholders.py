from datetime import UTC, datetime

from timmy_contrib.agent.budget import plan_budget
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.lines import Line, Role
from timmy_contrib.agent.lore import LoreEntry, LoreHit
from timmy_contrib.agent.placeholders import fill_names
from timmy_contrib.agent.prompt import build_prompt
from timmy_contrib.agent.snapshot import Snapshot

CONFIG = NpcConfig(persona="{{char}} distrusts {{user}}.")
NAMES = {1: "Ana", 2: "Bo"}


def said(speaker, text="Hello."):
    return Line(1, Role.PLAYER, NAMES[speaker], text, datetime(2025, 1, 1, tzinfo=UTC), speaker)


def parts(line, **fields):
    snapshot = Snapshot("Marta", CONFIG, speaker=line.speaker, line=line, **fields)
    prompt = build_prompt(snapshot, budget=plan_budget(CONFIG, window=8192), count=len)
    return {part.name: part.text for part in prompt.parts}


def test_every_spelling_is_filled_once():
    text = "{{Char}} <BOT> {{ user }} <user> {{time}}"
    assert fill_names(text, npc=r"\1<USER>", player="Ana") == r"\1<USER> \1<USER> Ana Ana {{time}}"


def test_the_persona_names_a_lone_speaker_and_holds_still_among_several():
    assert "Marta distrusts Ana." in parts(said(1), turns=[said(1)])["persona"]
    for speaker in NAMES:
        persona = parts(said(speaker), turns=[said(1), said(2)])["persona"]
        assert "Marta distrusts the visitor." in persona


def test_lore_and_examples_are_filled_and_a_players_words_are_not():
    found = parts(
        said(1, "Who is {{char}}?"),
        examples="{{user}}: Ale?\n{{char}}: Aye.",
        lore=[LoreHit(LoreEntry(text="{{char}} owes {{user}} a drink."))],
    )
    assert found["examples"].endswith("the visitor: Ale?\nMarta: Aye.")
    assert found["lore"].endswith("Marta owes Ana a drink.")
    assert "Who is {{char}}?" in found["new line"]
