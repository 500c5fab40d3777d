"""The stand-ins answer the routes that each server's source or documentation gives it."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.llm.asking import MID_TASK, TAKE, YES_OR_NO, ask, words
from tests.support.model_server import Reply
from timmy_contrib.llm import Endpoint
from timmy_contrib.llm.providers import PROVIDERS, Provider, identify
from timmy_contrib.llm.state import state_of

LLAMA_CPP = {"/props": {"default_generation_settings": {"n_ctx": 4096}, "total_slots": 1}}
OLLAMA = {"/api/ps": {"models": [{"name": "scripted:latest", "context_length": 4096}]}}
OLLAMA_UNLOADED = {"/api/ps": {"models": []}}
KOBOLDCPP = {
    **LLAMA_CPP,
    "/api/ps": {"models": [{"name": "koboldcpp"}]},
    "/api/extra/true_max_context_length": {"value": 4096},
}
VLLM = {
    "/v1/models": {
        "data": [
            {"id": "base", "max_model_len": 4096, "parent": None},
            {"id": "scripted", "max_model_len": None, "parent": "base"},
        ]
    }
}


def slots(settings):
    return state_of(Endpoint.from_settings(settings)).slots.limit


@pytest.mark.parametrize(
    ("routes", "odds", "several_prompts"),
    [(LLAMA_CPP, True, True), (OLLAMA, True, False), (KOBOLDCPP, False, False)],
    ids=["llama.cpp", "Ollama", "KoboldCpp"],
)
def test_local_servers_are_told_apart(serve, client_of, routes, odds, several_prompts):
    server = serve(routes=routes)
    client = client_of(server)
    ask(client, **YES_OR_NO)
    assert (client.window, slots(server.endpoint()), client.reads_ahead) == (4096, 1, True)
    assert ("logprobs" in server.requests[0], client.keeps_several_prompts) == (
        odds,
        several_prompts,
    )


@pytest.mark.parametrize("routes", [OLLAMA, OLLAMA_UNLOADED], ids=["loaded", "unloaded"])
def test_a_reply_interrupts_background_work_on_ollama(serve, client_of, routes):
    server = serve(lambda _: Reply("Done.", delay=60 * (len(server.requests) == 1)), routes=routes)
    with ThreadPoolExecutor(1) as pool:
        summary = pool.submit(ask, client_of(server, background=True), words(50))
        server.wait_for_requests(1)
        ask(client_of(server), words(2))
        assert summary.result(timeout=20).text == "Done."
    assert [each["messages"] for each in server.requests] == [words(50), words(2), words(50)]


@pytest.mark.parametrize(("keys", "limit"), [({"concurrency": 4}, 4), ({"model": "a:cloud"}, 32)])
def test_ollama_may_have_more_slots(serve, client_of, keys, limit):
    settings = serve(routes=OLLAMA).endpoint(**keys)
    ask(client_of(settings))
    assert slots(settings) == limit


@pytest.mark.parametrize("model", ["base", "scripted"])
def test_vllm_gives_odds_and_reads_ahead_for_a_model_or_its_adapter(serve, client_of, model):
    server = serve(routes=VLLM)
    client = client_of(server.endpoint(model=model))
    ask(client, **YES_OR_NO)
    assert (client.window, client.reads_ahead, client.chooses_actions) == (4096, True, True)
    assert server.requests[0]["logprobs"] and "grammar" not in server.requests[0]


def test_an_older_vllm_that_knows_no_effort_of_none_is_asked_without(serve, client_of):
    fault = "[{'loc': ('body', 'reasoning_effort'), 'msg': \"Input should be 'low' or 'high'\"}]"
    refusal = Reply(status=400, body={"error": {"message": fault}})
    server = serve(lambda sent: refusal if "reasoning_effort" in sent else "Done.", routes=VLLM)
    assert ask(client_of(server, background=True)).text == "Done."
    assert len(server.requests) == 2


@pytest.mark.parametrize(("told", "limit"), [({"parallel": 4}, 4), ({}, 32)])
def test_lm_studio_tells_its_slots(serve, client_of, told, limit):
    loaded = [{"id": "scripted", "config": {"context_length": 4096, **told}}]
    server = serve(routes={"/api/v1/models": {"models": [{"loaded_instances": loaded}]}})
    ask(client_of(server))
    assert slots(server.endpoint()) == limit


@pytest.mark.parametrize(
    ("model", "window"), [("a:nitro", 9000), ("a:free", 4000), ("a:free:floor", 4000)]
)
def test_openrouter_lists_no_suffix_that_only_routes(model, window):
    listed = [{"id": "a", "context_length": 9000}, {"id": "a:free", "context_length": 4000}]
    endpoint = Endpoint.from_settings({"base_url": "https://openrouter.ai/api/v1", "model": model})
    assert identify(endpoint, SimpleNamespace(request=lambda *_: {"data": listed})).window == window


@pytest.mark.parametrize("own", [{}, {"plugins": [{"id": "web"}]}])
def test_openrouter_is_told_not_to_cut_prompts_even_for_an_unlisted_model(
    serve, client_of, monkeypatch, own
):
    monkeypatch.setitem(PROVIDERS, "OpenRouter", replace(PROVIDERS["OpenRouter"], host="127.0.0.1"))
    server = serve()
    ask(client_of(server.endpoint(extra_body=own)))
    usual = [{"id": "context-compression", "enabled": False}]
    assert server.requests[0]["plugins"] == own.get("plugins", usual)


def test_each_hosted_address_in_the_manual_has_its_row():
    manual = (Path(__file__).parents[2] / "docs/model-servers.md").read_text(encoding="utf-8")
    rows = re.findall(r'^\| (\w+) \| `{"base_url": "(https://[^"]+)"', manual, re.MULTILINE)
    assert len(rows) == 7
    listing = SimpleNamespace(request=lambda *_: {"data": [{"id": "a", "context_length": 999}]})
    for name, address in rows:
        found = identify(Endpoint.from_settings({"base_url": address, "model": "a"}), listing)
        assert replace(found, window=None) == PROVIDERS[name]
    lookalike = Endpoint.from_settings({"base_url": "https://notapi.mistral.ai/v1", "model": "a"})
    assert identify(lookalike, SimpleNamespace(request=lambda *_: {})) == Provider()


@pytest.mark.parametrize(
    ("name", "is_right"),
    [
        ("OpenAI", lambda sent: "max_tokens" not in sent and sent["max_completion_tokens"] == 20),
        ("Mistral", lambda sent: sent["top_p"] == 1),
        ("DeepSeek", lambda sent: "reasoning_content" in sent["messages"][2]),
        ("Gemini", lambda sent: "extra_content" in sent["messages"][2]["tool_calls"][0]),
    ],
)
def test_a_hosted_service_gets_the_right_request_first(
    serve, client_of, monkeypatch, name, is_right
):
    monkeypatch.setitem(PROVIDERS, name, replace(PROVIDERS[name], host="127.0.0.1"))
    server = serve()
    client = client_of(server)
    ask(client, MID_TASK, tools=[TAKE])
    assert server.paths == ["/v1/chat/completions"]
    assert is_right(server.requests[0])
    assert client.health()[0].quirks == (), "it is shown as a guess"
