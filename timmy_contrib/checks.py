"""Django system checks, run by `evennia check` and `evennia migrate`."""

from typing import Any

from django.core import checks

from . import conf, search


def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    hint = "Change it in server/conf/settings.py."
    found: list[checks.CheckMessage] = [
        checks.Error(reason, hint=hint, id="timmy.E001") for reason in conf.problems()
    ]
    if found:
        return found
    if all(endpoint.background for endpoint in conf.endpoints()):
        found.append(
            checks.Warning(
                "Timmy has no model to talk through.",
                hint='Set TIMMY = {"ENDPOINTS": [{"base_url": ..., "model": ...}]}, '
                'with one that is not "background".',
                id="timmy.W001",
            )
        )
    if search.backend_name() == "scan":
        found.append(
            checks.Warning(
                "This database has no full-text index that Timmy can use, so recall is slower.",
                hint="SQLite with FTS5 and PostgreSQL have one.",
                id="timmy.W002",
            )
        )
    return found
