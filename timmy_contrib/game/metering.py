"""The models that an NPC uses, and what they cost."""

from typing import Any

from django.db.models import F, Sum

from .. import conf
from ..agent.chat import ModelError
from ..agent.lines import speech
from ..engine import staff
from ..engine.runtime import runtime
from ..engine.threads import on_reactor
from ..llm.screening import ScreeningClient
from ..memory.context import ConversationContext
from ..models import Usage
from . import refused_text

SPENT = "{name} has talked enough for today. Try again after midnight UTC."


def client_for(
    ctx: ConversationContext,
    *,
    background: bool = False,
    answering: str = "",
    waiting_since: float | None = None,
) -> ScreeningClient:
    """Raises `ModelError` if the settings allow no call. `answering` is the text of a line."""
    if problems := " ".join(conf.problems()):
        raise ModelError(problems)
    names = ctx.profile.endpoint_names if ctx.profile else ()
    endpoints = conf.endpoints(names)
    if names and not endpoints:
        raise ModelError(f'Profile "{ctx.profile}" names no endpoint in TIMMY["ENDPOINTS"].')

    def tell_staff(problem: str) -> None:
        on_reactor(staff.report_once, ctx.npc, problem)

    return ScreeningClient(
        endpoints,
        background=background,
        on_problem=tell_staff,
        on_answer=runtime.on_answer,
        waiting_since=waiting_since,
        scope=ctx.memory.pk,
        needed=speech(answering),
        on_refused=lambda text: on_reactor(refused_text.report, ctx, text),
    )


def count_usage(memory_id: int, *, account: int = 0, **amounts: float) -> None:
    which = {"day": Usage.today(), "memory_id": memory_id, "account": account}
    increased = {name: F(name) + amount for name, amount in amounts.items()}
    if not Usage.objects.filter(**which).update(**increased):
        Usage.objects.create(**which, **amounts)


def budget_spent(account: int = 0) -> bool:
    """Whether today's tokens are gone, for the game or for this account."""
    if (most := conf.get("DAILY_TOKENS")) and _spent_today() >= most:
        return True
    most = account and conf.get("DAILY_TOKENS_PER_ACCOUNT")
    return bool(most) and _spent_today(account=account) >= most


def _spent_today(**whose: int) -> int:
    rows = Usage.objects.filter(day=Usage.today(), **whose)
    return int(rows.aggregate(spent=Sum("tokens"))["spent"] or 0)


def account_of(character: Any) -> int:
    return (character and character.db_account_id) or 0
