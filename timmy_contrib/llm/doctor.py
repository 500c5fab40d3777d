"""A check-up of one endpoint, with advice."""

import contextlib
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from ..agent.chat import Message
from . import small_models, speed
from .client import load_openai
from .embeddings import Embedder, EmbeddingError
from .endpoint import Endpoint
from .errors import Failure, Kind
from .exchange import ASK, PLAIN_TOOL, Exchange
from .messages import SMALLEST_CAP, Request
from .providers import Quirk, loses_tools
from .slots import Busy
from .state import EndpointHealth, EndpointState, state_of
from .tokens import ESTIMATE

PATIENCE_SECONDS = 120.0
CHECK_SECONDS = 20.0
TOOL_CALL_TOKENS = 100
# Prose, digits and another script: tokenizers differ most on the last two.
SAMPLE = (
    "The smith wants 1234567890 nails and 9876543210 rivets before the fair. 铁匠明天来取钉子。 "
    * 3
    + "Answer with the word OK."
)


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    text: str
    advice: str = ""


def check_now(endpoint: Endpoint) -> EndpointHealth:
    """Ask for one word, and record how it went. It waits, so keep it off the reactor's thread."""
    state = state_of(endpoint)
    state.probe()
    seconds = min(endpoint.timeout or CHECK_SECONDS, CHECK_SECONDS)
    request = Request(messages=[ASK], max_tokens=SMALLEST_CAP)
    try:
        # If no slot comes free, the calls that hold them will tell soon enough.
        with contextlib.suppress(Busy), state.slots.hold(background=False, seconds=seconds):
            Exchange(state=state, seconds=seconds, is_last=False).run(request)
    except Failure as failure:
        state.record_failure(failure)
    return state.health()


def diagnose(endpoint: Endpoint) -> list[Finding]:
    """Tries a chat and a tool, and waits for them. What the game has learned is left alone."""
    state = EndpointState(endpoint)
    state.probe()
    request = Request(messages=[{"role": "user", "content": SAMPLE}], max_tokens=SMALLEST_CAP)
    exchange = partial(Exchange, state=state, seconds=endpoint.timeout or PATIENCE_SECONDS)
    load_openai()
    started = time.monotonic()
    try:
        completion = exchange().run(request)
    except Failure as failure:
        reason = state.explain(failure, quoting=True)
        return [Finding("error", f"No answer: {reason}", _advice(failure))]
    return [
        Finding("ok", f"Answered in {time.monotonic() - started:.1f} s."),
        _window(state),
        *_counts(state, ours=request.prompt_tokens(state.count), theirs=completion.prompt_tokens),
        _tool(state, partial(exchange, sent_calls=deque())),
        *_speed(exchange),
        *(
            Finding("ok", f"It {quirk}; Timmy adapts.")
            for quirk in sorted(state.quirks)
            if not loses_tools(quirk)
        ),
    ]


def _speed(exchange: Callable[[], Exchange]) -> list[Finding]:
    try:
        found = speed.measure(lambda request: exchange().run(request))
    except Failure:
        found = None  # The other findings tell what it refuses.
    if found is None:
        return []
    text = (
        f"It reads {found.reading:.0f} and writes {found.writing:.0f} tokens a second. By estimate,"
        f" the first words come after {found.wait:.1f} s, and memory keeps up with"
        f" {max(1, int(found.players))} talking at once, each saying a line every"
        f" {speed.SECONDS_BETWEEN_LINES} s."
    )
    return [Finding("ok", text)]


def diagnose_embeddings(embedder: Embedder) -> list[Finding]:
    try:
        (vector,) = embedder.embed([SAMPLE])
    except EmbeddingError as error:
        advice = 'Check TIMMY["EMBEDDINGS"]. Until it works, recall goes by words alone.'
        return [Finding("error", f"No embedding: {error}.", advice)]
    return [Finding("ok", f"The model gives vectors of {len(vector)} numbers.")]


