import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cards import V1, as_json, as_png, versioned
from tests.support.talk import text_of
from tests.support.traces import tables
from timmy_contrib.files import file_kinds
from timmy_contrib.files.cards import read_card
from timmy_contrib.files.textfiles import FileProblem
from timmy_contrib.memory import lore
from timmy_contrib.models import Lore, Memory

PERSONA = "{{char}} dyes wool and owes {{user}} nothing.\n\nPersonality: Curt, fond of Zoë."


@pytest.fixture
def load(npc, shell, tmp_path):
    def run(card, *options, through=shell):
        (tmp_path / "card").write_bytes(card if isinstance(card, bytes) else as_json(card))
        return through("card", "Timmy", tmp_path / "card", *options)

    return run


def texts():
    return sorted(Lore.objects.current().values_list("text", flat=True))


@pytest.mark.parametrize(
    "data",
    [
        as_json(V1),
        as_json({**versioned(2), "description": "An older copy, for older programs."}),
        as_json(versioned(3, scenario=None, character_book=None)),
        as_json(V1).decode().encode("utf-16"),
        as_png(chara=V1),
        as_png(Chara=versioned(2)),
        as_png(chara={"name": "Old", "description": "Older."}, ccv3=versioned(3)),
    ],
    ids=range(7),
)
def test_every_version_and_wrapping_reads_alike(data):
    card = read_card(data, name="card")
    assert (card.name, card.persona, card.greeting) == ("Timmy", PERSONA, V1["first_mes"])
    assert card.examples == "{{user}}: Blue?\n{{char}}: Woad.\n\n{{char}}: Out."


def test_a_card_reaches_the_prompt_and_reports_the_rest(load, npc, ana):
    report = load(versioned(description=V1["description"] + " It is {{time}}."))
    assert "Left out: alternate_greetings, creator_notes." in report
    assert "Disabled entries, left out: 1." in report and "left as typed: {{time}}" in report
    assert "Warning" not in report and npc.db.greeting == V1["first_mes"]
    prompt = text_of(npc.memory.preview(ana.character, "What is madder for, in the vat?"))
    for shown in ("Timmy dyes wool and owes Ana nothing.", "Timmy: Woad.", "It gives Timmy a red."):
        assert shown in prompt
    assert not any(hidden in prompt for hidden in ("Sunday", "draft", "body", "{{char}}"))


def test_the_next_card_replaces_the_last_and_quotes_what_goes(load, npc):
    load(versioned())
    lore.add(Memory.objects.get(), "Typed by staff.")
    report = load({"spec": "chara_card_v3", "data": {"name": "Ulf", "system_prompt": "You row."}})
    assert (npc.db.persona, npc.db.greeting, npc.db.example_dialogue) == ("You row.", None, None)
    assert texts() == ["Typed by staff."]
    assert f"It was: {PERSONA}" in report and "still called Timmy" in report


def test_lore_that_staff_retired_stays_retired(load, npc):
    def with_book(*contents):
        return versioned(character_book={"entries": [{"content": each} for each in contents]})

    load(with_book("Madder gives a deep red.", "Woad is blue."))
    lore.edit(lore.stored(Memory.objects.get()).get(text__startswith="Madder"), retire=True)
    assert "stays retired" in load(with_book("Madder gives a deep red.")) and not texts()
    load(with_book("Madder gives a very deep red.", "Woad is blue."))
    assert texts() == ["Woad is blue."]  # Only the card had dropped it.
    assert lore.stored(Memory.objects.get()).filter(text__contains="very deep").exists()


def test_beside_a_running_game_there_is_only_a_dry_run(load, npc, shell):
    shell.pretend_game_runs()
    assert "admin" in load(versioned(), through=shell.refusal)
    assert "1 added" in load(versioned(), "--dry-run")
    assert not (npc.db.persona or npc.db.greeting or texts())


@pytest.mark.parametrize("keys", [[], ["gate"], ["gate", "tower"]], ids=str)
@pytest.mark.parametrize(
    "command", ["card card --dry-run", "lore card --dry-run", "import-files MEMORY.md"]
)
def test_a_dry_run_writes_nothing(npc, shell, tmp_path, command, keys):
    (tmp_path / "card").write_bytes(as_json(versioned()))
    (tmp_path / "MEMORY.md").write_text("- The mill is old.")
    for key in keys:  # The last is not used before the dry run.
        npc.memory.catch_up()
        npc.db.memory_key = key
    before = tables()
    name, path, *options = command.split()
    assert "dry run" in shell(name, "Timmy", tmp_path / path, *options).lower()
    assert tables() == before


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"description": "He dyes wool. " * 700}, "crowds the window"),
        ({"description": "He dyes wool. " * 5000}, "cut short"),
        ({"mes_example": "{{char}}: Woad.\n" * 900}, "no room for all the example"),
    ],
    ids=range(3),
)
def test_what_does_not_fit_is_warned_of(load, changes, warning):
    assert warning in load(versioned(**changes))


@pytest.mark.parametrize(
    ("card", "problem"),
    [
        (as_png(), "picture with no character card"),
        (as_png(chara=V1)[:45], "damaged PNG"),
        (as_png(chara=[V1, V1]), "a file of its own"),
        (versioned(description={"age": 3}), '"description": Input should be'),
        (versioned(first_mes="x" * 100_001), "at most 100,000 characters"),
        (versioned(character_book={"entries": [{"content": "A.", "lock": "no()"}]}), "not a lock"),
        (versioned(character_book={"entries": [7]}), "its book, entry 1: expected an object"),
        ({"spec": "chara_card_v2", "data": {"name": "Ulf"}}, "has no description"),
        ({"name": "left-pad", "version": "1.0.0", "description": "Pads."}, "JSON of another kind"),
        ({"scenario": "load test", "users": 40}, "JSON of another kind"),
        (b" " * 30_000_001, "larger than the limit"),
    ],
    ids=range(11),
)
def test_a_faulty_card_changes_nothing(load, npc, shell, card, problem):
    assert problem in load(card, through=shell.refusal)
    assert not (npc.db.persona or npc.db.greeting or texts())


def test_a_huge_picture_is_not_decoded(monkeypatch):
    monkeypatch.setattr(file_kinds, "MAX_PIXELS", 3)
    with pytest.raises(FileProblem, match="more than 3 pixels"):
        read_card(as_png(chara=V1), name="card")


@given(st.integers(0, len(as_png(chara=V1)) - 1), st.binary(max_size=3), st.booleans())
def test_a_damaged_picture_is_read_or_refused(position, noise, is_cut):
    whole = as_png(chara=V1)
    try:
        card = read_card(whole[:position] + noise + whole[position + 1 :] * (not is_cut), name="x")
    except FileProblem as problem:
        assert str(problem).startswith("x")
    else:
        assert card.persona == PERSONA
