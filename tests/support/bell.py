"""A tool for test games. Its effect is outside the database, so no crash can take it back."""

import time
from pathlib import Path

from django.conf import settings

from timmy_contrib import tool


@tool
def ring_bell(context, errand: str) -> str:
    """Ring the bell for an errand."""
    with Path(settings.GAME_DIR, "rung.txt").open("a") as rung:
        print(errand, file=rung)
    time.sleep(0.1)  # So that some kills fall between the effect and the record of it.
    return "It rang."
