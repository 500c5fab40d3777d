import random

import pytest

from tests.support.fake_model import FakeModel
from tests.support.talk import talk
from timmy_contrib.agent import edits
from timmy_contrib.agent.budget import plan_budget
from timmy_contrib.agent.config import NpcConfig
from timmy_contrib.agent.context_compressor import compress
from timmy_contrib.agent.notes import Note
from timmy_contrib.agent.summary.sections import write

SENTENCES = ("{} came.", 'Ana: "Stop. {}"', "Is {} here?", "{}来了。", 'She said "go" to {}.')
SAID = ("I owe Mr. Pike {} gold.", "Stop. Crate {} fell!", "See app/{}.py, please.", "我有{}匹马。")


def texts(summary, **options):
    return [each.text for each in edits.sentences_in(summary, **options)]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "no full stop",
        "One. Two!\nThree?\n\nFour.",
        "Rules:\n- Be kind.\n- Be brief. Always.\n1. First",
        "Mr. Pike owes 1.5 gold.",
        "公爵不在。门要关好。",
        "The duke is away.\n\nProgress: Ana came. Bo left.\nFiles: a.py, b.py",
        'Critical context:\n- Ana: "I am a thief. jk, a baker"\n- The mill is dry.',
    ],
)
def test_staffs_text_is_written_back_as_it_was(text):
    assert write(edits.sentences_in(text)) == text


@pytest.mark.parametrize("seed", range(30))
def test_no_sentence_is_lost_or_doubled(seed):
    dice, text, wanted = random.Random(seed), "", []
    for step in range(12):
        wanted.append(dice.choice(SENTENCES).format(f"word{step}"))
        gaps = ["\n", "\n\n", "\n- ", "" if text.endswith("。") else " "]
        text += (dice.choice(gaps) if text else "") + wanted[-1]
    assert texts(text) == wanted
    assert write(edits.sentences_in(text)) == text


@pytest.mark.parametrize("seed", range(20))
def test_a_compressions_summary_is_read_as_the_sentences_that_it_has(seed):
    dice = random.Random(seed)
    lines = talk(
        *(f"{dice.choice(['Ana', 'Bo'])}: {dice.choice(SAID).format(n)}" for n in range(6))
    )
    notes = tuple(
        Note(kind, text, 1, "Ana", (1,))
        for kind, text in [("goal", "mend it. Soon"), ("files", "a.py"), ("files", "my b.py")]
        if dice.random() < 0.7
    )
    budget = plan_budget(NpcConfig(), window=8192)
    made = compress((), lines, notes, model=FakeModel("Ana owes Mr. Pike gold."), budget=budget)
    assert made.sentences
    assert write(edits.sentences_in(made.summary)) == made.summary
    known = {each.text for each in made.sentences}
    assert set(edits.sentences_in(made.summary, known=known)) == set(made.sentences)


def test_a_known_text_stays_whole_and_what_is_added_to_it_stands_apart():
    known = {"Mr. Pike met Mr. Dunn."}
    assert texts("Progress: Mr. Pike met Mr. Dunn. Bo left.", known=known) == [*known, "Bo left."]


def test_a_rewording_is_told_from_a_new_sentence():
    removed = ["Ana sold 7 goats.", "The mill is dry."]
    added = ["Bo is banned.", "Ana sold 8 goats."]
    assert edits.rewordings(removed, added) == {"Ana sold 8 goats.": ["Ana sold 7 goats."]}


def test_a_rewording_may_join_or_split_sentences():
    both, parts = "Ana sold goats and Bo bought hay.", ["Ana sold goats.", "Bo bought hay."]
    assert edits.rewordings(parts, [both]) == {both: parts}
    assert edits.rewordings([both], parts) == {part: [both] for part in parts}
