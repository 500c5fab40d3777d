"""`settings.TIMMY`: the defaults, and what is wrong with the values that a game gave."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from functools import lru_cache, wraps
from typing import Annotated, Any, TypeVar

from cronsim import CronSim, CronSimError
from django.conf import settings
from django.utils import timezone
from pydantic import AfterValidator

from .agent.budget import FULL_WINDOW
from .agent.config import NpcConfig, Switch
from .agent.config_rules import config_problems
from .agent.profiles import CodeProfile, read_profiles
from .llm.endpoint import Endpoint
from .llm.tokens import estimate
from .validation import Must, number, unknown, validate, whole

Result = TypeVar("Result")


def _check_cron(value: Any) -> Any:
    try:
        CronSim(str(value), timezone.now())
    except CronSimError as error:
        raise ValueError(f'must be a cron schedule such as "0 2 * * *" ({error})') from None
    return value


def _check_embeddings(value: Any) -> Any:
    if value == "local":
        return value
    if not isinstance(value, Mapping) or set(value) - {"base_url", "model", "api_key_env"}:
        raise ValueError(
            'must be "local", or a dict of "base_url", "model" and, if needed, "api_key_env"'
        )
    _endpoint(value, "has a fault")
    return value


def _read_endpoints(entries: Any) -> tuple[Endpoint, ...]:
    if not isinstance(entries, list | tuple):
        raise ValueError("must be a list of dicts")
    return tuple(
        _endpoint(entry, f"has a fault in entry {position}")
        for position, entry in enumerate(entries, 1)
    )


def _endpoint(entry: Any, blame: str) -> Endpoint:
    try:
        return Endpoint.from_settings(entry)
    except ValueError as error:
        raise ValueError(f"{blame}: {error}") from None


@dataclass(frozen=True)
class GameConfig:
    """The keys that hold for the whole game. Those that a profile overrides are in `NpcConfig`."""

    endpoints: Annotated[Any, AfterValidator(_read_endpoints)] = ()
    embeddings: Annotated[Any, AfterValidator(_check_embeddings)] | None = None
    reranker: Switch = False
    profiles: Any = None  # `read_profiles` checks it, against the other settings
    tool_modules: Annotated[
        tuple[str, ...], Must('be a list of module paths, such as ["world.tools"]', strict=False)
    ] = ()
    thinking_seconds: Annotated[float | None, number(0, 600)] = 2
    max_line_chars: Annotated[int, whole(1)] = 4000
    max_waiting_lines: Annotated[int, whole(1)] = 20
    daily_tokens: Annotated[int | None, whole(1)] = None
    daily_tokens_per_account: Annotated[int | None, whole(1)] = None
    background_jobs: Annotated[int, whole(1)] = 8
    saved_prompts: Annotated[int, whole(0)] = 20
    retention_days: Annotated[int | None, whole(1)] = None
    gate_window: Annotated[int, whole(2)] = 10
    gate_backlog: Annotated[int, whole(2)] = 400
    sitting_minutes: Annotated[float, number(0.01, 60 * 24 * 7)] = 30
    consolidate_cron: Annotated[Any, AfterValidator(_check_cron)] | None = None


def _until_settings_change(read: Callable[[], Result]) -> Callable[[], Result]:
    """Cache `read`: every turn needs its result, and validating takes longer than a query."""
    cached = lru_cache(maxsize=1)(lambda _written_out: read())
    return wraps(read)(lambda: cached(repr(getattr(settings, "TIMMY", {}))))


def _keys(shape: Any) -> dict[str, str]:
    return {field.name.upper(): field.name for field in fields(shape)}


def _read(shape: Any) -> tuple[Any, dict[str, str]]:
    given = getattr(settings, "TIMMY", {})
    given = given if isinstance(given, Mapping) else {}
    return validate(shape, {name: given[key] for key, name in _keys(shape).items() if key in given})


@_until_settings_change
def _game_config() -> GameConfig:
    return _read(GameConfig)[0]


def get(key: str) -> Any:
    """A game-wide setting. A faulty value gives way to the default, so lines are still kept.

    No model is called until it is mended: see `problems`.
    """
    return getattr(_game_config(), key.lower())


@_until_settings_change
def npc_defaults() -> NpcConfig:
    """The values for an NPC without a profile, with defaults for faulty ones."""
    return _read(NpcConfig)[0]


@_until_settings_change
def _profiles() -> tuple[dict[str, CodeProfile], list[str]]:
    given = get("PROFILES")
    return read_profiles({} if given is None else given, npc_defaults())


def profiles() -> Mapping[str, CodeProfile]:
    """Those that are defined in code: the built-in ones, and the game's."""
    return _profiles()[0]


def endpoints(names: Collection[str] = ()) -> list[Endpoint]:
    """All of them, or those that a profile names."""
    return [endpoint for endpoint in get("ENDPOINTS") if not names or endpoint.name in names]


def claimed_window(names: Collection[str] = ()) -> int:
    """The smallest window that settings give; a server may still turn out to have less."""
    return min((endpoint.context_window for endpoint in endpoints(names)), default=FULL_WINDOW)


def profile_problems(config: NpcConfig, names: Collection[str]) -> dict[str, str]:
    """The reason for each impossible field of a profile that uses the endpoints `names`."""
    faults = config_problems(config, window=claimed_window(names), count=estimate)
    if missing := set(names) - {each.name for each in endpoints()}:
        faults["endpoints"] = f"names no endpoint in settings: {', '.join(sorted(missing))}"
    elif names and all(each.background for each in endpoints(names)):
        faults["endpoints"] = "needs an endpoint for replies, not only background ones"
    return faults


def _profile_faults() -> list[str]:
    found, faults = _profiles()
    return faults or [
        f'has a fault in "{name}": {key.upper()} {why}'
        for name in get("PROFILES") or ()
        for key, why in profile_problems(found[name].config, found[name].endpoints).items()
    ]


@_until_settings_change
def problems() -> tuple[str, ...]:
    """One sentence for each faulty or unknown key."""
    given = getattr(settings, "TIMMY", {})
    if not isinstance(given, Mapping):
        return ("TIMMY must be a dict.",)
    known = [*_keys(GameConfig), *_keys(NpcConfig)]
    config, npc_faults = _read(NpcConfig)
    npc_faults = npc_faults or config_problems(config, window=claimed_window(), count=estimate)
    faults = {key: unknown(key, known) for key in given if key not in known}
    faults |= {name.upper(): why for name, why in (_read(GameConfig)[1] | npc_faults).items()}
    # A profile inherits the faults of the other settings, so those come first.
    found = list(faults.items()) or [("PROFILES", why) for why in _profile_faults()]
    return tuple(f'TIMMY["{key}"] {why}.' for key, why in found)
