import pytest

from timmy_contrib.agent.answers import is_error_text, read_json
from timmy_contrib.agent.chat import ModelError


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ('{"a": 1}', {"a": 1}),
        ("[]", []),
        ('Sure [smiles]! Here: {"a": ["}"]} Anything else?', {"a": ["}"]}),
        ('```json\n{"a": [1, 2],}\n```\nDone.', {"a": [1, 2]}),
        ("{'a': 'b'}", {"a": "b"}),
        ('{"facts": ["Ana rides", "Ana owes the smi', {"facts": ["Ana rides"]}),
        ('{"who": "Ana", "owes": 4', {"who": "Ana"}),
        ('{"who": "Ana", "what": "a sw', {"who": "Ana"}),
    ],
)
def test_json_is_read_from_what_surrounds_it(text, value):
    assert read_json(text) == value


@pytest.mark.parametrize("text", ["", "Nothing to save.", "{", '{"facts": [', '["cut', "[" * 5000])
def test_unreadable_is_not_empty(text):
    with pytest.raises(ModelError):
        read_json(text)


@pytest.mark.parametrize("text", ["Error handling was added.", "500 gold was paid.", "Ana left."])
def test_a_summary_is_not_taken_for_an_error(text):
    assert not is_error_text(text)
