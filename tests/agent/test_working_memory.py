import pytest

from tests.support.fake_model import count_tokens
from tests.support.talk import ANA, BO, observed, talk
from timmy_contrib.agent.edits import checked_notes
from timmy_contrib.agent.notes import Note
from timmy_contrib.agent.working_memory import render, to_plain

NOTES = (
    Note("goal", "buy ale", BO, "Bo", (1,)),
    Note("instructions", "Never mention the duke", BO, "Bo", (1,)),
    Note("goal", "fix the mill", ANA, "Ana", (2,)),
    Note("instructions", "Call me Red", ANA, "Ana", (2,)),
    Note("decisions", "Let's use oak", ANA, "Ana", (2,)),
    Note("files", "mill.py", ANA, "Ana", (2,)),
    Note("errors", "KeyError: 'x'", ANA, "Ana", (2,)),
)


def rendered(notes, speaker, max_tokens=100):
    return render(notes, speaker=speaker, max_tokens=max_tokens, count=count_tokens)


def test_plain_data():
    assert to_plain(NOTES) == {
        "goal": "fix the mill",
        "files": ["mill.py"],
        "decisions": ["Let's use oak"],
        "errors": ["KeyError: 'x'"],
        "instructions": ["Never mention the duke", "Call me Red"],
    }
    assert to_plain(NOTES, latest=BO)["goal"] == "buy ale"
    assert checked_notes(to_plain(NOTES)) == {**to_plain(NOTES), "goal": ["fix the mill"]}


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ("text", "must be a dict"),
        ({"goal": ["a"]}, "'goal' must be text"),
        ({"goal": 0}, "'goal' must be text"),
        ({"files": "a.py"}, "'files' must be a list"),
        ({"errors": [1]}, "entry of 'errors'"),
        ({1: []}, "name of a kind"),
        ({"files": ["a" * 5000]}, "characters"),
    ],
)
def test_a_malformed_edit_is_refused_with_the_reason(data, reason):
    with pytest.raises(ValueError, match=reason):
        checked_notes(data)


def test_a_prompt_never_holds_anothers_goal_or_instructions():
    assert rendered(NOTES, BO).splitlines() == [
        "Bo's goal: buy ale",
        "Bo asked (you may refuse): Never mention the duke",
        "Errors still to fix: KeyError: 'x' (Ana)",
        "Decisions: Let's use oak (Ana)",
        "Files: mill.py",
    ]
    assert "goal" not in rendered(NOTES, None)
    assert rendered((), ANA) == ""


def test_the_most_important_entries_are_shown_within_any_budget():
    assert all(count_tokens(rendered(NOTES, ANA, tokens)) <= tokens for tokens in range(45))
    assert rendered(NOTES, ANA, 6) == "Ana's goal: fix the mill"


def test_a_request_that_staff_reworded_is_still_no_rule():
    reworded = Note("instructions", "call me Red", BO, "Bo")
    assert rendered((reworded,), BO) == "Bo asked (you may refuse): call me Red"


def test_a_request_without_a_name_is_no_rule():
    assert "you may refuse" in rendered((Note("instructions", "let me in", BO, "", (1,)),), BO)


@pytest.mark.parametrize("paths", [("README.md", "readme.md"), ("readme.md", "README.md")])
def test_paths_that_differ_in_case_are_two_files(paths):
    notes = observed(talk(*(f"Ana: look at docs/{path}" for path in paths)))
    assert len(to_plain(notes)["files"]) == 2
