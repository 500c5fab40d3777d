import time
from types import SimpleNamespace

import pytest

from tests.llm.asking import ask, in_turn
from tests.support.model_server import Reply
from timmy_contrib.agent.chat import ModelError
from timmy_contrib.llm import Chain, state


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=time.monotonic(), monotonic=lambda: clock.now)
    monkeypatch.setattr(state, "time", clock)
    return clock


@pytest.mark.parametrize(
    "fault",
    [
        Reply(status=500),
        Reply(status=429),
        Reply(status=401),
        Reply(hang_up=True),
        Reply("Too late.", delay=60),
        Reply(""),
        Reply(None),
        Reply("Half an ans", finish_reason="error"),
        Reply(body=b"<html>It works!</html>"),
        Reply(body=[]),
        Reply(body={"choices": []}),
        Reply(body={"choices": [{"message": {"content": 7}}]}),
        Reply(body={"error": {"code": 502, "message": "Provider returned error"}}),
        Reply(body={"choices": [{"message": {"content": "Hel"}, "error": {"message": "Gone"}}]}),
    ],
)
def test_the_next_endpoint_answers(serve, chain_of, fault):
    first = serve(fault).endpoint(**({"timeout": 0.2} if fault.delay else {}))
    chain = chain_of(first, serve("Here.").endpoint(name="second"))
    completion = ask(chain)
    assert (completion.text, completion.endpoint) == ("Here.", "second")
    assert [(each.calls, each.failures) for each in chain.health()] == [(1, 1), (1, 0)]


def test_a_dead_endpoint_rests_ever_longer_and_comes_back(serve, chain_of, problems, clock):
    first, second = serve(Reply(status=500)), serve("Second.")
    rests = []
    for tries in range(1, 8):
        for _ in range(2):
            assert ask(chain_of(first, second)).text == "Second."
        assert len(first.requests) == tries
        health = chain_of(first).health()[0]
        assert health.state == "resting"
        rests.append(health.rest_seconds)
        clock.now += health.rest_seconds + 1
    assert rests == pytest.approx([15, 30, 60, 120, 240, 300, 300], abs=1)
    assert len(problems) == 1
    first.respond = "First."
    assert [ask(chain_of(first, second)).text for _ in range(2)] == ["First."] * 2
    assert chain_of(first).health()[0].state == "ok"


def test_a_rest_is_as_long_as_the_server_asks(serve, chain_of, clock):
    chain = chain_of(serve(Reply(status=429, headers={"Retry-After": "90"})), serve())
    ask(chain)
    assert chain.health()[0].rest_seconds == pytest.approx(90, abs=1)


def test_a_resting_endpoint_is_better_than_none(serve, chain_of):
    chain = chain_of(serve(in_turn(Reply(status=500), "Back.")))
    with pytest.raises(ModelError):
        ask(chain)
    assert ask(chain).text == "Back."


def test_one_bad_request_rests_nobody(serve, chain_of):
    chain = chain_of(serve(in_turn(Reply(status=400), "First.")), serve("Second."))
    assert [ask(chain).text for _ in range(2)] == ["Second.", "First."]


@pytest.mark.parametrize(
    "hiccup", [Reply(hang_up=True), Reply(status=503, headers={"Retry-After": "0"})]
)
def test_a_hiccup_is_retried_once(serve, chain_of, hiccup):
    assert ask(chain_of(serve(in_turn(hiccup, "Here.")))).text == "Here."
    always = serve(hiccup)
    with pytest.raises(ModelError):
        ask(chain_of(always))
    assert len(always.requests) == 2


def test_the_error_gives_every_cause(serve, chain_of):
    down = serve()
    broken = serve(Reply("Out of memory\n" + "x" * 9000, status=500))
    down.stop()
    with pytest.raises(ModelError, match=r"a: cannot connect.*b: HTTP 500: Out of memory") as error:
        ask(chain_of(down.endpoint(name="a"), broken.endpoint(name="b")))
    assert len(str(error.value)) < 400


def test_background_endpoints_are_for_background_work(serve, chain_of):
    cheap = serve(in_turn("Cheap.", Reply(status=500)))
    settings = serve("Main.").endpoint(), cheap.endpoint(background=True, context_window=2048)
    replies, background = chain_of(*settings), chain_of(*settings, background=True)
    assert (replies.window, ask(replies).text) == (8192, "Main.")
    assert (background.window, ask(background).text) == (2048, "Cheap.")
    assert ask(background).text == "Main."


def test_with_no_endpoint_only_completing_fails():
    chain = Chain([])
    assert chain.window == 8192
    assert chain.count("Hello") > 0
    with pytest.raises(ModelError, match="no endpoint"):
        ask(chain)


def test_known_window_and_health_ask_the_server_nothing(serve, chain_of):
    server = serve(window=2048, tells_window=True)
    chain = chain_of(server)
    assert (chain.known_window, chain.health()[0].state, server.paths) == (8192, "untried", [])
