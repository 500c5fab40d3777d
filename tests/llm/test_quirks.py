from functools import partial
from itertools import combinations

import pytest

from tests.llm.asking import HELLO, MID_TASK, TAKE, YES_OR_NO, ask, in_turn, words
from tests.support.model_server import LLAMA_CPP, Reply
from timmy_contrib.agent.chat import ModelError
from timmy_contrib.llm import Endpoint, diagnose


def without(serve, key, refusal):
    return serve(lambda request: refusal if key in request else "Fine.")


def test_a_plain_request_and_what_comes_back(serve, client_of):
    body = {
        "choices": [{"message": {"content": " Hi \n"}, "finish_reason": "length"}],
        "usage": {"prompt_tokens": 30, "completion_tokens": 2},
        "timings": {"prompt_n": 4},
    }
    server = serve(Reply(body=body))
    done = ask(client_of(server.endpoint(extra_body={"seed": 1}, thinking=False)), temperature=0.5)
    assert server.requests == [
        {"model": "scripted", "messages": HELLO, "max_tokens": 20, "temperature": 0.5, "seed": 1}
    ]
    assert (done.text, done.cut_short) == ("Hi", True)
    assert (done.prompt_tokens, done.generated_tokens, done.fresh_tokens) == (30, 2, 4)


def test_max_tokens_and_temperature_refused_as_by_openai(serve, client_of):
    def respond(request):
        if "max_tokens" in request:
            return Reply("'max_tokens' is not supported. Use 'max_completion_tokens'.", status=400)
        if "temperature" in request:
            return Reply("'temperature' does not support 0 with this model.", status=400)
        return "Fine."

    server = serve(respond)
    assert [ask(client_of(server)).text for _ in range(2)] == ["Fine."] * 2
    assert [each.get("max_completion_tokens") for each in server.requests] == [None, 20, 20, 20]


def test_tool_calls_come_back_as_written(serve, client_of):
    server = serve(Reply(None, tool_calls=[("take", {"item": "saw"}), ("take", '{"item": ')]))
    calls = ask(client_of(server), MID_TASK, tools=[TAKE]).tool_calls
    assert [call.arguments for call in calls] == ['{"item": "saw"}', '{"item": ']
    assert (server.requests[0]["tools"], server.requests[0]["messages"]) == ([TAKE], MID_TASK)


@pytest.mark.parametrize(
    "refusal",
    [
        Reply("small:latest does not support tools", status=400),
        Reply('"auto" tool choice requires --enable-auto-tool-choice', status=400),
        Reply("No endpoints found that support tool use.", status=404),
        Reply("tools param requires --jinja flag", status=500),
        Reply("Conversation roles must alternate user/assistant/user/assistant/...", status=500),
    ],
)
def test_an_endpoint_without_tools_still_talks(serve, client_of, refusal):
    server = without(serve, "tools", refusal)
    assert [ask(client_of(server), MID_TASK, tools=[TAKE]).text for _ in range(2)] == ["Fine."] * 2
    assert "tools" not in server.requests[-2], "it was found out again"
    plain = server.requests[-1]["messages"]
    assert [message["role"] for message in plain] == ["system", "user", "assistant", "user"]
    assert all(message.keys() == {"role", "content"} for message in plain)
    assert "take" in plain[2]["content"]
    assert "You take the saw." in plain[3]["content"]


def test_llama_cpp_says_when_its_template_has_no_tools(serve, client_of):
    props = {
        "default_generation_settings": {"n_ctx": 8192},
        "chat_template_caps": {"supports_tools": False},
    }
    server = serve(routes={"/props": props})
    ask(client_of(server), MID_TASK, tools=[TAKE])
    assert "tools" not in server.requests[0]


