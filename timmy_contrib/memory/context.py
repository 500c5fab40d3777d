"""Finding the rows behind an NPC, a character and their conversation.

With `create=False` nothing is written, and what does not exist yet comes back unsaved.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from django.db.models import F, Q, QuerySet
from evennia.objects.models import ObjectDB
from evennia.utils.ansi import strip_ansi

from .. import conf
from ..agent.config import NpcConfig
from ..models import Conversation, Memory, Profile, Speaker, reusable
from ..text.text import one_line

NAME_CHARS = 80


@dataclass(frozen=True)
class ConversationContext:
    """One conversation with one NPC, and who is speaking in it."""

    npc: Any  # None for a keyed memory between respawns
    memory: Memory
    profile: Profile | None
    config: NpcConfig
    conversation: Conversation
    speaker: Speaker | None

    @property
    def speaker_id(self) -> int:
        return (self.speaker and self.speaker.pk) or 0

    @property
    def character(self) -> Any:
        """None once the speaker's character has been deleted."""
        character = self.speaker and self.speaker.character
        return character if character and character.pk else None

    @property
    def npc_name(self) -> str:
        return plain_name(self.npc.key) if self.npc else self.memory.name


def context_for(
    npc: Any, character: Any, *, whisper: bool = False, create: bool = True
) -> ConversationContext:
    memory = memory_of(npc, create=create)
    profile = profile_of(memory, npc)
    config = config_of(profile, npc)
    speaker = speaker_for(memory, npc, character, create=create) if character else None
    kind = Conversation.Kind.WHISPER if whisper else config.scope
    conversation = conversation_for(memory, kind, speaker, create=create)
    return ConversationContext(npc, memory, profile, config, conversation, speaker)


def context_in(
    conversation_id: int, *, npc: Any = None, speaker: Speaker | None = None
) -> ConversationContext:
    """Raises `Conversation.DoesNotExist` if it has been deleted."""
    conversation = Conversation.objects.select_related("memory", "speaker").get(pk=conversation_id)
    memory = conversation.memory
    if memory.deleted:
        raise Conversation.DoesNotExist
    npc = npc or npc_of(memory)
    profile = profile_of(memory, npc)
    config = config_of(profile, npc)
    return ConversationContext(
        npc, memory, profile, config, conversation, speaker or conversation.speaker
    )


def npc_of(memory: Memory) -> Any:
    """The NPC that last used this memory, unless it is gone or is no longer a Timmy."""
    npc = ObjectDB.get_cached_instance(memory.npc_id) or memory.npc
    return npc if is_timmy(npc) else None


def npcs_of(memory: Memory) -> list[Any]:
    """Several NPCs can share a key."""
    if not memory.key:
        return list(filter(None, [npc_of(memory)]))
    return npcs_where("memory_key", lambda key: _as_key(key) == memory.key)


def npcs_where(attribute: str, accepts: Callable[[Any], object]) -> list[Any]:
    """By the value of an Attribute. Only they are loaded, however many others have it."""
    ids = [pk for pk, value in attribute_of_each(attribute).items() if accepts(value)]
    loaded = (ObjectDB.get_cached_instance(pk) or ObjectDB.objects.get(pk=pk) for pk in ids)
    return list(filter(is_timmy, loaded))


def attribute_of_each(key: str) -> dict[int, Any]:
    """By object id, in one query. `thing.db` would take one for each that is not yet cached."""
    return dict(_attribute_values(key))


@reusable
def _attribute_values(key: str) -> QuerySet:
    links = ObjectDB.db_attributes.through.objects.filter(
        attribute__db_key=key, attribute__db_category=None, attribute__db_attrtype=None
    )
    return links.order_by("objectdb_id").values_list("objectdb_id", "attribute__db_value")


def _key_of(npc: Any) -> str:
    return _as_key(npc.db.memory_key)


def _as_key(value: Any) -> str:
    return str(value or "")[:255]


def is_timmy(thing: Any) -> bool:
    return hasattr(type(thing), "at_pre_reply")


def memory_of(npc: Any, *, create: bool = True) -> Memory:
    key = _key_of(npc)
    # An NPC's own memory goes with it to a key that nobody has used.
    memory = (key and _first(Memory, key=key)) or _first(Memory, owner=npc.pk or 0)
    memory = memory or Memory(name=plain_name(npc.key))
    wanted = {
        "key": key or None,
        "owner_id": None if key else npc.pk,
        "npc_id": npc.pk,
        "name": plain_name(npc.key),
    }
    if create and any(getattr(memory, name) != value for name, value in wanted.items()):
        # A respawned NPC got a memory of its own just before it got its key.
        unused = Memory.objects.filter(owner_id=npc.pk, conversations=None, entries=None, lore=None)
        unused.exclude(pk=memory.pk).delete()
        # Or upkeep would show the memory of an earlier key on this NPC, and give it its edits.
        Memory.objects.filter(npc_id=npc.pk, owner=None).exclude(pk=memory.pk).update(npc=None)
        for name, value in wanted.items():
            setattr(memory, name, value)
        memory.save()
    _inherit_profile(npc, memory, save=create)
    return memory


