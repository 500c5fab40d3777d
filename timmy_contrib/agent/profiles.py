"""Profiles that are defined in code: the built-in ones, and those of `TIMMY["PROFILES"]`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from ..validation import unknown, validate
from .config import NpcConfig

NAME_CHARS = 80
BUILT_IN: dict[str, Mapping[str, Any]] = {
    "roleplay": {
        "EXTRA_KINDS": {
            "debts": "who owes what to whom",
            "vows": "what the player promises or swears to do",
        },
        "WORKING_MEMORY_TOKENS": 160,
        "TAKE_INSTRUCTIONS": False,
    },
}
_FIELDS = {field.name.upper(): field.name for field in fields(NpcConfig)}


@dataclass(frozen=True)
class CodeProfile:
    config: NpcConfig
    keys: frozenset[str] = frozenset()  # the names of the values that it sets
    endpoints: tuple[str, ...] = ()


def read_profiles(given: Any, defaults: NpcConfig) -> tuple[dict[str, CodeProfile], list[str]]:
    """The profiles by name, and what is wrong with `given`. A faulty value is left out."""
    profiles: dict[str, CodeProfile] = {}
    faults = []
    if not isinstance(given, Mapping):
        given, faults = {}, ['must map names to dicts, such as {"guard": {"SCOPE": "player"}}']
    for name, values in (*BUILT_IN.items(), *given.items()):
        if not isinstance(name, str) or not 0 < len(name) <= NAME_CHARS or name.lower() == "none":
            faults.append(f'needs names of 1 to {NAME_CHARS} characters, other than "none"')
        elif not isinstance(values, Mapping):
            faults.append(f'must have a dict of settings for "{name}"')
        else:
            profiles[name], reasons = _read(values, profiles, defaults)
            faults += (f'has a fault in "{name}": {key} {why}' for key, why in reasons.items())
    return profiles, faults


def _read(
    values: Mapping[str, Any], earlier: Mapping[str, CodeProfile], defaults: NpcConfig
) -> tuple[CodeProfile, dict[str, str]]:
    known = [*_FIELDS, "BASED_ON", "ENDPOINTS"]
    faults = {key: unknown(key, known) for key in values if key not in known}
    base = CodeProfile(defaults)
    if isinstance(based_on := values.get("BASED_ON"), str) and based_on in earlier:
        base = earlier[based_on]
    elif based_on is not None:
        faults["BASED_ON"] = f"must name a profile that comes before it: {', '.join(earlier)}"
    endpoints = values.get("ENDPOINTS", base.endpoints)
    if not isinstance(endpoints, list | tuple) or not all(isinstance(e, str) for e in endpoints):
        endpoints, faults["ENDPOINTS"] = base.endpoints, "must be a list of endpoints' names"

    given = {name: values[key] for key, name in _FIELDS.items() if key in values}
    checked, reasons = validate(NpcConfig, given)
    own = {name: getattr(checked, name) for name in given if name not in reasons}
    for name in ("wording", "extra_kinds"):
        own[name] = {**getattr(base.config, name), **own.get(name, {})}
    profile = CodeProfile(replace(base.config, **own), base.keys | given.keys(), tuple(endpoints))
    return profile, faults | {name.upper(): why for name, why in reasons.items()}
