"""The time range that a report is about, and its rates by the day."""

from dataclasses import dataclass
from math import inf

from agent_client.durations import to_seconds
from bot.core.change import Refusal
from bot.times import DAY, iso, minute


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


def read_window(now: float, age: str) -> Window:
    """The window that goes back by a duration, as a person types it."""
    try:
        return Window(now, now - to_seconds(age))
    except ValueError:
        raise Refusal("invalid", "Say how far back, up to 366 days, as in 12h or 7d.") from None
