"""Giving a copied NPC its original's profile.

Evennia's `copy` command calls no hook, but it copies Attributes. So each NPC keeps its own id in
one, and an NPC that holds another's id is a copy.
"""

from collections.abc import Iterator
from typing import Any

from evennia.objects.models import ObjectDB
from evennia.typeclasses.attributes import Attribute

from ..engine.threads import on_reactor
from ..models import Memory

_KEY, _CATEGORY = "own_id", "timmy"


def inherit_profile(npc: Any, memory: Memory, *, save: bool) -> None:
    marked = npc.attributes.get(_KEY, category=_CATEGORY)
    if marked == npc.pk:
        return
    if isinstance(marked, int) and not (memory.key or memory.profile_id):
        original = Memory.objects.filter(owner_id=marked)
        memory.profile_id = original.values_list("profile_id", flat=True).first()
        if save:
            memory.save(update_fields=["profile"])
    if save:
        _mark(npc.pk)


def mark_older_npcs() -> Iterator[None]:
    """A housekeeping job, for the NPCs that an earlier version of Timmy made."""
    marks = Attribute.objects.filter(db_key=_KEY, db_category=_CATEGORY)
    unmarked = Memory.objects.exclude(owner=None).exclude(owner__db_attributes__in=marks)
    ids: list[int] = on_reactor(list, unmarked.values_list("owner_id", flat=True))
    for npc_id in ids:
        yield on_reactor(_mark, npc_id)


def _mark(npc_id: int) -> None:
    if npc := ObjectDB.objects.get_id(npc_id):
        npc.attributes.add(_KEY, npc_id, category=_CATEGORY)