def memories_of(npcs: Sequence[Any]) -> list[tuple[Memory, Any]]:
    """Those that exist, in one query, each with the first of the NPCs that has it."""
    keys = {_key_of(npc): npc for npc in reversed(npcs) if _key_of(npc)}
    owners = {npc.pk: npc for npc in npcs}
    rows = Memory.objects.filter(Q(key__in=keys) | Q(owner__in=owners)).order_by("pk")
    used = {memory.key for memory in rows} - {None}
    return [
        (memory, keys.get(memory.key) or owners[memory.owner_id])
        for memory in rows
        if memory.key or _key_of(owners[memory.owner_id]) not in used
    ]


def profile_of(memory: Memory, npc: Any) -> Profile | None:
    """The one assigned, else the one that `db.timmy_profile` names, else the default.

    One that is defined in code, and that staff have not tuned, comes back unsaved.
    """
    if memory.profile_id and (assigned := _first(Profile, pk=memory.profile_id)):
        return assigned
    named = str((npc and npc.db.timmy_profile) or "")
    ids = {name: pk for pk, name in _named_or_default(named)}
    if named not in ids and named in conf.profiles():
        return Profile(name=named)
    return _first(Profile, pk=ids.get(named) or min(ids.values())) if ids else None


def config_of(profile: Profile | None, npc: Any) -> NpcConfig:
    config = profile.config() if profile else conf.npc_defaults()
    persona = npc and npc.db.persona
    return replace(config, persona=str(persona)) if persona else config


def scope_of(memory: Memory, npc: Any) -> str:
    return config_of(profile_of(memory, npc), npc).scope


def speaker_for(memory: Memory, npc: Any, character: Any, *, create: bool) -> Speaker:
    name = plain_name(character.get_display_name(npc))
    is_masked = character.db.unmasked_sdesc  # where rpsystem's `mask` keeps the true description
    disguise = name if is_masked and config_of(profile_of(memory, npc), npc).disguises else ""
    known = list(_rows(Speaker, memory=memory.pk or 0, character=character.pk))
    speaker = next((each for each in known if each.disguise == disguise), None) or Speaker(
        memory=memory, disguise=disguise, muted=any(each.muted for each in known)
    )
    speaker.character = character  # or reading it would take a query
    speaker.memory = memory
    name_speaker(speaker, name, save=create)
    return speaker


def name_speaker(speaker: Speaker, name: str, *, save: bool) -> None:
    name = plain_name(name)
    if speaker.name == name or speaker.name.startswith(f"{name} ("):
        return
    # Namesakes get a number, or the model would take them for one person.
    alike = Speaker.objects.filter(memory=speaker.memory.pk or 0, name__startswith=name)
    taken = {speaker.memory.name, *alike.values_list("name", flat=True)}
    choices = (name if nth == 1 else f"{name} ({nth})" for nth in count(1))
    speaker.name = next(choice for choice in choices if choice not in taken)
    if save and speaker.pk:  # The Attributes show the old name.
        speaker.memory.conversations.filter(speaker=None).update(revision=F("revision") + 1)
    if save:
        speaker.save()


def conversation_for(
    memory: Memory, kind: str, speaker: Speaker | None, *, create: bool = True
) -> Conversation:
    owner = None if kind == Conversation.Kind.SHARED else speaker
    if owner is None and kind != Conversation.Kind.SHARED:
        raise ValueError("This conversation is private, so it needs a character.")
    owner_id = owner and (owner.pk or 0)
    if found := _first(Conversation, memory=memory.pk or 0, kind=kind, speaker=owner_id):
        return found
    if create:
        return Conversation.objects.get_or_create(memory=memory, kind=kind, speaker=owner)[0]
    return Conversation(memory=memory, kind=kind, speaker=owner)


def plain_name(name: str) -> str:
    return one_line(strip_ansi(name))[:NAME_CHARS] or "someone"


def _first(model: Any, **lookups: Any) -> Any:
    return next(iter(_rows(model, **lookups)), None)


@reusable
def _rows(model: Any, **lookups: Any) -> QuerySet:
    return model.objects.filter(**lookups)


@reusable
def _named_or_default(name: str) -> QuerySet:
    return Profile.objects.filter(Q(name=name) | Q(is_default=True)).values_list("pk", "name")


def _inherit_profile(npc: Any, memory: Memory, *, save: bool) -> None:
    """Evennia's `copy` command calls no hook, but it copies Attributes.

    So each NPC keeps its own id in one, and an NPC that holds another's id is a copy.
    """
    marked = npc.attributes.get("own_id", category="timmy")
    if marked == npc.pk:
        return
    if isinstance(marked, int) and not (memory.key or memory.profile_id):
        original = Memory.objects.filter(owner_id=marked)
        memory.profile_id = original.values_list("profile_id", flat=True).first()
        if save:
            memory.save(update_fields=["profile"])
    if save:
        npc.attributes.add("own_id", npc.pk, category="timmy")
