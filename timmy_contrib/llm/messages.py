"""A chat request in the form that a server takes, and its answer without the thinking."""

import json
import math
import re
import secrets
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from ..agent.budget import request_tokens
from ..agent.chat import Completion, Message, ToolCall
from ..text.text import Counter
from .client import text_of
from .errors import Failure, Kind
from .providers import Quirk, refused_tool
from .state import EndpointState
from .streams import text_in

SMALLEST_CAP = 16
LIKELY_TOKENS = 8
FREE_CHOICE_TOKENS = 12  # Without a grammar, markup or an empty thought may come first.
# Google documents this value for calls that Gemini did not sign.
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_OPENS = r"<(?:think|thinking|thought|reasoning)>|\[THINK\]|<\|channel\|>analysis"
_CLOSES = r"</(?:think|thinking|thought|reasoning)>|\[/THINK\]|<\|channel\|>final<\|message\|>"
_THOUGHT = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.DOTALL | re.IGNORECASE)
_THOUGHT_END = re.compile(_CLOSES, re.IGNORECASE)
_WORD = re.compile(r"[^\W_]")


# A tool call and its message as the server sent them, with the thinking and the signatures that
# the archive does not keep.
SentCall = tuple[Message, Message]


@dataclass(frozen=True, kw_only=True)
class Request:
    messages: Sequence[Message]
    max_tokens: int
    temperature: float = 0.0
    tools: Sequence[dict[str, Any]] = ()
    grammar: str = ""
    odds: bool = False
    on_text: Callable[[str], None] | None = None
    background: bool = False

    @property
    def needs_no_thought(self) -> bool:
        return self.background or bool(self.grammar)

    def prompt_tokens(self, count: Counter) -> int:
        return request_tokens(self.messages, count, self.tools)


