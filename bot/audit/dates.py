"""Reads `since` and `until` as a person types them. Each raises ValueError with the remedy."""

from contextlib import suppress
from datetime import UTC, date, datetime

from agent_client.durations import read_duration
from bot.times import DAY

_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def read_since(text: str, now: float) -> float:
    """Clamped to the years 1970 to 9999, which a report can print."""
    return min(max(_moment(text, now), 0), _LATEST)


def read_until(text: str, now: float) -> float:
    """A date includes its whole day."""
    try:
        date.fromisoformat(text.strip())
    except ValueError:
        return read_since(text, now)
    return read_since(text, now) + DAY


def _moment(text: str, now: float) -> float:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.strip().upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    with suppress(ValueError):
        if (age := read_duration(text)) > 0:
            return now - age
    raise ValueError("give a date (2027-01-31), a time (2027-01-31T09:00Z) or an age (7d)")
