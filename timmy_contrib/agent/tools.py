"""Turning a typed function or method into a tool that a model can call."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from ..text.terms import terms
from ..validation import reasons

Function = TypeVar("Function", bound=Callable[..., Any])
Choices = Mapping[str, Iterable[Any] | Callable[[Any], Iterable[Any]]]

MOST_CHOICES_SHOWN = 40


class ToolError(Exception):
    """Raise it in a tool to tell the model why the call did not work."""


@dataclass(frozen=True)
class Say:
    """Return it from a tool or a hook to have the NPC say these words.

    Args:
        words: With each action between asterisks.
        voiced: Let the model put them in character. If that loses or changes a name, a number or
            the meaning, they are spoken as written.
    """

    words: str
    voiced: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.words, str):
            raise TypeError(f"Say takes a str, not {type(self.words).__name__}.")


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str  # as JSON Schema names it
    is_required: bool
    default: Any
    choices: tuple[str, ...]


@dataclass(frozen=True)
class Action:
    """A tool as it stands for one line, with the choices of that moment."""

    name: str
    summary: str
    parameters: tuple[Parameter, ...]
    examples: Sequence[str]
    confirm: bool
    schema: dict[str, Any]  # for a model that calls tools itself
    only_looks: list[bool] = field(default_factory=list)  # its tool's


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Any]
    arguments: type[BaseModel]
    parameters: dict[str, Any]  # JSON Schema
    is_method: bool
    examples: Sequence[str] = ()
    choices: Choices = field(default_factory=dict)
    confirm: bool = False
    only_looks: list[bool] = field(default_factory=list)  # empty until a model has judged that

    def schema(self, offered: Mapping[str, Sequence[str]] = {}) -> dict[str, Any]:
        """Choices go into a description. As an enum, they would make a server pick the nearest."""
        properties = dict(self.parameters["properties"])
        for key in self.choices.keys() & offered.keys():
            own, listed = (
                properties[key].get("description", ""),
                ", ".join(offered[key]) or "nothing",
            )
            properties[key] = properties[key] | {
                "description": f"{own} On offer: {listed}.".strip()
            }
        spec = {
            "name": self.function.__name__,
            "description": inspect.getdoc(self.function),
            "parameters": self.parameters | {"properties": properties},
        }
        return {"type": "function", "function": spec}

    def action(self, context: Any) -> Action:
        offered = {
            key: tuple(map(str, values[:MOST_CHOICES_SHOWN]))
            for key, values in self._offered(context).items()
        }
        required = self.parameters.get("required", ())
        parameters = tuple(
            Parameter(
                key, own.get("type", ""), key in required, own.get("default"), offered.get(key, ())
            )
            for key, own in self._resolved().items()
        )
        summary = " ".join(str(inspect.getdoc(self.function)).partition("\n\n")[0].split())
        name, schema = self.function.__name__, self.schema(offered)
        return Action(
            name, summary, parameters, self.examples, self.confirm, schema, self.only_looks
        )

    def parse(self, arguments: str, context: Any) -> dict[str, Any]:
        try:
            given = json.loads(arguments.strip() or "{}")
        except (ValueError, RecursionError):
            given = None  # pydantic says what is wrong with it
        if isinstance(given, dict):
            for key, offered in self._offered(context).items():
                if key in given and given[key] != self._resolved()[key].get("default", ...):
                    given[key] = _chosen(given[key], offered)
            arguments = json.dumps(given)
        try:
            return dict(self.arguments.model_validate_json(arguments))
        except ValidationError as error:
            faults = (f"{path or 'arguments'}: {why}" for path, why in reasons(error).items())
            raise ToolError(f"bad arguments ({'; '.join(faults)})") from None

    def _offered(self, context: Any) -> dict[str, list[Any]]:
        fixed = {key: each["enum"] for key, each in self._resolved().items() if "enum" in each}
        return fixed | {
            key: list(each(context) if callable(each) else each)
            for key, each in self.choices.items()
        }

    def _resolved(self) -> dict[str, dict[str, Any]]:
        """Each parameter's schema, past "or None" and a reference to an Enum."""
        resolved, defined = {}, self.parameters.get("$defs", {})
        for key, own in self.parameters["properties"].items():
            inner = own.get("anyOf", [own])[0]
            resolved[key] = defined.get(inner.get("$ref", "").rpartition("/")[2], {}) | inner | own
        return resolved


