"""Dates as people and programs write them. One that could mean two days is refused."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from dateutil import parser
from django.utils import timezone

_EXAMPLE = "Write it as 2025-03-31T14:00:00Z."
_NUMBER = re.compile(r"[0-9]{9,20}(\.[0-9]+)?")
# Unix times from 1973 on. Smaller numbers are more likely a spreadsheet's, or a year.
_LEAST_SECONDS, _MOST_SECONDS = 1e8, 1e10
# SillyTavern's: 2024-7-12@01h31m37s, with spaces and milliseconds in some versions.
_TAVERN = re.compile(r"(\d{4}-\d\d?-\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?\d{1,3}ms)?")
_UNLIKE_DAYS = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001


@dataclass
class DateReader:
    order: str | None = None  # "dmy" or "mdy"
    zoneless: int = 0  # how many were taken to be in the game's time zone

    def read(self, value: Any) -> datetime:
        """Raises `ValueError`."""
        try:
            at = self._parse(value)
            if timezone.is_naive(at):
                self.zoneless += 1
                at = timezone.make_aware(at)
            timezone.localtime(at)  # It has to be showable, too.
            return at.astimezone(UTC)
        except (OverflowError, parser.ParserError) as error:
            raise ValueError(f"{value!r:.60} is not a date. {_EXAMPLE}") from error

    def _parse(self, value: Any) -> datetime:
        if type(value) in (int, float):
            return _from_unix(value)
        if not isinstance(value, str) or len(value) > 100:
            raise parser.ParserError("not text")
        text = _TAVERN.sub(r"\1 \2:\3:\4", " ".join(value.split()))
        if _NUMBER.fullmatch(text):
            return _from_unix(float(text))
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._from_words(text)

    def _from_words(self, text: str) -> datetime:
        # dateutil takes GMT+2 the POSIX way, as two hours behind.
        plain = re.sub(r"(?:GMT|UTC) ?(?=[+-][0-9])| \([A-Za-z ]+\)$", " ", text)
        month_first, again = (_dateutil(plain, default=day) for day in _UNLIKE_DAYS)
        if month_first != again or f"{month_first.year:04}" not in text:
            raise ValueError(f"{text!r} needs a day, a month and a four-digit year. {_EXAMPLE}")
        if re.match("[0-9]{4}", text):
            return month_first
        day_first = _dateutil(plain, dayfirst=True)
        if day_first != month_first and self.order is None:
            raise ValueError(
                f"{text!r} could be {day_first:%d %B} or {month_first:%d %B}. "
                "Say which with --date-order dmy or --date-order mdy."
            )
        return day_first if self.order == "dmy" else month_first


def _dateutil(text: str, **options: Any) -> datetime:
    def zone(name: str | None, offset: int | None) -> int | None:
        if name and offset is None:
            raise ValueError(f"the time zone {name} is not the same everywhere. {_EXAMPLE}")
        return offset

    return parser.parse(text, tzinfos=zone, **options)  # type: ignore[arg-type]


def _from_unix(number: float) -> datetime:
    for per_second in (1, 10**3, 10**6, 10**9):
        if _LEAST_SECONDS <= number / per_second < _MOST_SECONDS:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError(f"{number!r:.30} is not a Unix time. {_EXAMPLE}")
