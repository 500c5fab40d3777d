import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from threading import Barrier

import pytest

from tests.llm.asking import HELLO, TAKE, ask, in_turn, words
from tests.support.model_server import Reply
from timmy_contrib.agent.chat import ModelError
from timmy_contrib.llm import Endpoint, FallbackClient, check_now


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
def test_the_next_endpoint_answers(serve, client_of, fault):
    first = serve(fault).endpoint(**({"timeout": 0.2} if fault.delay else {}))
    client = client_of(first, serve("Here.").endpoint(name="second"))
    completion = ask(client)
    assert (completion.text, completion.endpoint) == ("Here.", "second")
    assert [(each.calls, each.failures) for each in client.health()] == [(1, 1), (1, 0)]


def test_a_dead_endpoint_rests_ever_longer_and_comes_back(serve, client_of, problems, clock):
    first, second = serve(Reply(status=500)), serve("Second.")
    rests = []
    for tries in range(1, 8):
        for _ in range(2):
            assert ask(client_of(first, second)).text == "Second."
        assert len(first.requests) == tries
        health = client_of(first).health()[0]
        assert health.state == "resting"
        rests.append(health.rest_seconds)
        clock.ahead += health.rest_seconds + 1
    assert rests == pytest.approx([15, 30, 60, 120, 240, 300, 300], abs=1)
    assert len(problems) == 1
    first.respond = "First."
    assert [ask(client_of(first, second)).text for _ in range(2)] == ["First."] * 2
    assert client_of(first).health()[0].state == "ok"


def test_a_rest_is_as_long_as_the_server_asks(serve, client_of, clock):
    client = client_of(serve(Reply(status=429, headers={"Retry-After": "90"})), serve())
    ask(client)
    assert client.health()[0].rest_seconds == pytest.approx(90, abs=1)


def test_a_resting_endpoint_is_better_than_none(serve, client_of):
    client = client_of(serve(in_turn(Reply(status=404), "Back.")))
    with pytest.raises(ModelError):
        ask(client)
    assert ask(client).text == "Back."


def test_one_bad_request_rests_nobody(serve, client_of):
    first = serve(lambda request: Reply(status=400) if request["messages"] == HELLO else "First.")
    client = client_of(first, serve("Second."))
    assert ask(client).text == "Second."
    assert ask(client, words(3)).text == "First."


@pytest.mark.parametrize("status", [400, 403, 422])
def test_an_endpoint_that_refuses_every_request_rests(serve, client_of, problems, status):
    broke = serve(Reply("Your credit balance is too low.", status=status))
    client = client_of(broke, serve("Second."))
    assert [ask(client, tools=[TAKE]).text for _ in range(3)] == ["Second."] * 3
    assert len(broke.requests) == 2
    health = client.health()[0]
    assert (health.state, health.quirks) == ("resting", ())
    assert [f"HTTP {status} for every request" in problem for problem in problems] == [True]
    with pytest.raises(ModelError, match="credit balance") as error:
        ask(client_of(broke), tools=[TAKE])
    assert (type(error.value), len(broke.requests)) == (ModelError, 4)


@pytest.mark.parametrize(
    "hiccup", [Reply(hang_up=True), *(Reply(status=status) for status in (408, 500, 503, 504))]
)
def test_a_hiccup_is_retried_once(serve, client_of, hiccup):
    assert ask(client_of(serve(in_turn(hiccup, "Here.")))).text == "Here."
    always = serve(hiccup)
    with pytest.raises(ModelError):
        ask(client_of(always))
    first = always.requests[0]
    assert always.requests.count(first) == 2
    # After a 500, one harmless request tells an outage from a text that breaks the server.
    assert len(always.requests) == 2 + (hiccup.status == 500)


def limited(retry_after):
    return Reply(status=429, headers={"Retry-After": retry_after})


@pytest.mark.parametrize(
    ("header", "least", "most"), [("3", 3, 3), ("2.5", 2.5, 2.5), ("date", 10, 40), ("?", 0.1, 1)]
)
def test_the_last_endpoint_is_waited_for(serve, client_of, clock, header, least, most):
    def refuse_once(request):
        date = formatdate(time.time() + 40, usegmt=True)
        return "Here." if clock.slept else limited(date if header == "date" else header)

    assert ask(client_of(serve(refuse_once))).text == "Here."
    (pause,) = clock.slept
    assert least <= pause <= most


@pytest.mark.parametrize(("header", "pauses"), [("50", [50, 50]), ("500", []), ("inf", [])])
def test_waiting_stays_within_the_timeout(serve, client_of, clock, header, pauses):
    with pytest.raises(ModelError, match="429"):
        ask(client_of(serve(limited(header))))
    assert clock.slept == pauses


