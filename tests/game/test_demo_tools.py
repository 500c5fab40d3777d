import pytest
from evennia.objects.objects import DefaultExit, DefaultObject, DefaultRoom
from evennia.utils import create

from tests.support.model_server import Reply
from timmy_contrib.models import ArchivedLine


class Cursed(DefaultObject):
    def at_pre_give(self, giver, getter, **kwargs):
        return False


@pytest.fixture
def errand(npc, ana, server, configure):
    configure(TOOL_MODULES=["world.tools"], TOOLS=["take", "give", "move"])

    def run(*calls):
        left = list(calls)
        server.respond = lambda _: Reply(tool_calls=[left.pop(0)]) if left else "Done."
        ana.do("talk timmy = run an errand")
        rows = ArchivedLine.objects.filter(role="tool").order_by("pk")
        return list(rows.values_list("text", flat=True))

    return run


def thing(key, place, typeclass=DefaultObject, **options):
    return create.create_object(typeclass, key=key, location=place, home=place, **options)


def store_behind(room, **options):
    store = create.create_object(DefaultRoom, key="Store", nohome=True)
    thing("north", room, DefaultExit, destination=store, **options)
    thing("south", store, DefaultExit, destination=room)
    return store


@pytest.mark.parametrize("to", ["Ana", "me"])
def test_fetching_from_another_room(errand, room, to):
    rope = thing("rope", store_behind(room))
    results = errand(
        ("move", {"exit": "north"}),
        ("take", {"item": "rope"}),
        ("move", {"exit": "south"}),
        ("give", {"item": "rope", "to": to}),
    )
    assert results[-1] == "Ana now has the rope."
    assert rope.location.key == "Ana"


def test_locks_and_hooks_bind_the_npc(errand, room, npc):
    anvil, ring = thing("anvil", room, locks="get:false()"), thing("ring", npc, Cursed)
    store_behind(room, locks="traverse:false()")
    results = errand(
        ("take", {"item": "anvil"}),
        ("give", {"item": "ring", "to": "Ana"}),
        ("move", {"exit": "north"}),
    )
    assert [result[:17] for result in results] == ["Error: you cannot"] * 3
    assert (anvil.location, ring.location, npc.location) == (room, npc, room)


@pytest.mark.parametrize("name", ["Ana", "here", "me", "gem", "#1"])
def test_only_things_in_sight_can_be_taken(errand, room, npc, name):
    thing("gem", room, locks="view:false()")
    thing("saw", room)
    assert errand(("take", {"item": name})) == [f"Error: there is no {name} here; there is: saw"]
    assert npc.contents == []
