"""Reads a route's `hours` as people type them. Times are minutes from midnight."""

import re
from difflib import get_close_matches

from bot.policy.names import quoted
from bot.policy.time_zones import zone_names
from bot.policy.working_hours import DAY, WEEK, Hours

_SAMPLE = "Mon-Fri 09:00-18:00 Europe/Berlin"
_LONGEST = 2000
_NOON = DAY // 2
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_SETS = {"weekday": range(5), "weekend": range(5, 7), "daily": range(7), "every day": range(7)}

_TO = r" ?(?:[-\u2010-\u2015\u2212]|\b(?:to|through|thru|until)\b) ?"
_DAY = r"(?:mo|tu|we|th|fr|sa|su)[a-z]*\b\.?"
_TIME = r"(?:noon|midnight|[0-9]{1,2}(?:[:.][0-9]{2})?(?: ?[ap]\.?m\b\.?)?)"
_PART = re.compile(
    r"(?P<filler>[ ,;:&()]|(?:and|from)\b)"
    r"|(?P<zone>[a-z]{4,}(?:/[a-z][a-z0-9_+-]*)+|us/[a-z-]+|(?:etc/)?utc\b(?![-+]))"
    rf"|(?P<set>{'|'.join(_DAY_SETS)})s?\b"
    rf"|(?P<first>{_DAY})(?:{_TO}(?P<last>{_DAY}))?"
    rf"|(?P<start>{_TIME}){_TO}(?P<end>{_TIME})(?![0-9])"
)


def read_hours(text: str) -> Hours:
    """Days, then their times, as often as needed, and a zone. Times without days hold daily."""
    if len(text) > _LONGEST:
        raise ValueError(f"is longer than {_LONGEST:,} characters: use ranges, as in {_SAMPLE}")
    rest = " ".join(text.lower().split())
    zones: set[str] = set()
    groups: list[tuple[list[int], list[tuple[int, int]]]] = []  # days, and their times
    while rest:
        if not (part := _PART.match(rest)):
            raise ValueError(_unreadable(rest.split()[0]))
        rest = rest[part.end() :]
        if part["zone"]:
            zones.add(_zone(part["zone"]))
        elif part["start"]:
            groups = groups or [([], [])]
            groups[-1][1].append(_times(part["start"], part["end"]))
        elif not part["filler"]:
            if not groups or groups[-1][1]:
                groups.append(([], []))
            groups[-1][0].extend(_days(part))
    if len(groups) == 2 and not groups[0][0] and not groups[1][1]:  # "9am-5pm Mon-Fri"
        groups = [(groups[1][0], groups[0][1])]
    if not groups or not groups[-1][1]:
        raise ValueError(f"needs times after the days: write it like {_SAMPLE}")
    if not zones:
        raise ValueError(f"needs a time zone: write it like {_SAMPLE}")
    if len(zones) > 1:
        raise ValueError("names several time zones: keep one, and use `after_hours` for the next")
    spans = [
        (day * DAY + start, day * DAY + end)
        for days, times in groups
        for day in days or range(7)
        for start, end in times
    ]
    return Hours(zones.pop(), _merged(spans))


def _unreadable(word: str) -> str:
    if re.match(r"[a-z]{1,4}t\b|(utc|etc/gmt|gmt)?[-+][0-9]", word):
        return (
            f"{quoted(word.upper())} does not say when the clocks change: "
            "name the zone by its city, such as Europe/Berlin or America/New_York"
        )
    return f"cannot read {quoted(word)}: write days, times and a zone, like {_SAMPLE}"


def _zone(name: str) -> str:
    known = zone_names()
    if name in known:
        return known[name]
    close = get_close_matches(name, known, n=1)
    remedy = f"did you mean {known[close[0]]}?" if close else "write one such as Europe/Berlin"
    raise ValueError(f"there is no time zone {quoted(name)}: {remedy}")


def _days(part: re.Match[str]) -> list[int]:
    if part["set"]:
        return list(_DAY_SETS[part["set"]])
    first, last = _day(part["first"]), _day(part["last"] or part["first"])
    return [(first + ahead) % 7 for ahead in range((last - first) % 7 + 1)]


def _day(word: str) -> int:
    for number, name in enumerate(_DAY_NAMES):
        if name.startswith(word.rstrip(".").removesuffix("s")):
            return number
    raise ValueError(f"{quoted(word)} is not a day: write Mon, Tue, Wed, Thu, Fri, Sat or Sun")


def _times(first: str, last: str) -> tuple[int, int]:
    """Minutes from midnight. A night shift ends on the next day."""
    start, end = _minutes(first), _minutes(last)
    if _is_ambiguous(first) and _is_twelve_hour(last):
        # Take the shorter range: "9-5pm" starts in the morning, and "1-5pm" in the afternoon.
        morning = start % _NOON
        start = min(morning, morning + _NOON, key=lambda each: (end - each - 1) % DAY)
    elif _is_ambiguous(last) and (
        _is_twelve_hour(first) or first == "noon" or end <= start < end + _NOON
    ):
        raise ValueError(
            f"{first}-{last} could end in the morning or the evening: write 9am-5pm or 09:00-17:00"
        )
    if start == DAY or (start == end != 0):
        raise ValueError(f"{first}-{last} is no range: for a whole day, write 00:00-24:00")
    return start, end if end > start else end + DAY


def _is_ambiguous(time: str) -> bool:
    """Whether it could be on the 12-hour clock, as 5 and 5:30 can and 05:00 cannot."""
    return bool(re.fullmatch(r"([1-9]|1[0-2])([:.][0-9]+)?", time))


def _is_twelve_hour(time: str) -> bool:
    return time.rstrip(".").endswith("m")


def _minutes(time: str) -> int:
    if time in ("midnight", "noon"):
        return _NOON if time == "noon" else 0
    hour, minute = map(int, [*re.findall("[0-9]+", time), "0"][:2])
    twelve_hour = _is_twelve_hour(time)
    if minute > 59 or hour * 60 + minute > DAY or (twelve_hour and not 1 <= hour <= 12):
        raise ValueError(f"{quoted(time)} is not a time of day: write one like 17:30 or 5:30pm")
    if twelve_hour:
        hour = hour % 12 + (12 if "p" in time else 0)
    return hour * 60 + minute


def _merged(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    """The spans in order, with those that touch or overlap joined."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, earlier_end = merged.pop()
            end = max(end, earlier_end)
        merged.append((start, end))
    while len(merged) > 1 and merged[-1][1] >= merged[0][0] + WEEK:  # Sunday night meets Monday
        merged[-1] = merged[-1][0], max(merged[-1][1], merged[0][1] + WEEK)
        del merged[0]
    return ((0, WEEK),) if merged[0][1] - merged[0][0] >= WEEK else tuple(merged)
