"""The days that a question names, and those that a line means by "yesterday" or "next week".

Patterns find the phrase and dateutil works out the day. Left to search a whole line, it would
take "may" and "march" for dates. It is imported only once a phrase is found.
"""

import calendar
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple

MOST_MENTIONS = 2

_MONTH = (
    "(?:january|february|march|april|may|june|july|august|september|october|november|december"
    r"|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)(?= \d))"
)
_DAY = r"(?P<day>[0-2]?\d|3[01])(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_WRITTEN = [
    re.compile(rf"\b{pattern}\b", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}-\d\d-{_DAY}",
        rf"{_DAY}[./]\d\d?[./]{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
        rf"{_MONTH} {_DAY}(?:,? ?{_YEAR})?",
        rf"{_MONTH},? (?:of )?{_YEAR}",
        rf"(?:in|of|during|last|since|early|late|mid)[ -]{_MONTH}",
    )
]
_LEAP_YEAR = datetime(2000, 1, 1)  # noqa: DTZ001
# First and last day, counted back from today.
_RELATIVE = {
    re.compile(pattern, re.IGNORECASE): days
    for pattern, days in {
        r"\b(?:yesterday|last night|вчера)\b|昨天": (1, 1),
        r"\b(?:earlier today|this morning)\b": (0, 0),
        r"\blast week\b|на прошлой неделе|上周": (13, 3),
    }.items()
}

_NUMBERS = "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_COUNTS = {"a": 1, "an": 1} | {word: count for count, word in enumerate(_NUMBERS.split("|"), 1)}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_AMOUNT = rf"(?:\d{{1,3}}|an?|{_NUMBERS}) (?:day|week|month|year)s?"
_PHRASE = re.compile(
    r"\b(?:(?:the day (?:before|after) )?(?:yesterday|tomorrow)|(?<!the )(?<!my )"
    rf"(?:last night|(?:last|next) (?:weekend|{'|'.join(_WEEKDAYS)}|week|month|year))"
    rf"|today|tonight|this (?:morning|week|month|year)|{_AMOUNT} ago|in {_AMOUNT})\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    wording: str

    def days_after(self, day: date) -> int:
        """0 within the period, and negative before it."""
        return (day - self.first).days if day < self.first else max(0, (day - self.last).days)


class Mention(NamedTuple):
    phrase: str
    at: datetime
    unit: str  # how exact it is: "day", "week", "month" or "year"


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
    from dateutil.parser import parse

    words, given = match[0].replace(",", " "), match.groupdict()
    first = parse(words, fuzzy=True, dayfirst=not words[:4].isdigit(), default=_LEAP_YEAR).date()
    if not given.get("year"):
        first = first.replace(today.year - ((first.month, first.day) > (today.month, today.day)))
    days = calendar.monthrange(first.year, first.month)[1]
    return Period(first, first if "day" in given else first.replace(day=days), match[0])


def mentions(text: str, *, said_at: datetime) -> list[Mention]:
    """English only."""
    phrases = list(dict.fromkeys(phrase.casefold() for phrase in _PHRASE.findall(text)))
    return [_mention(phrase, said_at) for phrase in phrases[:MOST_MENTIONS]]


def is_absolute(text: str) -> bool:
    """Whether it names a time that does not depend on when it was said: a month, or a year."""
    return bool(re.search(rf"(?i)\b(?:{_MONTH}|{_YEAR})\b", text))


def shortened(label: str, mention: Mention) -> str:
    """The month or the year alone, where the game's calendar is the real one."""
    short = {"month": f"{mention.at:%B %Y}", "year": f"{mention.at:%Y}"}.get(mention.unit)
    return short if short and label.endswith(f"{mention.at:%B %Y}") else label


def _mention(phrase: str, said_at: datetime) -> Mention:
    from dateutil.relativedelta import relativedelta, weekday

    words = phrase.replace("weekend", "saturday").split()
    sign = -1 if {"last", "ago", "yesterday"}.intersection(words) else 1
    unit = next((each for each in ("week", "month", "year") if each in " ".join(words)), "day")
    counts = (int(word) if word.isdigit() else _COUNTS.get(word) for word in words)
    is_now = words[0] in ("today", "tonight", "this")
    count = next((each for each in counts if each is not None), 0 if is_now else 1)
    step: dict[str, Any] = {f"{unit}s": sign * count + ("after" in words) - ("before" in words)}
    if words[-1] in _WEEKDAYS:
        step["weekday"] = weekday(_WEEKDAYS.index(words[-1]), sign)
    return Mention(phrase, said_at + relativedelta(**step), unit)
