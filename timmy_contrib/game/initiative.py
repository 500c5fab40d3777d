"""What an NPC answers besides speech: gifts, arrivals, and events that game code reports."""

import time
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.utils import timezone

from ..agent.lines import Role
from ..agent.placeholders import fill_names
from ..agent.tools import Say
from ..agent.wording import fill
from ..engine.objects import is_character
from ..engine.runtime import runtime
from ..engine.threads import soon
from ..memory import archive, regard, visibility
from ..memory.context import ConversationContext, context_for, is_timmy
from . import attention, dating, hearing, hooks, limits, queue, script, sight, witnessing
from .upkeep import read_ahead

GREETED_AFTER = timedelta(minutes=30)  # since they last spoke with each other


def react(ctx: ConversationContext, text: str, *, answer: Say | None = None) -> bool:
    """Archive an event. Returns whether the NPC will answer it."""
    will_answer = _may_speak_up(ctx)
    script.ensure_running()
    row = archive.append(ctx, Role.EVENT, text, awaiting_reply=will_answer)
    if will_answer:
        runtime.quiet_until[ctx.npc.pk, ctx.speaker_id] = (
            time.monotonic() + ctx.config.initiative_seconds
        )
        queue.enqueue(ctx, row, answer=answer)
    return will_answer


def _may_speak_up(ctx: ConversationContext) -> bool:
    for key in [key for key, until in runtime.quiet_until.items() if until <= time.monotonic()]:
        del runtime.quiet_until[key]
    # One event at a time, so that a hook which reacts to the reply cannot go on for ever.
    is_busy = (ctx.npc.pk, ctx.speaker_id) in runtime.quiet_until or queue.is_reacting(ctx)
    return not is_busy and limits.may_answer_event(ctx)


def notice_move(mover: Any) -> None:
    """Called whenever an object's location is saved, from any thread."""
    witnessing.notice_move(mover)
    if is_character(mover) and not is_timmy(mover) and mover.location:
        soon(_greet_all, mover, mover.location)


def _greet_all(character: Any, room: Any) -> None:
    if not character.pk or character.location != room:
        return
    room.contents_cache.add(character)  # With no server running, Evennia has yet to do this.
    read_ahead.stop_elsewhere(character)
    for npc in filter(is_timmy, room.contents):
        ctx = context_for(npc, character, create=False)
        if npc.pk in runtime.companions.get(character.pk, ()):
            continue
        if character.has_account:
            read_ahead.start(ctx)
        if ctx.config.greet_arrivals and npc.filter_visible([character], npc):
            met = dating.recent_times(ctx.speaker_id, visibility.conversations_for_prompt(ctx))[:1]
            if (not met or timezone.now() - met[0] >= GREETED_AFTER) and _may_speak_up(ctx):
                _greet(context_for(npc, character), stranger=not met)


def _greet(ctx: ConversationContext, *, stranger: bool) -> None:
    assert ctx.speaker is not None
    words, name = ctx.config.words, ctx.speaker.name
    greeting = hooks.answer_of(ctx.npc, "get_greeting", ctx.character, stranger=stranger)
    if greeting is None or greeting.words:
        event = fill(words.stranger_arrives if stranger else words.friend_arrives, name=name)
        if greeting:
            filled = fill_names(greeting.words, npc=ctx.npc_name, player=name)
            greeting = replace(greeting, words=filled)
        react(ctx, event, answer=greeting)


def notice_gift(npc: Any, gift: Any, giver: Any) -> None:
    """`give 3 coins` moves them one by one, and they make one event."""
    if not hearing.can_speak(giver):
        return
    is_first = (npc, giver) not in runtime.moved
    runtime.moved.setdefault((npc, giver), []).append(gift)
    if is_first:
        soon(_receive, npc, giver)


def _receive(npc: Any, giver: Any) -> None:
    gifts = [gift for gift in runtime.moved.pop((npc, giver)) if gift.pk]
    if not (gifts and npc.pk and giver.pk):
        return
    ctx = context_for(npc, giver, create=False)
    if not (ctx.config.notice_actions and limits.is_listened_to(ctx, giver)):
        return
    ctx = context_for(npc, giver)
    assert ctx.speaker is not None
    things = sight.listed(sight.name_of(gift, npc) for gift in gifts)
    names = {"name": ctx.speaker.name, "npc": ctx.npc_name, "things": things}
    will_answer = limits.refusal(ctx, giver, "") is None
    script.ensure_running()
    event = fill(ctx.config.words.gift, **names)
    row = archive.append(ctx, Role.EVENT, event, awaiting_reply=will_answer)
    answer = hooks.answer_of(ctx.npc, "at_gift", gifts, giver)
    if answer is None:  # or else the game has dealt with it, as a payment or a bribe
        regard.note(ctx, row, "gift")
    if will_answer:
        limits.count_line(giver)
        attention.turn_to(ctx)
        queue.enqueue(ctx, row, answer=answer)
