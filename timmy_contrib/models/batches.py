"""Many rows, a few at a time: on SQLite the game cannot write during a query."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from django.db.models import QuerySet

Item = TypeVar("Item")


def batches(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def pages(rows: QuerySet, size: int) -> Iterator[list[Any]]:
    """In the order of their ids, with one query for each page."""
    last = 0
    while page := list(rows.filter(pk__gt=last).order_by("pk")[:size]):
        last = page[-1].pk
        yield page
