"""Asking whether another program has the database locked, without waiting for it."""

import sqlite3

from django.db import OperationalError, connection, transaction

from ..models import Conversation


def is_locked() -> bool:
    """Whether a write would have to wait now. For work that can as well be done later."""
    if connection.in_atomic_block:
        return False
    if connection.vendor == "sqlite":
        return _sqlite_is_locked()
    return connection.vendor == "postgresql" and _postgresql_is_locked()


def _sqlite_is_locked() -> bool:
    connection.ensure_connection()
    execute = connection.connection.execute
    (timeout,) = execute("PRAGMA busy_timeout").fetchone()
    execute("PRAGMA busy_timeout = 0")
    try:
        execute("BEGIN IMMEDIATE")
        execute("ROLLBACK")
    except sqlite3.OperationalError as error:
        # A read-only database or a full disk is left for the real work to report.
        return error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
    finally:
        execute(f"PRAGMA busy_timeout = {timeout}")
    return False


def _postgresql_is_locked() -> bool:
    table = connection.ops.quote_name(Conversation._meta.db_table)
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {table} IN ROW EXCLUSIVE MODE NOWAIT")
    except OperationalError:
        return True
    return False
