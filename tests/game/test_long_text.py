"""Every command, and every reader of a model's output, takes long and repetitive text.

`python -m benchmarks.speed stalls` times the same inputs.
"""

import random

import pytest
from evennia.utils import logger

from tests.support.long_text import COMMANDS, PIECES, repetitive
from tests.support.model_server import Reply
from tests.support.players import chatter, is_summary_request, tick
from timmy_contrib.models import ArchivedLine


@pytest.fixture
def tracebacks(monkeypatch):
    logged = []
    monkeypatch.setattr(logger, "log_trace", lambda *_: logged.append(logger.format_exc()))
    return logged


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_answers(npc, ana, tracebacks, command):
    ana.character.permissions.add("Builder")
    chatter(npc, ana.character, 1)
    for piece in random.Random(command).sample(PIECES, 3):
        answer = ana.do(repetitive(command, piece))
        assert answer and "Traceback" not in answer and "untrapped" not in answer
    assert tracebacks == []


@pytest.mark.parametrize("piece", PIECES)
def test_a_model_that_repeats_itself_breaks_nothing(npc, ana, server, configure, tracebacks, piece):
    configure(SUMMARY_THRESHOLD=10, RECENT_MESSAGES=2, GATE_WINDOW=2)
    configure(TOOLS=["search_memory"], MAX_STEPS=1)
    text = f"a{piece * (50_000 // len(piece))}x"
    server.respond = lambda request: Reply(
        text, tool_calls=[("search_memory", text)] if request.get("tools") else ()
    )
    ana.do("talk My horse is called Quillon. I need to sell him.")
    chatter(npc, ana.character, 6)
    tick()
    assert any(map(is_summary_request, server.requests)) and tracebacks == []
    assert not ArchivedLine.objects.filter(awaiting_reply=True).exists()
    assert len(ana.screen) < 5000 and len(npc.db.summary) < len(text) / 2