def same_as(value: Any, offered: Sequence[Any]) -> list[Any]:
    """Those that are the same but for case and plural. Never merely the nearest."""
    stems = terms(str(value))
    same = [each for each in offered if str(each).casefold() == str(value).casefold()]
    return same or [each for each in offered if stems and terms(str(each)) == stems]


def _chosen(value: Any, offered: Sequence[Any]) -> Any:
    if isinstance(value, list):
        return [_chosen(each, offered) for each in value]
    if same := same_as(value, offered):
        return same[0]
    listed = ", ".join(map(str, offered[:MOST_CHOICES_SHOWN])) or "nothing"
    raise ToolError(f"there is no {value}; there is: {listed}")


REGISTRY: dict[str, Tool] = {}


@overload
def tool(function: Function) -> Function: ...
@overload
def tool(
    *, examples: Sequence[str] = (), choices: Choices | None = None, confirm: bool = False
) -> Callable[[Function], Function]: ...
def tool(function: Any = None, **options: Any) -> Any:
    """Make a tool of `function(context, ...)`. The model reads its docstring.

    A function is on where `TOOLS` names it. A method is on for its class.

    Args:
        examples: Lines that ask for it, such as "two torches".
        choices: For a parameter, the values on offer: a list, or a function of the context.
        confirm: Ask the player first, and act on a yes.
    """
    if function is None:
        return partial(tool, **options)
    if not inspect.isfunction(function) or inspect.iscoroutinefunction(function):
        raise TypeError("@tool takes a plain function or method, and its options by name.")
    name, given = function.__name__, list(inspect.signature(function).parameters.values())
    is_method = bool(given) and given[0].name == "self"
    if len(given) <= is_method or not inspect.getdoc(function):
        raise TypeError(f"Tool {name} needs a docstring, and a first parameter for its context.")
    hints = get_type_hints(function, include_extras=True)
    if hints.get(given[is_method].name) in (str, int, float, bool):
        raise TypeError(f"Tool {name}: its first parameter is the context, not a value.")
    fields: dict[str, Any] = {}
    for parameter in given[1 + is_method :]:
        by_name = parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        if parameter.name not in hints or not by_name:
            raise TypeError(f"Tool {name}: {parameter.name} must be a named, typed parameter.")
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[parameter.name] = (hints[parameter.name], default)
    options = {key: value for key, value in options.items() if value is not None}
    if fault := _fault_in(options, fields):
        raise TypeError(f"Tool {name}: {fault}.")
    arguments = create_model(name, __config__=ConfigDict(extra="forbid"), **fields)

    parameters = arguments.model_json_schema()
    # Titles only repeat the names, and cost tokens in every prompt.
    for described in (parameters, *parameters["properties"].values()):
        described.pop("title", None)
    made = Tool(function, arguments, parameters, is_method, **options)
    if is_method:
        function.timmy_tool = made  # type: ignore[attr-defined]
    else:
        REGISTRY[name] = made
    return function


def _fault_in(options: Mapping[str, Any], parameters: Mapping[str, Any]) -> str:
    examples, choices = options.get("examples", ()), options.get("choices", {})
    if unknown := options.keys() - {"examples", "choices", "confirm"}:
        return f"@tool takes examples, choices and confirm, not {min(unknown)}"
    if not isinstance(examples, list | tuple) or not all(isinstance(x, str) for x in examples):
        return 'examples must be a list of lines, such as ["two torches"]'
    if not isinstance(options.get("confirm", False), bool):
        return "confirm must be True or False"
    if not isinstance(choices, Mapping):
        return 'choices must map parameters to their values, such as {"item": ["rope"]}'
    for key, offered in choices.items():
        if key not in parameters:
            return f"choices names {key!r}, which is none of its parameters"
        if not (callable(offered) or isinstance(offered, list | tuple | set | frozenset | dict)):
            return f"the choices for {key} must be a list, or a function of the context"
        if callable(offered) and len(inspect.signature(offered).parameters) != 1:
            return f"the function that gives the choices for {key} must take the context"
    return ""


def methods_of(cls: type) -> dict[str, Tool]:
    """A subclass that overrides one keeps it a tool, unless it sets it to None."""
    found = {
        name: member.timmy_tool
        for base in reversed(cls.__mro__)
        for name, member in vars(base).items()
        if inspect.isfunction(member) and hasattr(member, "timmy_tool")
    }
    return {name: each for name, each in found.items() if getattr(cls, name) is not None}
