"""Which profile and persona hold for an NPC, and what a change of profile does, for staff.

These read the whole game in a few queries, where `context` takes some for each NPC.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from evennia.objects.models import ObjectDB

from .. import conf
from ..engine.objects import names_in
from ..models import Conversation, Memory, Profile
from .context import attribute_of_each, npcs_of
from .gossip import MOST_SOURCES

NAMES_LISTED = 10


def by_name() -> dict[str, Profile]:
    """Every profile. Those that are defined in code and have no row are unsaved."""
    in_code = {name: Profile(name=name) for name in conf.profiles()}
    return in_code | {profile.name: profile for profile in Profile.objects.all()}


def in_use() -> dict[Memory, Profile | None]:
    """What `context.profile_of` gives for each NPC, in three queries for the whole game."""
    known = by_name()
    default = next((profile for profile in known.values() if profile.is_default), None)
    saved = {profile.pk: profile for profile in known.values() if profile.pk}
    named = _names_by_npc()
    return {
        memory: saved.get(memory.profile_id) or known.get(named.get(memory.npc_id, ""), default)
        for memory in Memory.objects.order_by("name")
    }


def users_of(profile: Profile) -> list[Memory]:
    return [memory for memory, used in in_use().items() if used and used.name == profile.name]


def names_given() -> dict[Memory, str]:
    """The NPCs that have no assigned profile and name one in `db.timmy_profile`."""
    named = _names_by_npc()
    unassigned = Memory.objects.filter(profile=None)
    return {each: named[each.npc_id] for each in unassigned if each.npc_id in named}


def _names_by_npc() -> dict[int, str]:
    return {pk: str(name) for pk, name in attribute_of_each("timmy_profile").items() if name}


def naming(name: str) -> list[Memory]:
    return [memory for memory, given in names_given().items() if given == name]


def rename(old: str, new: str | None, *, only: Iterable[Memory] | None = None) -> int:
    """Change `db.timmy_profile` wherever it is `old`, and count those. For the game's thread."""
    if only is None:
        npcs = list(ObjectDB.objects.get_by_attribute(key="timmy_profile"))
    else:
        npcs = [npc for memory in only for npc in npcs_of(memory)]
    npcs = [npc for npc in npcs if str(npc.db.timmy_profile) == old]
    for npc in npcs:
        npc.db.timmy_profile = new
    return len(npcs)


def lists_of(key: str) -> dict[Memory, list[str]]:
    """Each NPC's `lore_books` or `gossip_circles`."""
    values = attribute_of_each(key)
    return {each: names_in(values.get(each.npc_id)) for each in Memory.objects.order_by("pk")}


def informants() -> dict[Memory, list[Memory]]:
    """Those whom each NPC hears gossip from, as `gossip.sources_of` finds them."""
    circles, members = lists_of("gossip_circles"), defaultdict(list)
    for memory, names in circles.items():
        for name in names:
            members[name].append(memory)
    deaf = {memory for memory, config in configs().items() if not config.hearsay_tokens}

    def sources_of(memory: Memory) -> list[Memory]:
        first = {x.pk: x for name in circles[memory] for x in members[name][: MOST_SOURCES + 1]}
        return [first[pk] for pk in sorted(first) if pk != memory.pk][:MOST_SOURCES]

    return {each: sources_of(each) for each in circles if circles[each] and each not in deaf}


def with_own_persona(memories: list[Memory]) -> list[Memory]:
    personas = attribute_of_each("persona")
    return [memory for memory in memories if personas.get(memory.npc_id)]


def persona_source(profile: Profile | None, npc: Any) -> str:
    has_one = bool(profile and profile.own_persona)
    if npc and npc.db.persona:
        return "its own db.persona" + f', in place of that of the profile "{profile}"' * has_one
    return f'that of the profile "{profile}"' if has_one else "that of the settings"


def listed(memories: list[Memory]) -> str:
    more = len(memories) - NAMES_LISTED
    return ", ".join(map(str, memories[:NAMES_LISTED])) + f" and {more} more" * (more > 0)


@contextmanager
def changing() -> Iterator[list[str]]:
    """For a block that changes profiles or their NPCs. The list then holds warnings for staff."""
    before = configs()
    warnings: list[str] = []
    yield warnings
    after = configs()
    changed = [memory for memory in after if after[memory] != before.get(memory, after[memory])]
    # Their budgets may have changed, so the Script has to measure them again.
    _spoken(changed).update(due_at=timezone.now())
    for old, new in (("shared", "player"), ("player", "shared")):
        moved = [m for m in changed if (before[m].scope, after[m].scope) == (old, new)]
        if _spoken(moved).filter(kind=old).exists():
            where = ", in whispers only, since it was private" * (old == "player")
            warnings.append(
                f"The scope of {listed(moved)} changed from {old} to {new}. Each player keeps "
                f"their own part of the earlier talk{where}."
            )


def configs() -> dict[Memory, Any]:
    used = {} if any(conf.problems()) else in_use()
    named = {profile.name: profile for profile in used.values() if profile}
    own = {name: profile.config() for name, profile in named.items()}
    defaults = conf.npc_defaults()
    return {memory: own[each.name] if each else defaults for memory, each in used.items()}


def _spoken(memories: list[Memory]) -> QuerySet:
    return Conversation.objects.filter(memory__in=memories, last_at__isnull=False)
