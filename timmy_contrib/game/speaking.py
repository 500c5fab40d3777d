"""Saying a reply in the game: actions as poses, and the rest as speech."""

from typing import Any

from ..agent.tidying import names_of
from ..engine import markup
from ..memory.context import ConversationContext, plain_name
from ..text import poses


def is_near(npc: Any, character: Any) -> bool:
    if not (character and npc.pk and npc.location):
        return False
    return npc.location in (character.location, character)


def speak(ctx: ConversationContext, text: str) -> None:
    """Only the whisperer sees any part of a whispered reply, wherever they have gone since."""
    npc, whisper = ctx.npc, ctx.conversation.whispered
    if not (ctx.character if whisper else npc.location):
        return
    audience = [ctx.character] if whisper else npc.location.contents
    for beat in poses.beats(text) if ctx.config.poses else [poses.Beat(text, False)]:
        if beat.is_action:
            _pose(ctx, beat.text, audience)
            continue
        words = markup.escape(poses.unmistakable(beat.text), audience)
        if whisper:
            npc.at_say(words, receivers=audience, whisper=True)
        else:
            npc.at_say(words)


def _pose(ctx: ConversationContext, action: str, audience: list[Any]) -> None:
    # Not by `msg_contents`, which would run the text as a template.
    for onlooker in audience:
        seen_as = plain_name(ctx.npc.get_display_name(onlooker))
        pose = poses.as_pose(action, names=names_of(ctx.npc_name), seen_as=seen_as)
        shown = markup.escape(pose[:1].upper() + pose[1:], [onlooker])
        onlooker.msg(text=(shown, {"type": "pose"}), from_obj=ctx.npc)
