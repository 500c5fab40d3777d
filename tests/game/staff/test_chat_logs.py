"""Logs from other programs. test_message_lists.py has OpenAI's own shape."""

import json
import tracemalloc
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.talk import text_of
from timmy_contrib.files import read_file, records
from timmy_contrib.files.textfiles import FileProblem
from timmy_contrib.models import ArchivedLine, Conversation

HEADER = {"user_name": "Ana", "character_name": "Timmy", "chat_metadata": {}}
TALK = [("player", "My goat is Nettle."), ("npc", "A sharp name.")]


@pytest.fixture
def load(npc, shell, tmp_path):
    def run(rows, *options, through=shell):
        (tmp_path / "log").write_text("\n".join(map(json.dumps, rows)))
        return through("import", "Timmy", tmp_path / "log", *options)

    return run


def archived(*fields):
    return list(ArchivedLine.objects.order_by("pk").values_list(*fields or ("role", "text")))


def tavern(name, text, **more):
    return {"name": name, "is_user": name == "Ana", "is_system": False, "mes": text, **more}


def said(name, text):
    return {"role": "user" if name == "Ana" else "assistant", "name": name, "content": text}


SHARED = [{"from": "human", "value": TALK[0][1]}, {"from": "gpt", "value": TALK[1][1]}]
PLAIN = [said("Ana", TALK[0][1]), said("Timmy", TALK[1][1])]
TAVERN = [tavern("Ana", TALK[0][1]), tavern("Timmy", TALK[1][1], swipes=["Dull.", TALK[1][1]])]


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *TAVERN],
        TAVERN,
        [[HEADER, *TAVERN]],
        [[{"id": "x", "conversations": SHARED}]],
        [{"conversations": SHARED[:1]}, {"conversations": SHARED[1:]}],
        [SHARED],
        [[{"messages": PLAIN}]],
        [[{"conversation": PLAIN[:1]}, {"messages": []}, {"Messages": PLAIN[1:]}]],
        [[PLAIN]],
    ],
    ids=range(9),
)
def test_every_shape_gives_the_same_lines(load, rows):
    load(rows)
    assert archived() == TALK


@pytest.mark.parametrize("item", ["{}", "[]"])
@pytest.mark.parametrize("shape", ["[%s]", '{"messages": [%s]}', '{"content": [%s]}', "[[%s]]"])
def test_a_long_faulty_list_is_refused_before_it_fills_the_memory(tmp_path, shape, item):
    (tmp_path / "file").write_text(shape % ",".join([item] * 10**6))
    tracemalloc.start()
    try:
        with pytest.raises(FileProblem, match=r"400,000 JSON values|a Markdown text"):
            read_file(tmp_path / "file", max_megabytes=4)
        assert tracemalloc.get_traced_memory()[1] < 15 * 10**6  # parsed, it takes 70 MB
    finally:
        tracemalloc.stop()


def test_an_export_given_as_one_list(tmp_path):
    rows = Path(__file__).with_name("memory-v1.jsonl").read_text("utf-8").splitlines()
    (tmp_path / "file").write_text(f"[{','.join(rows)}]", "utf-8")
    assert len(read_file(tmp_path / "file").all(records.Line)) == "".join(rows).count('e": "line"')


@pytest.mark.parametrize(
    "when",
    [
        "July 2, 2024 1:31pm",
        "2024-7-2@13h31m00s",
        "2024-07-02 @13h 31m 0s 5ms",
        1719927060000,
        "2024-07-02T13:31:00.000Z",
    ],
)
def test_sillytaverns_dates(load, when):
    load([tavern("Ana", "Hi.", send_date=when)])
    assert archived("at") == [(datetime(2024, 7, 2, 13, 31, tzinfo=UTC),)]


def test_narration_is_an_event_and_a_comment_stays_out(load, npc):
    narration = tavern("System", "Rain falls.", extra={"type": "narrator"})
    report = load([HEADER, narration, tavern("Note", "Fix this.", is_system=True), *TAVERN])
    assert archived() == [("event", "Rain falls."), *TALK] and not npc.db.persona
    assert "notices, left out: 1" in report


def test_hidden_lines_are_imported(load):
    rain = tavern("System", "Rain falls.", extra={"type": "narrator"})
    aside = tavern("Ana", "Fix this.", extra={"type": "comment"})
    load([HEADER, *({**each, "is_system": True} for each in (rain, aside, *TAVERN))])
    assert archived() == [("event", "Rain falls."), *TALK]


def test_sharegpts_system_prompt_and_tools(load, npc):
    call = {"from": "function_call", "value": '{"name": "look", "arguments": {"at": "goat"}}'}
    rows = [SHARED[0], call, {"from": "observation", "value": "A goat."}]
    load([{"system": "You herd goats.", "conversations": rows}])
    assert archived("tool", "arguments", "text")[1] == ("look", '{"at": "goat"}', "A goat.")
    assert npc.db.persona == "You herd goats."


@pytest.mark.parametrize(
    "reply",
    [
        {"content": "<think>Best to lie.</think>It is open."},
        {"content": "Best to lie.\n</think>\n\nIt is open."},
        {"content": "It is open. <THINKING>Best to lie"},
        {"content": "It is open.", "reasoning_content": "Best to lie."},
    ],
    ids=range(4),
)
def test_the_models_thinking_is_dropped_and_a_players_words_are_not(load, reply):
    load([said("Ana", "I <think> so."), {"role": "assistant", **reply}])
    assert archived() == [("player", "I <think> so."), ("npc", "It is open.")]


@pytest.mark.parametrize("scope", ["shared", "player"])
@pytest.mark.parametrize("shape", [said, tavern])
def test_another_character_keeps_her_lines(load, npc, ana, configure, scope, shape):
    configure(SCOPE=scope)
    rows = [shape("Ana", "Who rang?"), shape("Edda", "I rang it."), shape("timmy", "Not I.")]
    assert "keep their own lines: Edda." in load(rows, f"--speaker=Ana={ana.character.pk}")
    assert archived("role", "name", "speaker__name") == [
        ("player", "Ana", "Ana"),
        ("player", "Edda", "Edda"),
        ("npc", "Timmy", "Ana"),
    ]
    assert Conversation.objects.count() == 1
    assert "Edda: I rang it." in text_of(npc.memory.preview(ana.character, "Well?"))


def test_a_lone_character_is_the_npc_under_any_name(load):
    assert "lines of Edda were taken" in load([said("Ana", "Hi."), said("Edda", "Hello.")])
    assert archived("role", "name")[1] == ("npc", "Timmy")


def test_among_strangers_the_npc_has_to_be_named(load, shell):
    rows = [said("Edda", "One."), said("Old_Ulf", "Two.")]
    assert "Edda, Old_Ulf. Say which" in load(rows, through=shell.refusal) and not archived()
    load(rows, "--npc-name", "old ulf")
    assert archived() == [("player", "One."), ("npc", "Two.")]


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ([HEADER], "no message from a user"),
        ([HEADER, {"name": "Ana", "mes": "Hi."}], 'line 2: "is_user": Field required'),
        ([[{"conversations": [*SHARED, {"from": "elf", "value": ""}]}]], "3 in conversation 1"),
        ([{"from": "human"}], 'needs a "value"'),
        ([{"from": "function_call", "value": "look()"}], "must be JSON"),
    ],
    ids=range(5),
)
def test_a_fault_is_placed(load, shell, rows, problem):
    assert problem in load(rows, through=shell.refusal) and not archived()
