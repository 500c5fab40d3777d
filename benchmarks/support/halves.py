"""Which conversations recall is tuned on, and which were set aside before any tuning."""

import argparse
from pathlib import Path

from . import locomo, realtalk

HALVES: dict[str, dict[str, tuple[str, ...]]] = {
    "tuning": {"LoCoMo": ("26", "30", "41"), "REALTALK": ("1", "2", "3")},
    "set_aside": {"LoCoMo": ("42", "43"), "REALTALK": ("4", "10")},
}
_LOADERS = {"LoCoMo": locomo.load, "REALTALK": realtalk.load}


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("locomo", type=Path, help="a folder of LoCoMo's JSON files, or one file")
    parser.add_argument("realtalk", type=Path, nargs="?", help="a folder of REALTALK's chats")


def load(options: argparse.Namespace, half: str) -> dict[str, list[locomo.Dialogue]]:
    """The dialogues of each set. The half "all" is whatever the paths hold."""
    sets = {}
    for name, read in _LOADERS.items():
        if path := getattr(options, name.lower()):
            sets[name] = [
                dialogue
                for dialogue in read(path)
                if half == "all" or dialogue.name.removeprefix("conv-") in HALVES[half][name]
            ]
            if not sets[name]:
                raise SystemExit(f"{path} has none of {name}'s {', '.join(HALVES[half][name])}.")
    return sets
