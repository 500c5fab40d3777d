"""What each kind of server needs, as data, and finding out which kind an endpoint is."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from typing import Any
from urllib.parse import urlencode, urlsplit

from .client import Client
from .endpoint import Endpoint
from .errors import Failure

PROBE_SECONDS = 3.0

Get = Callable[[str], Any]  # fetches a path under the server's root, or a whole address
Fields = dict[str, Any]  # of a `Provider`, as one server reports them


class Quirk(StrEnum):
    """A change to requests that a server needs. Staff see the values."""

    MAX_COMPLETION_TOKENS = "takes max_completion_tokens"
    SMALLEST_CAP = "takes no cap under 16 tokens"
    NO_TEMPERATURE = "takes no temperature"
    TOP_P_ONE = "wants top_p 1 at temperature 0"
    NO_LOGPROBS = "takes no logprobs"
    NO_GRAMMAR = "takes no grammar"
    NO_STREAM = "does not stream"
    NO_SYSTEM = "takes no system message"
    NO_TOOLS = "takes no tools"
    NO_EFFORT_WITH_TOOLS = "takes tools only with reasoning_effort none"
    PAST_CALLS_NEED_TOOLS = "takes past tool calls only with tools"
    NO_PAST_CALLS = "takes no past tool calls"
    WANTS_SIGNATURES = "wants a thought signature with each past tool call"
    WANTS_REASONING = "wants its reasoning sent back"
    THINKS = "thinks before it answers"
    NO_EFFORT = "cannot be told not to think"


# For what varies by model or hides behind a gateway: the quirks to try when an error names a
# parameter, in order.
NAMED_IN_ERRORS = (
    ("max_completion_tokens", Quirk.MAX_COMPLETION_TOKENS),
    (r"\bmax_\w*tokens", Quirk.SMALLEST_CAP),
    (r"\bmax_\w*tokens", Quirk.MAX_COMPLETION_TOKENS),
    ("top_p", Quirk.TOP_P_ONE),
    ("temperature", Quirk.NO_TEMPERATURE),
    ("logprobs", Quirk.NO_LOGPROBS),
    ("stream", Quirk.NO_STREAM),
    ("grammar", Quirk.NO_GRAMMAR),
    ("reasoning_effort", Quirk.NO_EFFORT_WITH_TOOLS),
    ("reasoning_effort", Quirk.NO_EFFORT),
    ("thought_signature", Quirk.WANTS_SIGNATURES),
    ("reasoning_content", Quirk.WANTS_REASONING),
    ("system (role|message)|developer instruction", Quirk.NO_SYSTEM),
)


def refused_tool(tool: dict[str, Any]) -> str:
    """The quirk of a server that takes other tools, but not this one."""
    return f"refuses the tool {tool['function']['name']}"


def loses_tools(quirk: str) -> bool:
    return quirk is Quirk.NO_TOOLS or not isinstance(quirk, Quirk)


@dataclass(frozen=True, kw_only=True)
class Provider:
    """A hosted service is known by its `host`, and any other server by what `probe` accepts."""

    host: str = ""
    probe: Callable[[Get, Endpoint], Fields] | None = None  # Raises for another kind of server.
    quirks: frozenset[Quirk] = frozenset()
    body: Fields = field(default_factory=dict)  # added to every request, before `extra_body`
    window: int | None = None
    slots: int | None = None  # requests that it works on at once
    tells_odds: bool = False  # Many hosted models refuse `logprobs`.
    has_grammar: bool = False  # It takes llama.cpp's `grammar`.
    tells_progress: bool = False  # It takes `return_progress`.
    takes_effort: bool = False  # It takes `reasoning_effort` for any model, thinking or not.
    keeps_prompt: bool = False  # It does not read the start of the last prompt again.
    keeps_several_prompts: bool = False
    stops_on_hang_up: bool = False  # Elsewhere a dropped request may be finished, and billed.
    separates_thinking: bool = False  # It never leaves thinking in the text of an answer.

    @property
    def model_is_unloaded(self) -> bool:
        """The server will tell the window once a request has loaded the model."""
        return self.probe is not None and self.window is None


def _koboldcpp(get: Get, endpoint: Endpoint) -> Fields:
    return {"window": _size(get("/api/extra/true_max_context_length")["value"])}


def _props(get: Get, endpoint: Endpoint) -> Fields:
    props = get("/props")
    if props.get("role") == "router" or props["default_generation_settings"]["n_ctx"] == 0:
        try:
            props = get(f"/props?{urlencode({'model': endpoint.model, 'autoload': 'false'})}")
        except Failure:
            return {}
    lacks_tools = props.get("chat_template_caps", {}).get("supports_tools") is False
    return {
        "window": _size(props["default_generation_settings"]["n_ctx"]),
        "slots": _size(props["total_slots"]) if props.get("total_slots") else None,
        "quirks": frozenset([Quirk.NO_TOOLS] if lacks_tools else []),
    }


def _llama_cpp(get: Get, endpoint: Endpoint) -> Fields:
    fields = _props(get, endpoint)
    return fields | {"slots": _size(fields["slots"])}


def _ollama(get: Get, endpoint: Endpoint) -> Fields:
    model = endpoint.model.lower()
    if model.endswith((":cloud", "-cloud")):
        raise LookupError("Ollama only passes this model's requests on")
    for loaded in get("/api/ps")["models"]:
        if loaded["name"].lower() in (model, f"{model}:latest"):
            return {"window": _size(loaded["context_length"])}
    return {}


def _vllm(get: Get, endpoint: Endpoint) -> Fields:
    models = _models(get, endpoint)
    # A LoRA adapter is listed with no window, and has that of the model under it.
    model = models[models[endpoint.model].get("parent") or endpoint.model]
    return {"window": _size(model["max_model_len"])}


def _openrouter(get: Get, endpoint: Endpoint) -> Fields:
    models, name = _models(get, endpoint), endpoint.model
    while name not in models and ":" in name:  # A suffix that only routes, like ":nitro".
        name = name.rpartition(":")[0]
    return {"window": _size(models[name]["context_length"])}


def _models(get: Get, endpoint: Endpoint) -> dict[str, Any]:
    return {each["id"]: each for each in get(f"{endpoint.base_url}/models")["data"]}


def _lm_studio(get: Get, endpoint: Endpoint) -> Fields:
    loaded = [
        instance["config"]
        for entry in get("/api/v1/models")["models"]
        for instance in entry["loaded_instances"]
        if endpoint.model in (entry.get("key"), instance.get("id"))
    ]
    slots = (_size(each["parallel"]) for each in loaded if each.get("parallel"))
    return {
        "window": min((_size(each["context_length"]) for each in loaded), default=None),
        "slots": min(slots, default=None),
    }


def _size(value: Any) -> int:
    if type(value) is not int or value < 1:
        raise ValueError("not a size")
    return value


# Probed in this order. KoboldCpp is first, since it also answers as llama.cpp and as Ollama.
PROVIDERS = {
    "KoboldCpp": Provider(probe=_koboldcpp, slots=1, keeps_prompt=True),
    "llama.cpp": Provider(
        probe=_llama_cpp,
        tells_odds=True,
        has_grammar=True,
        tells_progress=True,
        takes_effort=True,
        keeps_prompt=True,
        keeps_several_prompts=True,
        stops_on_hang_up=True,
        separates_thinking=True,
    ),
    "llama.cpp that tells no slots": Provider(probe=_props, separates_thinking=True),
    "Ollama": Provider(
        probe=_ollama,
        slots=1,  # Its default. It does not tell OLLAMA_NUM_PARALLEL.
        tells_odds=True,
        takes_effort=True,
        keeps_prompt=True,
        stops_on_hang_up=True,
        separates_thinking=True,
    ),
    "vLLM": Provider(
        probe=_vllm,
        tells_odds=True,
        takes_effort=True,
        keeps_prompt=True,
        keeps_several_prompts=True,
    ),
    "OpenRouter": Provider(
        host="openrouter.ai",
        probe=_openrouter,
        # Or it may drop the middle of a long prompt, in place of naming the window.
        body={"plugins": [{"id": "context-compression", "enabled": False}]},
    ),
    "LM Studio": Provider(probe=_lm_studio),
    "Ollama's cloud": Provider(host="ollama.com"),
    "OpenAI": Provider(
        host="api.openai.com",
        separates_thinking=True,
        quirks=frozenset([Quirk.MAX_COMPLETION_TOKENS]),
    ),
    # Its older models know only `max_tokens`.
    "Azure": Provider(host="openai.azure.com", separates_thinking=True),
    "Anthropic": Provider(host="api.anthropic.com", separates_thinking=True),
    "Gemini": Provider(
        host="generativelanguage.googleapis.com", quirks=frozenset([Quirk.WANTS_SIGNATURES])
    ),
    "Mistral": Provider(
        host="api.mistral.ai", separates_thinking=True, quirks=frozenset([Quirk.TOP_P_ONE])
    ),
    "DeepSeek": Provider(
        host="api.deepseek.com", separates_thinking=True, quirks=frozenset([Quirk.WANTS_REASONING])
    ),
}


def identify(endpoint: Endpoint, client: Client) -> Provider:
    """The endpoint's row, with what its server reports. Raises `Failure` if that is down."""

    @cache
    def get(path: str) -> Any:
        url = endpoint.root_url + path if path.startswith("/") else path
        return client.request(url, None, PROBE_SECONDS)

    host, rows = f".{urlsplit(endpoint.base_url).hostname}", PROVIDERS.values()
    hosted = [row for row in rows if row.host and host.endswith(f".{row.host}")]
    for row in hosted or [row for row in rows if row.probe]:
        try:
            return replace(row, **row.probe(get, endpoint)) if row.probe else row
        except Failure as failure:
            if failure.affects_all and failure.status in (0, 503):
                raise
        except (LookupError, TypeError, AttributeError, ValueError):
            pass  # Another kind of server.
    return replace(hosted[0], probe=None) if hosted else Provider()
