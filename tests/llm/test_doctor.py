import pytest

from tests.support.model_server import Reply
from timmy_contrib.agent.chat import Completion
from timmy_contrib.llm import Endpoint, diagnose, speed
from timmy_contrib.llm.doctor import diagnose_embeddings
from timmy_contrib.llm.embeddings import embedder_for


def complaints(settings):
    findings = diagnose(Endpoint.from_settings(settings))
    return [(each.level, f"{each.text} {each.advice}") for each in findings if each.level != "ok"]


def test_a_sound_endpoint(serve):
    assert complaints(serve(window=8192, tells_window=True, tokenizes=True).endpoint()) == []


def test_a_server_that_is_down(serve):
    server = serve()
    server.stop()
    ((level, text),) = complaints(server.endpoint())
    assert level == "error"
    assert "Start the server" in text


def test_a_window_smaller_than_claimed(serve):
    ((_, text),) = complaints(serve(window=2048, tells_window=True).endpoint())
    assert "set context_window to 2048" in text


def test_a_count_that_is_too_low(serve):
    ((_, text),) = complaints(serve(Reply("OK", prompt_tokens=900)).endpoint())
    assert "may overflow" in text


def test_a_tokenizer_that_is_missing(serve, tmp_path):
    ((_, text),) = complaints(serve().endpoint(tokenizer=tmp_path / "missing.json"))
    assert "neither a tiktoken name nor a file" in text


def test_a_server_without_tools(serve):
    server = serve(lambda request: Reply(status=400) if "tools" in request else "OK")
    ((level, text),) = complaints(server.endpoint())
    assert level == "warning" and "takes no tools" in text
    assert complaints(server.endpoint(tools=False)) == []


def test_a_tool_is_called_and_its_result_sent_back(serve):
    call = Reply(None, tool_calls=[("spell", {"word": "anvil"})])
    server = serve(lambda r: call if "tools" in r and len(r["messages"]) == 1 else "OK")
    findings = diagnose(Endpoint.from_settings(server.endpoint()))
    assert "It called a tool, and took the result." in [each.text for each in findings]
    assert "tool" in [request["messages"][-1]["role"] for request in server.requests]


def test_embeddings(serve):
    working = serve(routes={"/v1/embeddings": {"data": [{"embedding": [1, 2, 3]}]}})
    (sound,) = diagnose_embeddings(embedder_for(working.endpoint()))
    (missing,) = diagnose_embeddings(embedder_for(serve().endpoint()))
    assert (sound.level, missing.level) == ("ok", "error")
    assert "3 numbers" in sound.text and "404" in missing.text


def test_speeds_are_worked_out_from_two_requests(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(speed.time, "monotonic", lambda: now[0])

    def at_50_and_10_a_second(request):
        read, wrote = (250, 2) if request.max_tokens < 64 else (20, 64)
        now[0] += read / 50 + wrote / 10
        return Completion("OK", prompt_tokens=read, generated_tokens=wrote)

    assert speed.measure(at_50_and_10_a_second) == pytest.approx((50, 10))
    assert speed.measure(lambda request: Completion("OK")) is None
