"""The tools that every game has. Like all tools, they are off until a profile names them."""

from evennia.utils.ansi import strip_ansi

from .. import search
from ..agent.lines import Role
from ..agent.tools import ToolError, tool
from ..memory import found_lines
from ..memory.context import context_for
from ..memory.visibility import conversations_for_prompt, only_speaker
from .tool_calls import ToolContext

MOST_MATCHES = 8


@tool
def search_memory(context: ToolContext, words: str) -> str:
    """Search what you were told earlier."""
    ctx = context_for(context.npc, context.speaker, whisper=context.whisper, create=False)
    conversations = conversations_for_prompt(ctx)
    ids, only = [each.pk for each in conversations], only_speaker(ctx, conversations)
    lines = search.matches(words, ids, only_speaker=only, limit=MOST_MATCHES)
    shown = (line for line in lines if line.role is not Role.TOOL and not line.corrected)
    said = sorted(shown, key=lambda line: line.id)
    return found_lines.refer_to(said, ctx, conversations)


@tool
def look(context: ToolContext, target: str = "") -> str:
    """Look at something, or with no target at the room."""
    npc = context.npc
    found = npc.search(target, quiet=True, use_dbref=False) if target.strip() else [npc.location]
    if not found or found[0] is None:
        raise ToolError(f"you see no {target or 'room'} here")
    return str(strip_ansi(npc.at_look(found[0])))
