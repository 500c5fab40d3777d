"""One game and one scripted model serve all these tests. Each test gets a room of its own."""

import pytest

from tests.support.game import running_game
from tests.support.model_server import ScriptedServer
from tests.support.stage import echo, staged

WINDOW = 2048


@pytest.fixture(scope="session")
def model_server():
    with ScriptedServer(echo, window=WINDOW, tokenizes=True) as server:
        yield server


@pytest.fixture
def model(model_server):
    model_server.respond = echo
    model_server.requests.clear()
    model_server.overflows.clear()
    yield model_server
    assert not model_server.overflows


@pytest.fixture(scope="session")
def game(model_server):
    timmy = {
        "ENDPOINTS": [model_server.endpoint(context_window=WINDOW, timeout=600, thinking=False)],
        "LINES_PER_MINUTE": None,
        "LONG_TERM_MEMORY": False,
        "THINKING_SECONDS": 1,
        "TOOL_MODULES": ["tests.support.bell"],
    }
    with running_game(TIMMY=timmy) as game:
        yield game


@pytest.fixture
def stage(game, model):
    with staged(game) as stage:
        yield stage
