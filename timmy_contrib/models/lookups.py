"""The plainest queries of a turn, prepared."""

from typing import Any

from django.db.models import F, Model, QuerySet

from . import prepared
from .prepared import Row


def find(model: type[Row], **exactly: Any) -> Row | None:
    """The row that these unique values name."""
    return next(iter(_matching(*exactly.values(), model=model, names=tuple(exactly))), None)


def change(model: type[Model], exactly: dict[str, Any], **values: Any) -> int:
    """Like `filter(**exactly).update(**values)`."""
    return _change(model, exactly, values, adding=False)


def increase(model: type[Model], exactly: dict[str, Any], **amounts: float) -> int:
    return _change(model, exactly, amounts, adding=True)


def _change(
    model: type[Model], exactly: dict[str, Any], values: dict[str, Any], *, adding: bool
) -> int:
    given = (*exactly.values(), *values.values())
    return _changed(*given, model=model, names=tuple(exactly), changed=tuple(values), adding=adding)


@prepared.select
def _matching(*values: Any, model: Any, names: tuple[str, ...]) -> QuerySet:
    return model.objects.filter(**dict(zip(names, values, strict=True)))


@prepared.update
def _changed(
    *values: Any, model: Any, names: tuple[str, ...], changed: tuple[str, ...], adding: bool
) -> prepared.Change:
    rows = model.objects.filter(**dict(zip(names, values, strict=False)))
    new = zip(changed, values[len(names) :], strict=True)
    return rows, {name: F(name) + value if adding else value for name, value in new}