def diagnose_small_models() -> list[Finding]:
    try:
        small_models.vector(SAMPLE)
        small_models.relevance(SAMPLE, [SAMPLE])
        small_models.answer(SAMPLE, [SAMPLE])
    except small_models.SmallModelError as error:
        return [Finding("error", f"{error}.", "The chat model finds answers in their place.")]
    return [Finding("ok", "The reranker and the answering model run.")]


def _tool(state: EndpointState, exchange: Callable[[], Exchange]) -> Finding:
    """A call and then its result, since some servers refuse only the second request."""
    if state.endpoint.tools is False:
        return Finding("ok", "Its settings say that it takes no tools.")
    ask: Message = {"role": "user", "content": "Use your tool to spell the word anvil."}
    request = Request(messages=[ask], max_tokens=TOOL_CALL_TOKENS, tools=[PLAIN_TOOL])
    try:
        calls = exchange().run(request).tool_calls
        if calls:
            function = {"name": calls[0].name, "arguments": '{"word": "anvil"}'}
            call = {"id": calls[0].id, "type": "function", "function": function}
            called = {"role": "assistant", "content": "", "tool_calls": [call]}
            result = {"role": "tool", "tool_call_id": calls[0].id, "content": "a-n-v-i-l"}
            exchange().run(replace(request, messages=[ask, called, result]))
    except Failure as failure:
        reason = state.explain(failure, quoting=True)
        return Finding("error", f"A request with a tool failed: {reason}", _advice(failure))
    if Quirk.NO_TOOLS in state.quirks:
        advice = "NPCs will talk without them. Turn them on in the server, or set tools to False."
        return Finding("warning", "It takes no tools.", advice)
    if not calls:
        advice = (
            "That matters only for NPCs with tools; they need a model that is trained for them."
        )
        return Finding("ok", "It takes tools, but the model did not call one when asked.", advice)
    return Finding("ok", "It called a tool, and took the result.")


def _advice(failure: Failure) -> str:
    if failure.status in (401, 402, 403):
        return "Check the key in the variable that api_key_env names, then restart the game."
    if failure.status == 429:
        return "Check the account's quota, or lower the endpoint's concurrency."
    if failure.kind is Kind.NO_ROOM:
        return "Turn the model's thinking down with extra_body, or raise context_window."
    if failure.affects_all and not failure.status:
        return "Start the server, or correct base_url. If it is only slow, raise timeout."
    return "Check base_url (it usually ends in /v1), the model's name, the account, and the log."


def _window(state: EndpointState) -> Finding:
    claimed, real = state.endpoint.context_window, state.learned_window
    if real is None:
        advice = "Check that against the model's documentation."
        return Finding("ok", f"It does not tell its window, so {claimed} is trusted.", advice)
    if real < claimed:
        advice = f"Give the server a larger window, or set context_window to {real}."
        return Finding("warning", f"Its window is {real} tokens, not {claimed}.", advice)
    return Finding("ok", f"Its window is {real} tokens, and Timmy uses {claimed}.")


def _counts(state: EndpointState, *, ours: int, theirs: int) -> Iterator[Finding]:
    advice = "Set tokenizer to the model's own tokenizer.json or tiktoken name, or leave it out."
    method = state.count.method
    if state.endpoint.tokenizer and not method.startswith(("tiktoken", "tokenizer.json")):
        why = next(
            (each for each in state.problems if "token" in each and "window" not in each), ""
        )
        yield Finding("warning", why or "Its tokenizer has not downloaded yet.", advice)
    if not theirs:
        yield Finding("warning", "It reports no token counts, so a cut prompt would go unnoticed.")
        return
    text = f"Timmy counted {ours} tokens ({method}) where the server counted {theirs}."
    if ours < theirs:
        yield Finding("warning", f"{text} Prompts may overflow.", advice)
    elif method == ESTIMATE:
        yield Finding("ok", text, "Set tokenizer to use more of the window.")
    else:
        yield Finding("ok", text)
