from datetime import UTC, datetime, timedelta

import pytest

from timmy_contrib.agent.lines import Line, Role
from timmy_contrib.agent.sittings import LONGEST_SITTING_LINES, digests, ended_sittings

START = datetime(2026, 6, 1, tzinfo=UTC)


def line(text="hm", *, minute=0, speaker=1, role=Role.PLAYER):
    return Line(minute, role, f"P{speaker}", text, START + timedelta(minutes=minute), speaker)


def sizes(lines, *, silent=False):
    return list(map(len, ended_sittings(lines, silence=timedelta(minutes=30), silent=silent)))


def test_silence_ends_a_sitting():
    lines = [line(minute=minute) for minute in (0, 29, 59)]
    assert sizes(lines) == [2]
    assert sizes(lines, silent=True) == [2, 1]


def test_endless_talk_is_cut_into_sittings():
    assert sizes([line()] * (LONGEST_SITTING_LINES + 1)) == [LONGEST_SITTING_LINES]


def test_each_player_gets_a_digest_of_their_own_words():
    ana, bo = digests(
        [
            line("My saddle broke."),
            line("Dragons did it.", role=Role.NPC),
            line("Where is the ferry?", speaker=2),
            line("hello", speaker=3),
        ]
    )
    assert (ana.tags, ana.summary) == (("saddle", "broke"), 'P1 said: "My saddle broke."')
    assert (bo.speaker, bo.tags) == (2, ("ferry",))


@pytest.mark.parametrize(("text", "tag"), [("Моё седло сломано.", "седло"), ("马鞍坏了。", "马鞍")])
def test_tags_in_other_languages(text, tag):
    assert tag in digests([line(text)])[0].tags


def test_a_digest_keeps_a_retraction_and_leaves_out_asides():
    (digest,) = digests([line("i rob banks. jk, meet me at the well ((my name is Pat))")])
    assert digest.summary == 'P1 said: "i rob banks. jk, meet me at the well"'
    assert "well" in digest.tags and "pat" not in digest.tags
