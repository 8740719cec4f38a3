"""A route's working hours, and the arithmetic of time that counts only inside them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

DAY = 24 * 60  # minutes
WEEK = 7 * DAY
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True, slots=True)
class Hours:
    """Each span is a start and an end, in minutes from Monday 00:00 on the zone's clocks.

    They are in order and do not touch. The last may run on into the next week.
    """

    zone: str
    spans: tuple[tuple[int, int], ...]

    @property
    def seconds_a_week(self) -> int:
        return 60 * sum(end - start for start, end in self.spans)

    def is_open(self, at: float) -> bool:
        return self.opens(at) == at

    def opens(self, at: float) -> float:
        """The first moment from `at` on that lies inside the hours."""
        return next(self._periods(at))[0]

    def after(self, at: float, seconds: float) -> float:
        """The moment by which so many seconds have passed inside the hours, counting from `at`."""
        periods = self._periods(at)
        while True:
            start, end = next(periods)
            if seconds <= end - start:
                return start + seconds
            seconds -= end - start

    def _periods(self, at: float) -> Iterator[tuple[float, float]]:
        """What is left of each span from `at` on, as Unix times."""
        today = datetime.fromtimestamp(at, ZoneInfo(self.zone))
        midnight = today.replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
        monday = midnight - timedelta(days=today.weekday())
        for week in count(-1):
            for span in self.spans:
                walls = (monday + timedelta(weeks=week, minutes=minutes) for minutes in span)
                start, end = map(_instant, walls)
                if end > max(start, at):
                    yield max(start, at), end

    def __str__(self) -> str:
        """Such as "Mon-Fri 09:00-18:00 Europe/Berlin"."""
        days: dict[str, list[int]] = {}
        for start, end in self.spans:
            while start < end:  # a span of more than a day is cut at each midnight
                stop = end if end - start < DAY else start - start % DAY + DAY
                times = f"{_clock(start % DAY)}-{_clock(stop % DAY or DAY)}"
                days.setdefault(times, []).append(start // DAY % 7)
                start = stop
        ranges = (f"{_day_ranges(sorted(each))} {times}" for times, each in days.items())
        return f"{', '.join(ranges)} {self.zone}"


def _instant(wall: datetime) -> float:
    """When the clocks first show this time or, if daylight saving skips it, jump past it."""
    while wall.timestamp() > wall.replace(fold=1).timestamp():
        wall += timedelta(minutes=1)
    return wall.timestamp()


def _clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def _day_ranges(days: list[int]) -> str:
    firsts = [day for day in days if day - 1 not in days]
    lasts = [day for day in days if day + 1 not in days]
    return ",".join(
        DAYS[first] if first == last else f"{DAYS[first]}-{DAYS[last]}"
        for first, last in zip(firsts, lasts, strict=True)
    )
