"""Running a model's tool calls in the game, on the reactor thread."""

import json
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from typing import Any

from evennia.utils import logger

from .. import conf
from ..agent import working_memory
from ..agent.chat import ToolCall
from ..agent.lines import FAILED, INTERRUPTED, Line, Role
from ..agent.reply import Result
from ..agent.tools import REGISTRY, Action, Say, Tool, ToolError, methods_of
from ..engine import staff
from ..memory import archive
from ..memory.context import ConversationContext
from ..text.text import one_line, printable

DONE = "Done."
LOOKUPS = ("search_memory", "look")  # the built-in tools, which change nothing
MAX_RESULT_CHARS = 100_000
MAX_ARGUMENT_CHARS = 4000


@dataclass(frozen=True)
class ToolContext:
    npc: Any
    speaker: Any  # the character who asked; None if they have been deleted since
    whisper: bool
    concealed: list[bool] = field(default_factory=list, repr=False, compare=False)

    def conceal(self) -> None:
        """Make the line that set this tool off, and its answer, as private as a whisper."""
        self.concealed.append(True)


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
    own = _methods_of(type(ctx.npc))
    if not ctx.config.tools:
        return own
    known = available() | own
    if unknown := [name for name in ctx.config.tools if name not in known]:
        staff.report_once(ctx.npc, f"No module in TOOL_MODULES defines {', '.join(unknown)}.")
    return {name: known[name] for name in ctx.config.tools if name in known} | own


_methods_of: Any = cache(methods_of)


def context_of(ctx: ConversationContext) -> ToolContext:
    return ToolContext(ctx.npc, ctx.character, ctx.conversation.whispered)


def actions_of(ctx: ConversationContext) -> list[Action]:
    """A tool whose choices fail is left out, and costs no reply."""
    actions = []
    for name, each in enabled(ctx).items():
        try:
            actions.append(each.action(context_of(ctx)))
        except Exception as error:
            if ctx.character:  # Measuring has no speaker, which they may well need.
                staff.report_once(ctx.npc, f"The choices of the tool {name} failed: {error!r}")
    return actions


def run(ctx: ConversationContext, call: ToolCall, context: ToolContext, *, answers: int) -> Result:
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
        result = _result(ctx, call, context)
    except ToolError as error:
        result = f"{FAILED} {error}"
    except Exception:
        logger.log_trace(f"Timmy: tool {row.tool} failed.")
        result = f"{FAILED} that did not work."
    say, text = (result, result.words or DONE) if isinstance(result, Say) else (None, result)
    archive.set_result(ctx, row, text[:MAX_RESULT_CHARS])
    return Result(say, failed=text.startswith(FAILED))


def made_for(ctx: ConversationContext, number: int) -> list[Line]:
    """The calls that were to do something for this line."""
    calls = ctx.conversation.lines.filter(number__gt=number, answers=number, role=Role.TOOL)
    tools = REGISTRY | _methods_of(type(ctx.npc))
    own = (name for name, each in tools.items() if any(each.only_looks))
    return list(calls.exclude(tool__in=[*LOOKUPS, *own]).order_by("number").plain())


def _result(ctx: ConversationContext, call: ToolCall, context: ToolContext) -> str | Say:
    tools = enabled(ctx)
    if call.name not in tools:
        raise ToolError(f"there is no such tool; choose from {', '.join(tools)}")
    arguments = tools[call.name].parse(call.arguments, context)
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
    chosen = tools[call.name]
    function = getattr(ctx.npc, call.name) if chosen.is_method else chosen.function
    result = function(context, **arguments)
    if result is None or isinstance(result, str | Say):
        return result or DONE
    return json.dumps(result, ensure_ascii=False, default=str)
