"""Each stand-in refuses what its provider's documentation or public bug reports say it does."""

import pytest

from tests.llm.asking import MID_TASK, TAKE, ask, in_turn
from tests.support.model_server import Reply
from timmy_contrib.agent.chat import ModelError

FIRST_STEP = MID_TASK[:2]
CALL_TAKE = Reply(None, tool_calls=[("take", {"item": "saw"})])
SIGNED = {"google": {"thought_signature": "c2lnbmVk"}}


def calling(message_extras=None, call_extras=None):
    function = {"name": "take", "arguments": '{"item":"saw"}'}
    call = {"id": "theirs", "type": "function", "function": function, **(call_extras or {})}
    message = {"content": None, "tool_calls": [call], **(message_extras or {})}
    return Reply(body={"choices": [{"message": message, "finish_reason": "tool_calls"}]})


def past_calls(request):
    return [call for message in request["messages"] for call in message.get("tool_calls", ())]


def test_gemini_gets_its_signature_back_and_a_stand_in_where_there_is_none(serve, client_of):
    def respond(request):
        if any("extra_content" not in call for call in past_calls(request)):
            error = {"code": 400, "message": "Function call is missing a thought_signature."}
            return Reply(status=400, body=[{"error": error}])
        return "Done." if past_calls(request) else calling(call_extras={"extra_content": SIGNED})

    server = serve(respond)
    client = client_of(server)
    assert ask(client, FIRST_STEP, tools=[TAKE]).tool_calls
    assert ask(client, MID_TASK, tools=[TAKE]).text == "Done."
    signed, unsigned = (call["extra_content"] for call in past_calls(server.requests[-1]))
    assert signed == SIGNED and "skip_thought_signature_validator" in str(unsigned)
    assert "tools" in server.requests[-1]


def test_a_signature_goes_only_to_the_endpoint_that_gave_it(serve, client_of):
    signer = serve(in_turn(calling(call_extras={"extra_content": SIGNED}), Reply(status=500)))
    spare = serve()
    client = client_of(signer, spare)
    ask(client, FIRST_STEP, tools=[TAKE])
    ask(client, MID_TASK, tools=[TAKE])
    assert spare.requests[0]["messages"] == MID_TASK


def test_deepseek_gets_its_reasoning_back(serve, client_of):
    def respond(request):
        own = [message for message in request["messages"] if message["role"] == "assistant"]
        if any("reasoning_content" not in message for message in own):
            return Reply("The `reasoning_content` must be passed back to the API.", status=400)
        return "Done." if own else calling({"reasoning_content": "She wants the saw."})

    server = serve(respond)
    client = client_of(server)
    ask(client, FIRST_STEP, tools=[TAKE])
    one_step = [*FIRST_STEP, {**MID_TASK[2], "tool_calls": MID_TASK[2]["tool_calls"][:1]}]
    assert ask(client, [*one_step, MID_TASK[3]], tools=[TAKE]).text == "Done."
    assert server.requests[-1]["messages"][2]["reasoning_content"] == "She wants the saw."
    assert "tools" in server.requests[-1]


def test_reasoning_is_turned_off_only_beside_tools(serve, client_of):
    def respond(request):
        if "tools" in request and request["reasoning_effort"] != "none":
            return Reply("Function tools with reasoning_effort are not supported.", status=400)
        return CALL_TAKE if "tools" in request else "Hello."

    server = serve(respond)
    client = client_of(server.endpoint(extra_body={"reasoning_effort": "low"}))
    assert ask(client, tools=[TAKE]).tool_calls
    ask(client)
    assert server.requests[-1]["reasoning_effort"] == "low"


def test_bedrock_gets_past_calls_as_text_only_when_no_tools_are_offered(serve, client_of):
    refusal = Reply("The toolConfig field must be defined when using toolUse.", status=400)
    server = serve(lambda r: refusal if past_calls(r) and "tools" not in r else "Done.")
    assert ask(client_of(server), MID_TASK).text == "Done."
    ask(client_of(server), MID_TASK, tools=[TAKE])
    assert (server.requests[-1]["tools"], server.requests[-1]["messages"]) == ([TAKE], MID_TASK)


def test_past_calls_that_are_refused_for_an_unknown_reason_cost_no_tool(serve, client_of):
    client = client_of(serve(lambda r: Reply(status=400) if past_calls(r) else CALL_TAKE))
    assert ask(client, MID_TASK, tools=[TAKE]).tool_calls
    assert client.health()[0].quirks == ()


@pytest.mark.parametrize("slips", [1, 2])
def test_a_call_that_ollama_cannot_parse_costs_nothing_later(serve, client_of, slips):
    slip = Reply("error parsing tool call: raw='it requires support', err=EOF", status=500)
    server = serve(in_turn(*[slip] * slips, "Fine."))
    client = client_of(server)
    assert [ask(client, tools=[TAKE]).text for _ in range(2)] == ["Fine."] * 2
    assert ["tools" in request for request in server.requests[-2:]] == [slips == 1, True]
    assert client.health()[0].failures == 0


def test_only_the_tool_with_a_bad_schema_is_given_up(serve, client_of, problems, clock):
    odd = {"type": "function", "function": {"name": "odd", "parameters": {"type": "tuple"}}}
    server = serve(lambda r: Reply(status=400) if odd in r.get("tools", ()) else CALL_TAKE)
    client = client_of(server)
    assert ask(client, tools=[odd, TAKE]).tool_calls
    asked = len(server.requests)
    ask(client, tools=[odd, TAKE])
    assert [request["tools"] for request in server.requests[asked:]] == [[TAKE]]
    assert ["refuses the tool odd" in problem for problem in problems] == [True]
    server.respond = "Mended."
    clock.ahead += 3601
    ask(client, tools=[odd, TAKE])
    assert server.requests[-1]["tools"] == [odd, TAKE]


def test_staff_hear_each_time_that_all_tools_are_given_up(serve, client_of, problems, clock):
    client = client_of(serve(lambda request: Reply(status=400) if "tools" in request else "Fine."))
    for _ in range(2):
        ask(client, tools=[TAKE])
        assert client.health()[0].quirks == ("takes no tools",)
        clock.ahead += 3601
        assert client.health()[0].quirks == ()
    assert ["takes no tools" in problem for problem in problems] == [True, True]


MALFORMED = [
    {"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"},
    {"finish_reason": "malformed_function_call", "message": {"content": "call take"}},
    {"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"},
]


@pytest.mark.parametrize("choice", MALFORMED)
@pytest.mark.parametrize(
    ("tools", "offered"), [([TAKE], [True, True]), ([TAKE], [True, True, False]), ([], [False] * 2)]
)
def test_a_call_that_gemini_cannot_parse_is_retried(serve, client_of, choice, tools, offered):
    slip = Reply(body={"choices": [choice]})
    server = serve(in_turn(*[slip] * (len(offered) - 1), "Fine."))
    assert ask(client_of(server), tools=tools).text == "Fine."
    assert ["tools" in request for request in server.requests] == offered


def test_calls_that_never_parse_end_in_an_error(serve, client_of):
    server = serve(Reply(body={"choices": MALFORMED[:1]}))
    with pytest.raises(ModelError, match="could not be parsed"):
        ask(client_of(server), tools=[TAKE])
    assert len(server.requests) == 3
