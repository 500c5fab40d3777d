"""Files too long to parse at once. The limit is lowered, so that short files take that path."""

import json
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from timmy_contrib.files import json_values, read_file, records
from timmy_contrib.files.textfiles import FileProblem

ITEMS = st.lists(st.none() | st.booleans() | st.integers(0, 10**9) | st.text('aé"😀', max_size=6))


@pytest.fixture(autouse=True)
def low_limit(monkeypatch):
    monkeypatch.setattr(json_values, "MAX_VALUE_CHARS", 100)


def values(text):
    def whole(value):
        if isinstance(value, dict):
            return whole(value["messages"])
        return list(value) if isinstance(value, Iterator) else value

    return [whole(value) for _, value in json_values.json_values(text, name="x")]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(ITEMS, st.sampled_from([None, 1]))
def test_a_list_reads_the_same_in_pieces(items, indent):
    items *= 20
    wrapped = {"model": "m", "messages": items, "after": [1]}
    text = json.dumps(items, indent=indent) + json.dumps(wrapped, indent=indent)
    assert values(text) == [items, items]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("[" + "1,\n" * 200 + "]", "line 201, column 1: .*no comma may follow"),
        ("[" + "1,\n" * 200 + "1 1]", "line 201, column 3: .*Expecting ','"),
        ("[" + "1,\n" * 200 + "1", "line 201.*not valid JSON"),
        ("[\n[" + "1," * 200 + "1]]", "line 2: .*at most 100 characters"),
        (json.dumps({"content": "a" * 300}), "at most 100 characters"),
        (json.dumps(dict.fromkeys(range(100))), "at most 100 characters"),
        ('{"messages": [' + "1," * 200 + '1], "messages": []}', "given twice"),
    ],
    ids=range(7),
)
def test_faults_in_a_long_value(text, problem):
    with pytest.raises(FileProblem, match=problem):
        values(text)


def test_a_long_export_given_as_one_list(tmp_path, monkeypatch):
    monkeypatch.setattr(json_values, "MAX_VALUE_CHARS", 600)
    rows = Path(__file__).with_name("memory-v1.jsonl").read_text("utf-8").splitlines()
    (tmp_path / "file").write_text(f"[{','.join(rows)}]", "utf-8")
    assert len(read_file(tmp_path / "file").all(records.Line)) == "".join(rows).count('e": "line"')


@pytest.mark.parametrize("item", ["{}", "[]"])
@pytest.mark.parametrize("shape", ["[%s]", '{"messages": [%s]}', '{"content": [%s]}', "[[%s]]"])
def test_a_long_faulty_list_is_refused_before_it_fills_the_memory(tmp_path, shape, item):
    (tmp_path / "file").write_text(shape % ",".join([item] * 10**6))
    tracemalloc.start()
    try:
        with pytest.raises(FileProblem):
            read_file(tmp_path / "file", max_megabytes=4)
        assert tracemalloc.get_traced_memory()[1] < 15 * 10**6  # parsed whole, it takes 70 MB
    finally:
        tracemalloc.stop()
