"""python -m benchmarks.speed interfaces|stalls|turn|load LOCOMO"""

import argparse
from pathlib import Path

from benchmarks.speed import interfaces, load, stalls, turn
from benchmarks.support import locomo


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    measures = {"interfaces": interfaces, "stalls": stalls, "turn": turn, "load": load}
    parser.add_argument("measure", choices=measures)
    parser.add_argument("locomo", type=Path, help="the folder of LoCoMo dialogues")
    parser.add_argument("--scale", type=float, default=1, help="below 1 for a shorter run")
    arguments = parser.parse_args()
    measures[arguments.measure].run(locomo.load(arguments.locomo), scale=arguments.scale)


if __name__ == "__main__":
    main()
