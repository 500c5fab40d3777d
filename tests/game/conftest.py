"""A workshop with Timmy, Ana and Bo. With no reactor running, every job runs at once."""

import pytest
from evennia.objects.objects import DefaultCharacter, DefaultRoom
from evennia.utils import create

from tests.support.finding import LastWord
from tests.support.model_server import ScriptedServer
from tests.support.players import Player, forget_process_state
from timmy_contrib import Timmy
from timmy_contrib.search import finder_models


@pytest.fixture(autouse=True)
def _fresh_process_state():
    forget_process_state()


@pytest.fixture
def configure(settings):
    def set_keys(**keys):
        settings.TIMMY = {**settings.TIMMY, **keys}

    return set_keys


@pytest.fixture
def server(configure):
    with ScriptedServer("Very well.", window=8192) as scripted:
        configure(ENDPOINTS=[scripted.endpoint()], LINES_PER_MINUTE=None)
        yield scripted


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(finder_models, "current_models", LastWord)


@pytest.fixture
def room(db):
    return create.create_object(DefaultRoom, key="Workshop", nohome=True)


@pytest.fixture
def make_npc(room, server):
    def make(key="Timmy", typeclass=Timmy, **options):
        return create.create_object(typeclass, key=key, location=room, home=room, **options)

    return make


@pytest.fixture
def make_player(room):
    def make(key, typeclass=DefaultCharacter, **options):
        return Player(create.create_object(typeclass, key=key, location=room, home=room, **options))

    return make


@pytest.fixture
def npc(make_npc):
    return make_npc()


@pytest.fixture
def ana(make_player):
    return make_player("Ana")


@pytest.fixture
def bo(make_player):
    return make_player("Bo")
