import json
import threading

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from tests.support.waiting import wait_for
from timmy_contrib.llm import tokens
from timmy_contrib.llm.tokens import at_least, cached, estimate, from_file

# A byte-level file spells each unprintable byte as a character from U+0100 up.
BYTES = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x144)]
TOKENS = [*map(chr, BYTES), "hi", "Ġhi", "11"]
TO_BYTES = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
BYTE_LEVEL = {
    "version": "1.0",
    "added_tokens": [],
    "truncation": {"max_length": 3, "stride": 0, "strategy": "LongestFirst", "direction": "Right"},
    "pre_tokenizer": {
        "type": "Sequence",
        "pretokenizers": [{"type": "Digits", "individual_digits": True}, TO_BYTES],
    },
    "model": {
        "type": "BPE",
        "vocab": {token: number for number, token in enumerate(TOKENS)},
        "merges": [["h", "i"], ["Ġ", "hi"], ["1", "1"]],
    },
}


@pytest.fixture
def tokenizer_json(tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(BYTE_LEVEL))
    return path


@given(st.text(st.characters()))
def test_the_estimate_lies_between_the_floor_and_the_bytes(text):
    assert at_least(text) <= estimate(text) <= len(text.encode("utf-8", "surrogatepass"))


@pytest.mark.parametrize(
    ("text", "least"), [("7", 1), ("铁", 3), ("🙂", 4), ("qj", 2), ("\x04", 1)]
)
def test_nothing_is_assumed_of_dense_text(text, least):
    assert estimate(text * 3000) >= least * 3000


def test_english_costs_far_less_than_its_bytes():
    line = "I left my horse at the stable by the river, and I need a new saddle before the fair."
    assert estimate(line) < len(line) / 2.5


def test_the_cache_is_bounded_and_keeps_what_is_used(monkeypatch):
    monkeypatch.setattr("timmy_contrib.llm.tokens.CACHED_COUNTS", 2)
    counted = []
    count = cached(lambda text: counted.append(text) or len(text))
    assert [count(text) for text in ("a", "bb", "a", "ccc", "a", "bb")] == [1, 2, 1, 3, 1, 2]
    assert counted == ["a", "bb", "ccc", "bb"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("hi hi", 2), ("hi 11", 4), ("\x04", 1), ("<|endoftext|>", 13), ("\ud800", 1), ("", 0)],
)
def test_a_tokenizer_json_counts_any_text(tokenizer_json, text, expected):
    assert from_file(tokenizer_json)(text) == expected


def test_a_tokenizer_json_need_not_be_byte_level(tokenizer_json):
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    by_words = {**BYTE_LEVEL, "pre_tokenizer": {"type": "Whitespace"}, "model": model}
    tokenizer_json.write_text(json.dumps(by_words))
    assert from_file(tokenizer_json)("four words are here") == 4


def test_an_enormous_run_is_counted(tokenizer_json):
    assert from_file(tokenizer_json)(" " * 1_100_000) == 1_100_000


def test_the_largest_count_in_the_client_is_taken(serve, client_of, tokenizer_json):
    by_file = serve().endpoint(tokenizer=tokenizer_json)
    client = client_of(by_file, serve(tokenizes=True, count=lambda text: 3))
    assert (client.count("hi"), client.count("1111")) == (3, 4)


@pytest.mark.parametrize(
    "content",
    [
        None,
        "{",
        "[]",
        json.dumps({**BYTE_LEVEL, "pre_tokenizer": {"type": "Unheard of"}}),
        json.dumps({**BYTE_LEVEL, "model": {"vocab": {"a": 1, "b": 1}}}),
    ],
)
def test_a_bad_tokenizer_file_is_reported(serve, client_of, problems, tmp_path, content):
    path = tmp_path / "tokenizer.json"
    if content:
        path.write_text(content)
    assert client_of(serve().endpoint(tokenizer=path)).count("Hi 12") == estimate("Hi 12")
    assert ["tokenizer setting" in problem for problem in problems] == [True]


def test_the_server_counts_each_text_once_and_may_die(serve, client_of):
    server = serve(tokenizes=True, count=lambda text: 77)
    client = client_of(server)
    assert client.count("Hello") == 77
    asked = len(server.paths)
    assert (client_of(server).count("Hello"), len(server.paths)) == (77, asked)
    server.stop()
    assert client.count("Goodbye") == estimate("Goodbye")


def test_with_no_network_tiktoken_gives_way_to_the_estimate(
    serve, client_of, problems, monkeypatch
):
    def offline(name):
        raise OSError("No route to host")

    monkeypatch.setattr(tiktoken, "get_encoding", offline)
    client = client_of(serve().endpoint(tokenizer="cl100k_base"))
    wait_for(lambda: client.count("Hi 12") == estimate("Hi 12") and problems, "the report")
    assert "cl100k_base" in problems[0]


def test_a_slow_download_is_not_waited_for(serve, client_of, monkeypatch):
    arrived = threading.Event()
    ranks = {bytes([byte]): byte for byte in range(256)}
    encoding = tiktoken.Encoding("bytes", pat_str=".", mergeable_ranks=ranks, special_tokens={})
    monkeypatch.setattr(tiktoken, "get_encoding", lambda name: arrived.wait(60) and encoding)
    monkeypatch.setattr(tokens, "DOWNLOAD_WAIT_SECONDS", 0)
    client = client_of(serve().endpoint(model="gpt-4o"))
    assert client.count("the water") == estimate("the water") < 9
    arrived.set()
    wait_for(lambda: client.health()[0].counting == "tiktoken o200k_base", "the download")
    assert client.count("the water") == 9
