"""Scenes in the demo's town and workshop, played with a real model by `rehearse`'s own code.

    python -m benchmarks.scenes errands town orders_set_aside --base-url URL [--show]

The scenes are model-labelled, and in benchmarks/data/scenes/<part>/<NPC>.yaml.
"""

import argparse
from collections import Counter
from pathlib import Path

from server.conf.demo import TIMMY_SETTINGS

from .support.model_cache import ModelCache
from .support.real_model import add_model_arguments, endpoint_of
from .support.scratch_game import boot_scratch_game

SCENES = Path(__file__).parent / "data" / "scenes"


def score(part: str, *, show: bool) -> None:
    from evennia import search_object

    from timmy_contrib.files.scenes import read_scenes
    from timmy_contrib.management.rehearsal import play

    counts: Counter[str] = Counter()
    for path in sorted((SCENES / part).glob("*.yaml")):
        npc_id = search_object(path.stem)[0].pk
        for played in (x for scene in read_scenes(path, warn=print) for x in play(npc_id, scene)):
            step, is_right = played.step, not played.misses
            kind = "requests" if step.calls or step.where else "other lines"
            counts[kind] += 1
            counts[f"{kind} as expected"] += is_right
            counts["requests asked back"] += played.asked_back
            counts["wrong calls"] += bool(played.calls) and step.calls is not None and not is_right
            if show:
                mark = "ok  " if is_right else "MISS"
                print(f"{mark} {step.text} -> {played.calls or ''} {played.reply}", flush=True)
    print(part, *(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n  ")


def main() -> None:
    parser = argparse.ArgumentParser(description="Play scenes with a real model.")
    parser.add_argument("parts", nargs="+", choices=[each.name for each in SCENES.iterdir()])
    parser.add_argument("--show", action="store_true", help="print each line and its outcome")
    add_model_arguments(parser)
    options = parser.parse_args()
    with ModelCache(options.base_url, options.state) as cache:
        boot_scratch_game(TIMMY={**TIMMY_SETTINGS, "ENDPOINTS": [endpoint_of(cache, options)]})
        from world import building, town, workshop

        first = building.room("Workshop", "")
        workshop.build(first)
        town.build(first)
        for part in options.parts:
            score(part, show=options.show)


if __name__ == "__main__":
    main()
