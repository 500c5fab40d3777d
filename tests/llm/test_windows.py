"""The bodies follow what each server's documentation and bug reports show."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.llm.asking import ask, fill_and_ask, in_turn, words
from tests.support.model_server import Reply
from timmy_contrib.agent.chat import ModelError, WindowShrank
from timmy_contrib.llm import Endpoint
from timmy_contrib.llm.state import state_of

TOO_LONG = "This model's maximum context length is 4096 tokens. However, you requested 5500 tokens."
TELLERS = {
    "llama.cpp": {"/props": {"default_generation_settings": {"n_ctx": 4096}, "total_slots": 4}},
    "Ollama": {
        "/api/ps": {
            "models": [
                {"name": "other:latest", "context_length": 512},
                {"name": "scripted:latest", "context_length": 4096},
            ]
        }
    },
    "vLLM": {"/v1/models": {"data": [{"id": "scripted", "max_model_len": 4096}]}},
    "OpenRouter": {
        "/v1/models": {
            "data": [{"id": "a", "context_length": 512}, {"id": "scripted", "context_length": 4096}]
        }
    },
    "llama.cpp as a router": {
        "/props": {"role": "router", "default_generation_settings": {"n_ctx": 0}},
        "/props?model=scripted&autoload=false": {"default_generation_settings": {"n_ctx": 4096}},
    },
    "LM Studio": {
        "/props": {"error": "Unexpected endpoint or method."},
        "/api/v1/models": {
            "models": [
                {
                    "key": "scripted",
                    "max_context_length": 131072,
                    "loaded_instances": [{"id": "scripted", "config": {"context_length": 4096}}],
                }
            ]
        },
    },
}
GROQ = "Request too large for model `small` on tokens per minute (TPM): Limit 4096, Requested 5500"
GEMINI = "The input token count (5500) exceeds the maximum number of tokens allowed (4096)."
VLLM = "You passed 5500 input tokens. However, the model's context length is only 4096 tokens."
RAW = {"raw": json.dumps({"error": {"message": "prompt is too long: 5500 tokens > 4096 maximum"}})}
REFUSERS = {
    "Groq": (413, {"error": {"message": GROQ, "type": "tokens", "code": "rate_limit_exceeded"}}),
    "Gemini": (400, [{"error": {"code": 400, "message": GEMINI, "status": "INVALID_ARGUMENT"}}]),
    "vLLM, newer": (400, {"error": {"message": VLLM}}),
    "OpenRouter, raw": (400, {"error": {"message": "Provider returned error", "metadata": RAW}}),
    "older llama.cpp": (500, {"error": {"type": "exceed_context_size_error", "n_ctx": 4096}}),
    "vLLM, flat": (400, {"object": "error", "message": TOO_LONG, "code": 400}),
    "vLLM, nested": (400, {"error": {"message": f"'max_tokens' is too large: 20. {TOO_LONG}"}}),
    "OpenAI": (400, {"error": {"message": TOO_LONG, "code": "context_length_exceeded"}}),
    "OpenRouter": (400, {"error": {"message": TOO_LONG.replace("model", "endpoint")}}),
    "OpenRouter, late": (200, {"error": {"code": 400, "message": TOO_LONG}}),
    "LM Studio": (
        400,
        {"error": "The prompt is greater than the context length (n_keep: 5500>= n_ctx: 4096)."},
    ),
    "LM Studio, in a 200": (
        200,
        {"error": "It is loaded with context length of only 4096 tokens, which is not enough."},
    ),
}


def refusing(serve, limit, reply):
    server = serve(lambda request: reply if server.prompt_tokens(request) > limit else "Fits.")
    return server


@pytest.mark.parametrize("kind", TELLERS)
def test_the_window_is_learned_where_the_server_tells_it(serve, client_of, problems, kind):
    server = serve(routes=TELLERS[kind])
    assert client_of(server).window == 4096
    asked = len(server.paths)
    assert client_of(server).window == 4096
    assert len(server.paths) == asked
    (problem,) = problems
    assert "4096" in problem
    assert "8192" in problem


@pytest.mark.parametrize("told", [0, -1, None, "4096", 1e3, 32768])
def test_nonsense_or_a_larger_window_leaves_the_setting(serve, client_of, problems, told):
    server = serve(routes={"/props": {"default_generation_settings": {"n_ctx": told}}})
    assert (client_of(server).window, problems) == (8192, [])


def test_the_smallest_window_in_the_client_counts(serve, client_of):
    small = serve(window=2048, tells_window=True)
    assert client_of(serve(), small, serve().endpoint(context_window=4096)).window == 2048


@pytest.mark.parametrize("kind", REFUSERS)
def test_the_window_is_learned_from_an_error(serve, client_of, problems, kind):
    status, body = REFUSERS[kind]
    client = client_of(refusing(serve, 4096, Reply(status=status, body=body)))
    completion, windows = fill_and_ask(client)
    assert (completion.text, windows) == ("Fits.", [8192, 4096])
    assert ["4096" in problem for problem in problems] == [True]
    assert client.health()[0].quirks == ()


@pytest.mark.parametrize(
    "error",
    [
        {"code": "context_length_exceeded", "message": "Your input is too long."},
        {"message": "Context size has been exceeded."},
        {"message": "No."},
        {"message": TOO_LONG},  # The figure is right, so it is our count that is low.
    ],
)
def test_an_unexplained_overflow_shrinks_the_window_until_it_fits(serve, client_of, error):
    client = client_of(refusing(serve, 1500, Reply(status=400, body={"error": error})))
    completion, windows = fill_and_ask(client)
    assert completion.text == "Fits."
    assert windows[-1] > 1024


def test_a_server_that_refuses_everything_ends_the_rebuilding(serve, client_of):
    client = client_of(serve(Reply("Context size has been exceeded.", status=400)))
    with pytest.raises(ModelError):
        fill_and_ask(client)
    assert 1024 <= client.window < 2048


def test_a_caller_that_does_not_rebuild_is_told_only_once(serve, client_of):
    client = client_of(serve(window=4096))
    with pytest.raises(WindowShrank):
        ask(client, words(5000))
    with pytest.raises(ModelError) as error:
        ask(client, words(5000))
    assert (type(error.value), client.window) == (ModelError, 4096)


def test_a_prompt_built_before_another_caller_learned_is_not_sent(serve, client_of):
    server = serve(window=4096)
    late = client_of(server)
    assert late.window == 8192
    fill_and_ask(client_of(server))
    with pytest.raises(WindowShrank):
        ask(late, words(5000))
    assert len(server.overflows) == 1


def test_a_silent_cut_shrinks_the_window_and_leaves_counts_alone(serve, client_of, problems):
    client = client_of(refusing(serve, 2050, Reply("From half a prompt.", prompt_tokens=2050)))
    before = client.count("a line of 123 words")
    with pytest.raises(WindowShrank):
        ask(client, words(7900))
    assert fill_and_ask(client)[0].text == "Fits."
    assert (client.window, client.count("a line of 123 words")) == (2050, before)
    assert "silently" in problems[0]


@pytest.mark.parametrize(
    ("text", "reported"),
    [("water " * 3000, 0), ("water " * 3000, 10), ("1234567890" * 300, 1000), ("铁匠" * 900, 900)],
    ids=["no usage", "placeholder", "digits in threes", "dense Chinese"],
)
def test_a_thriftier_tokenizer_is_no_silent_cut(serve, client_of, text, reported):
    client = client_of(serve(Reply("Whole.", prompt_tokens=reported)))
    assert ask(client, [{"role": "user", "content": text}]).text == "Whole."
    assert client.window == 8192


def test_with_an_exact_count_a_slight_cut_is_noticed(serve, client_of):
    server = serve(
        lambda request: Reply("Hm.", prompt_tokens=min(2900, server.prompt_tokens(request))),
        tokenizes=True,
    )
    client = client_of(server)
    with pytest.raises(WindowShrank):
        ask(client, [{"role": "user", "content": "water, " * 1500}])
    assert client.window == 2900


def test_the_wrong_tokenizer_costs_one_trial_and_no_window(serve, client_of):
    def respond(request):
        return Reply("Whole.", prompt_tokens=len(request["messages"][-1]["content"].split()))

    client = client_of(server := serve(respond, tokenizes=True))
    for length in (1000, 1100, 1500):
        assert ask(client, [{"role": "user", "content": "water, " * length}]).text == "Whole."
    assert (client.window, len(server.requests)) == (8192, 4)


def test_the_estimate_rises_to_a_tokenizer_that_exceeds_it(serve, client_of):
    server = serve(count=lambda text: 2 * len(text.split()))
    client, text = client_of(server), words(2500)[-1]["content"]
    ask(client, words(100))
    assert client.count(text) < 0.9 * server.count(text)
    ask(client, words(2500))
    assert client.count(text) == pytest.approx(server.count(text), rel=0.01)


def test_a_window_told_only_once_the_model_is_loaded(serve, client_of):
    def load(request):
        server.routes = TELLERS["Ollama"]
        return Reply("Hello.", prompt_tokens=min(40, server.prompt_tokens(request)))

    server = serve(load, routes={"/api/ps": {"models": []}})
    assert fill_and_ask(client_of(server))[1] == [8192, 4096]


def test_a_server_that_starts_late_is_asked_again(serve, client_of):
    early = serve()
    early.stop()
    client = client_of(early)
    assert client.window == 8192
    serve(window=2048, tells_window=True, tokenizes=True, port=early.port)
    ask(client)
    assert (client.window, client.health()[0].counting) == (2048, "the server's tokenizer")


def test_a_server_that_comes_back_larger_is_believed(serve, client_of):
    server = serve(in_turn(Reply(status=404), "Back."), window=2048, tells_window=True)
    client = client_of(server)
    with pytest.raises(ModelError):
        ask(client)
    server.window = 4096
    ask(client)
    assert client.window == 4096


def test_a_limit_found_by_failing_is_not_kept_for_ever(serve, client_of, clock):
    client = client_of(serve(window=4096))
    fill_and_ask(client)
    clock.ahead += 3601
    assert client.window == 8192


@pytest.mark.parametrize(
    "said",
    [
        "maximum context length is 100",
        "This model's maximum context length is 2000 tokens.",
        'exceeds the context size, "n_ctx": 2000',
        "Limit 2000, Requested 9000",
    ],
)
@pytest.mark.parametrize(
    "quoting",
    [
        lambda text: {"error": {"message": f"Cannot use {text!r}"}},
        lambda text: {"error": {"message": text.removeprefix("Ana: ")}},
        lambda text: {"detail": [{"loc": ["messages"], "msg": "Invalid", "input": text}]},
    ],
)
def test_a_player_whom_an_error_quotes_sets_no_window(serve, client_of, said, quoting):
    client = client_of(serve(Reply(status=400, body=quoting(f"Ana: {said}"))))
    with pytest.raises(ModelError):
        ask(client, [*words(3000), {"role": "user", "content": f"Ana: {said}"}])
    assert client.window == 8192


def test_a_player_who_types_the_servers_error_does_not_hide_it(serve, client_of):
    client = client_of(refusing(serve, 4096, Reply(TOO_LONG, status=400)))
    with pytest.raises(WindowShrank):
        ask(client, [*words(5000), {"role": "user", "content": TOO_LONG}])


def test_slots_that_share_a_window_lower_the_concurrency(serve, client_of, problems, clock):
    together, full = Barrier(4, timeout=60), Reply("Context size has been exceeded.", status=500)

    def collide(request):
        if len(server.requests) > 4:
            return "Fits."
        together.wait()
        return full

    props = {"default_generation_settings": {"n_ctx": 8192}, "total_slots": 4}
    server = serve(collide, routes={"/props": props})
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: ask(client_of(server), words(2200)).text, range(4)))
    slots = state_of(Endpoint.from_settings(server.endpoint())).slots
    assert (answers, client_of(server).window, slots.limit) == (["Fits."] * 4, 8192, 2)
    assert ["share one window" in problem for problem in problems] == [True]
    clock.ahead += 3601
    ask(client_of(server))
    assert slots.limit == 4
