"""Finding the NPC that a subcommand names."""

from collections.abc import Callable
from typing import Any

from django.core.management.base import CommandError
from evennia.objects.models import ObjectDB

from ..files.conversion import is_stock
from ..memory import lore
from ..memory.context import is_timmy, memory_of, plain_name
from ..models import Memory
from .installation import as_id


def find_timmy(name: str) -> Any:
    found = _named(name, is_timmy)
    if not found and (memory := Memory.objects.filter(key=name).first()):
        if not is_timmy(memory.npc):
            raise CommandError(f"No NPC has the memory key {name} now. Spawn one first.")
        return memory.npc
    return _only(found, name, "Timmy")


def find_memory(name: str) -> Memory:
    """One that belongs to a key needs no NPC."""
    found = _named(name, is_timmy)
    if not found and (keyed := Memory.objects.filter(key=name).first()):
        return keyed
    return memory_of(_only(found, name, "Timmy"))


def book_named(name: str) -> str:
    try:
        return lore.book_name(name)
    except ValueError as error:
        raise CommandError(str(error)) from error


def find_stock(name: str) -> Any:
    return _only(_named(name, is_stock), name, "stock LLMNPC")


def all_stock() -> list[Any]:
    """One object of each typeclass is loaded, to learn which of them are stock NPCs."""
    rows = ObjectDB.objects.all()
    paths = set(rows.order_by().values_list("db_typeclass_path", flat=True).distinct())
    stock = [path for path in paths if is_stock(rows.filter(db_typeclass_path=path).first())]
    return list(rows.filter(db_typeclass_path__in=stock).order_by("pk"))


def _named(name: str, accepts: Callable[[Any], bool]) -> list[Any]:
    pk = as_id(name)
    found = ObjectDB.objects.filter(pk=pk) if pk else ObjectDB.objects.search_object(name)
    return list(filter(accepts, found))


def _only(found: list[Any], name: str, what: str) -> Any:
    if not found:
        raise CommandError(f"There is no {what} called {name}. Give its whole name, or its id.")
    if len(found) > 1:
        choices = ", ".join(f"{plain_name(each.key)} ({each.pk})" for each in found[:20])
        raise CommandError(f"Say which, by id: {choices}.")
    return found[0]
