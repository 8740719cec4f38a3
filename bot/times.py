"""Lengths of time, and moments as reports and exports write them: always in UTC."""

from datetime import UTC, datetime
from typing import overload

HOUR = 3600
DAY = 24 * HOUR


@overload
def iso(at: float) -> str: ...
@overload
def iso(at: None) -> None: ...
def iso(at: float | None) -> str | None:
    return None if at is None else datetime.fromtimestamp(at, UTC).isoformat("T", "seconds")


def minute(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M UTC")
