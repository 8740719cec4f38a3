"""How reports write numbers, and the tables that hold them."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.times import DAY, HOUR

NONE = "-"


class Table(NamedTuple):
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


def amount(value: float | None) -> str:
    """A whole number from 100 up. Below that, three digits, so that a small risk is not 0."""
    if value is None:
        return NONE
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"


def percent(share: float | None) -> str:
    if share is None:
        return NONE
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share * 100:.1f}".removesuffix(".0") + "%"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NONE
    for unit, length in (("d", DAY), ("h", HOUR), ("m", 60)):
        if seconds >= length:
            return f"{seconds / length:.1f}".removesuffix(".0") + unit
    return f"{seconds:.0f}s"