@pytest.mark.parametrize(
    "replies",
    [
        (Reply(status=400), Reply(status=400)),
        (Reply("Bad tool call. See failed_generation.", status=400), "Plain."),
    ],
    ids=["everything was refused for a while", "the model slipped once"],
)
def test_tools_are_not_given_up_for_another_fault(serve, client_of, clock, replies):
    server = serve(in_turn(*replies, "Fine."))
    client = client_of(server, serve())
    ask(client, tools=[TAKE])
    clock.ahead += 16
    assert ask(client, tools=[TAKE]).text == "Fine."
    assert "tools" in server.requests[-1]


def test_a_template_with_no_system_role(serve, client_of):
    server = serve(in_turn(Reply("System role not supported", status=400), "Fine."))
    ask(client_of(server))
    assert server.requests[-1]["messages"] == [
        {"role": "user", "content": "You are Timmy.\n\nHello"}
    ]


@pytest.mark.parametrize(
    "reply",
    [
        Reply("<think>\nShe lies.\n</think>\n\nHello."),
        Reply("She lies.</think>Hello."),
        Reply("<think>She lies.</think>Hello.<think>Does sh"),
        Reply("[THINK]She lies.[/THINK]Hello."),
        Reply("<|channel|>analysis<|message|>She lies.<|channel|>final<|message|>Hello."),
        Reply("Hello.", reasoning="She lies."),
    ],
)
def test_thinking_is_never_returned(serve, client_of, reply):
    assert ask(client_of(serve(reply))).text == "Hello."


@pytest.mark.parametrize(
    "spent",
    [
        Reply("<think>Well, she", finish_reason="length"),
        Reply("", reasoning="Well, she", finish_reason="length"),
        Reply("Hel", reasoning="Well, she lies.", finish_reason="length"),
        Reply(None, finish_reason="length"),
    ],
)
def test_a_thinker_gets_the_room_that_the_window_leaves(serve, client_of, spent):
    server = serve(lambda request: spent if request["max_tokens"] < 500 else "Hello.", window=8192)
    assert ask(client_of(server)).text == "Hello."
    assert ask(client_of(server), words(7000)).text == "Hello."
    small, roomy, squeezed = (request["max_tokens"] for request in server.requests)
    assert (small, roomy) == (20, 2048)
    assert 1000 < squeezed < 1192


def test_room_to_think_shrinks_with_the_window(serve, client_of):
    spent = Reply("<think>Well", finish_reason="length")
    server = serve(in_turn(spent, "Hello."), window=2048)
    assert ask(client_of(server)).text == "Hello."
    assert [request["max_tokens"] for request in server.requests] == [20, 2048, 512]


def test_nothing_but_thinking_is_a_failure(serve, client_of):
    server = serve(Reply("<think>Well, she", finish_reason="length"))
    with pytest.raises(ModelError, match="thinking"):
        ask(client_of(server))
    assert len(server.requests) == 2


def opened_by_the_template(request):
    if request["max_tokens"] < 500:
        return Reply("Well, the user greets me. I should", finish_reason="length")
    return "Well, the user greets me. I should answer.</think>Hello."


@pytest.mark.parametrize("thinking", [None, True])
def test_a_thought_that_the_template_opened_is_not_spoken(serve, client_of, thinking):
    client = client_of(serve(opened_by_the_template).endpoint(thinking=thinking))
    assert ask(client).text == "Hello."
    with pytest.raises(ModelError, match="thinking"):
        ask(client, words(7900))


def test_a_model_that_only_rambles_is_tested_for_thinking_once(serve, client_of):
    cut = Reply("And so on", finish_reason="length")
    server = serve(lambda request: cut if request["messages"] == HELLO else "OK")
    assert [ask(client_of(server)).text for _ in range(3)] == ["And so on"] * 3
    assert [request["max_tokens"] for request in server.requests] == [20, 2048, 20, 20]


def test_a_model_that_only_sometimes_thinks(serve, client_of, clock):
    server = serve("Hello.")
    client = client_of(server)
    for whole in ("Hello.", "They greet me.</think>Hello.", "Hello."):
        server.respond = whole
        assert ask(client).text == "Hello."
    server.respond = opened_by_the_template
    assert ask(client).text == "Hello."
    clock.ahead += 2 * 3600
    server.respond = "Hello."
    assert ask(client).text == "Hello." and server.requests[-1]["max_tokens"] == 20
    server.respond = opened_by_the_template
    assert ask(client).text == "Hello."


