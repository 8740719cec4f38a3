"""The stretch of time that a report is about, and its rates by the day."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from math import inf

from agent_client.durations import to_seconds
from bot.core.change import Refusal

HOUR = 3600
DAY = 24 * HOUR


@dataclass(frozen=True, slots=True)
class Window:
    """What was asked for."""

    now: float
    since: float = -inf
    until: float = inf


@dataclass(frozen=True, slots=True)
class Span:
    """The part of a window for which there is history."""

    start: float
    end: float
    last_request: float

    @property
    def days(self) -> float:
        """At least one, or a busy minute would pass for a whole day's pace."""
        return max((self.end - self.start) / DAY, 1.0)

    def as_json(self) -> dict[str, str | float]:
        return {"since": iso(self.start), "until": iso(self.end), "days": self.days}

    def cautions(self) -> list[str]:
        notes, length, quiet = [], self.end - self.start, self.end - self.last_request
        if length < DAY:
            notes.append(
                "This covers less than a day. Figures by the day are plain counts, not scaled "
                "up, so a whole day may bring more."
            )
        elif length < 7 * DAY:
            notes.append("This covers less than a week, so it may miss the busiest day.")
        if quiet > max(DAY, length / 4):
            notes.append(
                f"No request came after {minute(self.last_request)}, which lowers every figure "
                "by the day."
            )
        return notes


def read_window(now: float, since: str, until: str | None = None) -> Window:
    start = -inf if since.strip().lower() == "all" else _moment(since, now, time.min)
    end = inf if until is None else _moment(until, now, time.max)
    if start >= min(end, now):
        message = (
            f"The window starts at {minute(start)}, which is not before its end. Start earlier."
        )
        raise Refusal("invalid", message)
    return Window(now, start, end)


def _moment(text: str, now: float, of_day: time) -> float:
    text = text.strip()
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), of_day, UTC).timestamp()
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    with suppress(ValueError):
        return now - to_seconds(text)
    raise Refusal(
        "invalid",
        f"{text[:40]!r} is not a time. Say how long ago, up to 366 days, as in 12h or 7d, or "
        "give a date, as in 2031-08-24 or 2031-08-24T09:00+02:00.",
    )


def iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="seconds")


def minute(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M UTC")
