"""Imports point inward, as docs/architecture.md describes."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "timmy_contrib"
# From the inside out. A layer may import itself and those before it.
LAYERS = (
    *("validation", "text", "agent", "llm", "conf", "models", "engine", "search", "memory"),
    *("game", "files", "commands", "game.commands", "admin", "management"),
)
FRAMEWORKS = {"django", "evennia", "twisted"}
NETWORK = {"openai", "httpx2"}


def layer_of(module):
    holding = (layer for layer in LAYERS if f"{module}.".startswith(f"{PACKAGE.name}.{layer}."))
    return max(holding, key=len, default=None)


def imports_of(layer):
    for path in PACKAGE.rglob("*.py"):
        parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
        if layer_of(".".join(parts)) != layer:
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                yield from ((path.name, f"{module}.{alias.name}") for alias in node.names)


def test_every_folder_has_its_place():
    folders = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert folders - {"migrations"} <= set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_nothing_further_out(layer):
    outer = LAYERS[LAYERS.index(layer) + 1 :]
    assert (imports := list(imports_of(layer)))
    assert not [(file, module) for file, module in imports if layer_of(module) in outer]


@pytest.mark.parametrize("layer", ["text", "agent", "llm"])
def test_the_core_imports_no_framework(layer):
    banned = FRAMEWORKS if layer == "llm" else FRAMEWORKS | NETWORK
    assert not [each for each in imports_of(layer) if each[1].partition(".")[0] in banned]