def test_hidden_thinking_gets_room_and_every_answer_is_metered(serve, client_of):
    def as_gemini(request):
        cut = request["max_tokens"] < 500
        choice = {"message": {"content": "Well met, my" if cut else "Well met, my friend."}}
        usage = {"prompt_tokens": 22, "completion_tokens": 3, "total_tokens": 42 if cut else 204}
        ending = {"finish_reason": "length" if cut else "stop"}
        return Reply(body={"choices": [choice | ending], "usage": usage})

    client = client_of(serve(as_gemini))
    done = ask(client)
    assert (done.text, done.generated_tokens) == ("Well met, my friend.", 182)
    assert client.spent_tokens == 42 + 204


@pytest.mark.parametrize(
    "usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": 500}]
)
def test_an_answer_with_no_usage_is_metered_by_our_own_count(serve, client_of, usage):
    message = {"content": "ale " * 100, "reasoning_content": "hm " * 200}
    server = serve(Reply(body={"choices": [{"message": message}], "usage": usage}), tokenizes=True)
    client = client_of(server)
    ask(client, words(450))
    assert 450 + 300 < client.spent_tokens < 850


def cap(request):
    return request.get("max_tokens") or request["max_completion_tokens"]


PARTICULAR = {
    "no cap under 16": (
        lambda request: cap(request) < 16,
        "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16.",
    ),
    "GPT-5": (
        lambda request: cap(request) < 500,
        "Could not finish the message because max_tokens or model output limit was reached.",
    ),
    "Mistral": (
        lambda request: request["temperature"] == 0 and request.get("top_p") != 1,
        "top_p must be 1 when using greedy sampling.",
    ),
    "Anthropic": (
        lambda request: {"top_p", "temperature"} <= request.keys(),
        "`temperature` and `top_p` cannot both be specified for this model.",
    ),
}


@pytest.mark.parametrize("server_kind", PARTICULAR)
def test_a_short_cold_question_is_answered_and_the_doctor_content(serve, client_of, server_kind):
    refuses, message = PARTICULAR[server_kind]
    server = serve(lambda request: Reply(message, status=400) if refuses(request) else "Yes")
    assert [ask(client_of(server), max_tokens=4).text for _ in range(2)] == ["Yes"] * 2
    assert len(server.requests) <= 3
    assert {each.level for each in diagnose(Endpoint.from_settings(server.endpoint()))} == {"ok"}


def test_what_is_declared_is_not_tried_or_guessed(serve, client_of):
    server = serve()
    lacking = server.endpoint(tools=False, thinking=True)
    ask(client_of(lacking), tools=[TAKE])
    (request,) = server.requests
    assert request["max_tokens"] == 2048 and "tools" not in request
    with pytest.raises(ModelError, match="400"):
        ask(
            client_of(without(serve, "tools", Reply(status=400)).endpoint(tools=True)), tools=[TAKE]
        )


def test_a_lone_surrogate_is_sent_all_the_same(serve, client_of):
    server = serve(tokenizes=True)
    client = client_of(server)
    assert client.count("a\ud800\x04") > 0
    assert ask(client, [{"role": "user", "content": "a\ud800\x04"}]).text == "Hello."


@pytest.mark.parametrize(("slots", "is_asked"), [({"total_slots": 1}, True), ({}, False)])
def test_only_a_server_that_is_known_to_tell_odds_is_asked(serve, client_of, slots, is_asked):
    likely = [{"token": "yes", "logprob": -0.5}, {"token": "no", "logprob": -1.0}]
    choice = {"message": {"content": "yes"}, "logprobs": {"content": [{"top_logprobs": likely}]}}
    props = {"default_generation_settings": {"n_ctx": 8192}, **slots}
    server = serve(Reply(body={"choices": [choice]}), routes={"/props": props})
    odds = ask(client_of(server), **YES_OR_NO).odds
    assert ("logprobs" in server.requests[-1]) == is_asked
    assert odds == pytest.approx({"yes": 0.607, "no": 0.368}, abs=0.001)


