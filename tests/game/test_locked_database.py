"""Another program holds the database's lock."""

from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from django.db import OperationalError, connection, connections, transaction

from timmy_contrib.engine import database
from timmy_contrib.game.script import TimmyWatcher
from timmy_contrib.models import ArchivedLine


@contextmanager
def refusing(*starts):
    """Fail as SQLite does once it has waited for the lock in vain."""

    def execute(run, sql, *rest):
        if sql.startswith(starts):
            raise OperationalError("database is locked")
        return run(sql, *rest)

    # The savepoint keeps the failure from spoiling the transaction that the test runs in.
    with transaction.atomic(), connection.execute_wrapper(execute):
        yield


@pytest.mark.parametrize("command", ["talk hi", "say hi Timmy", "whisper Timmy = hi"])
@pytest.mark.parametrize("is_newcomer", [True, False])
def test_a_line_that_cannot_be_archived_is_asked_for_again(npc, ana, command, is_newcomer):
    if not is_newcomer:
        ana.do(command)
    before = ArchivedLine.objects.count()
    with refusing('INSERT INTO "timmy', 'UPDATE "timmy'):
        shown = ana.do(command)
    assert " again." in shown and "Traceback" not in shown
    assert ArchivedLine.objects.count() == before
    assert "Very well." in ana.do(command)


@pytest.mark.parametrize("command", ["talk hi", "recall", "history", "history/search hi"])
def test_a_command_that_cannot_read_says_so(npc, ana, command):
    with refusing('SELECT "timmy'):
        assert ana.do(command) == "The game is too busy for that just now. Try again."


@pytest.mark.parametrize("is_connected", [True, False])
@pytest.mark.parametrize("mode", ["EXCLUSIVE", "IMMEDIATE"])
def test_the_script_skips_its_tick_rather_than_wait(django_db_blocker, mode, is_connected):
    """A real lock, so this runs outside the transaction that other tests have."""
    watcher = SimpleNamespace(ndb=SimpleNamespace(ticks=0))
    queries = []

    def execute(run, sql, *rest):
        queries.append(sql)
        return run(sql, *rest)

    with django_db_blocker.unblock():
        connection.ensure_connection()
        if not is_connected:
            connection.close()
        with closing(connections.create_connection("default")) as other:
            if connection.vendor == "sqlite":
                other.cursor().execute(f"BEGIN {mode}")
            else:
                other.cursor().execute("BEGIN; LOCK TABLE timmy_contrib_conversation")
            with connection.execute_wrapper(execute):
                TimmyWatcher.at_repeat(watcher)
            # PostgreSQL frees the locks of a closed connection only a moment later.
            other.cursor().execute("ROLLBACK")
        assert watcher.ndb.ticks == 0 and not any("SELECT" in sql for sql in queries)
        assert not database.is_locked()
        if connection.vendor == "sqlite":
            assert connection.cursor().execute("PRAGMA busy_timeout").fetchone() == (5000,)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has one write lock")
def test_no_writer_gets_in_between_a_transactions_reading_and_its_writing(django_db_blocker):
    with django_db_blocker.unblock(), closing(connections.create_connection("default")) as web:
        web.cursor().execute("PRAGMA busy_timeout = 0")
        with transaction.atomic():
            ArchivedLine.objects.count()
            with pytest.raises(OperationalError, match="locked"):
                web.cursor().execute("BEGIN IMMEDIATE")
