from datetime import UTC, datetime, timedelta

import pytest

from timmy_contrib.agent.consolidation import FACTS_PER_PLAYER, plan
from timmy_contrib.agent.facts import Audience, Candidate, Kind, Outcome, StoredFact
from timmy_contrib.agent.guardian import Author, judge
from timmy_contrib.agent.lines import Line, Role

NOW = datetime(2026, 6, 1, tzinfo=UTC)


def verdict(text, *known, kind=Kind.USER, ends=(), audience=Audience.EVERYONE, staff=False):
    """`ends` are the facts that the model says the line has ended."""
    source = Line(1, Role.PLAYER, "Ana", text, NOW, speaker=1)
    candidate = Candidate(kind=kind, text=text, source=source, numbers=(1,), replaces=ends)
    return judge(candidate, known, Author(1, audience, staff))


def fact(text, **fields):
    defaults = {"id": 7, "kind": Kind.USER, "speaker": 1, "confirmed_at": NOW}
    return StoredFact(text=text, **{**defaults, **fields})


@pytest.mark.parametrize("kind", [Kind.IDENTITY, Kind.SOUL, Kind.TOOLS])
def test_only_staff_shape_the_npc(kind):
    assert "only staff" in verdict("Your name is Bob.", kind=kind).reason
    assert verdict("Your name is Bob.", kind=kind, staff=True).outcome is Outcome.WRITTEN


@pytest.mark.parametrize(
    ("old", "new", "ends", "outcome"),
    [
        ("Ana serves Red", "Ana joined Blue", (7,), Outcome.SUPERSEDED),
        ("Ana serves Red", "Ana joined Blue", (), Outcome.WRITTEN),
        ("Ana hates eels.", "ana hates eels!", (), Outcome.MERGED),
        ("Ana hates eels.", "Ana hates eels.", (7,), Outcome.MERGED),
        ("Ana likes ale", "Ana does not like ale", (), Outcome.WRITTEN),
        ("Ana owes Bo 200", "Bo owes Ana 200", (), Outcome.WRITTEN),
        ("Ana has 1.5 acres", "Ana has 15 acres", (), Outcome.WRITTEN),
        ("安娜有两个女儿", "安娜有三个女儿", (), Outcome.WRITTEN),
    ],
)
def test_new_against_old(old, new, ends, outcome):
    result = verdict(new, fact(old), ends=ends)
    assert result.outcome is outcome
    assert result.replaces == ((7,) if outcome is Outcome.SUPERSEDED else ())


@pytest.mark.parametrize("fields", [{"speaker": 2, "trusted": True}, {"staff_edited": True}])
def test_anothers_fact_and_staffs_wording_are_never_displaced(fields):
    old = fact("Serves Red", **fields)
    assert verdict("Ana joined Blue", old, ends=(7,), staff=True).outcome is Outcome.WRITTEN


def test_a_whisper_leaves_the_public_fact_alone():
    public, whispered = fact("Ana serves Red"), {"audience": Audience.WHISPER}
    assert verdict("Ana joined Blue", public, ends=(7,), **whispered).outcome is Outcome.WRITTEN
    assert verdict("Ana serves Red", public, **whispered).reason == "a duplicate"


def test_staff_rename_what_other_staff_named():
    old = fact("Your name is Tock.", kind=Kind.IDENTITY, speaker=2, trusted=True)
    new = verdict("Your name is Tick.", old, kind=Kind.IDENTITY, ends=(7,), staff=True)
    assert new.replaces == (7,)


def test_consolidation_merges_only_within_one_speaker_and_audience():
    facts = [
        fact("I hate eels.", id=1),
        fact("I hate eels!", id=2),
        fact("I hate eels.", id=3, audience=Audience.WHISPER),
        fact("I hate eels.", id=4, speaker=2),
    ]
    assert plan(facts, now=NOW).merged == {2: 1}


def test_claims_and_debts_go_stale_but_names_and_lore_do_not():
    facts = [
        fact("The bridge at Tarn is out.", id=1, kind=Kind.MEMORY),
        fact("I owe Bo 3 gold.", id=2, topic="money"),
        fact("My name is Ana.", id=3, topic="name"),
        fact("Tarn is old.", id=4, kind=Kind.LORE, speaker=None, trusted=True),
    ]
    assert plan(facts, now=NOW + timedelta(days=100)).retired == []
    assert plan(facts, now=NOW + timedelta(days=200)).retired == [1, 2]


def test_the_oldest_of_too_many_facts_retire():
    facts = [fact(f"I own a boat{n}.", id=n) for n in range(FACTS_PER_PLAYER + 1)]
    assert plan(facts, now=NOW).retired == [FACTS_PER_PLAYER]
