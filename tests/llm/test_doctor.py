from tests.support.model_server import Reply
from timmy_contrib.llm import Endpoint, diagnose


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
