"""A day as a person types it."""

from datetime import date, timedelta

from bot.core.change import Refusal

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LONGEST_AWAY = timedelta(days=366)


def read_day(text: str, today: date) -> date:
    word = text.strip(" .").lower()
    if word in ("today", "tomorrow"):
        return today + timedelta(days=word == "tomorrow")
    if word in _WEEKDAYS:
        return today + timedelta(days=(_WEEKDAYS.index(word) - today.weekday() - 1) % 7 + 1)
    try:
        day = date.fromisoformat(word)
    except ValueError:
        raise Refusal(
            "invalid", "Give the last day as year-month-day, a weekday, or tomorrow."
        ) from None
    if not today <= day <= today + _LONGEST_AWAY:
        raise Refusal("invalid", "Give a day between today and a year from now.")
    return day
