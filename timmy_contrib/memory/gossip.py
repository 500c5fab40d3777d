"""What an NPC has heard from those who share one of its `db.gossip_circles`.

Nothing is copied: each prompt reads the others' own rows, so what they forget is gone at once.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from ..agent import names as links
from ..agent.echoes import Source
from ..agent.lines import Line, Role, in_quotes, speech
from ..agent.questions import asks
from ..agent.recall.query import Query
from ..agent.regard import phrase
from ..agent.sorter import only_inquires
from ..agent.topics import is_personal
from ..agent.wording import fill
from ..engine.objects import names_in
from ..models import Memory, Speaker
from ..text.asides import in_character
from ..text.sentences import only_asks, passages
from ..text.terms import NO_SUBJECT, terms
from . import regard, visibility
from .context import ConversationContext, memories_of, npcs_of, npcs_where

MOST_SOURCES = 50
SEARCHED_SOURCES = 6
MOST_DEEDS = 3
MOST_FACTS = 4
MOST_LINES = 3
LINE_CHARS = 240


@dataclass(frozen=True)
class Informant:
    npc: Any
    memory: Memory


class Hearsay(NamedTuple):
    text: str
    source: Source | None = None  # the line or fact that it quotes
    name: str = ""  # of the player who said that
    at: datetime | None = None  # when it was last said or done


@dataclass(frozen=True)
class Inquiry:
    """A search of what was said aloud to one source."""

    source: str
    sizes: dict[int, int]  # its conversation, with the number of the last line
    query: Query


def sources_of(ctx: ConversationContext) -> list[Informant]:
    others = _others_in_circles([ctx.npc]) if ctx.npc and ctx.config.hearsay_tokens else []
    return [each for each in others if each.memory.pk != ctx.memory.pk][:MOST_SOURCES]


def listeners_of(memory_id: int) -> list[int]:
    """The ids of the memories whose NPCs hear from this one."""
    memory = Memory.objects.filter(pk=memory_id).first()
    return [each.memory.pk for each in _others_in_circles(npcs_of(memory) if memory else [])]


def _others_in_circles(npcs: Sequence[Any]) -> list[Informant]:
    circles = {name for npc in npcs for name in names_in(npc.db.gossip_circles)}
    if not circles:
        return []
    members = npcs_where("gossip_circles", lambda names: circles.intersection(names_in(names)))
    mates = [other for other in members if other not in npcs]
    return [Informant(npc, memory) for memory, npc in memories_of(mates)]


def about_speaker(
    ctx: ConversationContext,
    sources: Sequence[Informant],
    *,
    name_of: Callable[[Any], str] | None = None,
) -> list[Hearsay]:
    """What they did, and then what they said of themselves. `name_of` names a source's NPC."""
    if not (ctx.speaker and (selves := _as_others_know(ctx, sources))):
        return []
    names = {each.memory.pk: name_of(each.npc) if name_of else each.memory.name for each in sources}
    renamed = [Speaker(pk=x.pk, memory_id=x.memory_id, name=ctx.speaker.name) for x in selves]
    facts = visibility.facts_in_public(selves).order_by("-confirmed_at", "pk")[:MOST_FACTS]
    rows = _deeds(ctx, renamed, names)
    for fact in facts:
        text = links.render(fact.text, {fact.about_id: ctx.speaker.name})
        quoted = _quoted(ctx, names[fact.memory_id], ctx.speaker.name, text)
        rows.append(Hearsay(quoted, fact.as_source(), ctx.speaker.name, fact.confirmed_at))
    return rows


def is_news(row: Hearsay, turns: Sequence[Line], speaker: int) -> bool:
    """Until the NPC has spoken to them. Shown on every turn, it is dragged into each reply."""
    replies = (line for line in turns if line.role is Role.NPC and line.speaker == speaker)
    return not any(row.at and line.at > row.at for line in replies)


