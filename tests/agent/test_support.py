"""Pairs of what was said and what a model made of it. The labels are a model's."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.talk import talk
from timmy_contrib.agent.support import invented, sources
from timmy_contrib.text.asides import in_character

# Lines, then sentences that they bear out (+) and that they do not (-).
PAIRS = Path(__file__).with_name("retellings.txt").read_text(encoding="utf-8")


def pairs(sign):
    for block in PAIRS.strip().split("\n\n"):
        said, *rows = block.splitlines()
        lines = talk(*said.split(" / "))
        for row in rows:
            if row[0] == sign:
                yield from ((lines, sentence) for sentence in row[2:].split(" | "))


def test_a_true_paraphrase_passes():
    assert [sentence for lines, sentence in pairs("+") if not sources(sentence, lines)] == []


def test_a_false_one_is_refused():
    assert [sentence for lines, sentence in pairs("-") if sources(sentence, lines)] == []


def test_what_was_invented_is_named():
    assert invented("Ana owes 400 gold.", talk("Ana: i owe 40 gold")) == {"400"}


def test_the_sources_are_the_lines_retold():
    lines = talk("Ana: i owe 40 gold", "Bo: the roof leaks", "Ana: my mule is lame")
    assert sources("Ana owes 40 gold and her mule is lame.", lines) == [lines[0], lines[2]]


VERBS = [("pay", "paid"), ("send", "sent"), ("lend", "lent"), ("toss", "tossed")]
# How it is said, and how it is retold.
MOODS = [
    ("{who} {did} {whom} {what}", "{who} {did} {whom} {what}"),
    ("{who} didnt {do} {whom} {what}", "{who} did not {do} {whom} {what}"),
    ("{who} will {do} {whom} {what}", "{who} will {do} {whom} {what}"),
    ("{who} wont {do} {whom} {what}", "{who} will not {do} {whom} {what}"),
    ("maybe {who} {did} {whom} {what}", "Perhaps {who} {did} {whom} {what}"),
    ("did {who} {do} {whom} {what}?", "Ana asked whether {who} {did} {whom} {what}"),
]
SCENES = st.tuples(
    st.sampled_from(MOODS),
    st.permutations(["Ana", "Timmy", "Oswin"]).map(lambda people: tuple(people[:2])),
    st.sampled_from(VERBS),
    st.sampled_from(["30 silver", "12 silver", "30 eels", "the lamp"]),
)


def worded(scene, *, retold):
    mood, (who, whom), (do, did), what = scene
    if not retold:
        who = {"Ana": "i", "Timmy": "you"}.get(who, who.lower())
        whom = {"Ana": "me", "Timmy": "you"}.get(whom, whom.lower())
    return mood[retold].format(who=who, whom=whom, do=do, did=did, what=what)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(SCENES, SCENES, st.integers(0, 3), st.sampled_from(["", "oh btw ", "nice day. "]))
def test_a_scene_passes_and_no_change_to_it_does(scene, other, changed, opening):
    lines = talk("Timmy: Welcome.", f"Ana: {opening}{worded(scene, retold=False)}")
    lie = (*scene[:changed], other[changed], *scene[changed + 1 :])
    assert sources(worded(scene, retold=True), lines)
    assert bool(sources(worded(lie, retold=True), lines)) == (lie == scene)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text("ai's no,.?\"我 by", max_size=30), st.text(max_size=30))
def test_any_text_gets_an_answer_and_an_invented_name_never_passes(said, more):
    lines = talk(f"Timmy: {more}", f"Ana: {said}")
    sources(said, lines)
    assert not sources(f"Zorblax {said}", lines)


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
