"""Our counts against SmolLM2's own tokenizer."""

import inspect
import random
import string
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timmy_contrib.llm.tokens import at_least, estimate, from_file

pytestmark = pytest.mark.external

ALPHABETS = {
    "digits": string.digits + " ",
    "letters": string.ascii_lowercase,
    "made-up words": string.ascii_lowercase + " " * 6,
    "base64": string.ascii_letters + string.digits + "+/",
    "hex": "0123456789abcdef",
    "printable": string.printable,
    "Chinese": [chr(code) for code in range(0x4E00, 0x9FFF)],
    "emoji": [chr(code) for code in range(0x1F300, 0x1F640)],
    "Russian": [chr(code) for code in range(0x410, 0x450)] + [" "] * 9,
}


@pytest.fixture(scope="module")
def real():
    hub = pytest.importorskip("huggingface_hub")
    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return from_file(Path(hub.hf_hub_download(repository, "tokenizer.json")))


@pytest.mark.parametrize("kind", ALPHABETS)
def test_random_text_is_never_undercounted(real, kind):
    rng = random.Random(kind)
    for _ in range(200):
        text = "".join(rng.choices(ALPHABETS[kind], k=rng.randint(1, 400)))
        assert at_least(text) <= real(text) <= estimate(text), text


@given(text=st.text())
def test_no_text_is_undercounted(real, text):
    assert real(text) <= estimate(text)


def test_english_gets_most_of_the_window(real):
    text = " ".join(inspect.getdoc(inspect.getdoc).split() + inspect.getdoc(random.sample).split())
    assert real(text) <= estimate(text) < 2 * real(text)
