"""Who may do what with an NPC, and who may read which lines and facts.

Privacy is kept by what is selected here, never by asking the model. Prompts, commands, admin
pages and fact files all take their rules from this module.
"""

from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from evennia.utils import logger

from ..agent.facts import Audience, Kind
from ..agent.lore import LoreEntry
from ..engine.locks import may
from ..models import (
    ArchivedLine,
    AuditEntry,
    Checkpoint,
    Conversation,
    Deed,
    Fact,
    GameNote,
    RecentConversation,
    Speaker,
)
from .context import ConversationContext, conversation_for

_WHISPER = Conversation.Kind.WHISPER
_IN_A_WHISPER = Q(conversation__kind=_WHISPER)
_spoke_aloud = ArchivedLine.objects.filter(speaker=OuterRef("pk")).exclude(_IN_A_WHISPER)
_ONLY_WHISPERED = (
    ~Exists(_spoke_aloud),
    *(~Exists(m.objects.filter(speaker=OuterRef("pk"), whispered=False)) for m in (Deed, GameNote)),
)
_WHISPERED: dict[Any, Q] = {
    Conversation: Q(kind=_WHISPER),
    ArchivedLine: _IN_A_WHISPER,
    Checkpoint: _IN_A_WHISPER,
    RecentConversation: _IN_A_WHISPER,
    Fact: Q(audience=Audience.WHISPER),
    Deed: Q(whispered=True),
    GameNote: Q(whispered=True),
    AuditEntry: Q(audience=Audience.WHISPER) | Q(line__conversation__kind=_WHISPER),
    Speaker: Q(*_ONLY_WHISPERED, muted=False),  # or a list would tell who has whispered
}


def without_whispers(rows: QuerySet) -> QuerySet:
    """Leave out whatever was whispered or stems from a whisper."""
    return rows.exclude(_WHISPERED[rows.model]) if rows.model in _WHISPERED else rows


# What a prompt may hold


def spoken_conversation(ctx: ConversationContext) -> Conversation | None:
    """A whispered reply may also draw on the whisperer's spoken conversation; never the reverse."""
    if not ctx.conversation.whispered:
        return None
    return conversation_for(ctx.memory, ctx.config.scope, ctx.speaker, create=False)


def conversations_for_prompt(ctx: ConversationContext) -> list[int]:
    """The ids of the conversations that recall and the search tool may quote from."""
    both = (ctx.conversation, spoken_conversation(ctx))
    return [conversation.pk for conversation in both if conversation and conversation.pk]


def facts_for_prompt(
    memory_id: int, speaker_id: int, *, whispered: bool, per_player: bool
) -> QuerySet:
    """The speaker's own facts, and public ones that are not about another player.

    With a conversation for each player, other players' claims are left out too. Lore, which can
    be locked, is never among them.
    """
    own = Q(speaker_id=speaker_id)
    private = own if whispered else own & ~_WHISPERED[Fact]
    common = Q(audience=Audience.EVERYONE) & ~Q(kind=Kind.USER)
    if per_player:
        common &= Q(trusted=True)
    learned = [kind for kind in Kind if kind is not Kind.LORE]
    return Fact.objects.current().filter(common | private, memory_id=memory_id, kind__in=learned)


def lore_shut_to(ctx: ConversationContext, locked: Iterable[LoreEntry]) -> set[LoreEntry]:
    """Those that this prompt may not hold. A reply aloud is archived for all who come later."""

    def passes(lock: str) -> bool:
        try:
            return bool(ctx.npc.locks.check_lockstring(ctx.character, f"lore:{lock}"))
        except Exception:  # such as a lock function that the game no longer has
            logger.log_trace(f"Timmy: the lock {lock!r} on an entry of lore failed.")
            return False

    return {
        entry
        for entry in locked
        if not (ctx.npc and ctx.character and (ctx.conversation.whispered or entry.aloud))
        or not passes(entry.lock)
    }


def sittings_for_prompt(speaker_id: int, *, whispered: bool) -> QuerySet:
    rows = RecentConversation.objects.filter(speaker_id=speaker_id)
    return rows if whispered else without_whispers(rows)


def own_rows(rows: QuerySet, speaker_id: int, *, whispered: bool) -> QuerySet:
    """One player's lines, deeds or game notes. Only their whispers get the whispered ones."""
    rows = rows.filter(speaker_id=speaker_id)
    return rows if whispered else without_whispers(rows)


# What may travel as gossip


def conversations_in_public(memories: Iterable[int]) -> QuerySet:
    return Conversation.objects.filter(memory__in=list(memories), kind=Conversation.Kind.SHARED)


def facts_in_public(speakers: Iterable[Speaker]) -> QuerySet:
    """What they said of themselves in a shared conversation."""
    in_public = ArchivedLine.objects.filter(
        facts=OuterRef("pk"), conversation__kind=Conversation.Kind.SHARED
    )
    own = Fact.objects.current().filter(speaker__in=list(speakers), kind=Kind.USER)
    return own.filter(Exists(in_public), audience=Audience.EVERYONE)


def deeds_in_public(deeds: QuerySet) -> QuerySet:
    """Those from the shared conversation, or reported by the game."""
    in_public = Q(line=None) | Q(line__conversation__kind=Conversation.Kind.SHARED)
    return without_whispers(deeds).filter(in_public)


# What a player's commands may show. `ctx` is the shared conversation or one of the reader's own.


def sees_state(reader: Any, ctx: ConversationContext) -> bool:
    """Whether they may see the working memory, the summary and the recent turns."""
    return ctx.conversation.kind != Conversation.Kind.SHARED or may(reader, ctx.npc, "recall")


def sees_archive(reader: Any, ctx: ConversationContext) -> bool:
    """Whether they may see every line, and not only their own and the latest."""
    return ctx.conversation.kind != Conversation.Kind.SHARED or may(reader, ctx.npc, "archive")


def lines_for_player(reader: Any, ctx: ConversationContext) -> QuerySet:
    conversation = ctx.conversation
    lines = ArchivedLine.objects.filter(conversation_id=conversation.pk or 0, redacted=False)
    if sees_archive(reader, ctx):
        return lines
    allowed = Q(speaker_id=ctx.speaker_id)
    if sees_state(reader, ctx):
        allowed |= Q(number__gt=conversation.last_number - ctx.config.recent_messages)
    return lines.filter(allowed)


# What the staff command may show


def sees_whispers_of(reader: Any, npc: Any, speaker: Speaker) -> bool:
    return speaker.character_id == reader.pk or may(reader, npc, "whispers")


def rows_for_staff(reader: Any, npc: Any, rows: QuerySet) -> QuerySet:
    """Conversations or facts, less others' whispers unless the reader has that right."""
    if may(reader, npc, "whispers"):
        return rows
    return rows.exclude(_WHISPERED[rows.model] & ~Q(speaker__character=reader.pk))
