import contextlib
import time
from types import SimpleNamespace

import pytest

from tests.support.model_server import ScriptedServer
from timmy_contrib import llm
from timmy_contrib.llm import exchange, screening, state


@pytest.fixture(autouse=True)
def _forget_endpoints():
    llm.reset()


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """Add to `ahead` to let time pass. Pauses go into `slept`, and take no real time."""

    def sleep(seconds):
        clock.slept.append(seconds)
        clock.ahead += seconds

    clock = SimpleNamespace(ahead=0.0, slept=[], sleep=sleep)
    clock.monotonic = lambda: time.monotonic() + clock.ahead
    for module in (exchange, screening, state):
        monkeypatch.setattr(module, "time", clock)
    return clock


@pytest.fixture
def serve():
    """Starts scripted servers, and stops them after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(ScriptedServer(*args, **kwargs))


@pytest.fixture
def problems():
    return []


@pytest.fixture
def client_of(problems):
    """A client of servers or settings dicts, which reports to `problems`."""

    def make(*entries, **options):
        settings = [each if isinstance(each, dict) else each.endpoint() for each in entries]
        endpoints = [llm.Endpoint.from_settings(each) for each in settings]
        return llm.FallbackClient(endpoints, on_problem=problems.append, **options)

    return make
