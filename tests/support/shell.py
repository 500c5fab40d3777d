"""Running `evennia timmy` inside the test process."""

import io
import os
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.core.management.base import CommandError


class Shell:
    """Its game directory is a scratch one, so that a demo in the checkout is not taken for it."""

    def __init__(self, directory, overridable_settings):
        overridable_settings.GAME_DIR = str(directory)
        (directory / "server").mkdir()

    def __call__(self, *arguments):
        output = io.StringIO()
        try:
            call_command("timmy", *map(str, arguments), stdout=output, stderr=output)
        except CommandError as error:
            error.output = output.getvalue()
            raise
        return output.getvalue()

    def refusal(self, *arguments):
        """All that a command which must fail prints."""
        try:
            output = self(*arguments)
        except CommandError as error:
            return f"{error.output}{error}"
        raise AssertionError(f"It succeeded:\n{output}")

    def pretend_game_runs(self, pid=None):
        Path(settings.GAME_DIR, "server", "server.pid").write_text(str(pid or os.getpid()))
