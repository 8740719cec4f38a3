"""Timestamps and durations: reading, writing and taking them apart, to the nanosecond."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from fractions import Fraction

from bot.policy.cel.values import SECOND, BadValue, CelError, Duration, Timestamp
from bot.policy.time_zones import find_zone

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_RFC_3339 = re.compile(
    r"(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[-+]\d\d:[0-5]\d)", re.ASCII
)
_OFFSET = re.compile(r"([-+]?)([01][0-9]|2[0-3]):([0-5][0-9])")
_TERM = re.compile(r"([0-9]++\.?[0-9]*+|\.[0-9]++)(h|ms|m|s|us|µs|μs|ns)")
_DURATION = re.compile(rf"[-+]?(?:0|(?:{_TERM.pattern})+)")
_UNITS = {"h": 3600 * SECOND, "m": 60 * SECOND, "s": SECOND, "ms": 10**6, "ns": 1}
_UNITS |= dict.fromkeys(("us", "µs", "μs"), 1000)

TIMESTAMP_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda at: at.year,
    "getMonth": lambda at: at.month - 1,
    "getDate": lambda at: at.day,
    "getDayOfMonth": lambda at: at.day - 1,
    "getDayOfWeek": lambda at: at.isoweekday() % 7,
    "getDayOfYear": lambda at: at.timetuple().tm_yday - 1,
    "getHours": lambda at: at.hour,
    "getMinutes": lambda at: at.minute,
    "getSeconds": lambda at: at.second,
    "getMilliseconds": lambda at: at.microsecond // 1000,
}
DURATION_PARTS: dict[str, Callable[[Duration], int]] = {
    "getHours": lambda span: int(Fraction(span.nanos, _UNITS["h"])),
    "getMinutes": lambda span: int(Fraction(span.nanos, _UNITS["m"])),
    "getSeconds": lambda span: int(Fraction(span.nanos, SECOND)),
    "getMilliseconds": lambda span: (
        abs(span.nanos) % SECOND // 10**6 * (-1 if span.nanos < 0 else 1)
    ),
}


def read_timestamp(text: str) -> Timestamp:
    match = _RFC_3339.fullmatch(text.upper())
    try:
        moment = datetime.fromisoformat(match[1] + match[3] if match else "")
    except ValueError:
        raise BadValue('timestamp() needs a time such as "2030-01-31T09:00:00Z"') from None
    fraction = (match and match[2]) or ""
    seconds = (moment - _EPOCH) // timedelta(seconds=1)
    return Timestamp(seconds * SECOND + int(fraction[:9].ljust(9, "0")))


def read_duration(text: str) -> Duration:
    if len(text) > 200 or not _DURATION.fullmatch(text):
        raise BadValue('duration() needs units of h, m, s, ms, us or ns, such as "24h" or "1h30m"')
    nanos = sum(int(Fraction(number) * _UNITS[unit]) for number, unit in _TERM.findall(text))
    return Duration(-nanos if text.startswith("-") else nanos)


def write_timestamp(at: Timestamp) -> str:
    return f"{local(at).isoformat()[:19]}{_fraction(at.nanos)}Z"


def write_duration(span: Duration) -> str:
    size = abs(span.nanos)
    return f"{'-' if span.nanos < 0 else ''}{size // SECOND}{_fraction(size)}s"


def local(at: Timestamp, zone: str = "UTC") -> datetime:
    try:
        return (_EPOCH + timedelta(microseconds=at.nanos // 1000)).astimezone(read_zone(zone))
    except OverflowError:
        raise CelError("a time lies outside the years 1 to 9999") from None


def read_zone(text: str) -> tzinfo:
    if text == "UTC":
        return UTC
    if offset := _OFFSET.fullmatch(text):
        ahead = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
        return timezone(-ahead if offset[1] == "-" else ahead)
    if zone := find_zone(text):
        return zone
    raise BadValue('the time zone is unknown: write one such as "Europe/Berlin" or "-08:00"')


def _fraction(nanos: int) -> str:
    return f".{nanos % SECOND:09}".rstrip("0").rstrip(".")
