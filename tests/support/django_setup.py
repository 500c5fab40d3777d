"""A pytest plugin that starts Django and Evennia before any conftest or test imports them."""

import contextlib
from pathlib import Path

import pytest

from tests.support.boot import ROOT, boot
from tests.support.databases import scratch_database

# A run that stays inside these directories skips the start, which takes seconds.
WITHOUT_DJANGO = [ROOT / "tests" / name for name in ("agent", "llm", "local", "live")]


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config):
    arguments = early_config.known_args_namespace.file_or_dir
    paths = [Path(argument.split("::")[0]).resolve() for argument in arguments]
    paths = [path for path in paths if path.exists()]
    if paths and all(any(map(path.is_relative_to, WITHOUT_DJANGO)) for path in paths):
        return
    cleanup = contextlib.ExitStack()
    early_config.add_cleanup(cleanup.close)
    boot(cleanup.enter_context(scratch_database()))
