"""Running a model's tool calls in the game, on the reactor thread."""

import json
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from evennia.utils import logger

from .. import conf
from ..agent import working_memory
from ..agent.chat import ToolCall
from ..agent.lines import FAILED, INTERRUPTED, Role
from ..agent.tools import REGISTRY, Tool, ToolError
from ..engine import staff
from ..memory import archive
from ..memory.context import ConversationContext
from ..text.text import one_line, printable

MAX_RESULT_CHARS = 100_000
MAX_ARGUMENT_CHARS = 4000


@dataclass(frozen=True)
class ToolContext:
    npc: Any
    speaker: Any  # the character who asked; None if they have been deleted since
    whisper: bool


def import_faults() -> list[str]:
    """Imports the modules that define tools. A faulty one costs only its own."""
    faults = []
    for module in (f"{__package__}.builtin_tools", *conf.get("TOOL_MODULES")):
        try:
            import_module(module)
        except Exception as error:
            faults.append(f"Tool module {module} failed: {type(error).__name__}: {error}")
    return faults


def available() -> dict[str, Tool]:
    for fault in import_faults():
        staff.report_once(None, fault)
    return REGISTRY


def enabled(ctx: ConversationContext) -> dict[str, Tool]:
    if not ctx.config.tools:
        return {}
    known = available()
    if unknown := [name for name in ctx.config.tools if name not in known]:
        staff.report_once(ctx.npc, f"No module in TOOL_MODULES defines {', '.join(unknown)}.")
    return {name: known[name] for name in ctx.config.tools if name in known}


def run(ctx: ConversationContext, call: ToolCall, *, answers: int) -> None:
    # Archived first: after a crash the model sees that the call was made, and none runs twice.
    row = archive.append(
        ctx,
        Role.TOOL,
        INTERRUPTED,
        tool=one_line(call.name)[:64],
        arguments=printable(call.arguments)[:MAX_ARGUMENT_CHARS],
        answers=answers,
    )
    try:
        result = _result(ctx, call)
    except ToolError as error:
        result = f"{FAILED} {error}"
    except Exception:
        logger.log_trace(f"Timmy: tool {row.tool} failed.")
        result = f"{FAILED} that did not work."
    archive.set_result(ctx, row, result[:MAX_RESULT_CHARS])


def _result(ctx: ConversationContext, call: ToolCall) -> str:
    tools = enabled(ctx)
    if call.name not in tools:
        raise ToolError(f"there is no such tool; choose from {', '.join(tools)}")
    arguments = tools[call.name].parse(call.arguments)
    character = ctx.character
    state = ctx.conversation.state()
    allowed = staff.call_hook(
        ctx.npc,
        "at_pre_tool_call",
        call.name,
        arguments,
        speaker=character,
        summary=state.summary,
        instructions=working_memory.to_plain(state.notes, speaker=ctx.speaker_id)["instructions"],
        fallback=False,
    )
    if allowed is not True:
        raise ToolError(allowed if allowed and isinstance(allowed, str) else "that is not allowed")
    context = ToolContext(ctx.npc, character, ctx.conversation.whispered)
    result = tools[call.name].function(context, **arguments)
    if result is None or isinstance(result, str):
        return result or "Done."
    return json.dumps(result, ensure_ascii=False, default=str)
