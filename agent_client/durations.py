"""Durations as people type them."""

from pytimeparse.timeparse import timeparse

LONGEST = 366 * 24 * 3600


def to_seconds(duration: float | str) -> float:
    """Read a number of seconds, or text with units such as "1h30m" or "3 days"."""
    if isinstance(duration, str):
        # The parser would take "1:30" for 90 seconds, where its writer may mean 90 minutes.
        readable = len(duration) <= 40 and ":" not in duration and duration.count(".") <= 1
        try:
            seconds = timeparse(duration) if readable else None
        except ValueError:
            seconds = None
        if seconds is None:
            raise ValueError(
                f'{duration[:40]!r} is not a duration: give each number a unit, as in "90s", '
                '"1h30m" or "3 days"'
            )
    else:
        seconds = duration
    if not 0 < seconds <= LONGEST:
        raise ValueError("a duration must be above zero and at most 366 days")
    return float(seconds)
