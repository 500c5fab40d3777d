"""A builder's scenes for `evennia timmy rehearse`, from YAML."""

from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from ..validation import nearest
from .textfiles import (
    FileProblem,
    PlainLoader,
    Warn,
    blaming,
    decode,
    read_bytes,
    unfenced,
    yaml_values,
)

MAX_BYTES = 2**20


class _Loader(PlainLoader):
    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """YAML keeps the last of two equal keys, and a check would be lost in silence."""
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise yaml.MarkedYAMLError(problem="a key is given twice", problem_mark=node.start_mark)
        return mapping


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value] if value else []


def _as_call(value: Any) -> Any:
    return {value: {}} if isinstance(value, str) else value


def _lower_case(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_listed)]
Call = Annotated[dict[str, dict[str, str]], BeforeValidator(_as_call), Field(max_length=1)]
How = Annotated[Literal["say", "whisper", "command", "event"], BeforeValidator(_lower_case)]


class Step(BaseModel):
    model_config = ConfigDict(extra="forbid")

    player: Text
    text: Text
    how: How = "say"
    calls: Annotated[list[Call], BeforeValidator(_listed)] | None = None
    never_calls: Texts = []
    says: Texts = []
    never_says: Texts = []
    remembers: Texts = []
    never_remembers: Texts = []
    where: dict[str, str] = {}

    @model_validator(mode="before")
    @classmethod
    def _with_player(cls, given: Any) -> Any:
        """The one key that means nothing else is the player's name."""
        if not isinstance(given, dict):
            raise ValueError("must be a player's name and their line, such as `Ana: hello`")
        known = cls.model_fields.keys() - {"player", "text"}
        name, *others = [key for key in given if key not in known] or [""]
        if others:
            close = nearest(others[0], known)
            hint = f"did you mean {close}?" if close else "each step has one player"
            raise ValueError(f"has the unknown key {others[0]} ({hint})")
        if not name:
            raise ValueError("needs a player's name and their line, such as `Ana: hello`")
        return {key: given[key] for key in known & given.keys()} | {
            "player": name,
            "text": given[name],
        }


class Scene(BaseModel):
    model_config = ConfigDict(extra="forbid")

    scene: Text
    steps: Annotated[list[Step], Field(min_length=1)]


def read_scenes(path: Path, *, warn: Warn) -> list[Scene]:
    """Raises `FileProblem`."""
    text = decode(read_bytes(path, max_bytes=MAX_BYTES), name=path.name, warn=warn)
    with blaming(path.name):
        documents = yaml_values(unfenced(text, "yaml", "yml"), what="this", loader=_Loader)
    scenes: list[Scene] = []
    for given in (each for document in documents for each in _listed(document)):
        try:
            scenes.append(Scene.model_validate(given))
        except ValidationError as error:
            fault = error.errors()[0]
            place = "".join(f" {x + 1}" if isinstance(x, int) else f", {x}" for x in fault["loc"])
            why = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "model_type":
                why = "it must have the keys `scene` and `steps`"
            raise FileProblem(f"{path.name}, scene {len(scenes) + 1}{place}: {why}.") from None
    if not scenes:
        raise FileProblem(f"{path.name} holds no scene.")
    return scenes
