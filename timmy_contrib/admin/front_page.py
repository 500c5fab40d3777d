"""Evennia's /admin/ is a fixed template that lists no third-party app."""

from pathlib import Path

from django.conf import settings

_EXTENSION = str(Path(__file__).parents[1] / "templates" / "timmy" / "front_page")


def add_card() -> None:
    """An app's templates lose to those in DIRS, so this one directory has to go first there.

    Its only template extends the next of the same name: the game's own, or else Evennia's.
    """
    for engine in settings.TEMPLATES:
        directories = list(engine.get("DIRS", ()))
        if engine["BACKEND"].endswith(".DjangoTemplates") and _EXTENSION not in directories:
            engine["DIRS"] = [_EXTENSION, *directories]
