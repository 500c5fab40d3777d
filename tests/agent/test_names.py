import random

import pytest

from tests.support.talk import ANA, BO, talk
from timmy_contrib.agent import names
from timmy_contrib.text.text import printable

PEOPLE = {"Bo": 1, "Bo Lee": 2, "Red": 3, "A. (the) Smith": 4}
RENAMED = {1: "Corvin", 2: "Lee", 3: "Scarlet", 4: "Al"}


@pytest.mark.parametrize(
    ("text", "said", "shown"),
    [
        ("Bo's boat is Bo Lee's.", "", "Corvin's boat is Lee's."),
        ("A. (the) Smith left.", "", "Al left."),
        ("Bob read Bo.py in src/Bo", "", "Bob read Bo.py in src/Bo"),
        ("Red serves the Red guild.", "I serve the red guild", "Scarlet serves the Red guild."),
        ('Bo: "call me Bo"', "Call me Bo", 'Corvin: "call me Bo"'),
    ],
)
def test_only_a_persons_name_follows_them(text, said, shown):
    assert names.render(names.link(text, PEOPLE, said=[said]), RENAMED) == shown


@pytest.mark.parametrize("seed", range(30))
def test_text_reads_the_same_while_nobody_is_renamed(seed):
    pieces = [*PEOPLE, " ", " ", ". ", "'s", "/", "1", "\\1", "马"]
    text = "".join(random.Random(seed).choices(pieces, k=20))
    linked = names.link(text, PEOPLE)
    assert names.render(linked, {pk: name for name, pk in PEOPLE.items()}) == text
    assert names.link(linked, PEOPLE) == linked


def test_a_sources_speaker_is_linked_by_the_name_that_they_had():
    lines = talk("Ana: I met him.", "Timmy: Good.")
    linked = names.in_entry("Ana told Timmy of Corvin", lines, {"Corvin": BO})
    assert names.linked_ids(linked) == {ANA, BO}
    assert names.render(linked, {ANA: "Anna"}) == "Anna told Timmy of someone"
    assert names.without_links(linked).split() == ["told", "Timmy", "of"]


def test_nobody_can_type_a_link():
    assert not names.linked_ids(printable(names.link("Bo", PEOPLE)))
