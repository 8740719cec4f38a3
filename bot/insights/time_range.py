"""The time range that a report is asked for, and the part of it that has history."""

from dataclasses import dataclass
from math import inf

from agent_client.durations import to_seconds
from bot.core.change import Refusal
from bot.times import DAY, iso, minute


@dataclass(frozen=True, slots=True)
class Window:
    """The time range that was asked for."""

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
        """At least one, so that a busy minute is not scaled up to a whole day."""
        return max((self.end - self.start) / DAY, 1.0)

    def as_json(self) -> dict[str, str | float]:
        return {"since": iso(self.start), "until": iso(self.end), "days": self.days}

    def notes(self) -> list[str]:
        notes = []
        length, quiet = self.end - self.start, self.end - self.last_request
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


def window_between(now: float, since: float | None, until: float | None) -> Window:
    """None leaves that end open."""
    window = Window(now, -inf if since is None else since, inf if until is None else until)
    if window.since >= min(window.until, now):
        message = f"The window starts at {minute(window.since)}, after its end."
        raise Refusal("invalid", f"{message} Give an earlier --since.")
    return window


def read_window(now: float, age: str) -> Window:
    """The window that goes back by a duration, as a person types it."""
    try:
        return Window(now, now - to_seconds(age))
    except ValueError:
        raise Refusal("invalid", "Say how far back, up to 366 days, as in 12h or 7d.") from None
