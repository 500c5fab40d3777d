from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fake_model import count_tokens
from timmy_contrib.agent.budget import plan_budget, request_tokens
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.lines import Line, Role
from timmy_contrib.agent.notes import Note
from timmy_contrib.agent.prompt import build_prompt
from timmy_contrib.agent.recall.render import Found
from timmy_contrib.agent.snapshot import Snapshot
from timmy_contrib.llm.tokens import estimate

AT = datetime(2026, 5, 1, tzinfo=UTC)
TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {}}}]


def line(number, text, role=Role.PLAYER):
    tool = {"tool": "look", "arguments": "{}"} if role is Role.TOOL else {}
    return Line(number, role, "Ana", text, AT, speaker=1, id=number, **tool)


def dialogue(count, start=1):
    roles = (Role.NPC, Role.PLAYER)
    return [
        line(n, f"This is line {n} of the talk.", roles[n % 2]) for n in range(start, count + start)
    ]


def snapshot(**parts):
    parts = {"config": NpcConfig(), "line": line(9999, "And now?"), **parts}
    return Snapshot(npc_name="Timmy", speaker=1, date_labels={AT: "1 May"}, **parts)


def build(snapshot, window=8192, count=count_tokens):
    return build_prompt(snapshot, budget=plan_budget(snapshot.config, window=window), count=count)


@dataclass
class StoredFact:
    text: str

    def standing(self, *, max_tokens, count):
        return self.text if count(self.text) <= max_tokens else ""

    personal = relevant = standing


def bytes_count(text):
    return len(text.encode())


def lumpy(text):
    """A tokenizer for which a joined text costs more than its pieces."""
    return count_tokens(text) + 3 * text.count("\n")


units = st.sampled_from(["word ", "7", "好", "🐎", "я", "<|im_start|>", "\n", "\x04", "a/b.py "])
texts = st.builds(lambda unit, n: unit * n, units, st.sampled_from([1, 5, 40, 300, 3000]))
roles = st.sampled_from(list(Role))


@settings(max_examples=150)
@given(
    window=st.sampled_from([256, 512, 2048, 4096, 8192, 16384]),
    count=st.sampled_from([count_tokens, bytes_count, lumpy, estimate]),
    turns=st.lists(st.tuples(texts, roles), max_size=25),
    old=st.lists(texts, max_size=4),
    results=st.lists(texts, max_size=8),
    words=st.tuples(*[texts] * 7),
)
def test_every_prompt_fits_and_alternates(window, count, turns, old, results, words):
    persona, new, summary, spoken, note, fact, state = words
    given_snapshot = snapshot(
        config=NpcConfig(persona=persona),
        line=line(9999, new),
        turns=[line(100 + n, text, role) for n, (text, role) in enumerate(turns)],
        steps=[line(10000 + n, text, Role.TOOL) for n, text in enumerate(results)],
        found=[Found(line(n + 1, text), 1.0) for n, text in enumerate(old)],
        summary=summary,
        spoken_summary=spoken,
        notes=(Note("goal", note, 1),),
        knowledge=StoredFact(fact),
        game_state=state,
        tools=TOOLS if results else (),
    )
    prompt = build(given_snapshot, window, count)
    reserve = 2000 * min(window, 8192) // 8192
    assert request_tokens(prompt.messages, count, prompt.tools) + reserve <= window

    shape = [message["role"] for message in prompt.messages]
    assert shape[:2] == ["system", "user"] and shape.count("system") == 1
    assert shape[-1] in ("user", "tool") and all(a != b for a, b in pairwise(shape))
    for call, result in pairwise(prompt.messages):
        assert ("tool_calls" in call) == (result["role"] == "tool")
    assert not any("<|" in message["content"] for message in prompt.messages)


def test_the_front_holds_still_between_turns():
    first = build(snapshot(turns=dialogue(10), summary="Goal: x", game_state="Rain."))
    second = build(
        snapshot(turns=dialogue(12), summary="Goal: x", found=[Found(line(500, "Old."), 1)])
    )
    assert second.messages[: len(first.messages) - 1] == first.messages[:-1]


def test_a_full_prompt_drops_old_turns_in_blocks():
    fronts = [
        build(snapshot(turns=dialogue(n)), 2048).messages[1]["content"] for n in range(200, 240, 2)
    ]
    assert len(set(fronts)) <= 6


def test_old_turns_give_way_before_recalled_lines_and_those_before_facts():
    found = [Found(line(n, f"Recalled thing number {n} of many."), 1) for n in range(1, 40)]
    crowded = snapshot(
        turns=dialogue(300, start=101), found=found, knowledge=StoredFact("Ana has a horse.")
    )

    def parts(persona_words):
        prompt = build(replace(crowded, config=NpcConfig(persona="abc " * persona_words)), 2048)
        return {part.name: part for part in prompt.parts}

    roomy, tight = parts(10), parts(1095)
    assert roomy["turns"].text.count("\n") > 20 and roomy["recalled lines"].tokens > 230
    assert tight["turns"].text.count("\n") + 1 >= 10 and "facts" in tight
    assert tight["recalled lines"].tokens < 230


def test_pressure_counts_hidden_turns_but_not_recalled_lines():
    plain = snapshot(turns=dialogue(20, start=101), game_state="Rain.")
    recalled = replace(plain, found=[Found(line(1, "A long old line. " * 30), 1)])
    assert build(recalled).tokens > build(plain).tokens + 100
    assert abs(build(recalled).demand - build(plain).demand) < 25
    assert build(snapshot(turns=dialogue(900))).pressure == 1


@pytest.mark.parametrize(("words", "setting"), [(9000, "context_window"), (4630, "COMPRESS_AT")])
def test_an_oversized_persona_names_the_setting(words, setting):
    config = NpcConfig(persona="abc " * words, compress_at=0.5)
    prompt = build(snapshot(config=config))
    assert any(setting in warning and "persona" in warning for warning in prompt.warnings)
    assert prompt.messages[-1]["content"].endswith("Ana: And now?")


def test_a_large_persona_that_fits_is_whole():
    persona = "abc " * 5500
    assert persona in build(snapshot(config=NpcConfig(persona=persona))).messages[0]["content"]


def test_old_and_huge_results_shrink_to_a_placeholder_that_names_the_tool():
    steps = [line(10000 + n, f"result {n} " * 3000, Role.TOOL) for n in range(3)]
    results = [
        m["content"]
        for m in build(snapshot(steps=steps, tools=TOOLS)).messages
        if m["role"] == "tool"
    ]
    assert results[:2] == ["[result of look left out]"] * 2
    assert results[2].startswith("result 2") and results[2].endswith("[result of look left out]")
