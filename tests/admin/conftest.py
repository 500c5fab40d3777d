"""The workshop of tests/game, and staff who look at it through Django's test client."""

from itertools import count

import pytest
from django.contrib.auth.models import Permission
from django.test import Client
from evennia.accounts.accounts import DefaultAccount
from evennia.utils import create

from tests.admin.pages import SUMMARY
from tests.game.conftest import (  # noqa: F401
    _fresh_process_state,
    ana,
    bo,
    configure,
    make_npc,
    make_player,
    npc,
    room,
    server,
)
from tests.support.players import chatter, is_summary_request, tick
from timmy_contrib.models import Conversation


@pytest.fixture
def make_staff(db):
    """Give the codenames that they have, or none for all of Timmy's but those in `without`."""
    numbers = count()

    def make(*codenames, without=()):
        name = f"staff{next(numbers)}"
        account = create.create_account(name, "", "password", typeclass=DefaultAccount)
        account.is_staff = True
        account.save()
        rights = Permission.objects.filter(content_type__app_label="timmy_contrib")
        rights = rights.filter(codename__in=codenames) if codenames else rights
        account.user_permissions.set(rights.exclude(codename__in=without))
        client = Client()
        client.force_login(account)
        client.account = account
        return client

    return make


@pytest.fixture
def staff(make_staff):
    return make_staff()


@pytest.fixture
def talk(npc, ana, server, configure):  # noqa: F811
    """A shared conversation of 22 lines: compressed through line 10, and ending in a reply."""
    configure(SUMMARY_THRESHOLD=10)
    server.respond = lambda request: SUMMARY if is_summary_request(request) else "Very well."
    chatter(npc, ana.character, 10)
    tick()
    ana.do("talk timmy = Have a look at world/forge.py please.")
    return Conversation.objects.get(kind="shared")
