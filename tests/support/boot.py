"""Start Django and Evennia in this process, with no server."""

import contextlib
import json
import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def setup_django(database, **overrides):
    """`database` is an entry of Django's DATABASES; `overrides` replace tests.settings' values."""
    os.environ["TIMMY_TEST_DATABASE"] = json.dumps(database)
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    (ROOT / "server" / "logs").mkdir(exist_ok=True)

    import django

    # Evennia's settings change directory until they find a game.
    with contextlib.chdir(ROOT):
        from tests import settings
    vars(settings).update(overrides)
    django.setup()


def boot(database, **overrides):
    """Evennia queries the database as it starts, so that must be migrated already."""
    setup_django(database, **overrides)

    import evennia

    evennia._init()
