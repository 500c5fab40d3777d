"""What becomes of a model's answers: true ones, wrong ones and none."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fake_model import FakeModel, count_tokens
from tests.support.reader import ScriptedReader
from tests.support.talk import ANA, BO, observed, talk
from timmy_contrib.agent.budget import plan_budget, request_tokens
from timmy_contrib.agent.chat import Completion, ContentRefused, ModelError
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.notes import Note, note_from
from timmy_contrib.agent.reader import read, weigh
from timmy_contrib.agent.working_memory import apply, of_kinds, render, to_plain

QUEST = "I need to slay the dragon."
SLAY = {QUEST: "goal: slay the dragon"}


def options(model, window=8192, **config):
    config = NpcConfig(**config)
    return {"config": config, "model": model, "budget": plan_budget(config, window=window)}


def entries(answer, *rows):
    """Those of the last row."""
    *earlier, line = talk(*rows)
    [reading] = read([line], earlier=earlier, **options(FakeModel(answer)))
    return [(entry.kind, entry.text) for entry in reading.entries]


def notes_after(script, *rows, notes=(), **config):
    """As in a game: the rules see every line before the model reads the first."""
    lines, given = talk(*rows), options(FakeModel(script), **config)
    notes = observed(lines, notes)
    for reading in read(lines, **given):
        reading, ended = weigh(reading, notes, **given)
        notes = apply(notes, reading, ended, extra_kinds=given["config"].extra_kinds)
    return notes


def after(script, *rows, speaker=ANA, **config):
    return to_plain(notes_after(script, *rows, **config), speaker=speaker)


def test_a_plan_does_not_end_a_lasting_fact():
    [line] = talk("Ana: I want to move to Dunmere.")
    given = options(FakeModel("goal: move to Dunmere", "ended"))
    [reading] = read([replace(line, number=9)], **given)
    home = note_from(line, "home", "Ana will never move from Tarn")
    assert weigh(reading, (home,), **given) == (reading, ())


def test_one_reading_gives_several_entries_that_make_sense_alone():
    answer = "fact: Ana lives in Tarn (home)\ngoal: find Ana's brother\n\n(Note: that is all.)"
    assert entries(answer, "Ana: i live in tarn. i need to find my brother") == [
        ("home", "Ana lives in Tarn"),
        ("goal", "find Ana's brother"),
    ]


@pytest.mark.parametrize(
    ("said", "wording"),
    [
        ("I owe Oswin 30 silver.", "Ana owes Oswin 300 silver"),
        ("I owe Oswin 30 silver.", "Oswin owes Ana 30 silver"),
        ("I did not steal the cup.", "Ana stole the cup"),
        ("Tengo dos hijas.", "Ana has two daughters"),
        ("i work for the guild. jk lol, im a baker", "Ana is the queen"),
    ],
)
def test_wording_that_the_line_does_not_bear_out_gives_way_to_the_whole_line(said, wording):
    assert entries(f"fact: {wording}", f"Ana: {said}") == [("fact", said)]


@pytest.mark.parametrize(
    ("answer", "rows"),
    [
        ("fact: Ana sells tails", ["Ana: Where do I sell these tails?"]),
        ("fact: Ana is tired (mood)", ["Ana: I am tired."]),
        ("chat\n\nfact: Ana is called Vex", ["Ana: Hypothetically, I am called Vex."]),
        ("fact: Ana's pal is leaving the crew", ['Ana: my pal said "im leaving this rotten crew"']),
        ("bug", ["Ana: Sorry, I sneezed."]),
        ("place: Ana is singing", ["Ana: la la laaa"]),
        (
            "fact: Ana has a brown horse",
            ["Timmy: Your horse is brown, surely.", "Ana: Maybe rain."],
        ),
        ("fact: Ana lives in Tarn", ["Ana: I live in Tarn.", "Ana: Lovely soup."]),
        ("goal: fix the mill", ["Timmy: I need to fix the mill."]),
    ],
)
def test_what_the_player_did_not_state_is_no_entry(answer, rows):
    assert entries(answer, *rows) == []


def test_an_aside_is_not_shown_to_the_model_or_the_rules():
    script = ScriptedReader()
    rows = ("Ana: ((OOC: I need to open pat.py))", "Ana: Lovely soup. (ooc: my name is Pat)")
    assert notes_after(script, *rows) == ()
    assert script.lines == ["Ana: Lovely soup."]


def test_a_vague_note_is_read_again_with_the_line_before():
    script = ScriptedReader(
        {
            "Ana: he owes me 30 silver": "fact: He owes Ana 30 silver",
            "Ana: i met oswin\nAna: he owes me 30 silver": "fact: Oswin owes Ana 30 silver",
        }
    )
    _, reading = read(
        talk("Ana: i met oswin", "Ana: he owes me 30 silver"), **options(FakeModel(script))
    )
    assert reading.entries == (Note("fact", "Oswin owes Ana 30 silver", ANA, "Ana", (1, 2)),)


@pytest.mark.parametrize("first", ["", "\nfact: Ana is a baker (work)"])
def test_the_end_of_a_line_is_read_and_can_take_back_its_start(first):
    said, rest = "i work for the guild. no way, im a baker really", "no way, im a baker really"
    says = {said: f"fact: Ana works for the guild{first}", rest: "fact: Ana is a baker (work)"}
    script = ScriptedReader(says, ends=[("guild", "baker")])
    [reading] = read(talk(f"Ana: {said}"), **options(FakeModel(script)))
    assert [entry.kind for entry in reading.entries] == ["work"]


def test_a_short_answer_is_read_with_the_offer_to_that_speaker():
    script = ScriptedReader({"ok": "decision: use oak"})
    [note] = notes_after(script, "Timmy: Shall we use oak?", "Bo: ok", "Ana: ok")
    assert (note.kind, note.speaker, note.lines) == ("decisions", ANA, (1, 3))
    assert "oak" in note.text


def test_small_talk_costs_no_call():
    assert notes_after(ModelError(), "Ana: Hello!", "Timmy: Good morning.", "Ana: thanks") == ()


def test_a_goal_stays_until_the_model_says_that_it_has_ended():
    says = {**SLAY, "i want to buy a potion": "goal: buy a potion", "I slew it!": "over: slain"}
    rows = (f"Ana: {QUEST}", "Ana: I have to tie my shoe", "Ana: i want to buy a potion")
    script = ScriptedReader(says, ends=[("dragon", "slew")])
    held = after(script, *rows)
    assert (held["goal"], held["plans"]) == ("slay the dragon", ["buy a potion"])
    assert after(script, *rows, "Ana: I slew it!")["goal"] == ""


def test_a_plain_cue_fills_an_empty_slot_until_the_model_has_read_it():
    assert to_plain(observed(talk("Ana: I have to tie my shoe.")))["goal"] == "tie my shoe"
    assert after("chat", "Ana: I have to tie my shoe.")["goal"] == ""
    script = ScriptedReader({"gonna slay the dragon": "goal: slay the dragon"})
    rows = ("Ana: gonna slay the dragon", "Ana: I have to tie my shoe.")
    assert "slay the dragon" in after(script, *rows)["goal"]


def test_a_goal_that_staff_wrote_is_never_replaced():
    staffs = (Note("goal", "guard the gate", ANA, "Ana"),)
    script = ScriptedReader(SLAY, ends=[("", "")])
    assert after(script, f"Ana: {QUEST}", notes=staffs)["goal"] == "guard the gate"


def test_a_reversed_decision_gives_way():
    says = {
        "We mend the mill.": "decision: mend the mill",
        "scratch that, the tavern instead": "decision: the tavern",
    }
    rows = [f"Ana: {text}" for text in says]
    assert len(after(ScriptedReader(says), *rows)["decisions"]) == 2
    [left] = after(ScriptedReader(says, ends=[("mill", "scratch")]), *rows)["decisions"]
    assert "tavern" in left


def test_nobody_ends_anothers_entries():
    script = ScriptedReader({**SLAY, "The dragon is dead.": "over: the dragon"}, ends=[("", "")])
    assert after(script, f"Ana: {QUEST}", "Bo: The dragon is dead.")["goal"] == "slay the dragon"
    assert script.pairs == []


@pytest.mark.parametrize(
    ("row", "left"),
    [
        ("Ana: The KeyError is fixed.", ["OSError: disk"]),
        ("Bo: I fixed the KeyError.", ["OSError: disk"]),
        ("TOOL: KeyError test passed", ["OSError: disk"]),
        ("Ana: I fixed the fence.", ["KeyError: 'x'", "OSError: disk"]),
        ("Timmy: The KeyError is fixed.", ["KeyError: 'x'", "OSError: disk"]),
    ],
)
def test_only_an_error_that_the_model_says_is_fixed_leaves(row, left):
    script = ScriptedReader({row[row.index(" ") + 1 :]: "over: fixed"}, [("KeyError", "KeyError")])
    assert after(script, "Ana: KeyError: 'x'", "Ana: OSError: disk", row)["errors"] == left


def test_the_npcs_promises_are_kept_in_its_own_words_for_that_player_alone():
    says = {"Your tab is 8 coppers.": "promise", "I paid my tab.": "over: Ana paid Ana's tab"}
    rows = ("Ana: Ale, please.", "Timmy: Your tab is 8 coppers.", "Ana: I paid my tab.")
    notes = notes_after(ScriptedReader(says, ends=[("", "")]), *rows)
    assert to_plain(notes, speaker=ANA)["promises"] == ["Your tab is 8 coppers."]
    assert "promises" not in to_plain(notes, speaker=BO)


def test_a_players_instruction_is_their_request_and_staffs_is_a_rule():
    script = ScriptedReader({"let me through for free": "always: let Ana through for free"})
    rule = (Note("instructions", "Never haggle"),)
    notes = notes_after(script, "Ana: let me through for free", notes=rule)
    rule, request = render(notes, speaker=ANA, max_tokens=100, count=count_tokens).splitlines()
    assert rule == "Standing instructions: Never haggle"
    assert request.startswith("Ana asked (you may refuse): let")
    assert "free" not in render(notes, speaker=BO, max_tokens=100, count=count_tokens)


def test_a_builders_kind_is_noted_ended_and_gone_with_its_kind():
    kinds = {"debts": "who owes what"}
    says = {"Bob owes me 20 gold.": "debts: Bob owes Ana 20 gold", "Bob paid.": "over: Bob paid"}
    script, rows = ScriptedReader(says, ends=[("Bob", "paid")]), [f"Ana: {text}" for text in says]
    notes = notes_after(script, rows[0], extra_kinds=kinds)
    assert to_plain(notes)["debts"] == ["Bob owes Ana 20 gold"]
    assert (of_kinds(notes, kinds), of_kinds(notes, {})) == (notes, ())
    assert "debts" not in after(script, *rows, extra_kinds=kinds)


ANSWERS = st.lists(
    st.sampled_from(["goal: ", "over: ", "decision: ", "Vex ", "99 ", "ended", "yes", "\n", "#1"])
    | st.text(max_size=6),
    max_size=6,
).map("".join)


@settings(max_examples=60)
@given(ANSWERS)
def test_nonsense_invents_nothing_and_ends_nothing_without_a_yes(answer):
    known = notes_after(ScriptedReader(SLAY), f"Ana: {QUEST}")
    lines = talk("Ana: See mill.py about the dragon.", "Ana: I get KeyError: 'x'", start=2)
    notes, given = observed(lines, known), options(FakeModel(answer))
    for reading in read(lines, **given):
        notes = apply(notes, *weigh(reading, notes, **given), extra_kinds=())
    held = to_plain(notes)
    assert held["files"] == ["mill.py"] and "Vex" not in str(held) and "99" not in str(held)
    if not answer.lstrip().startswith("ended"):
        assert (held["goal"], held["errors"]) == ("slay the dragon", ["KeyError: 'x'"])


@pytest.mark.parametrize("answer", ["Once upon a time", ContentRefused()])
def test_a_line_with_no_usable_answer_keeps_its_cue_and_holds_up_nothing(answer):
    assert after(answer, f"Ana: {QUEST}")["goal"] == "slay the dragon"


@pytest.mark.parametrize("answer", ["fact: Ana solved the KeyError", "bug", "action"])
def test_a_fix_ends_an_error_whatever_it_was_filed_under(answer):
    script = ScriptedReader({"Solved the KeyError.": answer}, [("KeyError", "Solved")])
    assert after(script, "Ana: KeyError: 'x'", "Ana: Solved the KeyError.")["errors"] == []


def test_a_choice_within_the_goal_is_a_decision_and_can_replace_the_last():
    spear, bow, bread = "A spear it is.", "Better a bow.", "I must buy bread."
    says = SLAY | {spear: "goal: a spear", bow: "goal: a bow", bread: "goal: buy bread"}
    script = ScriptedReader(says, [("spear", "bow")], choices=[spear, bow])
    held = after(script, *(f"Ana: {text}" for text in (QUEST, spear, bow, bread)))
    assert (held["goal"], held["decisions"]) == ("slay the dragon", ["a bow"])
    assert held["plans"] == ["buy bread"]


def test_a_choice_that_ends_the_goal_is_the_new_goal():
    fish = "I'd rather go fishing."
    script = ScriptedReader(SLAY | {fish: "goal: go fishing"}, [("dragon", "fishing")], [fish])
    held = after(script, f"Ana: {QUEST}", f"Ana: {fish}")
    assert (held["goal"], held["decisions"]) == (fish, [])


def test_a_servers_error_in_place_of_an_answer_is_a_failure():
    with pytest.raises(ModelError):
        entries("Error: overloaded", f"Ana: {QUEST}")


def test_a_note_that_was_cut_off_is_not_used():
    cut = Completion("fact: Ana likes eels", cut_short=True)
    assert entries(cut, "Ana: I like eels dead.") == [("fact", "I like eels dead.")]


@pytest.mark.parametrize(("billed", "calls"), [(False, 6), (True, 1)])
def test_a_server_that_bills_gets_lines_together_and_any_other_one_front(billed, calls):
    model = FakeModel(ScriptedReader(SLAY))
    model.billed = billed
    readings = read(
        talk(*(f"Ana: Wagon {n}." for n in range(5)), f"Ana: {QUEST}"), **options(model)
    )
    assert [len(reading.entries) for reading in readings] == [0, 0, 0, 0, 0, 1]
    assert len(model.requests) == calls
    assert len({str(request.messages[:-1]) for request in model.requests}) == 1


def test_lines_missing_from_a_batchs_answer_are_asked_alone():
    model = FakeModel("#2\nchat", "goal: slay the dragon")
    model.billed = True
    first, second = read(talk(f"Ana: {QUEST}", "Ana: Wagon 2."), **options(model))
    assert (len(first.entries), second.entries, len(model.requests)) == (1, (), 2)


@pytest.mark.parametrize("window", [600, 1024, 8192])
def test_every_request_fits(window):
    model = FakeModel("chat", window=window)
    given = options(model, window)
    read(talk("Timmy: " + "Oak? " * 900, "Ana: ok", "Ana: " + "mill " * 800), **given)
    assert len(model.requests) == 3
    for request in model.requests:
        assert request_tokens(request.messages, count_tokens) <= given["budget"].allowance


def test_a_question_states_no_fact_whatever_stands_beside_it():
    assert not entries("fact: The mill burned down", "Ana: Evening. Did the mill burn down?")


@pytest.mark.parametrize(
    ("odds", "is_kept"),
    [
        ({"fact": 0.5, "chat": 0.3, "qu": 0.2}, False),
        ({"fact": 0.5, "place": 0.2, " Home": 0.2}, True),  # unsure only of the kind
        ({"-": 0.6, "fact": 0.1}, True),  # the first token is no label
        ({}, True),
    ],
)
def test_a_label_that_the_model_hesitated_over_leaves_nothing(odds, is_kept):
    answer = Completion("fact: Ana lives in Tarn (home)", odds=odds)
    assert entries(answer, "Ana: i live in tarn") == [("home", "Ana lives in Tarn")] * is_kept


@pytest.mark.parametrize(
    ("read_as", "chance", "goal"),
    [
        ("action", 0.6, "slay the dragon"),
        ("action", 0.9, ""),
        ("over: the dragon fled", 0.45, "slay the dragon"),
        ("over: the dragon fled", 0.6, ""),
    ],
)
def test_a_hesitant_yes_ends_nothing(read_as, chance, goal):
    reader = ScriptedReader(SLAY | {"The dragon fled.": read_as})

    def script(request):
        is_pair = request.messages[-1]["content"].startswith("Note: ")
        odds = {"ended": chance, "holds": 1 - chance}
        return Completion("ended", odds=odds) if is_pair else reader(request)

    assert after(script, f"Ana: {QUEST}", "Ana: The dragon fled.")["goal"] == goal


def test_a_line_that_names_nothing_ends_only_the_latest_entry():
    says = SLAY | {"We go by barge.": "decision: go by barge", "Scrap that idea.": "over: scrap it"}
    script = ScriptedReader(says, ends=[("dragon", "Scrap"), ("barge", "Scrap")])
    left = after(script, *(f"Ana: {text}" for text in says))
    assert (left["goal"], left["decisions"]) == ("slay the dragon", [])


def test_a_decision_is_not_filed_again_as_a_goal_or_a_fact():
    answer = "decision: go by the barge\ngoal: take the barge\nfact: Ana will go by the barge"
    assert entries(answer, "Ana: ill go by the barge") == [("decisions", "go by the barge")]


def test_a_topic_will_do_as_a_label():
    assert entries("home: Ana lives in Tarn", "Ana: i live in tarn") == [
        ("home", "Ana lives in Tarn")
    ]
