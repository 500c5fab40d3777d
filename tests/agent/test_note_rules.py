import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.talk import ANA, observed, talk
from timmy_contrib.agent.lines import INTERRUPTED
from timmy_contrib.agent.notes import MAX_NOTE_CHARS
from timmy_contrib.agent.working_memory import to_plain
from timmy_contrib.text.asides import in_character
from timmy_contrib.text.paths import find_paths


def after(*rows, speaker=None):
    lines = talk(*rows)
    return to_plain(observed(lines), speaker=speaker, latest=lines[-1].speaker)


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("see app/main.py:12, then (README.md).", ["app/main.py", "README.md"]),
        ('File "/srv/my game/a.py", line 3', ["/srv/my game/a.py"]),
        (r"D:\games\save.dat or ~/.bashrc", [r"D:\games\save.dat", "~/.bashrc"]),
        ("FAILED tests/test_a.py::test_b", ["tests/test_a.py"]),
        ("请看config.yaml文件", ["config.yaml"]),
        ("the Makefile, .gitignore and src/utils", ["Makefile", ".gitignore", "src/utils"]),
        ("and/or 3/4 e.g. i.e. 5 p.m. v1.2.3 12/05/2024 w/o him/her", []),
        ("https://a.org/b.html a@b.md github.com/a/b.py Node.js resp.json() console.log", []),
    ],
)
def test_paths(text, paths):
    assert find_paths(text) == paths


@pytest.mark.parametrize(
    ("row", "errors"),
    [
        ("Ana: I get KeyError: 'x'.", ["KeyError: 'x'"]),
        ("Ana: Why do I get ValueError: bad day?", ["ValueError: bad day"]),
        ('Ana: It says "sh: foo: command not found" again', ["sh: foo: command not found"]),
        ('Ana: It fails with "the disk is full"', ["the disk is full"]),
        (
            "TOOL: Traceback:\n  raise OSError(why)\nOSError: host is gone",
            ["OSError: host is gone"],
        ),
        ("TOOL: try:\n  go()\nexcept KeyError:\n  pass", []),
        ("TOOL: except (KeyError, OSError) as error:", []),
        ("EVENT: error: the lift is stuck", ["error: the lift is stuck"]),
        ("Ana: I got an error: file not found", ["error: file not found"]),
        ("Ana: What is a KeyError?", []),
        ("Ana: Years ago I chased a KeyError for a week.", []),
        ("Ana: It was trial and error: nothing more.", []),
        ("Ana: That costs 404 gold.", []),
        ("Timmy: Perhaps it is KeyError: 'x'.", []),
    ],
)
def test_errors(row, errors):
    assert after(row)["errors"] == errors


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        (r"see C:\Users\ana\My Notes\map.txt now", [r"C:\Users\ana\My Notes\map.txt"]),
        (r"D:\Program Files (x86)\old game\a.ini.", [r"D:\Program Files (x86)\old game\a.ini"]),
        ("in ~/Game Saves/slot 2/a.dat", ["~/Game Saves/slot 2/a.dat"]),
        (r"C:\a.txt and docs\b.txt", [r"C:\a.txt", r"docs\b.txt"]),
        ("/etc/hosts and src/main.py", ["/etc/hosts", "src/main.py"]),
    ],
)
def test_a_folders_name_can_hold_spaces(text, paths):
    assert find_paths(text) == paths


def test_a_call_cut_off_by_a_crash_leaves_no_note_when_replayed():
    assert observed(talk(f"TOOL: {INTERRUPTED}")) == ()


def test_the_npcs_guesses_are_no_evidence():
    assert observed(talk("Timmy: I need to open a.py. Let's use oak.")) == ()


@pytest.mark.parametrize(
    "text",
    [
        "I need to go.",
        "I need to find a map.",
        "I want to thank you.",
        "Maybe I want to sail one day.",
        "They bloom and always make me smile.",
        "Never mind.",
        "Don't worry about it.",
        "Let's see what happens.",
        "Should we use oak?",
        "That's just how it is.",
        "I know what time it is.",
    ],
)
def test_chat_makes_no_note(text):
    assert observed(talk(f"Ana: {text}")) == ()


def test_a_flood_is_bounded_and_flushes_nothing_of_anothers():
    flood = [f"Bo: See f{n}.py. OSError: {n}x" for n in range(60)]
    notes = observed(talk("Ana: I need to find a map. See a.py. KeyError: 'a'", *flood))
    assert {note.kind for note in notes if note.speaker == ANA} == {"files", "errors"}
    assert len(notes) < 25


def test_the_end_of_a_huge_result_is_read():
    plain = after("TOOL: " + "fine\n" * 100_000 + "in x/y.py\nOSError: full")
    assert (plain["files"], plain["errors"]) == (["x/y.py"], ["OSError: full"])


PIECES = st.sampled_from(
    ["I need to ", "let's use ", "Never ", "a/b.py", "KeyError: ", "fixed", "forget ", ". ", '"']
)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.lists(PIECES | st.text(max_size=8), max_size=8).map("".join), max_size=5))
def test_notes_are_bounded_and_replay_from_any_point(texts):
    lines = talk(*(f"Ana: {text}" for text in texts))
    notes = observed(lines)
    assert all(0 < len(note.text) <= MAX_NOTE_CHARS for note in notes)
    assert observed(lines[2:], observed(lines[:2])) == notes


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("((OOC: my name is Pat))", ""),
        ("hello ((brb, dog)) friend [[lag]]", "hello friend"),
        ("I am Ana. (ooc: I am Pat) An ale!", "I am Ana. An ale!"),
        ("OOC: gotta go. IC: Farewell.", "Farewell."),
        ("[OOC] my name is Pat", ""),
        ("Farewell. ((never closed", "Farewell."),
        ("call f((1, 2)) on a[[0]] (twice)", "call f((1, 2)) on a[[0]] (twice)"),
    ],
)
def test_asides_are_left_out(text, kept):
    assert in_character(text) == kept
