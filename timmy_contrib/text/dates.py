"""The days that a question names."""

import calendar
import re
from dataclasses import dataclass
from datetime import date, timedelta

_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_MONTH = f"(?P<month>{'|'.join(_MONTHS)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?= \\d))"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WRITTEN = [
    re.compile(rf"\b{pattern}\b", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-(?P<month>\d\d)-{_DAY}",
        rf"{_DAY}[./](?P<month>\d\d?)[./]{_YEAR}",
        rf"(?P<month>\d\d?)/{_DAY}/{_YEAR}",  # reached when the other order gives no date
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|of|during|last|since|early|late|mid)[ -]{_MONTH}",
    )
]
# First and last day, counted back from today.
_RELATIVE = {
    re.compile(pattern, re.IGNORECASE): days
    for pattern, days in {
        r"\b(?:yesterday|last night|вчера)\b|昨天": (1, 1),
        r"\b(?:earlier today|this morning)\b": (0, 0),
        r"\blast week\b|на прошлой неделе|上周": (13, 3),
    }.items()
}


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    wording: str

    def days_after(self, day: date) -> int:
        """0 within the period, and negative before it."""
        return (day - self.first).days if day < self.first else max(0, (day - self.last).days)


def period_named(text: str, *, today: date) -> Period | None:
    for pattern in _WRITTEN:
        if match := pattern.search(text):
            try:
                return _written_period(match, today)
            except ValueError:  # 31 February
                continue
    for pattern, (first, last) in _RELATIVE.items():
        if match := pattern.search(text):
            return Period(today - timedelta(first), today - timedelta(last), match[0])
    return None


def _written_period(match: re.Match[str], today: date) -> Period:
    parts = match.groupdict()
    name = parts["month"].lower()[:3]
    month = int(name) if name.isdigit() else [known[:3] for known in _MONTHS].index(name) + 1
    day = int(parts.get("day") or 0)
    year = int(parts.get("year") or today.year - ((month, day) > (today.month, today.day)))
    last = day or calendar.monthrange(year, month)[1]
    return Period(date(year, month, day or 1), date(year, month, last), match[0])
