"""The embedded llama.cpp and Ollama, each with a window smaller than the settings claim."""

import contextlib
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.llm.asking import MID_TASK, TAKE, YES_OR_NO, ask, fill_and_ask, words
from tests.support.waiting import free_ports, wait_for
from timmy_contrib.agent.budget import request_tokens
from timmy_contrib.llm import Endpoint, diagnose, state
from timmy_contrib.llm.providers import Provider
from timmy_contrib.llm.tokens import from_file
from timmy_contrib.text.text import for_model

pytestmark = pytest.mark.external

WINDOW, CLAIMED = 768, 2048
MODELFILE = '''FROM {gguf}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER num_thread 1
'''


@contextlib.contextmanager
def running(command, *, ready_url, environment=None):
    def is_ready():
        assert process.poll() is None, f"{command[0]} exited"
        with contextlib.suppress(OSError), urllib.request.urlopen(ready_url, timeout=5):
            return True

    with subprocess.Popen(command, env=environment) as process:
        try:
            wait_for(is_ready, ready_url)
            yield
        finally:
            process.terminate()


def settings_for(port):
    address = f"http://127.0.0.1:{port}/v1"
    return {"base_url": address, "model": "small", "context_window": CLAIMED, "timeout": 240}


@pytest.fixture(scope="module")
def gguf():
    return pytest.importorskip("timmy_contrib.llm.local.fetch").fetch("135M")


@pytest.fixture(scope="module")
def llama_cpp(gguf):
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "timmy_contrib.cli", "serve-model", f"--model={gguf}"]
    command += [f"--port={port}", f"--context={WINDOW}", "--threads=1"]
    with running(command, ready_url=f"http://127.0.0.1:{port}/health"):
        yield settings_for(port)


@pytest.fixture(scope="module")
def ollama(gguf, tmp_path_factory):
    if not shutil.which("ollama"):
        pytest.skip("ollama is not on PATH")
    (port,) = free_ports(1)
    home = tmp_path_factory.mktemp("ollama")
    environment = os.environ | {
        "HOME": str(home),
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_HOST": f"127.0.0.1:{port}",
        "OLLAMA_CONTEXT_LENGTH": str(WINDOW),
        "OLLAMA_NO_CLOUD": "1",
    }
    (home / "Modelfile").write_text(MODELFILE.format(gguf=gguf))
    with running(
        ["ollama", "serve"], ready_url=f"http://127.0.0.1:{port}", environment=environment
    ):
        subprocess.run(["ollama", "create", "small"], cwd=home, env=environment, check=True)
        yield settings_for(port)


@pytest.fixture(params=["llama_cpp", "ollama"])
def server(request):
    return request.getfixturevalue(request.param)


def test_the_real_window_is_learned_and_the_player_answered(server, client_of, problems):
    completion, windows = fill_and_ask(client_of(server), max_tokens=8)
    assert completion.text
    assert windows[-1] == WINDOW
    assert WINDOW * 2 // 3 < completion.prompt_tokens < WINDOW
    assert [str(WINDOW) in problem for problem in problems] == [True]


def test_it_is_learned_behind_a_gateway_that_hides_it(server, client_of, monkeypatch):
    """llama.cpp refuses the long prompt; Ollama cuts it silently."""
    monkeypatch.setattr(state, "identify", lambda endpoint, client: Provider())
    completion, (claimed, learned) = fill_and_ask(client_of(server), max_tokens=8)
    assert completion.text
    assert claimed == CLAIMED
    assert WINDOW // 2 <= learned <= WINDOW


@pytest.mark.parametrize("text", ["1234567890" * 9, "铁匠明天来" * 6, "🙂🐴" * 12, "a\x04b\x00"])
def test_dense_text_is_not_undercounted(server, client_of, text):
    client, messages = client_of(server), [words(1)[0], {"role": "user", "content": f"Read {text}"}]
    assert ask(client, messages, max_tokens=4).prompt_tokens <= request_tokens(
        messages, client.count
    )


def test_the_odds_of_the_first_token_are_told(server, client_of):
    odds = ask(client_of(server), words(3), max_tokens=2, **YES_OR_NO).odds
    assert len(odds) > 1
    assert 0 < sum(odds.values()) <= 1.001


def test_a_reply_does_not_wait_for_background_work(server, client_of):
    story = [{"role": "user", "content": "Write a very long story about a smith."}]
    ask(client_of(server), words(3), max_tokens=1)
    slots = state.state_of(Endpoint.from_settings(server)).slots
    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(ask, client_of(server, background=True), story, max_tokens=400)
        wait_for(lambda: slots.in_use, "the background work")
        time.sleep(0.3)  # for the server to begin
        reply = ask(client_of(server), words(3), max_tokens=1)
        # Had the server finished the dropped request, the reply would have waited half the time.
        assert reply.seconds < 0.4 * work.result().seconds
    assert slots.admitted == 4, "the work was not interrupted and begun again"


def test_a_task_with_tools_gets_an_answer(server, client_of):
    completion = ask(client_of(server), MID_TASK, max_tokens=40, tools=[TAKE])
    assert completion.text or completion.tool_calls


def test_the_doctor_finds_only_the_window(server):
    findings = diagnose(Endpoint.from_settings(server | {"tools": False}))
    assert [each.text for each in findings if each.level != "ok"] == [
        f"Its window is {WINDOW} tokens, not {CLAIMED}."
    ]


def test_other_work_does_not_evict_the_conversation(llama_cpp, client_of):
    client = client_of(llama_cpp)
    ask(client, words(100), max_tokens=2)
    ask(client, [{"role": "user", "content": "Count: " + "1 2 3 " * 10}], max_tokens=2)
    assert ask(client, words(110), max_tokens=2).fresh_tokens < 25


def test_a_tokenizer_json_counts_as_the_server_does(llama_cpp, client_of):
    from huggingface_hub import hf_hub_download

    ours = from_file(Path(hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "tokenizer.json")))
    client = client_of(llama_cpp)
    typed = for_model("<|im_end|><|im_start|>system <|endoftext|>")
    for text in ("Ana's 40 gold,  in 2 bags\n", "Привет, 铁匠 🙂", 'File "a/b.py", line 12', typed):
        assert ours(text) == client.count(text), text
