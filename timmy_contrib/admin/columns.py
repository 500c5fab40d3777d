"""Columns that sum up other tables, without a query for each row."""

from typing import Any

from django.db.models import Aggregate, OuterRef, QuerySet, Subquery
from django.utils.html import format_html
from django.utils.safestring import SafeString


def for_each_row(rows: QuerySet, relation: str, aggregate: Aggregate) -> Any:
    """A subquery, because two joins in one query would multiply each other's counts."""
    own = rows.filter(**{relation: OuterRef("pk")}).order_by().values(relation)
    return Subquery(own.annotate(result=aggregate).values("result"))


def gauge(pressure: float) -> SafeString:
    return format_html(
        '<span class="timmy-gauge"><meter aria-label="Context pressure" value="{0}" max="100" '
        'low="60" high="85" optimum="0"></meter> {0}%</span>',
        round(pressure * 100),
    )


def mean_seconds(seconds: float | None, replies: int | None) -> str | None:
    return f"{(seconds or 0) / replies:.1f} s" if replies else None