@pytest.mark.parametrize(("delay", "pause"), [("34s", 34), ("1.5s", 1.5), ({"a": 1}, 0.25)])
def test_a_wait_that_gemini_names_in_its_error_is_kept(serve, client_of, clock, delay, pause):
    details = ["odd", {"violations": []}, {"@type": "google.rpc.RetryInfo", "retryDelay": delay}]
    refusal = Reply(status=429, body=[{"error": {"code": 429, "details": details}}])
    assert ask(client_of(serve(in_turn(refusal, "Here.")))).text == "Here."
    assert clock.slept == [pause]


def test_failures_at_one_time_double_the_rest_once(serve, client_of):
    together = Barrier(6, timeout=60)
    busy, spare = serve(lambda request: (together.wait(), Reply(status=429))[1]), serve()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: ask(client_of(busy, spare)), range(6)))
    health = client_of(busy).health()[0]
    assert health.failures == 6 and health.rest_seconds <= 15


def test_lines_that_waited_behind_a_hung_one_fail_at_once(serve, client_of):
    server = serve(in_turn(Reply(delay=60), "Back."))
    settings, heard = server.endpoint(timeout=1), time.monotonic()
    for _ in range(20):
        with pytest.raises(ModelError, match="timed out"):
            ask(client_of(settings, waiting_since=heard))
    assert len(server.requests) == 1
    assert ask(client_of(settings, waiting_since=time.monotonic())).text == "Back."


def test_health_is_dated_and_can_be_checked_now(serve, client_of):
    server = serve(Reply(status=500))
    endpoint = Endpoint.from_settings(server.endpoint())
    with pytest.raises(ModelError):
        ask(client_of(server))
    down = check_now(endpoint)
    assert (down.state, down.failures_in_a_row, down.last_answer_at) == ("resting", 2, None)
    assert (down.last_error, down.last_error_kind) == ("HTTP 500", "outage")
    server.respond = "OK"
    back = check_now(endpoint)
    assert (back.state, back.failures_in_a_row, back.rest_seconds) == ("ok", 0, 0)
    assert back.last_answer_at > back.last_error_at == down.last_error_at
    assert client_of(server).health() == [back]


def test_the_error_gives_every_cause(serve, client_of):
    down = serve()
    broken = serve(Reply("Out of memory\n" + "x" * 9000, status=500))
    down.stop()
    with pytest.raises(ModelError, match=r"a: cannot connect.*b: HTTP 500: Out of memory") as error:
        ask(client_of(down.endpoint(name="a"), broken.endpoint(name="b")))
    assert len(str(error.value)) < 400


PAGE = """<!DOCTYPE html>
<HTML><head><style>p { margin: 0 }</style><title lang="en">
  Bad gateway &amp; more</title></head><body><p>Contact support.</p></body></HTML>"""


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        (PAGE.encode(), "Bad gateway & more"),
        ({"error": {"message": f"Upstream said: {PAGE}"}}, "Upstream said: Bad gateway & more"),
        (b"<html><body><h1>Not here</h1><p>Try later</p>", "Not here"),
        (b"<html><script>go()</script></html>", "a web page"),
    ],
)
def test_an_error_page_is_shown_as_its_title(serve, client_of, body, shown):
    server = serve(Reply(status=404, body=body))
    with pytest.raises(ModelError) as error:
        ask(client_of(server))
    assert (str(error.value), len(server.requests)) == (f"scripted: HTTP 404: {shown}", 1)


def test_background_endpoints_are_for_background_work(serve, client_of):
    cheap = serve(in_turn("Cheap.", Reply(status=500)))
    settings = serve("Main.").endpoint(), cheap.endpoint(background=True, context_window=2048)
    replies, background = client_of(*settings), client_of(*settings, background=True)
    assert (replies.window, ask(replies).text) == (8192, "Main.")
    assert (background.window, ask(background).text) == (2048, "Cheap.")
    assert ask(background).text == "Main."


def test_with_no_endpoint_only_completing_fails():
    client = FallbackClient([])
    assert client.window == 8192
    assert client.count("Hello") > 0
    with pytest.raises(ModelError, match="no endpoint"):
        ask(client)


def test_known_window_and_health_ask_the_server_nothing(serve, client_of):
    server = serve(window=2048, tells_window=True)
    client = client_of(server)
    assert (client.known_window, client.health()[0].state, server.paths) == (8192, "untried", [])
