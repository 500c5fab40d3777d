"""Bring a database to one of the stages in databases.py. Runs as a process of its own."""

import json
import sys
import time

from tests.support.boot import boot, setup_django

SUPERUSER = "admin"
PASSWORD = "test-password"


def migrate(database, **overrides):
    from django.core.management import call_command

    setup_django(database, **overrides)
    call_command("migrate", verbosity=0)


def migrate_evennia(database):
    from evennia.settings_default import INSTALLED_APPS

    migrate(database, INSTALLED_APPS=INSTALLED_APPS)


def make_playable(database):
    """Do the work of a game's first start, which would cost each test server a restart."""
    boot(database)

    from evennia import AccountDB, ServerConfig
    from evennia.server import initial_setup

    AccountDB.objects.create_superuser(SUPERUSER, "", PASSWORD)
    initial_setup.create_objects()
    ServerConfig.objects.conf("server_epoch", time.time())
    ServerConfig.objects.conf("last_initial_setup_step", "done")


if __name__ == "__main__":
    stage, database = sys.argv[1:]
    builders = {"evennia": migrate_evennia, "migrated": migrate, "playable": make_playable}
    builders[stage](json.loads(database))
