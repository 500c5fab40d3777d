"""`evennia timmy rehearse`."""

import io

import pytest
from django.core.management import CommandError, call_command

from tests.support.model_server import Reply
from tests.support.traces import dump
from world.townsfolk import Innkeeper

SCENES = """
- scene: A tab
  steps:
    - Ana: two ales
      calls: {serve: {item: ale, count: 2}}
      says: [2 pence]
      remembers: owe you 2
      never_says: no
"""


@pytest.fixture
def rehearse(make_npc, server, tmp_path):
    make_npc("Marta", Innkeeper)
    server.respond = Reply(tool_calls=[("serve", {"item": "ale", "count": 2})])

    def run(text, out, encoding="utf-8"):
        (path := tmp_path / "scenes.yaml").write_text(text, encoding=encoding)
        call_command("timmy", "rehearse", "Marta", str(path), stdout=out)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_scenes_that_go_as_expected_change_nothing(rehearse, encoding):
    before, out = dump(), io.StringIO()
    rehearse(SCENES * 2, out, encoding)
    assert "Scene 2 of 2: A tab" in out.getvalue() and "2 of 2 steps" in out.getvalue()
    assert dump() == before


@pytest.mark.parametrize(
    "text",
    [
        f"```yaml{SCENES}```\n",
        SCENES.replace(" ", "\xa0"),
        SCENES.replace("  ", "\t"),
        SCENES + "      how: Say\n",
    ],
    ids=["fenced", "pasted from a page", "tabs", "capital"],
)
def test_scenes_as_people_type_them(rehearse, text):
    rehearse(text, out := io.StringIO())
    assert "Ana: two ales" in out.getvalue() and "1 of 1 steps" in out.getvalue()


@pytest.mark.parametrize(
    ("right", "wrong", "miss"),
    [
        ("count: 2", "count: 3", "expected the calls"),
        ("[2 pence]", "[thanks]", "did not say thanks"),
        ("never_says: no", "never_says: tab", "said tab"),
        ("never_says: no", "never_calls: serve", "called serve"),
        ("owe you 2", "a horse", "does not remember a horse"),
        ("never_says: no", "where: {Marta: Cellar}", "Marta is not with or in Cellar"),
    ],
)
def test_a_miss_is_shown_with_its_prompt(rehearse, right, wrong, miss):
    with pytest.raises(CommandError, match="0 of 1 steps"):
        rehearse(SCENES.replace(right, wrong), out := io.StringIO())
    assert f"MISS: {miss}" in out.getvalue() and "| system: You are Marta" in out.getvalue()


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "holds no scene"),
        ("\n- [", "line 2: this is not valid YAML"),
        (SCENES + "      says: ale\n", "line 4: .*a key is given twice"),
        ("hello", "must have the keys"),
        (
            SCENES.replace("says: [", "sais: ["),
            "steps 1: has the unknown key sais .did you mean says",
        ),
        (SCENES.replace("Ana: two ales", "how: say"), "needs a player's name"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(rehearse, server, text, fault):
    with pytest.raises(CommandError, match=fault):
        rehearse(text, io.StringIO())
    assert not server.requests


def test_a_model_that_is_down_is_named(rehearse, server):
    server.respond = Reply(status=401)
    with pytest.raises(CommandError, match="Marta gave no reply"):
        rehearse(SCENES, io.StringIO())
