import random
from dataclasses import replace

import pytest

from tests.support.talk import ANA, BO, talk
from timmy_contrib.agent import echoes
from timmy_contrib.agent.echoes import Source, content_words

NAMES = {ANA: "Ana", BO: "Bo"}
ANAS = Source("I live in Duskhollow.", line=1, speaker=ANA)


def repeated(reply, *sources, asked="Any news?", background=""):
    question = Source(asked, line=9, speaker=BO)
    found = echoes.repeated(reply, sources, asked=question, names=NAMES, background=background)
    return [source.line for source in found]


def links(*rows):
    lines = [replace(line, id=line.number) for line in talk(*rows)]
    return {(reply.id, source.line) for reply, source in echoes.in_transcript(lines)}


def test_a_reply_echoes_only_what_it_repeats():
    assert repeated("She is from Duskhollow.", ANAS) == [1]
    assert repeated("Thanks, Ana. Hello!", Source("Hello, thanks. I am Ana.", 1, None, ANA)) == []


def test_a_word_is_put_down_to_the_asker_before_anyone_else():
    bos = Source("I left Duskhollow.", line=2, speaker=BO)
    assert repeated("Duskhollow is far.", ANAS, bos, asked="Where is Duskhollow?") == [9]
    assert repeated("Duskhollow is far.", ANAS, bos) == [2]


def test_builders_words_cover_a_reply_unless_the_exchange_names_the_teller():
    lore = {"background": "Duskhollow is a village."}
    assert repeated("Try Duskhollow.", ANAS, **lore) == []
    assert repeated("Try Duskhollow.", ANAS, asked="Where is Ana?", **lore) == [1]
    assert repeated("Ana is in Duskhollow.", ANAS, **lore) == [1]


def test_words_that_come_through_an_earlier_reply_are_traced_to_their_teller():
    filler = ["Bo: hm"] * (echoes.UNPROMPTED_LINES - 2)
    rows = ("Ana: I live in Duskhollow.", "Bo: hm", "Timmy: Duskhollow!", *filler)
    last = len(rows) + 1
    assert links(*rows, "Timmy: Duskhollow, then.") == {(3, 1), (last, 3), (last, 1)}


def test_a_retelling_is_traced_when_it_is_repeated_and_a_turn_of_phrase_is_not():
    told, again = "Ana: My horse is lame.", ("Bo: What was that?", "Timmy: A limping steed.")
    assert (5, 1) in links(told, "Bo: What does Ana ride?", "Timmy: A limping steed.", *again)
    assert (4, 1) not in links(told, "Timmy: A horse! Safe roads.", "Bo: Bye", "Timmy: Safe roads.")


def test_what_gives_an_old_text_away():
    assert echoes.lost_words("the Red guild", "the Blue guild") == content_words("Red")
    assert echoes.lost_words("Red guild", "not the Red guild") == content_words("Red guild")


@pytest.mark.parametrize("seed", range(30))
def test_each_repeated_word_is_put_down_to_a_source_that_has_it(seed):
    dice = random.Random(seed)

    def text():
        return " ".join(dice.sample(["mill", "goat", "barley", "ferry", "anvil", "eel", "oak"], 2))

    sources = [Source(text(), n, speaker=dice.choice([ANA, BO, None])) for n in range(4)]
    sources.append(Source(text(), 4, by_npc=True))
    reply = f"{text()} {text()}"
    found = echoes.repeated(reply, sources, asked=sources[0], names=NAMES)
    assert all(words and words <= content_words(each.text) for each, words in found.items())
    told = content_words(" ".join(each.text for each in sources))
    assert set().union(*found.values()) == content_words(reply) & told


HOARD = Source("The treasure lies under the oak.", line=2, speaker=ANA)


def retold(reply, *sources, asked="Where is the treasure?", background=""):
    question = Source(asked, line=9, speaker=BO)
    found = echoes.retold(reply, sources, asked=question, names=NAMES, background=background)
    return [source.line for source in found]


def test_a_retelling_rests_on_what_is_closest_to_the_question():
    again = Source("Where is the treasure?", line=3, speaker=ANA)
    assert retold("Dig beneath a tree.", ANAS, HOARD, again) == [2]
    assert retold("Dig beneath a tree.", ANAS, HOARD, asked="Where is the ferry?") == []
    assert retold("Dig beneath a tree.", HOARD, background="The treasure is in the roots.") == []
    assert retold("Duskhollow.", ANAS, HOARD) == []


def test_a_retelling_rests_on_the_words_of_whom_it_is_about():
    assert retold("A gloomy vale.", ANAS, HOARD, asked="Where does Ana live?") == [1]
    assert retold("Ana hails from a gloomy vale.", ANAS, asked="Any news?") == [1]


def test_one_new_word_about_a_player_is_enough():
    lore = {"background": "The stable keeps oats and straw."}
    assert retold("Ana keeps oats for a limper.", ANAS, asked="Any news?", **lore) == [1]
    assert retold("The stable keeps oats for a limper.", ANAS, asked="Any news?", **lore) == []
    assert retold("Ana said the stable keeps oats.", ANAS, asked="Any news?", **lore) == []


def test_a_retelling_rests_on_each_player_that_it_names_even_if_they_only_asked():
    cys = Source("Is there a cure for gout?", line=3, speaker=99)
    question, names = Source("Where do Ana and Cy live?", 9, speaker=BO), NAMES | {99: "Cy"}
    found = echoes.retold("A gloomy vale, sore toes.", [ANAS, cys], asked=question, names=names)
    assert found == [ANAS, cys]


@pytest.mark.parametrize(
    ("first", "public", "linked"),
    [
        ("Bo: hm", [1], [2]),
        ("Bo: hm", [], []),  # It was whispered, or said in private.
        ("Bo: Duskhollow is near.", [1], []),
        ("Timmy: Duskhollow is near.", [1], []),
    ],
)
def test_a_word_that_only_one_player_brought_is_traced_from_afar(first, public, linked):
    *told, reply = talk(first, "Ana: I live in Duskhollow.", "Timmy: Try Duskhollow.")
    lines = [replace(line, id=line.number, conversation=1) for line in told]
    lines.append(replace(reply, id=3, conversation=2))
    assert [source.line for _, source in echoes.from_afar(lines, public)] == linked
