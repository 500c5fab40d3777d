"""Evennia's own building commands, used on an NPC."""

import pytest

from tests.support.talk import text_of
from timmy_contrib.models import Memory, Profile


@pytest.fixture
def bea(make_player, server, room, settings):
    settings.DEFAULT_HOME = room.dbref
    return make_player("Bea", permissions=["Builder"])


def test_a_name_may_be_in_any_script(bea, ana):
    bea.do("create/drop Марта:timmy_contrib.Timmy")
    assert Memory.objects.get().name == "Марта"
    assert "Very well." in ana.do("say Марта, привет")


def test_a_builder_may_teleport_only_their_own_npc(bea, make_player, room):
    room.copy(new_key="Yard")
    bea.do("create/drop Tom:timmy_contrib.Timmy")
    assert "blocks you" in make_player("Cy", permissions=["Builder"]).do("tel Tom = Yard")
    bea.do("tel Tom = Yard")
    assert Memory.objects.get().npc.location.key == "Yard"


def test_a_new_name_reaches_admin_at_once(bea):
    bea.do("create/drop Tom:timmy_contrib.Timmy")
    bea.do("name Tom = Old Tom")
    assert Memory.objects.get().name == "Old Tom"


def test_a_copy_has_the_profile_but_not_the_memory(npc, bea, ana, server):
    Memory.objects.update(profile=Profile.objects.create(name="smith", persona="You shoe horses."))
    ana.do("talk Open src/app.py")
    bea.do("copy Timmy = Tommy")
    ana.do("talk Tommy = hello")
    prompt = text_of(server.requests[-1])
    assert "You shoe horses." in prompt and "app.py" not in prompt

    Memory.objects.filter(name="Tommy").update(profile=None)
    ana.do("talk Tommy = hello")
    assert "You shoe horses." not in text_of(server.requests[-1])
