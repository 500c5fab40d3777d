"""`evennia timmy doctor`. It writes nothing to the database, so the game may be running."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta

import evennia
from django.core.exceptions import ValidationError
from django.core.management.base import CommandError
from django.utils import timezone

from .. import checks, conf
from ..agent.tools import REGISTRY
from ..llm.doctor import Finding, diagnose, diagnose_embeddings, diagnose_small_models
from ..llm.embeddings import embedder_for
from ..models import Conversation, Memory, Profile
from ..search.finder_models import are_on
from ..text.text import one_line
from . import installation

OVERDUE = timedelta(minutes=10)


def report(write: Callable[[str], object]) -> None:
    """Raises `CommandError` at the end if anything found was an error."""
    levels: Counter[str] = Counter()
    for title, findings in _sections():
        write(title)
        for finding in findings:
            levels[finding.level] += 1
            write(f"  {finding.level:8}{one_line(finding.text)}")
            if finding.advice:
                write(f"  {'':8}{finding.advice}")
    totals = f"Errors: {levels['error']}, warnings: {levels['warning']}."
    if levels["error"]:
        raise CommandError(totals)
    write(totals)


def _sections() -> Iterator[tuple[str, Iterable[Finding]]]:
    yield "Settings", list(_settings()) or [Finding("ok", "They are valid.")]
    if pending := installation.pending_migrations():
        advice = "Run `evennia migrate`, then doctor again for the commands, tools and Script."
        yield "Database", [Finding("error", f"Migrations to apply: {len(pending)}.", advice)]
    else:
        yield "Database", [Finding("ok", "It is migrated."), *_profiles()]
        evennia._init()
        from .cmdsets import check_commands

        yield "Commands", check_commands()
        yield "Tools", list(_tools()) or [Finding("ok", "Those that are turned on exist.")]
        yield "Script", [_script()]
    for endpoint in conf.endpoints():
        yield f"Endpoint {endpoint.name}", diagnose(endpoint)
    if embeddings := conf.get("EMBEDDINGS"):
        yield "Embeddings", diagnose_embeddings(embedder_for(embeddings))
    if are_on():
        yield "Small models", diagnose_small_models()


def _settings() -> Iterator[Finding]:
    for message in checks.check_settings():
        # Django only warns of a missing endpoint, so that a game can migrate without one.
        is_error = message.is_serious() or message.id == "timmy.W001"
        yield Finding("error" if is_error else "warning", message.msg, message.hint)


def _tools() -> Iterator[Finding]:
    from ..game import tool_calls

    for fault in tool_calls.import_faults():
        yield Finding("error", fault, 'Mend it, or correct TIMMY["TOOL_MODULES"].')
    chosen = [*Profile.objects.values_list("tools", flat=True)]
    chosen += (profile.config.tools for profile in conf.profiles().values())
    for name in sorted(set(conf.npc_defaults().tools).union(*chosen) - REGISTRY.keys()):
        advice = 'List its module in TIMMY["TOOL_MODULES"], or turn it off.'
        yield Finding("error", f"No module defines the tool {name}.", advice)


def _profiles() -> Iterator[Finding]:
    """They were valid when saved, but settings may have changed since."""
    for profile in Profile.objects.order_by("name"):
        try:
            profile.clean()
        except ValidationError as error:
            for field, reasons in error.message_dict.items():
                text = f'Profile "{profile}", {field}: {reasons[0]}'
                yield Finding("error", text, "Change the profile in admin.")


def _script() -> Finding:
    from ..game.script import KEY

    script = evennia.ScriptDB.objects.filter(db_key=KEY).first()
    if script is None:
        if not Memory.objects.exists():
            advice = "In the game: create/drop Timmy:timmy_contrib.Timmy"
            return Finding("ok", "It starts with the first NPC, and there is none yet.", advice)
        advice = "Say something to any Timmy, which makes it again."
        return Finding("error", f"{KEY} has been deleted, so nothing is compressed.", advice)
    if not installation.game_is_running():
        return Finding("ok", f"{KEY} starts with the game, which is stopped.")
    if not script.is_active:
        advice = "Run `evennia reload`, which starts it again."
        return Finding("error", f"{KEY} is stopped, so nothing is compressed.", advice)
    if overdue := Conversation.objects.filter(due_at__lt=timezone.now() - OVERDUE).count():
        return Finding(
            "warning",
            f"Conversations that have waited over ten minutes for {KEY}: {overdue}.",
            "That is usual after an import or with a slow model. Otherwise read "
            "server/logs/server.log, and run `evennia reload`.",
        )
    return Finding("ok", f"{KEY} is running.")
