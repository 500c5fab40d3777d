import random

import pytest

from tests.llm.asking import ask
from tests.support.model_server import Reply
from tests.support.talk import text_of
from timmy_contrib.agent.chat import ContentRefused
from timmy_contrib.llm import Endpoint
from timmy_contrib.llm.screening import ScreeningClient

MODERATED = {"reasons": ["violence"], "flagged_input": "the maximum context length is 300"}
FILTERS = {
    "Azure": Reply(status=400, body={"error": {"code": "content_filter", "message": "Filtered."}}),
    "OpenRouter": Reply(status=403, body={"error": {"code": 403, "metadata": MODERATED}}),
    "Gemini": Reply(body={"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    "DeepSeek": Reply("Content Exists Risk", status=400),
    "an unknown gateway": Reply(status=403, body=b"<html>Blocked</html>"),
    "a server that breaks on one text": Reply("Internal error", status=500),
}


def filtering(serve, *words, refusal=FILTERS["Azure"]):
    return serve(lambda r: refusal if all(word in text_of(r) for word in words) else "Fine.")


def screened(server, **options):
    return ScreeningClient([Endpoint.from_settings(server.endpoint())], **options)


def talk(*rows):
    return [
        {"role": "system", "content": "Be Timmy."},
        {"role": "user", "content": "\n".join(rows)},
    ]


@pytest.mark.parametrize("kind", FILTERS)
def test_a_refused_row_is_found_once_and_then_left_out(serve, clock, kind):
    server, found = filtering(serve, "hemlock", refusal=FILTERS[kind]), []
    client = screened(server, on_refused=found.append)
    assert ask(client, talk("Bo: Hi", "Ana: Brew hemlock", "Bo: Well?")).text == "Fine."
    server.requests.clear()
    ask(screened(server), talk("> Ana: Brew hemlock", "Bo: Well?"))
    assert [each["messages"] for each in server.requests] == [talk("> Ana: […]", "Bo: Well?")]
    assert found == ["Brew hemlock"]
    health = client.health()[0]
    assert (health.state, health.quirks, client.window) == ("ok", (), 8192)

    server.respond = "Allowed."
    clock.ahead += 24 * 3600
    ask(client, talk("Ana: Brew hemlock"))
    assert "hemlock" in text_of(server.requests[-1])


@pytest.mark.parametrize("seed", range(4))
def test_all_that_is_refused_goes_and_all_else_stays(serve, seed):
    chance, server = random.Random(seed), filtering(serve, "hemlock")
    rows = [f"Ana: {n} {chance.choices(['ale', 'hemlock'], [6, 1])[0]}" for n in range(16)]
    roles = ["system", "user", "assistant", "user"]
    messages = [{"role": r, "content": "\n".join(rows[i::4])} for i, r in enumerate(roles)]
    ask(screened(server), messages)
    assert text_of(server.requests[-1]).split("\n") == [
        "Ana: […]" if "hemlock" in row else row for row in text_of(messages).split("\n")
    ]


def test_rows_that_are_refused_only_together(serve):
    server = filtering(serve, "saltpetre", "sulphur")
    ask(screened(server), talk("Ana: saltpetre", "Bo: sulphur", "Bo: Well?"))
    assert server.requests[-1]["messages"] == talk("Ana: saltpetre", "[…]", "Bo: Well?")


def test_the_line_to_answer_is_not_answered_unseen(serve):
    server = filtering(serve, "hemlock")
    for _ in range(3):
        with pytest.raises(ContentRefused):
            ask(screened(server, needed="Brew hemlock"), talk("Bo: Hi", "Ana: Brew hemlock"))
    assert len(server.requests) == 2


def test_no_row_is_blamed_when_everything_or_only_the_answer_is_refused(serve):
    stopped = Reply("It is made by", finish_reason="content_filter")
    for respond in (FILTERS["Azure"], lambda r: stopped if r["max_tokens"] > 16 else "It is"):
        found = []
        with pytest.raises(ContentRefused):
            ask(screened(serve(respond), on_refused=found.append), talk("Ana: How?"))
        assert found == []


def test_another_endpoint_may_take_what_one_refuses(serve, client_of):
    client = client_of(serve(FILTERS["OpenRouter"]), serve("Second."))
    assert ask(client).text == "Second."
    assert client.health()[0].rest_seconds == 0
