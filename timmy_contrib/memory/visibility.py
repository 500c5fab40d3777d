"""Who may read which conversations, lines and lore. For entries, see `Entry.objects.visible_to`.

Privacy is kept by what is selected, never by asking the model. Prompts, commands, admin pages and
files all take their rules from these two places.
"""

from collections.abc import Callable, Iterable
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from evennia.utils import logger

from ..agent.facts import Audience, Kind
from ..agent.lines import Line
from ..agent.lore import LoreEntry
from ..agent.notes import Notes
from ..agent.snapshot import Origin, Passage
from ..engine.objects import may
from ..models import (
    ArchivedLine,
    AuditEntry,
    Author,
    Checkpoint,
    Conversation,
    Deed,
    Entry,
    Part,
    Speaker,
)
from ..models.entries import STATE, state_of
from .context import ConversationContext, conversation_for

_WHISPER = Conversation.Kind.WHISPER
_IN_A_WHISPER = Q(conversation__kind=_WHISPER)
_spoke_aloud = ArchivedLine.objects.filter(speaker=OuterRef("pk")).exclude(_IN_A_WHISPER)
_ONLY_WHISPERED = (
    ~Exists(_spoke_aloud),
    ~Exists(Deed.objects.filter(speaker=OuterRef("pk"), whispered=False)),
    ~Exists(Entry.objects.filter(about=OuterRef("pk")).exclude(audience=Audience.WHISPER)),
)
_WHISPERED: dict[Any, Q] = {
    Conversation: Q(kind=_WHISPER),
    ArchivedLine: _IN_A_WHISPER,
    Checkpoint: _IN_A_WHISPER,
    Entry: Q(audience=Audience.WHISPER),
    Deed: Q(whispered=True),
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


def former_conversation(ctx: ConversationContext) -> Conversation | None:
    """Where the speaker talked before the NPC's scope changed. What was kept apart from other
    players is not said where they can read it."""
    is_apart = ctx.config.scope == Conversation.Kind.PLAYER
    if not (ctx.speaker and (is_apart or ctx.conversation.whispered)):
        return None
    kind = Conversation.Kind.SHARED if is_apart else Conversation.Kind.PLAYER
    found = conversation_for(ctx.memory, kind, ctx.speaker, create=False)
    return found if found.pk else None


def carried_over(ctx: ConversationContext) -> list[Entry]:
    """The notes and sentences of the former conversation that are the speaker's, or staff's."""
    former = former_conversation(ctx)
    if former is None or former.pk == ctx.conversation.pk:
        return []
    theirs = Q(about=ctx.speaker_id) | Q(about=None, author=Author.STAFF)
    rows = former.entries.current().filter(Q() if former.speaker_id else theirs, part__in=STATE)
    entries = list(rows.named().order_by("position", "pk"))
    for entry in entries:
        entry.details["lead"] = entry.details.get("lead") or " "  # since it follows other sentences
        if entry.details.get("lines"):
            entry.details["lines"] = [0]  # Here its numbers would mean other lines.
    return entries


def notes_for(ctx: ConversationContext) -> Notes:
    """The conversation's working memory, after what it has from before a change of scope."""
    return (*state_of(carried_over(ctx)).notes, *ctx.conversation.state().notes)


def notes_to_revise(ctx: ConversationContext) -> Notes:
    """Those that a line may end. A whisper ends no shared note: the gap would give it away."""
    if ctx.conversation.whispered and ctx.config.scope == Conversation.Kind.PLAYER:
        return ctx.conversation.state().notes
    return notes_for_player(ctx)


def conversations_for_prompt(ctx: ConversationContext) -> list[Conversation]:
    """Those that recall and the search tool may quote from, as far as `only_speaker` allows."""
    former = former_conversation(ctx) if ctx.speaker_id else None
    found = [ctx.conversation, spoken_conversation(ctx)]
    found += [former] if former and former.last_number else []
    return [each for each in found if each and each.pk]


def only_speaker(ctx: ConversationContext, conversations: Iterable[Conversation]) -> int | None:
    """An NPC that now keeps players apart recalls only the speaker's part of shared talk."""
    has_shared = any(each.kind == Conversation.Kind.SHARED for each in conversations)
    return ctx.speaker_id if has_shared and ctx.config.scope == Conversation.Kind.PLAYER else None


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


def own_rows(rows: QuerySet, speaker_id: int, *, whispered: bool) -> QuerySet:
    """One player's lines or deeds. Only their whispers get the whispered ones."""
    rows = rows.filter(speaker_id=speaker_id)
    return rows if whispered else without_whispers(rows)


# What may travel as gossip


def conversations_in_public(memories: Iterable[int]) -> QuerySet:
    return Conversation.objects.filter(memory__in=list(memories), kind=Conversation.Kind.SHARED)


def facts_in_public(speakers: Iterable[Speaker]) -> QuerySet:
    """What they said of themselves in a shared conversation."""
    in_public = ArchivedLine.objects.filter(
        entries=OuterRef("pk"), conversation__kind=Conversation.Kind.SHARED
    )
    own = Entry.objects.current().filter(about__in=list(speakers), part=Part.FACT, kind=Kind.USER)
    return own.filter(Exists(in_public), audience=Audience.EVERYONE)


# What a player's commands may show. `ctx` is the shared conversation or one of the reader's own.


def sees_state(reader: Any, ctx: ConversationContext) -> bool:
    """Whether they may see the working memory, the summary and the recent turns."""
    return ctx.conversation.kind != Conversation.Kind.SHARED or may(reader, ctx.npc, "recall")


def sees_archive(reader: Any, ctx: ConversationContext) -> bool:
    """Whether they may see every line, and not only their own and the latest."""
    return ctx.conversation.kind != Conversation.Kind.SHARED or may(reader, ctx.npc, "archive")


def notes_for_player(ctx: ConversationContext) -> Notes:
    """What staff noted in the shared conversation is behind that one's lock."""
    own = (note for note in state_of(carried_over(ctx)).notes if note.speaker)
    return (*own, *ctx.conversation.state().notes)


def lines_for_player(reader: Any, ctx: ConversationContext) -> QuerySet:
    lines = ArchivedLine.objects.filter(conversation_id=ctx.conversation.pk or 0).shown()
    if sees_archive(reader, ctx):
        return lines
    allowed = Q(speaker_id=ctx.speaker_id)
    if sees_state(reader, ctx):
        allowed |= Q(number__gt=_before_recent(ctx))
    return lines.filter(allowed)


def newest_for_player(reader: Any, ctx: ConversationContext, start: int, stop: int) -> list[Line]:
    """A slice of `lines_for_player`, newest first."""
    lines = lines_for_player(reader, ctx).order_by("-number")
    if sees_archive(reader, ctx):
        return list(lines[start:stop].plain())
    # In one query, the database would read all that others have said between the reader's lines.
    recent = list(lines.filter(number__gt=_before_recent(ctx))[:stop].plain())
    own = lines.filter(number__lte=_before_recent(ctx), speaker_id=ctx.speaker_id)
    return [*recent[start:], *own[max(0, start - len(recent)) : stop - len(recent)].plain()]


def _before_recent(ctx: ConversationContext) -> int:
    return int(ctx.conversation.last_number - ctx.config.recent_messages)


def passages_for_player(reader: Any, ctx: ConversationContext) -> Callable[[Passage], bool]:
    """`recall/ask` quotes its source, so it gets no more than `history` and `recall` would show."""
    sees_all, speaker = may(reader, ctx.npc, "archive"), ctx.speaker_id

    def may_see(passage: Passage) -> bool:
        if passage.origin in (Origin.GAME_NOTE, Origin.LORE):
            return passage.origin is Origin.LORE
        is_own = bool(speaker) and passage.speaker == speaker
        return sees_all or is_own

    return may_see


# What the staff command may show


def sees_whispers_of(reader: Any, npc: Any, speaker: Speaker) -> bool:
    return speaker.character_id == reader.pk or may(reader, npc, "whispers")


def rows_for_staff(reader: Any, npc: Any, rows: QuerySet) -> QuerySet:
    """Conversations or facts, less others' whispers unless the reader has that right."""
    if may(reader, npc, "whispers"):
        return rows
    own = Q(about__character=reader.pk) if rows.model is Entry else Q(speaker__character=reader.pk)
    return rows.exclude(_WHISPERED[rows.model] & ~own)
