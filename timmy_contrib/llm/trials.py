"""Finding out by harmless requests what a server objects to, when its error does not say."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ..agent.chat import Message
from .guesses import Guess, Quirk, Refused
from .request import Request

ASK: Message = {"role": "user", "content": "Answer with the word OK."}
SYSTEM: Message = {"role": "system", "content": "Be brief."}
_PARAMETERS = {"type": "object", "properties": {"word": {"type": "string"}}}
PLAIN_TOOL: dict[str, Any] = {
    "type": "function",
    "function": {"name": "spell", "description": "Spell a word", "parameters": _PARAMETERS},
}


def harmless(request: Request, *, padding_tokens: int = 0) -> Request:
    """The same parameters, with none of the text."""
    system = [SYSTEM] if request.messages[0]["role"] == "system" else []
    ask = {**ASK, "content": "and " * padding_tokens + ASK["content"]}
    return replace(request, messages=[*system, ask])


def parameters_at_fault(request: Request, is_taken: Callable[[Request], bool]) -> set[Guess]:
    """For a request that is refused even with harmless text. Empty if nothing would help."""
    bare = replace(harmless(request), tools=())
    if not (request.tools and is_taken(bare)):
        return {Quirk.NO_SYSTEM} if bare.messages[0] is SYSTEM else set()
    if not is_taken(replace(bare, tools=[PLAIN_TOOL])):
        return {Quirk.NO_TOOLS}
    refused = [tool for tool in request.tools if not is_taken(replace(bare, tools=[tool]))]
    return {Refused.tool(tool) for tool in refused or request.tools}
