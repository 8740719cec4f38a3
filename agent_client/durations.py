"""Durations as people type them."""

from datetime import timedelta

from pytimeparse.timeparse import timeparse

LONGEST = 366 * 24 * 3600


def read_duration(text: str) -> float:
    """The seconds in text with units, such as "1h30m" or "3 days", however many they are."""
    # The parser would take "1:30" for 90 seconds, where its writer may mean 90 minutes.
    readable = len(text) <= 40 and ":" not in text and text.count(".") <= 1
    try:
        seconds = timeparse(text) if readable else None
    except ValueError:
        seconds = None
    if seconds is None:
        raise ValueError(
            f'{text[:40]!r} is not a duration: give each number a unit, as in "90s", '
            '"1h30m" or "3 days"'
        )
    return float(seconds)


def to_seconds(duration: float | str | timedelta) -> float:
    """A time to wait, given as a number of seconds, as text with units or as a `timedelta`."""
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    seconds = read_duration(duration) if isinstance(duration, str) else duration
    if not 0 < seconds <= LONGEST:
        raise ValueError("a duration must be above zero and at most 366 days")
    return float(seconds)
