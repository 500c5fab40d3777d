"""What a prompt needs from the game's own objects, captured at once on the game's thread."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..agent.lines import Line
from ..agent.snapshot import Snapshot
from ..engine import staff
from ..memory import gossip, lore
from ..memory.context import ConversationContext
from . import dating, sight, tool_calls


@dataclass(frozen=True)
class Scene:
    ctx: ConversationContext
    snapshot: Snapshot  # with nothing of the memory in it yet
    erasures: int  # the memory's count, so that an erasure since can be noticed
    npc_names: Sequence[str]
    lore: Sequence[lore.Owner]
    informants: Sequence[gossip.Informant]


def capture(ctx: ConversationContext, line: Line | None = None, *, ahead: bool = False) -> Scene:
    """Without a line, it is the scene for measuring, or for reading `ahead`."""
    npc, whisper = ctx.npc, ctx.conversation.whispered
    state = (line or ahead) and staff.call_hook(
        npc, "get_game_state", ctx.character, whisper=whisper
    )
    actions = tool_calls.actions_of(ctx)
    snapshot = Snapshot(
        npc_name=ctx.npc_name,
        config=ctx.config,
        speaker=ctx.speaker_id or (not line and ctx.conversation.last_speaker) or 0,
        line=line,
        game_state=str(state or ""),
        examples=str((npc and npc.db.example_dialogue) or ""),
        today=dating.today(ctx),
        actions=actions,
        **sight.seen(ctx, with_tools=bool(actions)),
    )
    return Scene(
        ctx,
        snapshot,
        erasures=ctx.memory.erasures,
        npc_names=[ctx.npc_name, *(npc.aliases.all() if npc else ())],
        lore=lore.owners_for(ctx.memory, npc),
        informants=gossip.sources_of(ctx),
    )
