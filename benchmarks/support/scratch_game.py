"""Django and Evennia inside a benchmark's own process, with no server."""

import atexit
import contextlib
from pathlib import Path
from typing import Any

from tests.support.boot import boot
from tests.support.databases import SQLite, scratch_database, template


def boot_scratch_game(*, database: Path | None = None, **settings: Any) -> None:
    """Call once, before importing anything that needs Django. `settings` are such as `TIMMY`.

    `database` is an SQLite file that is made if missing and then kept, so that a run can resume.
    Without it, a new database is dropped at exit; TIMMY_TEST_POSTGRES puts that on PostgreSQL.
    """
    if database is None:
        cleanup = contextlib.ExitStack()
        atexit.register(cleanup.close)
        boot(cleanup.enter_context(scratch_database()), **settings)
        return
    store, name = SQLite(), str(database.resolve())
    if not store.exists(name):
        database.parent.mkdir(parents=True, exist_ok=True)
        store.create(name, template=template(store, "migrated"))
    boot(store.settings(name), **settings)
