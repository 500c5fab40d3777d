"""Short ways to make rooms, exits and things. What is there already is brought up to date."""

from typing import Any

from django.conf import settings
from evennia import DefaultObject, ObjectDB, create_object


def made(typeclass: str, name: str, place: Any = None, **attributes: Any) -> Any:
    known = ObjectDB.objects.filter(
        db_key=name, db_typeclass_path__endswith=typeclass.split(".")[-1]
    )
    found = known.first() or create_object(typeclass, name, location=place, home=place)
    found.attributes.batch_add(*attributes.items())
    return found


def room(name: str, looks: str) -> Any:
    return made(settings.BASE_ROOM_TYPECLASS, name, desc=looks)


def join(here: Any, way_there: str, there: Any, way_back: str) -> Any:
    """Returns the exit from here."""
    for start, way, end in ((there, way_back, here), (here, way_there, there)):
        exit = next((each for each in start.exits if each.destination == end), None)
        exit = exit or create_object(
            settings.BASE_EXIT_TYPECLASS,
            end.key.lower(),
            location=start,
            destination=end,
            aliases=[way, way[0]],
        )
    return exit


def thing(name: str, looks: str, *, place: Any, fixed: bool = False) -> Any:
    locks = "get:false()" if fixed else None
    return create_object(key=name, location=place, locks=locks, attributes=[("desc", looks)])


class Plant(DefaultObject):
    """Picking it gives a flower and leaves the plant, so there is one for everybody."""

    def at_pre_get(self, getter: Any, **kwargs: Any) -> bool:
        if any(each.key == self.key for each in getter.contents):
            getter.msg(f"One {self.key} is enough.")
        else:
            # By way of the room, so that a companion sees it picked up.
            thing(self.key, self.db.desc, place=self.location).move_to(getter, quiet=True)
            getter.msg(f"You pick a {self.key}.")
        return False
