import ast
import hashlib
import re
from datetime import UTC, datetime
from io import StringIO
from pathlib import Path

import pytest
import Stemmer
from django.core.management import call_command

from tests.support.archives import add_lines, make_conversation
from timmy_contrib import search
from timmy_contrib import text as text_package
from timmy_contrib.agent.recall import index
from timmy_contrib.game import script
from timmy_contrib.models import ArchivedLine, Entry, IndexedLine, IndexProgress, Part
from timmy_contrib.search import indexing, reindexing

pytestmark = pytest.mark.django_db

SENTENCES = (
    "Actually, my mare Zoë bought 3 swords yesterday.",
    "Is src/loadUser.py:8 broken?",
    "No wait, I didn't mean the well-known one; it's bo@mill.example, since last week.",
    "what do you sell",
    'We named our old grey dog "Ash" two years ago. Do you like him?',
    "((brb)) *nods* thanks, ok",
    "Мою лошадь зовут Буря. 我的剑在哪里？",
    "Mi caballo está cojo. Die Straße ist gesperrt. 私の馬です 제 말은 मेरा घोड़ा",
)


def listed_words():
    """Every word in a string or a data file of `text`, where the word lists are."""
    texts = ["ill ée éá éíó ía"]  # Unlisted, but part of the recorded fingerprint.
    for path in [*Path(text_package.__file__).parent.rglob("*.*"), Path(index.__file__)]:
        if path.suffix == ".py":
            nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            values = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
            texts += [v for v in values if isinstance(v, str) and v != index.INDEX_VERSION]
        elif path.suffix in (".txt", ".toml", ".json"):
            texts.append(path.read_text("utf-8"))
    return set(re.findall(r"[a-zà-ÿа-яё]+|[\u3040-\u9fff]", " ".join(texts).lower()))


def row_of(text, role="player", **fields):
    at = datetime(2025, 3, 31, 14, tzinfo=UTC)
    return ArchivedLine(1, 5, 1, role, speaker_id=7, text=text, at=at, **fields)


def fingerprint():
    """A word counts only if it is filed under more or less than its stem."""

    def keys(text):
        return set(index.keys_of(row_of(text).plain()))

    stemmers = [Stemmer.Stemmer("english"), Stemmer.Stemmer("russian")]
    usual = keys(".") | keys("?")  # the day, the speaker, and whether it asks
    filed = set()
    for word in listed_words():
        stem = stemmers[bool(re.match("[а-яё]", word))].stemWord(word)
        if (own := keys(word) - usual) != {stem}:
            filed.add(f"{stem}: {sorted(own)}")
    for text in SENTENCES:
        rows = [row_of(text, role) for role in ("player", "npc", "event")]
        for row in (*rows, row_of(text, "tool", tool="look", arguments='{"at": "anvil"}')):
            filed.add(f"{row.role}: {sorted(indexing.entry_for(row).tokens.split())}")
        filed.update(Entry(part=part, key="Mills", text=text).current_terms() for part in Part)
    return hashlib.sha256(repr(sorted(filed)).encode()).hexdigest()[:8]


def test_the_version_rises_when_the_keys_change():
    count, _, recorded = index.INDEX_VERSION.partition("-")
    now = fingerprint()
    assert now == recorded, f'The keys have changed: set INDEX_VERSION = "{int(count) + 1}-{now}"'


@pytest.fixture
def talk(monkeypatch):
    """Five lines and a fact, stored by a version for which "kite" was a stop word."""
    conversation, keys_of = make_conversation(), indexing.keys_of
    with monkeypatch.context() as old:
        old.setattr(indexing, "keys_of", lambda line: [k for k in keys_of(line) if k != "kite"])
        add_lines(conversation, [f"red kite {number}" for number in range(5)])
    Entry.objects.create(memory=conversation.memory, kind="memory", text="Kites fly.")
    Entry.objects.facts().update(terms=" fli ")
    IndexProgress.objects.create(pk=1, version="old", next_line=0, next_fact=0)
    monkeypatch.setattr(reindexing, "BATCH_LINES", 2)
    return conversation


def found(word, talk):
    return sorted(line.number for line in search.matches(word, [talk.pk]))


@pytest.mark.parametrize("released", [False, True])
def test_the_script_rebuilds_an_index_of_another_version_once(
    talk, released, django_assert_num_queries
):
    if released:
        IndexProgress.objects.all().delete()
    assert found("kite", talk) == []
    script.resume()
    assert found("kite", talk) == [1, 2, 3, 4, 5] and " kite " in Entry.objects.facts().get().terms
    with django_assert_num_queries(1):
        assert list(reindexing.rebuild()) == []


def test_recall_works_during_a_rebuild_which_resumes_where_it_stopped(talk):
    next(rows for rows in reindexing.rebuild() if rows == 2)
    add_lines(talk, ["a new red kite"])
    assert found("kite", talk) == [4, 5, 6] and found("red", talk) == [1, 2, 3, 4, 5, 6]
    assert sum(reindexing.rebuild()) == 3
    assert found("kite", talk) == [1, 2, 3, 4, 5, 6]


def test_a_line_that_goes_while_its_keys_are_made_stays_out(talk, monkeypatch):
    def erase_meanwhile(row):
        if row.number == 4:
            search.unindex(talk.lines.filter(number=5).values_list("pk", flat=True))
            talk.lines.filter(number=5).update(redacted=True)
            talk.lines.filter(number=4).delete()
        return indexing.entry_for(row)

    monkeypatch.setattr(reindexing, "entry_for", erase_meanwhile)
    list(reindexing.rebuild())
    assert sorted(IndexedLine.objects.values_list("number", flat=True)) == [1, 2, 3]


def test_the_command_mends_an_index_of_the_current_version(talk):
    script.resume()
    IndexedLine.objects.all().delete()
    call_command("timmy", "reindex", stdout=(output := StringIO()))
    assert "rebuilt" in output.getvalue() and found("kite", talk) == [1, 2, 3, 4, 5]
