"""Asking whether another program has the database locked, without waiting for it."""

import sqlite3
from contextlib import closing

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
    # Opening Django's own connection would wait for the lock, to set its pragmas.
    name = connection.settings_dict["NAME"]
    try:
        with closing(sqlite3.connect(name, timeout=0, uri=True)) as probe:
            probe.execute("BEGIN IMMEDIATE")
    except sqlite3.OperationalError as error:
        # A read-only database or a full disk is left for the real work to report.
        return error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
    return False


def _postgresql_is_locked() -> bool:
    table = connection.ops.quote_name(Conversation._meta.db_table)
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {table} IN ROW EXCLUSIVE MODE NOWAIT")
    except OperationalError:
        return True
    return False
