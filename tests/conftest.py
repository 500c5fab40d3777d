import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "timmy", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("timmy")


@pytest.fixture(scope="session")
def django_db_setup():
    """Replaces pytest-django's: tests.support.django_setup has made the database already."""


@pytest.fixture(autouse=True)
def _fresh_idmapper():
    """Ids come round again after a rollback, and would find the last test's objects."""
    yield
    if "timmy_contrib.models" in sys.modules:
        from timmy_contrib.engine.objects import flush_idmapper

        flush_idmapper()
