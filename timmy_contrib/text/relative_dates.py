"""The days that a line means by "yesterday" or "next week". English only."""

import re
from datetime import datetime
from typing import NamedTuple

MOST_MENTIONS = 2

_WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_UNIT = "day|week|month|year"
_COUNT = r"\d{1,3}|an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
# The library can search too, but slowly, and it takes "may" and "for two days" for dates.
_PHRASE = re.compile(
    rf"\b(?:(?:the day (?:before|after) )?(?:yesterday|tomorrow)"
    rf"|(?<!the )(?<!my )(?:last|next) (?:night|weekend|{_WEEKDAY}|week|month|year)"
    rf"|(?:{_COUNT}) (?:{_UNIT})s? ago|in (?:{_COUNT}) (?:{_UNIT})s?)\b",
    re.IGNORECASE,
)
_AS_THE_LIBRARY_KNOWS_IT = (
    ("the day", "day"),
    ("last night", "yesterday"),
    ("weekend", "saturday"),
    (f"(?:last|next) ({_WEEKDAY})", r"\1"),
)


class Mention(NamedTuple):
    phrase: str
    at: datetime
    unit: str  # how exact it is: "day", "week", "month" or "year"


def mentions(text: str, *, said_at: datetime) -> list[Mention]:
    """Slow at first use, so call it on a worker."""
    phrases = list(dict.fromkeys(phrase.lower() for phrase in _PHRASE.findall(text)))
    found = (_resolve(phrase, said_at) for phrase in phrases[:MOST_MENTIONS])
    return list(filter(None, found))


def _resolve(phrase: str, said_at: datetime) -> Mention | None:
    import dateparser

    plain = phrase
    for pattern, replacement in _AS_THE_LIBRARY_KNOWS_IT:
        plain = re.sub(pattern, replacement, plain)
    at = dateparser.parse(
        plain,
        languages=["en"],
        settings={
            "RELATIVE_BASE": said_at.replace(tzinfo=None),
            "PREFER_DATES_FROM": "future" if phrase.startswith("next") else "past",
        },
    )
    unit = re.search("week|month|year", plain)
    if at is None:
        return None
    return Mention(phrase, at.replace(tzinfo=said_at.tzinfo), unit[0] if unit else "day")
