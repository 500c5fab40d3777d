import subprocess
import sys
from pathlib import Path

import pytest

from timmy_contrib.llm import Endpoint, FallbackClient

GOOD = {"base_url": "http://127.0.0.1:8080/v1/", "model": "smollm2"}


def test_only_address_and_model_are_required():
    endpoint = Endpoint.from_settings({**GOOD, "tokenizer": None, "context_window": None})
    assert (endpoint.name, endpoint.context_window) == ("smollm2", 8192)
    assert endpoint.base_url == "http://127.0.0.1:8080/v1"


def test_a_tokenizer_may_be_a_path():
    assert Endpoint.from_settings({**GOOD, "tokenizer": Path("t.json")}).tokenizer == "t.json"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"base_url": None}, "needs base_url"),
        ({"base_url": "127.0.0.1:8080"}, "http://"),
        ({"base_url": "http://127.0.0.1:SECRET/v1"}, "http://"),
        ({"base_url": "http://127.0.0.1/v1?key=SECRET"}, "no query"),
        ({"base_url": "http://127.0.0.1/v1/chat/completions"}, "stop before"),
        ({"model": " "}, "model must"),
        ({"api_key": "SECRET"}, "environment variable"),
        ({"api_key_env": "sk-SECRET"}, "not a key"),
        ({"context_window": "8192"}, "whole number"),
        ({"context_window": 8}, "at least 256"),
        ({"context_widow": 8192}, "Did you mean context_window"),
        ({"json_schema": True}, "no setting 'json_schema'"),
        ({"timeout": float("nan")}, "seconds"),
        ({"concurrency": True}, "whole number"),
        ({"background": "yes"}, "True or False"),
        ({"extra_body": ["SECRET"]}, "must be a dict"),
        ({"extra_body": {"max_tokens": 9000}}, "cannot set max_tokens"),
    ],
)
def test_a_bad_setting_is_refused_without_quoting_it(change, reason):
    with pytest.raises(ValueError, match=reason) as refusal:
        Endpoint.from_settings(GOOD | change)
    assert "SECRET" not in str(refusal.value)


HOSTED = {"base_url": "https://models.invalid/v1", "model": "large", "api_key_env": "KEY"}


@pytest.mark.parametrize(
    ("entries", "billed"),
    [
        ([], False),
        ([HOSTED], True),
        ([HOSTED | {"api_key_env": None}], False),
        ([HOSTED | {"billed": False}], False),
        ([GOOD | {"api_key_env": "KEY"}, HOSTED], False),
        ([GOOD | {"billed": True}], True),
        ([HOSTED, GOOD | {"background": True}], False),
    ],
)
def test_billed_is_of_the_endpoint_that_background_work_tries_first(entries, billed):
    assert FallbackClient([Endpoint.from_settings(entry) for entry in entries]).billed is billed


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, timmy_contrib.llm, timmy_contrib.cli\n"
        "print({'tiktoken', 'django', 'evennia', 'numpy', 'openai'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
