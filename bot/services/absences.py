"""A day as a person types it."""

import re
from contextlib import suppress
from datetime import date, timedelta

from bot.core.change import Refusal

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july"),
    *("august", "september", "october", "november", "december"),
)
_LONGEST_AWAY = timedelta(days=366)


def read_day(text: str, today: date) -> date:
    word = text.strip(" .").lower()
    if word in ("today", "tomorrow"):
        return today + timedelta(days=word == "tomorrow")
    if word in _WEEKDAYS:
        return today + timedelta(days=(_WEEKDAYS.index(word) - today.weekday() - 1) % 7 + 1)
    day = _read_date(word, today)
    if not today <= day <= today + _LONGEST_AWAY:
        raise Refusal("invalid", "Give a day between today and a year from now.")
    return day


def _read_date(text: str, today: date) -> date:
    """Year-month-day, or the next "24 aug" or "August 24th". Numbers alone, as 3/4, are unclear."""
    with suppress(ValueError):
        if found := re.fullmatch(
            r"(\d\d?)(?:st|nd|rd|th)? ([a-z]{3,})", " ".join(sorted(text.split()))
        ):
            (month,) = (at for at, name in enumerate(_MONTHS, 1) if name.startswith(found[2]))
            is_past = (month, int(found[1])) < (today.month, today.day)
            return date(today.year + is_past, month, int(found[1]))
        return date.fromisoformat(text)
    raise Refusal("invalid", "Give the last day as tomorrow, friday, 24 aug or year-month-day.")
