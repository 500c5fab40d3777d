import contextlib

import pytest

from tests.support.model_server import ScriptedServer
from timmy_contrib import llm


@pytest.fixture(autouse=True)
def _forget_endpoints():
    llm.reset()


@pytest.fixture
def serve():
    """Starts scripted servers, and stops them after the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(ScriptedServer(*args, **kwargs))


@pytest.fixture
def problems():
    return []


@pytest.fixture
def chain_of(problems):
    """A chain of servers or settings dicts, which reports to `problems`."""

    def make(*entries, background=False):
        settings = [each if isinstance(each, dict) else each.endpoint() for each in entries]
        endpoints = [llm.Endpoint.from_settings(each) for each in settings]
        return llm.Chain(endpoints, background=background, on_problem=problems.append)

    return make
