"""Each family's template on the real server. The weights are random, so answers are steered."""

import json
import subprocess
import sys
from urllib.request import Request, urlopen

import pytest

from tests.local.checkpoint import PHRASE_TOKEN, write_checkpoint
from tests.support.waiting import free_ports
from timmy_contrib.llm.local import MODELS
from timmy_contrib.llm.local.fetch import convert

MODEL_TYPES = {"granite": "granite", "smollm3": "smollm3", "1.7B": "llama"}
TALK = [{"role": "system", "content": "PERSONA"}, {"role": "user", "content": "QUESTION"}]
PROMPTS = {
    "granite": "<|start_of_role|>system<|end_of_role|>PERSONA<|end_of_text|>\n"
    "<|start_of_role|>user<|end_of_role|>QUESTION<|end_of_text|>\n"
    "<|start_of_role|>assistant<|end_of_role|>",
    "smollm3": "<|im_start|>system\nReasoning Mode: /no_think\n\nPERSONA<|im_end|>\n"
    "<|im_start|>user\nQUESTION<|im_end|>\n<|im_start|>assistant\n<think>\n\n</think>\n",
    "1.7B": "<|im_start|>system\nPERSONA<|im_end|>\n"
    "<|im_start|>user\nQUESTION<|im_end|>\n<|im_start|>assistant\n",
}
CALL = '{"name": "price", "arguments": {"item": "lantern"}}'
CALLS = {
    "granite": f"<|tool_call|>[{CALL}]",
    "smollm3": f"<tool_call>\n{CALL}\n</tool_call>",
    "1.7B": f"<tool_call>[{CALL}]</tool_call>",
}
SCHEMA = {
    "type": "object",
    "properties": {"item": {"enum": ["lantern"]}},
    "required": ["item"],
    "additionalProperties": False,
}
TOOLS = [{"type": "function", "function": {"name": "price", "parameters": SCHEMA}}]


@pytest.fixture(scope="module", params=MODEL_TYPES)
def choice(request):
    return request.param


@pytest.fixture(scope="module")
def post(choice, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    write_checkpoint(folder, MODEL_TYPES[choice], sharded=True, phrase=CALLS[choice])
    convert(folder, folder / "tiny.gguf", MODELS[choice])
    [port] = free_ports(1)

    def post(path, **body):
        body = {"temperature": 0, "max_tokens": 300, **body}
        request = Request(f"http://127.0.0.1:{port}{path}", json.dumps(body).encode())
        with urlopen(request, timeout=60) as response:
            return json.load(response)

    command = [sys.executable, "-m", "timmy_contrib.cli", "serve-model", "--threads", "1"]
    command += ["--model", folder / "tiny.gguf", "--port", str(port), "--context", "2048"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().startswith(b"Serving tiny")
            yield post
        finally:
            server.kill()


def test_the_prompt_has_no_date_and_no_preamble(post, choice):
    assert post("/apply-template", messages=TALK)["prompt"] == PROMPTS[choice]


def test_the_prompt_shows_tools_past_calls_and_results(post):
    call = {"name": "price", "arguments": '{"item": "ASKED"}'}
    messages = [
        *TALK,
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]},
        {"role": "tool", "tool_call_id": "1", "content": "RESULT"},
    ]
    prompt = post("/apply-template", messages=messages, tools=TOOLS)["prompt"]
    parts = ("PERSONA", '"lantern"', "QUESTION", '{"item": "ASKED"}', "RESULT")
    assert sorted(parts, key=prompt.index) == list(parts)


def test_an_answer_follows_a_schema(post):
    wanted = {"type": "json_schema", "json_schema": {"name": "item", "schema": SCHEMA}}
    answer = post("/v1/chat/completions", messages=TALK, response_format=wanted)
    assert json.loads(answer["choices"][0]["message"]["content"]) == {"item": "lantern"}


def test_a_tool_call_is_parsed(post):
    steering = {"logit_bias": {PHRASE_TOKEN: 1000}, "max_tokens": 1}
    answer = post("/v1/chat/completions", messages=TALK, tools=TOOLS, **steering)
    [call] = answer["choices"][0]["message"]["tool_calls"]
    assert call["function"]["name"] == "price"
    assert json.loads(call["function"]["arguments"]) == {"item": "lantern"}


def test_a_displaced_prompt_is_not_read_again(post):
    def tokens_read(system, question):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        timings = post("/v1/chat/completions", messages=messages, max_tokens=1)["timings"]
        return timings["prompt_n"]

    assert tokens_read("x" * 1000, "Hello") > 1000
    tokens_read("y" * 300, "Sum this up")
    assert tokens_read("x" * 1000, "Goodbye") < 50
