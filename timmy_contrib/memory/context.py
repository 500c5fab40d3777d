"""Finding the rows behind an NPC, a character and their conversation.

With `create=False` nothing is written, and what does not exist yet comes back unsaved.
"""

from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from django.db.models import Q, QuerySet
from evennia.objects.models import ObjectDB
from evennia.utils.ansi import strip_ansi

from .. import conf
from ..agent.config import NpcConfig
from ..models import Conversation, Memory, Profile, Speaker, prepared
from ..text.text import one_line
from . import copies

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
    speaker = None
    if character:
        speaker = _speaker_for(memory, npc, character, create=create, disguises=config.disguises)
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
    keyed = ObjectDB.objects.get_by_attribute(key="memory_key")
    return [npc for npc in keyed if is_timmy(npc) and _key_of(npc) == memory.key]


def _key_of(npc: Any) -> str:
    return str(npc.db.memory_key or "")[:255]


def is_timmy(thing: Any) -> bool:
    return hasattr(type(thing), "at_pre_reply")


def memory_of(npc: Any, *, create: bool = True) -> Memory:
    key = _key_of(npc)
    # An NPC's own memory goes with it to a key that nobody has used.
    [memory] = (key and _keyed_memory(key)) or _own_memory(npc.pk or 0) or [Memory()]
    wanted = {
        "key": key or None,
        "owner_id": None if key else npc.pk,
        "npc_id": npc.pk,
        "name": plain_name(npc.key),
    }
    if create and any(getattr(memory, name) != value for name, value in wanted.items()):
        # A respawned NPC got a memory of its own just before it got its key.
        unused = Memory.objects.filter(owner_id=npc.pk, conversations=None, facts=None)
        unused.exclude(pk=memory.pk).delete()
        # Or upkeep would show the memory of an earlier key on this NPC, and give it its edits.
        Memory.objects.filter(npc_id=npc.pk, owner=None).exclude(pk=memory.pk).update(npc=None)
        for name, value in wanted.items():
            setattr(memory, name, value)
        memory.save()
    copies.inherit_profile(npc, memory, save=create)
    return memory


def profile_of(memory: Memory, npc: Any) -> Profile | None:
    """The one assigned, else the one that `db.timmy_profile` names, else the default.

    One that is defined in code, and that staff have not tuned, comes back unsaved.
    """
    if memory.profile_id and (assigned := _profile(memory.profile_id)):
        return assigned[0]
    named = str((npc and npc.db.timmy_profile) or "")
    either = _named_and_default_profiles(named)
    in_code = [Profile(name=named)] if named in conf.profiles() else []
    return min([*either, *in_code], key=lambda profile: profile.name != named, default=None)


def config_of(profile: Profile | None, npc: Any) -> NpcConfig:
    config = profile.config() if profile else conf.npc_defaults()
    persona = npc and npc.db.persona
    return replace(config, persona=str(persona)) if persona else config


def scope_of(memory: Memory, npc: Any) -> str:
    return config_of(profile_of(memory, npc), npc).scope


def speaker_for(memory: Memory, npc: Any, character: Any, *, create: bool) -> Speaker:
    disguises = config_of(profile_of(memory, npc), npc).disguises
    return _speaker_for(memory, npc, character, create=create, disguises=disguises)


def _speaker_for(
    memory: Memory, npc: Any, character: Any, *, create: bool, disguises: bool
) -> Speaker:
    name = plain_name(character.get_display_name(npc))
    # rpsystem's `mask` keeps the true description there.
    disguise = name if disguises and character.db.unmasked_sdesc else ""
    known = _speakers(memory.pk or 0, character.pk)
    speaker = next((each for each in known if each.disguise == disguise), None) or Speaker(
        memory=memory, disguise=disguise, muted=any(each.muted for each in known)
    )
    speaker.character = character  # or reading it would take a query
    if speaker.name != name and not speaker.name.startswith(f"{name} ("):
        # Namesakes get a number, or the model would take them for one person.
        alike = Speaker.objects.filter(memory_id=memory.pk or 0, name__startswith=name)
        taken = {plain_name(npc.key), *alike.values_list("name", flat=True)}
        choices = (name if nth == 1 else f"{name} ({nth})" for nth in count(1))
        speaker.name = next(choice for choice in choices if choice not in taken)
        if create:
            speaker.save()
    return speaker


def conversation_for(
    memory: Memory, kind: str, speaker: Speaker | None, *, create: bool = True
) -> Conversation:
    owner = None if kind == Conversation.Kind.SHARED else speaker
    if owner is None and kind != Conversation.Kind.SHARED:
        raise ValueError("This conversation is private, so it needs a character.")
    owner_id = owner and (owner.pk or 0)
    if found := _conversation(memory.pk or 0, owner_id, kind=kind):
        return found[0]
    if create:
        return Conversation.objects.get_or_create(memory=memory, kind=kind, speaker=owner)[0]
    return Conversation(memory=memory, kind=kind, speaker=owner)


def plain_name(name: str) -> str:
    return one_line(strip_ansi(name))[:NAME_CHARS] or "someone"


@prepared.select
def _keyed_memory(key: str) -> QuerySet:
    return Memory.objects.filter(key=key).order_by("pk")[:1]


@prepared.select
def _own_memory(npc_id: int) -> QuerySet:
    return Memory.objects.filter(owner_id=npc_id).order_by("pk")[:1]


@prepared.select
def _profile(profile_id: int) -> QuerySet:
    return Profile.objects.filter(pk=profile_id)


@prepared.select
def _named_and_default_profiles(name: str) -> QuerySet:
    return Profile.objects.filter(Q(name=name) | Q(is_default=True))


@prepared.select
def _speakers(memory_id: int, character_id: int) -> QuerySet:
    return Speaker.objects.filter(memory_id=memory_id, character_id=character_id)


@prepared.select
def _conversation(memory_id: int, speaker_id: int | None, *, kind: str) -> QuerySet:
    rows = Conversation.objects.filter(memory_id=memory_id, kind=kind, speaker_id=speaker_id)
    return rows.order_by("pk")[:1]
