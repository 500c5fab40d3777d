"""The index in a real database. TIMMY_TEST_POSTGRES runs the same on PostgreSQL."""

import random
from pathlib import Path

import pytest
from django.db import connection, transaction

from tests.support.archives import add_lines, make_conversation, make_speaker
from timmy_contrib import search
from timmy_contrib.agent.recall.query import Query
from timmy_contrib.models import ArchivedLine, IndexedLine, Memory
from timmy_contrib.search import backends, stored
from timmy_contrib.search.backends import token

pytestmark = pytest.mark.django_db


@pytest.fixture(params=["full text", "scan"])
def backend(request, monkeypatch):
    if request.param == "scan":
        monkeypatch.setattr(stored, "backend_name", lambda: "scan")


def ask(text, *conversations, **options):
    ids = [conversation.pk for conversation in conversations]
    return [f.line.text for f in search.find(Query(text, None), ids, max_tokens=1000, **options)]


def matching(text, conversation, **options):
    return [line.text for line in search.matches(text, [conversation.pk], **options)]


def indexed(conversation, term):
    """Asks the full-text index alone, without the archive's own filter."""
    return stored.StoredIndex([conversation.pk]).newest([(term,)], limit=9)[0]


def test_the_databases_own_index_is_used():
    assert search.backend_name() == {"sqlite": "fts5"}.get(connection.vendor, "postgresql")


def test_only_the_given_conversations_are_searched(backend):
    spoken, whispered = make_conversation(), make_conversation()
    add_lines(spoken, ["the vault is old"])
    (secret,) = add_lines(whispered, ["the vault code is 4471"])
    assert ask("what's the vault code?", spoken, similar={secret.pk: 1.0}) == ["the vault is old"]
    assert ask("what's the vault code?", spoken, whispered)[0] == "the vault code is 4471"
    assert ask("what's the vault code?") == []
    assert matching("4471", spoken) == []


def test_only_speaker_leaves_out_other_exchanges(backend):
    talk = make_conversation()
    ana, bo = make_speaker(talk, "Ana"), make_speaker(talk, "Bo")
    add_lines(talk, ["a red kite"], speaker=ana)
    add_lines(talk, [f"kite number {n}" for n in range(120)], speaker=bo)
    assert matching("kite", talk, only_speaker=ana.pk) == ["a red kite"]
    assert matching("kite", talk, only_speaker=0) == []
    assert matching("kite", talk, limit=2) == ["kite number 119", "kite number 118"]


@pytest.mark.parametrize(
    "text",
    [
        '"kite',
        "kite*",
        "kite AND NOT",
        "NEAR(kite",
        "tokens:kite",
        "!kite & |",
        "kite'; --",
        "kite%\0",
    ],
)
def test_query_syntax_is_text(backend, text):
    talk = make_conversation()
    add_lines(talk, ["a kite", "a hat"])
    assert matching(text, talk) == ["a kite"]


@pytest.mark.parametrize(
    ("said", "sought"),
    [
        ("Zoë's café", "CAFE"),
        ("Две лошади", "лошадь"),
        ("我的马叫闪电", "闪电"),
        ("a/b_c.py", "b_c.py"),
    ],
)
def test_any_script_is_found(backend, said, sought):
    talk = make_conversation()
    add_lines(talk, [said, "a hat"])
    assert matching(sought, talk) == [said]


def test_a_redacted_line_is_never_found(backend):
    talk = make_conversation()
    (row,) = add_lines(talk, ["a kite"])
    talk.lines.update(redacted=True)
    assert matching("kite", talk) == ask("which kite?", talk) == []
    search.unindex([row.pk])
    assert indexed(talk, "kite") == []


@pytest.mark.parametrize(
    "delete",
    [
        lambda talk: talk.lines.get().delete(),
        lambda talk: ArchivedLine.objects.all().delete(),
        lambda talk: talk.memory.speakers.all().delete(),
    ],
)
def test_a_deleted_line_leaves_the_index(delete):
    talk = make_conversation()
    add_lines(talk, ["a kite"], speaker=make_speaker(talk, "Ana"))
    assert indexed(talk, "kite")
    delete(talk)
    assert indexed(talk, "kite") == []
    assert not IndexedLine.objects.exists()


def test_indexing_twice_is_harmless():
    talk = make_conversation()
    search.index_many(add_lines(talk, ["a kite"]))
    assert len(indexed(talk, "kite")) == 1


def test_every_backend_ranks_alike(monkeypatch, django_assert_max_num_queries):
    words, chance = ["red", "kite", "hat", "mill", "rope", "eel", "barn", "fox"], random.Random(0)
    talk = make_conversation(last_number=backends.ERA_LINES - 300)
    add_lines(talk, [f"{' '.join(chance.sample(words, 3))} {n}" for n in range(500)])
    questions = ["where is the red kite?", "which fox, eel or hat?", "what about mill 17?"]
    with django_assert_max_num_queries(20):
        assert ask(questions[0], talk)
    native = [(ask(text, talk), matching(text, talk)) for text in questions]
    monkeypatch.setattr(stored, "backend_name", lambda: "scan")
    assert native == [(ask(text, talk), matching(text, talk)) for text in questions]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("secure_delete", ["ON", "OFF"])
def test_scrub_leaves_no_trace_in_the_file(secure_delete):
    if connection.vendor != "sqlite":
        pytest.skip("only SQLite is scrubbed")
    connection.cursor().execute(f"PRAGMA secure_delete = {secure_delete}")
    kept, erased = make_conversation(), make_conversation()
    for number in range(30):
        add_lines(kept, [f"a kite {number}"] * 5)
        add_lines(erased, [f"the xylocarp {number}"])
    # FTS5 leaves out the start that a token shares with the one before it.
    traces = [b"xylocarp", token(erased.pk, "xylocarp")[4:].encode()]
    file = Path(connection.settings_dict["NAME"])
    assert all(trace in file.read_bytes() for trace in traces)
    with transaction.atomic():
        Memory.objects.filter(pk=erased.memory_id).delete()
        search.scrub()
    connection.cursor().execute("PRAGMA secure_delete = ON")
    assert not any(trace in file.read_bytes() for trace in traces)
    assert len(matching("kite", kept)) == 20


@pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL compiles queries.")
def test_postgresql_compiles_no_query(db):
    with connection.cursor() as cursor:
        cursor.execute("SHOW jit")
        assert cursor.fetchone() == ("off",)
