"""Time zones by name."""

from functools import cache
from zoneinfo import ZoneInfo, available_timezones


@cache
def zone_names() -> dict[str, str]:
    """The IANA names, by their lower case. `localtime` would differ from server to server."""
    return {name.lower(): name for name in available_timezones() - {"localtime"}}


def find_zone(name: str) -> ZoneInfo | None:
    known = zone_names().get(name.lower())
    return ZoneInfo(known) if known else None