def is_brought_up(row: Hearsay, line: Line) -> bool:
    """By one of its words, or for a deed, by any question in which the speaker has a part."""
    is_asked = not row.source and asks(line.text) and is_personal(line.text)
    return is_asked or not (set(terms(line.text)) - NO_SUBJECT).isdisjoint(terms(row.text))


def about_others(
    ctx: ConversationContext, sources: Sequence[Informant], line: Line
) -> list[Hearsay]:
    """The deeds of the players that the line names, or else those done to a source it names."""
    if not sources:
        return []
    said, names = set(terms(line.text)), _names_of(sources)
    own = [each.pk for each in _as_others_know(ctx, sources)]
    doers = Speaker.objects.filter(memory__in=names, deeds__isnull=False).exclude(pk__in=own)
    doers = list(doers.distinct().order_by("-pk")[: 10 * MOST_SOURCES])
    named = [each for each in doers if _is_named(each.name, said)]
    named = named or [each for each in doers if _is_named(names[each.memory_id], said)]
    return _deeds(ctx, named, names) if named else []


def inquiries(
    ctx: ConversationContext, sources: Sequence[Informant], query: Query
) -> list[Inquiry]:
    """Sources that the line names come first, then those who have met the speaker."""
    if not sources:
        return []
    said, names = set(terms(query.text)), _names_of(sources)
    selves = {each.memory_id: each.pk for each in _as_others_know(ctx, sources)}
    talks = visibility.conversations_in_public(names).order_by("-last_at")
    found = []
    for memory, conversation, size in sorted(
        talks.values_list("memory", "pk", "last_number"),
        key=lambda talk: (not _is_named(names[talk[0]], said), talk[0] not in selves),
    )[:SEARCHED_SOURCES]:
        players = dict(Speaker.objects.filter(memory=memory).values_list("pk", "name"))
        there = replace(query, speaker=selves.get(memory), previous=(), shown=(), names=players)
        found.append(Inquiry(names[memory], {conversation: size}, there))
    return found


def told(ctx: ConversationContext, found: Iterable[tuple[Inquiry, Line]]) -> list[Hearsay]:
    """The best of the lines that inquiries found, less those that tell nothing true."""
    rows = []
    for inquiry, line in found:
        text = " ".join(passages(in_character(line.text), LINE_CHARS)[:2])
        is_current = not (line.corrected or line.outdated_by)
        if line.role is Role.PLAYER and is_current and not (only_asks(text) or only_inquires(text)):
            name = inquiry.query.names.get(line.speaker or 0, line.name)
            if ctx.speaker and line.speaker == inquiry.query.speaker:
                name = ctx.speaker.name
            rows.append(Hearsay(_quoted(ctx, inquiry.source, name, text), Source.of(line), name))
    return rows[:MOST_LINES]


def _names_of(sources: Sequence[Informant]) -> dict[int, str]:
    return {each.memory.pk: each.memory.name for each in sources}


def _as_others_know(ctx: ConversationContext, sources: Sequence[Informant]) -> list[Speaker]:
    if not (sources and ctx.speaker and ctx.speaker.character_id):
        return []
    same = {"character": ctx.speaker.character_id, "disguise": ctx.speaker.disguise}
    return list(Speaker.objects.filter(memory__in=[each.memory.pk for each in sources], **same))


def _is_named(name: str, said: set[str]) -> bool:
    parts = set(terms(name))
    return bool(parts) and parts <= said


def _deeds(ctx: ConversationContext, doers: list[Speaker], names: dict[int, str]) -> list[Hearsay]:
    words, rows = ctx.config.words, []
    for doer, reason in regard.seen_aloud(doers)[:MOST_DEEDS]:
        source = names[doer.memory_id]
        deed = phrase(reason, words, whom=source)
        text = speech(fill(words.heard_deed, source=source, name=doer.name, deed=deed))
        rows.append(Hearsay(text, at=reason.at))
    return rows


def _quoted(ctx: ConversationContext, source: str, name: str, text: str) -> str:
    return speech(
        fill(ctx.config.words.heard_words, source=source, name=name, words=in_quotes(text))
    )