def build_body(
    request: Request, state: EndpointState, quirks: Collection[str], sent: Sequence[SentCall] = ()
) -> dict[str, Any]:
    offered = () if Quirk.NO_TOOLS in quirks else request.tools
    tools = [tool for tool in offered if refused_tool(tool) not in quirks]
    unmatched = list(sent)
    # From the newest, since the oldest steps may have left the prompt.
    newest_first = reversed(_messages(request, quirks, offers_tools=bool(tools)))
    messages = [_with_thinking(message, unmatched, quirks) for message in newest_first][::-1]
    max_tokens = max(request.max_tokens, SMALLEST_CAP if Quirk.SMALLEST_CAP in quirks else 0)
    thinks, provider = may_think(request, state, quirks), state.provider
    takes_grammar = provider.has_grammar and Quirk.NO_GRAMMAR not in quirks
    has_grammar = request.grammar and takes_grammar and not (thinks or tools)
    if request.grammar and not has_grammar:
        max_tokens = max(max_tokens, FREE_CHOICE_TOKENS)
    if thinks:
        room = state.window - request_tokens(messages, state.count, tools)
        max_tokens = max(max_tokens, min(room, state.window // 4))
    cap = "max_completion_tokens" if Quirk.MAX_COMPLETION_TOKENS in quirks else "max_tokens"
    body: dict[str, Any] = {"model": state.endpoint.model, "messages": messages, cap: max_tokens}
    body["temperature"] = request.temperature
    if request.odds and provider.tells_odds and Quirk.NO_LOGPROBS not in quirks and not thinks:
        body |= {"logprobs": True, "top_logprobs": LIKELY_TOKENS}
    if has_grammar:
        body["grammar"] = request.grammar
    # llama.cpp notices a hang-up only when it has something to send, or else once a second.
    gives_way = request.background and provider.tells_progress
    if (gives_way or request.on_text) and not tools and Quirk.NO_STREAM not in quirks:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
        body |= {"return_progress": True} if gives_way else {}
    if _turns_thinking_off(request, state, quirks):
        body["reasoning_effort"] = "none"
    body |= {**provider.body, **state.endpoint.extra_body}
    if tools:
        body["tools"] = tools
        if Quirk.NO_EFFORT_WITH_TOOLS in quirks:
            body["reasoning_effort"] = "none"
    if Quirk.NO_TEMPERATURE in quirks:
        del body["temperature"]
    elif Quirk.TOP_P_ONE in quirks and body["temperature"] == 0:
        body["top_p"] = 1
    return body


def may_think(request: Request, state: EndpointState, quirks: Collection[str]) -> bool:
    return Quirk.THINKS in quirks and not _turns_thinking_off(request, state, quirks)


def _turns_thinking_off(request: Request, state: EndpointState, quirks: Collection[str]) -> bool:
    """For background work and for a choice, unless the builder has chosen an effort."""
    is_free = Quirk.NO_EFFORT not in quirks and "reasoning_effort" not in state.endpoint.extra_body
    can_be_told = state.provider.takes_effort or Quirk.THINKS in quirks
    return request.needs_no_thought and is_free and can_be_told


def has_past_calls(messages: Sequence[Message]) -> bool:
    return any(message.get("tool_calls") for message in messages)


def _messages(request: Request, quirks: Collection[str], *, offers_tools: bool) -> list[Message]:
    messages = list(request.messages)
    as_text = (
        Quirk.NO_TOOLS in quirks
        or Quirk.NO_PAST_CALLS in quirks
        or (Quirk.PAST_CALLS_NEED_TOOLS in quirks and not offers_tools)
    )
    if as_text and has_past_calls(messages):
        messages = _join_same_roles([_as_plain_text(message) for message in messages])
    if Quirk.NO_SYSTEM in quirks and messages[0]["role"] == "system":
        messages = _join_same_roles([{**messages[0], "role": "user"}, *messages[1:]])
    return messages


def _as_plain_text(message: Message) -> Message:
    text = message.get("content") or ""
    if message["role"] == "tool":
        return {"role": "user", "content": f"(Result: {text})"}
    functions = [call["function"] for call in message.get("tool_calls") or ()]
    used = [f"(Used {function['name']} {function['arguments']})" for function in functions]
    return {"role": message["role"], "content": "\n".join([text, *used]).strip()}


def _join_same_roles(messages: Sequence[Message]) -> list[Message]:
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1]["role"] == message["role"] != "tool":
            joined[-1] = {**message, "content": f"{joined[-1]['content']}\n\n{message['content']}"}
        else:
            joined.append(message)
    return joined


def _with_thinking(message: Message, unmatched: list[SentCall], quirks: Collection[str]) -> Message:
    """An assistant's message, with what the server attached to its calls."""
    if message["role"] != "assistant":
        return message
    restored = dict(message)
    source: Message = {}
    if calls := message.get("tool_calls"):
        restored["tool_calls"] = []
        for call in calls:
            original, its_message = _pop_match(call, unmatched)
            source = source or its_message
            fallback = _UNSIGNED if Quirk.WANTS_SIGNATURES in quirks else None
            extra = original.get("extra_content") or fallback
            restored["tool_calls"].append({**call, "extra_content": extra} if extra else call)
    if source.get("reasoning_details"):  # where OpenRouter puts signatures
        restored["reasoning_details"] = source["reasoning_details"]
    if Quirk.WANTS_REASONING in quirks:
        restored["reasoning_content"] = source.get("reasoning_content") or ""
    return restored


def _pop_match(call: Message, unmatched: list[SentCall]) -> SentCall:
    """By name and arguments, since the archive gives calls ids of its own."""
    named = [each for each in unmatched if each[0]["function"]["name"] == call["function"]["name"]]
    if not named:
        return {}, {}
    same = [each for each in named if _arguments(each[0]) == _arguments(call)]
    unmatched.remove(found := (same or named)[-1])
    return found


def _arguments(call: Message) -> Any:
    arguments = call["function"].get("arguments")
    try:
        return json.loads(arguments)
    except (TypeError, ValueError, RecursionError):
        return arguments


@dataclass(frozen=True)
class ServerAnswer:
    completion: Completion
    thought: bool
    thought_unmarked: bool  # It closed a thought that it had not opened.
    message: Message  # as the server sent it

    @property
    def is_empty(self) -> bool:
        return not (self.completion.text or self.completion.tool_calls)


def read_answer(body: Any) -> ServerAnswer:
    """Raises `Failure`."""
    try:
        choice = body["choices"][0]
        # Gemini adds the filter's reason after a colon.
        ending = str(choice.get("finish_reason")).partition(":")[0]
        if ending in ("content_filter", "refusal") or (choice.get("message") or {}).get("refusal"):
            raise Failure(Kind.CONTENT, "the answer was withheld")
        reason = choice.get("native_finish_reason") or ending  # OpenRouter passes Gemini's on.
        if str(reason).lower() in ("function_call_filter", "malformed_function_call"):
            raise Failure(Kind.BAD_CALL, "the model's tool call could not be parsed")
        if ending == "error":
            raise Failure(Kind.BAD_ANSWER, "the answer broke off")
        return _read_choice(choice, body.get("usage") or {}, body.get("timings") or {})
    except (LookupError, TypeError, AttributeError):
        raise Failure(Kind.BAD_ANSWER, "the answer is not a chat completion") from None


def tokens_used(sent: dict[str, Any], body: Any, count: Counter) -> int:
    """By the server's count, or by ours where it gives none, so that daily limits hold."""
    usage, choices = (
        (body.get("usage"), body.get("choices")) if isinstance(body, dict) else ({}, [])
    )
    prompt, generated = _number(usage, "prompt_tokens"), _generated(usage)
    if not prompt or (not generated and _number(usage, "completion_tokens") is None):
        prompt = prompt or request_tokens(sent["messages"], count, sent.get("tools", ()))
        generated = generated or count(text_of(choices or ""))
    return prompt + generated


def _generated(usage: Any) -> int:
    """Gemini counts its hidden thinking only in the total."""
    prompt, total = _number(usage, "prompt_tokens"), _number(usage, "total_tokens")
    return max(_number(usage, "completion_tokens") or 0, total - prompt if prompt and total else 0)


def without_thinking(text: str) -> str:
    # Some templates open the thought in the prompt, so that only its end is in the answer.
    return _THOUGHT_END.split(_THOUGHT.sub("", text))[-1].strip()


def _read_choice(choice: Any, usage: Any, timings: Any) -> ServerAnswer:
    message = choice.get("message") or {}  # Gemini sends none if thinking used up the cap.
    content = text_in(message.get("content"))
    text = without_thinking(content)
    prompt_tokens = _number(usage, "prompt_tokens") or 0
    fresh_tokens = _number(timings, "prompt_n")
    cached_tokens = _number(usage.get("prompt_tokens_details"), "cached_tokens")
    if fresh_tokens is None and cached_tokens is not None:
        fresh_tokens = max(0, prompt_tokens - cached_tokens)
    completion = Completion(
        text=text,
        cut_short=choice.get("finish_reason") == "length",
        tool_calls=tuple(_read_call(call) for call in message.get("tool_calls") or ()),
        prompt_tokens=prompt_tokens,
        generated_tokens=_generated(usage),
        fresh_tokens=fresh_tokens,
        odds=_first_word_odds(choice),
    )
    thought = (
        text != content.strip()
        or message.get("reasoning_content")
        or message.get("reasoning")
        or _number(usage.get("completion_tokens_details"), "reasoning_tokens")
        or completion.generated_tokens > (_number(usage, "completion_tokens") or 0)
    )
    unmarked = _THOUGHT_END.search(_THOUGHT.sub("", content))
    return ServerAnswer(completion, bool(thought), thought_unmarked=bool(unmarked), message=message)


def _first_word_odds(choice: Any) -> dict[str, float]:
    """Of the token that opens the answer's first word, past any thought and markup."""
    try:
        tokens = choice["logprobs"]["content"]
        written = [each.get("token", "") for each in tokens]
        text = "".join(written)
        start = max((found.end() for found in _THOUGHT_END.finditer(text)), default=0)
        word = _WORD.search(text, start)
        at = bisect_right(list(accumulate(map(len, written))), word.start()) if word else 0
        likely = tokens[at]["top_logprobs"]
        return {str(each["token"]): math.exp(min(each["logprob"], 0)) for each in likely}
    except (LookupError, TypeError, AttributeError):
        return {}


def _read_call(call: Any) -> ToolCall:
    arguments = call["function"].get("arguments") or "{}"
    return ToolCall(
        id=str(call.get("id") or secrets.token_hex(5)[:9]),  # Mistral's template wants nine.
        name=str(call["function"]["name"]),
        arguments=arguments if isinstance(arguments, str) else json.dumps(arguments),
    )


def _number(figures: Any, key: str) -> int | None:
    value = figures.get(key) if isinstance(figures, dict) else None
    return value if type(value) is int and 0 <= value < 2**31 else None
