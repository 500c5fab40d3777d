"""What the shell can tell about the game before Evennia is loaded."""

import os
import re
import socket
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.executor import MigrationExecutor


def pending_migrations() -> list[str]:
    """Timmy's, and those of Evennia that they depend on."""
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes("timmy_contrib"))
    return [str(migration) for migration, _backwards in plan]


def game_is_running() -> bool:
    """The Portal counts, because the Server is away for a moment during each reload."""
    if os.name == "nt":  # Evennia writes no pid files there.
        try:
            socket.create_connection((settings.AMP_HOST, settings.AMP_PORT), timeout=5).close()
        except OSError:
            return False
        return True
    names = ("server.pid", "portal.pid")
    return any(_is_alive(Path(settings.GAME_DIR, "server", name)) for name in names)


def _is_alive(pid_file: Path) -> bool:
    """A crash leaves the file behind."""
    try:
        os.kill(int(pid_file.read_text()), 0)
    except PermissionError:  # It belongs to another user.
        return True
    except (OSError, ValueError):
        return False
    return True


def as_id(text: str) -> int | None:
    """The `#` is optional, because a shell takes it for the start of a comment."""
    found = re.fullmatch("#?([0-9]{1,9})", text.strip())
    return int(found[1]) if found else None
