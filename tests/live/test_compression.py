"""The Script's two triggers, and what `recall` and `history` show of the result."""

import re

from tests.support.stage import is_reply, is_summary

RAMBLE = "The river road floods in spring and the carts sink to their axles. " * 10


def test_the_message_count_alone_starts_a_compression(stage, model):
    stage.tune(summary_threshold=10, recent_messages=2, compress_at=1)
    for turn in range(5):
        stage.talk(f"I sold the miller {turn} nails")
    assert not stage.settled()["checkpoints"]

    stage.talk("I sold the baker some screws")
    state = stage.settled()
    [checkpoint] = state["checkpoints"]
    assert checkpoint["covered_through"] == 10
    assert "miller" in checkpoint["summary"]
    assert state["db.summary"] == checkpoint["summary"]
    assert len(state["lines"]) == 12

    stage.talk("goodbye")
    system, *turns = [request for request in model.requests if is_reply(request)][-1]["messages"]
    assert checkpoint["summary"] in system["content"]
    assert "miller" not in "".join(turn["content"] for turn in turns[:-1])


def test_the_token_count_alone_starts_a_compression(stage, model):
    stage.tune(summary_threshold=0, recent_messages=2)
    for turn in range(12):
        stage.talk(f"I sold the miller {turn} nails")
    assert not stage.settled()["checkpoints"]

    # Over twice the window. The `model` fixture fails the test if a request overflows.
    for turn in range(30):
        assert stage.talk(f"{RAMBLE} Mile {turn}") == f"I heard {turn}."
    state = stage.settled()
    assert state["checkpoints"]
    assert state["pressure"] < 0.75
    assert any(map(is_summary, model.requests))
    assert len(state["lines"]) == 2 * (12 + 30)


def test_recall_shows_working_memory_and_a_gauge_that_rises(stage):
    def tokens_used(screen):
        return int(re.search(r"Context: \[[#.]+\] \d+%, (\d+) of 1548 tokens", screen)[1])

    empty = stage.recall()
    stage.talk("world/forge.py fails with KeyError: 'anvil'")
    screen = stage.recall()
    assert re.search(r"Files:\s+world/forge.py", screen)
    assert re.search(r"Errors:\s+KeyError: 'anvil'", screen)
    assert tokens_used(screen) > tokens_used(empty)


def test_history_shows_the_summary_then_recent_turns_and_pages_back(stage):
    stage.tune(summary_threshold=10, recent_messages=2)
    stage.talk("I sold the miller nails")
    stage.talk("I hid behind the barn", player=stage.bo)
    stage.ana.expect("I heard barn.")
    for turn in range(4):
        stage.talk(f"{RAMBLE} Mile {turn}")
    stage.settled()

    first, second = stage.ana.ask("history"), stage.ana.ask("history 2")
    assert re.search(r"Summary.*miller.*Recent turns.*Timmy: I heard 3\.", first, re.DOTALL)
    assert "I heard 2." not in first
    assert re.search(r"Ana: I sold the miller nails.*I heard 2\.", second, re.DOTALL)
    assert "barn" not in second
    assert max(map(len, (first + second).splitlines())) <= 78


def test_the_commands_have_help_entries(stage):
    for command in ("talk", "recall", "history"):
        assert re.search(rf"Usage:\s+{command} ", stage.ana.ask(f"help {command}"))
