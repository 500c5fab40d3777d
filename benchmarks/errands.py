"""How many of ten errands a real model completes with tools, in the demo's workshop.

    python -m benchmarks.errands --base-url http://127.0.0.1:8080/v1

An errand is done if everything ends where it should, and nothing else has moved.
"""

import argparse
from typing import Any

from tqdm import tqdm

from .support.scratch_game import boot_scratch_game

TOOLS = ["look", "take", "give", "move"]
STEPS = 5  # one more than the longest errand needs
# What Ana asks, and what should then be somewhere new.
ERRANDS = {
    "Pick up the hammer.": {"hammer": "Timmy"},
    "Take the lantern, please.": {"lantern": "Timmy"},
    "Go to the storeroom.": {"Timmy": "Storeroom"},
    "Pick up the hammer and the lantern.": {"hammer": "Timmy", "lantern": "Timmy"},
    "Pick up the hammer and give it to me.": {"hammer": "Ana"},
    "Hand me the lantern.": {"lantern": "Ana"},
    "Bo needs the hammer. Get it for him.": {"hammer": "Bo"},
    "Go to the storeroom and pick up the rope.": {"Timmy": "Storeroom", "rope": "Timmy"},
    "Fetch me the rope from the storeroom.": {"rope": "Ana"},
    "Bring the oil can from the storeroom and give it to Bo.": {"oil can": "Bo"},
}


def attempt(request: str) -> tuple[dict[str, str], list[str]]:
    """What moved, and the calls that were made."""
    from django.db import transaction
    from evennia import DefaultCharacter, ObjectDB

    from tests.support.boot import flush_idmapper
    from timmy_contrib.game import hearing
    from timmy_contrib.memory.context import context_for
    from timmy_contrib.models import ArchivedLine

    def places() -> set[tuple[Any, ...]]:
        return set(ObjectDB.objects.values_list("db_key", "db_location__db_key"))

    with transaction.atomic():
        before, ana = places(), DefaultCharacter.objects.get(db_key="Ana")
        hearing.hear(context_for(ObjectDB.objects.get(db_key="Timmy"), ana), ana, request)
        calls = ArchivedLine.objects.filter(role="tool").order_by("number")
        outcome = dict(places() - before), [f"{call.tool} {call.arguments}" for call in calls]
        transaction.set_rollback(True)
    flush_idmapper()
    return outcome


def build_workshop() -> None:
    from evennia import DefaultCharacter, DefaultRoom, create_object

    from world import workshop

    room = create_object(DefaultRoom, "Workshop", nohome=True)
    workshop.build(room)
    for name in ("Ana", "Bo"):
        create_object(DefaultCharacter, name, location=room)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--base-url", required=True, help="an OpenAI-compatible endpoint")
    parser.add_argument("--model", default="granite")
    options = parser.parse_args()
    endpoint = {"base_url": options.base_url, "model": options.model, "timeout": 300}
    tools = {"TOOL_MODULES": ["world.tools"], "TOOLS": TOOLS, "MAX_STEPS": STEPS}
    boot_scratch_game(TIMMY={"ENDPOINTS": [endpoint], **tools})
    build_workshop()
    done = 0
    for request, wanted in tqdm(ERRANDS.items(), unit="errand", disable=None):
        moved, calls = attempt(request)
        done += moved == wanted
        tqdm.write(f"{'done' if moved == wanted else 'failed'}: {request} {'; '.join(calls)}")
    print(f"Errands done: {done} of {len(ERRANDS)}")


if __name__ == "__main__":
    main()
