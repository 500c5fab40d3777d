"""Bring a database to one of the stages in databases.py. Runs as a process of its own."""

import json
import sys

from server.demo.database import set_up_game
from tests.support.boot import boot, setup_django

PASSWORD = "test-password"  # Of every account; the superuser is "admin".


def migrate(database, **overrides):
    from django.core.management import call_command

    setup_django(database, **overrides)
    call_command("migrate", verbosity=0)


def migrate_evennia(database):
    from evennia.settings_default import INSTALLED_APPS

    migrate(database, INSTALLED_APPS=INSTALLED_APPS)


def make_playable(database):
    boot(database)
    set_up_game(PASSWORD)


if __name__ == "__main__":
    stage, database = sys.argv[1:]
    builders = {"evennia": migrate_evennia, "migrated": migrate, "playable": make_playable}
    builders[stage](json.loads(database))
