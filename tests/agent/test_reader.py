"""What becomes of a model's answers: true ones, wrong ones and none."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.fake_model import FakeModel, count_tokens
from tests.support.reader import ScriptedReader
from tests.support.talk import ANA, BO, observed, talk
from timmy_contrib.agent.asking import Asker
from timmy_contrib.agent.budget import plan_budget, request_tokens
from timmy_contrib.agent.chat import Completion, ContentRefused, ModelError
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.notes import Note
from timmy_contrib.agent.reader.endings import ended_by, with_successor
from timmy_contrib.agent.reader.reading import Reading, read
from timmy_contrib.agent.wording import DEFAULT_WORDING as WORDS
from timmy_contrib.agent.working_memory import apply, of_kinds, render, to_plain

QUEST = "I need to slay the dragon."
SLAY = {QUEST: "goal: slay the dragon"}


def options(model, window=8192, **config):
    config = NpcConfig(**config)
    return {"config": config, "asker": Asker(model, plan_budget(config, window=window))}


def entries(answer, *rows, false=()):
    """Those of the last row. `answer` is its notes, or a script."""
    *earlier, line = talk(*rows)
    script = ScriptedReader({line.text: answer}, false=false) if isinstance(answer, str) else answer
    [reading] = read([line], earlier=earlier, **options(FakeModel(script)))
    return [(entry.kind, entry.text) for entry in reading.entries]


def notes_after(script, *rows, notes=(), start=1, **config):
    """As in a game: the rules see every line before the model reads the first."""
    lines, given = talk(*rows, start=start), options(FakeModel(script), **config)
    notes = observed(lines, notes)
    for reading in read(lines, **given):
        ended = ended_by(reading, notes, asker=given["asker"], words=WORDS)
        notes = apply(notes, reading, ended, extra_kinds=given["config"].extra_kinds)
    return notes


def answering(instruction, answer, otherwise):
    """One of the questions gets `answer`."""

    def script(request):
        is_asked = request.messages[0]["content"] == instruction
        return answer if is_asked else otherwise(request)

    return script


def after(script, *rows, speaker=ANA, **config):
    return to_plain(notes_after(script, *rows, **config), speaker=speaker)


def test_a_plan_does_not_end_a_lasting_fact():
    move = "I want to move to Dunmere."
    home = Note("home", "Ana will never move from Tarn", ANA, "Ana", (1,))
    script = ScriptedReader({move: "goal: move to Dunmere"}, ends=[("", "")])
    assert home in notes_after(script, f"Ana: {move}", notes=(home,), start=9)


def test_one_reading_gives_several_entries_that_make_sense_alone():
    answer = "fact: Ana lives in Tarn (home)\ngoal: find Ana's brother\n\n(Note: that is all.)"
    assert entries(answer, "Ana: i live in tarn. i need to find my brother") == [
        ("home", "Ana lives in Tarn"),
        ("goal", "find Ana's brother"),
    ]


@pytest.mark.parametrize(
    ("said", "wording", "false"),
    [
        ("I owe Oswin 30 silver.", "Ana owes Oswin 300 silver", ()),  # Code sees to these two.
        ("I owe him 30 silver.", "Ana owes Oswin 30 silver", ()),
        ("I killed the king in my dreams", "Ana killed the king", ["killed"]),
        ("I am a former soldier", "Ana is a soldier", ["soldier"]),
        ("i work for the guild. jk lol, im a baker", "Ana is the queen", ["queen"]),
    ],
)
def test_wording_that_the_line_does_not_bear_out_gives_way_to_the_whole_line(said, wording, false):
    assert entries(f"fact: {wording}", f"Ana: {said}", false=false) == [("fact", said)]


def test_a_free_paraphrase_passes():
    wording = "Ana earns a living by curing hides"
    assert entries(f"fact: {wording} (work)", "Ana: im a tanner") == [("work", wording)]


@pytest.mark.parametrize(
    ("second", "kept"),
    [
        ("Ana lives in Reedby", ("fact", "im a tanner, just in from Reedby")),
        ("Ana lives alone", ("work", "Ana is a tanner")),
    ],
)
def test_each_thing_is_kept_once(second, kept):
    answer = f"fact: Ana is a tanner (work)\nfact: {second} (home)"
    assert entries(answer, "Ana: im a tanner, just in from Reedby", false=["lives"]) == [kept]


@pytest.mark.parametrize(
    ("answer", "rows"),
    [
        ("fact: Ana sells tails", ["Ana: Where do I sell these tails?"]),
        ("fact: Ana has a brown horse", ["Timmy: Your horse is brown, surely.", "Ana: Maybe."]),
        ("goal: hear the news", ["Ana: any news from the road?"]),
        ("goal: fix the mill", ["Timmy: I need to fix the mill."]),
        ("chat", ["Ana: Two torches?", "Timmy: Two torches, that'll be 4 coins."]),
    ],
)
def test_what_the_player_did_not_state_is_no_entry(answer, rows):
    assert entries(answer, *rows, false=["Ana"]) == []


def test_chatter_costs_one_call_for_one_token_and_the_answer_to_it_none():
    model = FakeModel(Completion("chat", cut_short=True, odds={"chat": 0.9}))
    read(talk("Ana: Lovely soup.", "Timmy: It is made of leeks."), **options(model))
    assert [request.max_tokens for request in model.requests] == [1]


def test_an_aside_is_not_shown_to_the_model_or_the_rules():
    script = ScriptedReader()
    rows = ("Ana: ((OOC: I need to open pat.py))", "Ana: Lovely soup. (ooc: my name is Pat)")
    assert notes_after(script, *rows) == ()
    assert script.lines == ['Ana says: "Lovely soup."\nKind of line?']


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


def test_only_the_model_sets_a_goal():
    assert observed(talk("Ana: I have to go now, bye.")) == ()


def test_a_goal_that_staff_reworded_can_be_ended_by_its_player():
    reworded = Note("goal", "slay the wyrm", ANA, "Ana", (1,), reworded=True)
    script = ScriptedReader({"I slew it!": "over"}, ends=[("wyrm", "slew")])
    assert notes_after(script, "Ana: I slew it!", notes=(reworded,), start=2) == ()


def test_what_an_event_left_comes_first_and_only_the_game_ends_it():
    says = {"Ana owes 9 gold.": "debts: Ana owes 9 gold", "I paid the gold.": "over"}
    says |= {f"Bo owes me {n} eels.": f"debts: Bo owes Ana {n} eels" for n in range(12)}
    script, kinds = ScriptedReader(says, [("gold", "paid")]), {"debts": "who owes what"}
    rows = ["EVENT: Ana owes 9 gold.", *(f"Ana: {text}" for text in list(says)[1:])]
    notes = notes_after(script, *rows, extra_kinds=kinds)
    assert render(notes, speaker=ANA, max_tokens=8, count=count_tokens) == "Debts: Ana owes 9 gold"
    assert "gold" not in str(after(script, *rows, "EVENT: Ana paid 9 gold.", extra_kinds=kinds))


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
    says = {"I will mend it by dusk.": "promise", "You did mend it.": "over"}
    rows = ("Ana: Can you fix it?", "Timmy: I will mend it by dusk.", "Ana: You did mend it.")
    notes = notes_after(ScriptedReader(says, ends=[("", "")]), *rows)
    assert to_plain(notes, speaker=ANA)["promises"] == ["I will mend it by dusk."]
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
    st.sampled_from(["goal: ", "over: ", "decision: ", "Vex ", "99 ", "no", "yes", "\n", "#1"])
    | st.text(max_size=6),
    max_size=6,
).map("".join)


@settings(max_examples=60)
@given(ANSWERS)
def test_nonsense_invents_nothing_and_ends_nothing(answer):
    known = notes_after(ScriptedReader(SLAY), f"Ana: {QUEST}")
    rows = ("Ana: See mill.py about the dragon.", "Ana: I get KeyError: 'x'")
    notes = notes_after(answer, *rows, notes=known, start=2)
    held = to_plain(notes)
    assert held["files"] == ["mill.py"] and "Vex" not in str(held) and "99" not in str(held)
    assert (held["goal"], held["errors"]) == ("slay the dragon", ["KeyError: 'x'"])


@pytest.mark.parametrize("answer", ["Once upon a time", ContentRefused()])
def test_a_line_with_no_usable_answer_leaves_nothing(answer):
    assert notes_after(answer, f"Ana: {QUEST}") == ()


@pytest.mark.parametrize("answer", ["fact: Ana solved the KeyError", "over", "scene"])
def test_a_fix_ends_an_error_whatever_it_was_filed_under(answer):
    script = ScriptedReader({"Solved the KeyError.": answer}, [("KeyError", "Solved")])
    assert after(script, "Ana: KeyError: 'x'", "Ana: Solved the KeyError.")["errors"] == []


def test_a_servers_error_in_place_of_an_answer_is_a_failure():
    with pytest.raises(ModelError):
        notes_after("Error: overloaded", f"Ana: {QUEST}")


def test_a_note_that_was_cut_off_is_not_used():
    cut = Completion("biography: Ana likes eels", cut_short=True)
    assert entries(lambda request: cut, "Ana: I like eels dead.") == [("fact", "I like eels dead.")]


@pytest.mark.parametrize(("billed", "calls"), [(False, 6), (True, 1)])
def test_a_server_that_bills_gets_lines_together_and_any_other_one_front(billed, calls):
    model = FakeModel(ScriptedReader(), billed=billed)
    read(talk(*(f"Ana: Wagon {n}." for n in range(6))), **options(model))
    assert len(model.requests) == calls
    assert len({str(request.messages[:-1]) for request in model.requests}) == 1


@pytest.mark.parametrize("window", [600, 1024, 8192])
def test_every_request_fits(window):
    long = ("mill " * 800).strip()
    model = FakeModel(ScriptedReader({"ok": "decision: use oak"}), window=window)
    given = options(model, window)
    read(talk("Timmy: " + "Oak? " * 900, "Ana: ok", f"Ana: {long}"), **given)
    assert len(model.requests) >= 4
    for request in model.requests:
        assert request_tokens(request.messages, count_tokens) <= given["asker"].budget.allowance


@pytest.mark.parametrize(
    ("odds", "is_true", "kept"),
    [
        ({"biography": 0.4, "chat": 0.4, "sc": 0.2}, True, []),
        ({"biography": 0.4, "quest": 0.3, "chat": 0.3}, True, ["Ana lives in Tarn"]),
        ({"always": 0.6, "biography": 0.3, "chat": 0.1}, True, ["Ana lives in Tarn"]),
        ({"biography": 0.6, "chat": 0.4}, False, []),
        ({"home": 0.6, "biography": 0.3, "chat": 0.1}, False, ["i live in tarn"]),  # no choice
    ],
)
def test_a_likely_label_needs_a_true_wording_and_only_a_sure_one_quotes(odds, is_true, kept):
    says = {"i live in tarn": "fact: Ana lives in Tarn (home)"}
    reader = ScriptedReader(says, false=[] if is_true else ["Tarn"])

    def script(request):
        if '"scene"' not in request.grammar:
            return reader(request)
        return Completion(max(odds.keys() - {"home"}, key=odds.get), cut_short=True, odds=odds)

    assert [text for _, text in entries(script, "Ana: i live in tarn")] == kept


def test_a_line_that_overturns_a_fact_takes_its_place():
    sister = Note("family", "Isolde is Ana's sister", ANA, "Ana", (1,))
    [line] = talk("Ana: isolde is my cousin not my sister", start=9)
    reading = with_successor(Reading(line, label="scene"), (sister,))
    assert [(each.kind, each.text) for each in reading.entries] == [("family", line.text)]


@pytest.mark.parametrize(("chance", "goal"), [(0.8, "slay the dragon"), (0.99, "")])
def test_a_hesitant_model_ends_nothing(chance, goal):
    reader = ScriptedReader(SLAY | {"The dragon fled.": "over"})
    answer = Completion("no", odds={"no": chance, "unknown": 1 - chance})
    script = answering(WORDS.reader_of_changes, answer, reader)
    assert after(script, f"Ana: {QUEST}", "Ana: The dragon fled.")["goal"] == goal


def test_a_row_that_pads_the_answer_is_dropped():
    answer = "fact: Ana lives in Tarn (home)\ngoal: find a better house"
    assert entries(answer, "Ana: i live in tarn") == [("home", "Ana lives in Tarn")]


def test_a_decision_is_not_filed_again_as_a_goal():
    answer = "decision: go by the barge\ngoal: take the barge"
    assert entries(answer, "Ana: ill go by the barge") == [("decisions", "go by the barge")]


def test_a_line_that_names_nothing_ends_only_the_latest_entry():
    says = SLAY | {"We go by barge.": "decision: go by barge", "Scrap that idea.": "over: scrap it"}
    script = ScriptedReader(says, ends=[("dragon", "Scrap"), ("barge", "Scrap")])
    left = after(script, *(f"Ana: {text}" for text in says))
    assert (left["goal"], left["decisions"]) == ("slay the dragon", [])


ORDER = Note("goal", "get a rope", ANA, "Ana", (1,))


def ended_by_a_sale(*notes, chooses_actions=True):
    model = FakeModel(ScriptedReader(ends=[("KeyError", "KeyError")]))
    model.chooses_actions = chooses_actions
    [line] = talk("TOOL: Sold, with no KeyError.", start=2)
    line = replace(line, speaker=ANA, tool="sell", arguments='{"item": "rope", "count": 1}')
    return ended_by(Reading(line, label="done"), notes, asker=options(model)["asker"], words=WORDS)


def test_a_call_ends_its_order_and_the_error_that_it_shows_fixed():
    error = Note("errors", "KeyError: 'x'", ANA, "Ana", (1,))
    assert set(ended_by_a_sale(ORDER, error)) == {ORDER, error}


@pytest.mark.parametrize(
    "goal", [replace(ORDER, text="find the Count's lost item"), replace(ORDER, lines=())]
)
def test_a_call_ends_no_goal_by_its_parameters_names_nor_one_that_staff_wrote(goal):
    assert ended_by_a_sale(goal) == ()


def test_the_first_step_of_a_task_does_not_end_its_goal():
    assert ended_by_a_sale(ORDER, chooses_actions=False) == ()


def test_a_what_if_leaves_the_goal_to_the_real_quest():
    held = after(ScriptedReader(SLAY), "Ana: what if i had to steal the crown", f"Ana: {QUEST}")
    assert held["goal"] == "slay the dragon" and "crown" not in str(held)
