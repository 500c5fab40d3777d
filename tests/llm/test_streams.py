"""Answers that come a piece at a time."""

import pytest

from tests.llm.asking import ask
from tests.support.model_server import LLAMA_CPP, Reply, streamed
from timmy_contrib.agent.chat import ModelError


def test_the_text_is_told_as_it_grows_and_never_the_thinking(serve, client_of):
    server = serve(streamed("<think>", "hm. So", "</think>", "Good. ", "Day."), routes=LLAMA_CPP)
    told = []
    assert ask(client_of(server), on_text=told.append).text == "Good. Day."
    assert list(filter(None, told)) == ["Good. ", "Good. Day."]


def test_a_thought_that_the_template_opened_is_never_told(serve, client_of):
    server, told = serve(streamed("She wants ale. ", "</think>", "Aye.")), []
    assert [ask(client_of(server), on_text=told.append).text for _ in range(2)] == ["Aye."] * 2
    server.respond = Reply("She wants ale. I should", finish_reason="length")
    with pytest.raises(ModelError):
        ask(client_of(server), on_text=told.append)
    assert not told


def test_a_stream_that_breaks_off_is_a_failure(serve, client_of):
    whole = streamed("Good. ", "Day.")
    with pytest.raises(ModelError, match="broke off"):
        ask(client_of(serve(Reply(raw=whole.raw[:2]))), on_text=print)


def test_a_server_that_refuses_to_stream_is_asked_without(serve, client_of):
    server = serve(lambda request: Reply(status=400) if "stream" in request else "Fine.")
    assert ask(client_of(server), on_text=print).text == "Fine."
    assert client_of(server).health()[0].quirks == ("does not stream",)
