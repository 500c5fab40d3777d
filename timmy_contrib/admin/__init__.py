"""Timmy's pages in Django admin.

Django imports this in every process, `evennia migrate` and the Portal included, so the modules
named here import `game` only once a request needs it.
"""

from pathlib import Path

from django.conf import settings

from . import base, lists, overview, profiles

__all__ = ["lists", "overview", "profiles"]

_EXTENSION = str(Path(__file__).parents[1] / "templates" / "timmy" / "front_page")


def _add_card() -> None:
    """Evennia's /admin/ is a fixed template that lists no third-party app.

    An app's templates lose to those in DIRS, so this one directory has to go first there.
    Its only template extends the next of the same name: the game's own, or else Evennia's.
    """
    for engine in settings.TEMPLATES:
        directories = list(engine.get("DIRS", ()))
        if engine["BACKEND"].endswith(".DjangoTemplates") and _EXTENSION not in directories:
            engine["DIRS"] = [_EXTENSION, *directories]
            engine.setdefault("OPTIONS", {}).setdefault("libraries", {})["timmy"] = base.__name__


_add_card()