UNWANTED = {
    "takes no logprobs": lambda request: "logprobs" in request,
    "takes no temperature": lambda request: "temperature" in request,
    "takes no system message": lambda request: request["messages"][0]["role"] == "system",
    "takes no cap under 16 tokens": lambda request: cap(request) < 16,
    "takes no tools": lambda request: "tools" in request,
}


@pytest.mark.parametrize("quirks", [*combinations(UNWANTED, 1), *combinations(UNWANTED, 2)])
def test_only_what_is_refused_goes_when_the_error_names_nothing(serve, client_of, quirks):
    def respond(request):
        return Reply(status=400) if any(UNWANTED[each](request) for each in quirks) else "Yes"

    server = serve(respond, routes=LLAMA_CPP)
    question = partial(ask, client_of(server), max_tokens=4, tools=[TAKE], **YES_OR_NO)
    assert question().text == "Yes"
    assert client_of(server).health()[0].quirks == tuple(sorted(quirks))
    server.requests.clear()
    assert (question().text, len(server.requests)) == ("Yes", 1)


def test_logprobs_that_are_refused_by_name_cost_one_request(serve, client_of):
    server = without(serve, "logprobs", Reply("top_logprobs is not supported", status=400))
    server.routes = LLAMA_CPP
    assert [ask(client_of(server), **YES_OR_NO).text for _ in range(2)] == ["Fine."] * 2
    assert ["logprobs" in request for request in server.requests] == [True, False, False]


def test_a_choice_gets_a_grammar_where_there_is_one_and_else_some_room(serve, client_of):
    for routes in (LLAMA_CPP, {}):
        server = serve("yes", routes=routes)
        ask(client_of(server), max_tokens=1, **YES_OR_NO)
        [sent] = server.requests
        assert sent.get("grammar") == (YES_OR_NO["grammar"] if routes else None)
        assert (sent["max_tokens"] == 1) == bool(routes)


def test_the_odds_are_those_of_the_first_word(serve, client_of):
    written = ["<think>", "\n", "</think>", "\n**", "yes", "**"]
    tokens = [{"token": x, "top_logprobs": [{"token": x, "logprob": 0}]} for x in written]
    choice = {"message": {"content": "".join(written)}, "logprobs": {"content": tokens}}
    server = serve(Reply(body={"choices": [choice]}), routes=LLAMA_CPP)
    assert ask(client_of(server), **YES_OR_NO).odds == {"yes": 1}


def test_thinking_is_off_for_background_work_alone(serve, client_of):
    server = serve("yes")
    for background in (True, False):
        ask(client_of(server.endpoint(thinking=True), background=background))
    sent = [(each.get("reasoning_effort"), each["max_tokens"]) for each in server.requests]
    assert sent == [("none", 20), (None, 2048)]


@pytest.mark.parametrize(
    "refusal",
    [
        Reply("Unknown parameter: reasoning_effort", status=400),
        Reply(status=400),
        Reply("", reasoning="Hmm.", finish_reason="length"),
    ],
)
def test_a_model_that_has_to_think_gets_room_for_it(serve, client_of, refusal):
    server = without(serve, "reasoning_effort", refusal)
    assert ask(client_of(server.endpoint(thinking=True), background=True)).text == "Fine."
    assert server.requests[-1]["max_tokens"] == 2048


def test_a_first_thought_that_is_cut_short_after_plain_answers_is_not_spoken(serve, client_of):
    client = client_of(server := serve("Hello."))
    assert ask(client).text == "Hello."
    server.respond = opened_by_the_template
    assert ask(client).text == "Hello."
