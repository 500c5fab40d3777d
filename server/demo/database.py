"""The demo's database: its tables, its superuser and its world."""

import os
import time

import django
import evennia
from django.core.management import call_command
from django.core.management.base import SystemCheckError
from django.db import transaction

from server.conf.demo import DemoError

SUPERUSER = "admin"


def prepare(password: str) -> bool:
    """Make whatever is missing. Return whether `password` is still the superuser's."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "server.conf.settings"
    django.setup()
    call_command("migrate", verbosity=0)
    evennia._init()
    try:
        call_command("check")
    except SystemCheckError as error:
        raise DemoError(str(error)) from error
    from world import town, workshop

    with transaction.atomic():
        if not evennia.AccountDB.objects.exists():
            set_up_game(password)
            workshop.build(evennia.ObjectDB.objects.get(id=2))
        if not evennia.search_object("Meadow"):  # A town from version 0.1 has none.
            town.build(evennia.ObjectDB.objects.get(id=2))
    return evennia.AccountDB.objects.get(id=1).check_password(password)


def set_up_game(password: str) -> None:
    """Do the work of Evennia's first start, which ends by restarting under the first visitor."""
    from evennia.server import initial_setup

    evennia.AccountDB.objects.create_superuser(SUPERUSER, "", password)
    initial_setup.create_objects()
    evennia.ServerConfig.objects.conf("server_epoch", time.time())
    evennia.ServerConfig.objects.conf("last_initial_setup_step", "done")
