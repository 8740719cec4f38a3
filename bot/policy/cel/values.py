"""CEL's values. JSON's are Python's own, and a type is its Python class."""

from dataclasses import dataclass
from types import NoneType
from typing import Any

SECOND = 10**9
INT_RANGE = range(-(2**63), 2**63)
UINT_RANGE = range(2**64)
_YEARS_1_TO_9999 = range(-62_135_596_800 * SECOND, 253_402_300_800 * SECOND)


class CelError(ValueError):
    """An expression cannot be compiled or evaluated. The message quotes nothing from a request."""


class BadValue(CelError):
    """A function was given a value of the wrong type or form."""


class Uint(int):
    """An unsigned integer, such as 1u."""


@dataclass(frozen=True, slots=True, order=True)
class Timestamp:
    nanos: int  # since 1970, in UTC

    def __post_init__(self) -> None:
        if self.nanos not in _YEARS_1_TO_9999:
            raise CelError("a time lies outside the years 1 to 9999")


@dataclass(frozen=True, slots=True, order=True)
class Duration:
    nanos: int

    def __post_init__(self) -> None:
        if self.nanos not in INT_RANGE:
            raise CelError("a duration is longer than 292 years")


NUMBERS = (int, Uint, float)
TYPES: dict[str, type] = {
    "null_type": NoneType,
    "bool": bool,
    "int": int,
    "uint": Uint,
    "double": float,
    "string": str,
    "bytes": bytes,
    "list": list,
    "map": dict,
    "type": type,
    "google.protobuf.Timestamp": Timestamp,
    "google.protobuf.Duration": Duration,
}
# What messages call each type. Values of one kind can be compared with each other.
KINDS: dict[type, str] = {
    NoneType: "null",
    bool: "true or false",
    **dict.fromkeys(NUMBERS, "a number"),
    str: "text",
    bytes: "bytes",
    list: "a list",
    dict: "an object",
    type: "a type",
    Timestamp: "a time",
    Duration: "a duration",
}


def comparable(one: type, other: type) -> bool:
    return KINDS[one] == KINDS[other] or NoneType in (one, other)


def unlike(one: type, other: type) -> CelError:
    return CelError(
        f"it compares {KINDS[one]} with {KINDS[other]}: change the rule, or what the agent sends"
    )


def equal(one: Any, other: Any) -> bool:
    """Raises for unlike types, where standard CEL says false and so lets "900" slip past 900."""
    if not comparable(type(one), type(other)):
        raise unlike(type(one), type(other))
    if type(one) is type(other) is list:
        return len(one) == len(other) and all(map(equal, one, other))
    if type(one) is type(other) is dict:
        # Python's own comparison of keys would take true for 1.
        same_keys = len(one) == len(other) and all(among(key, other) for key in one)
        return same_keys and all(equal(one[key], other[key]) for key in one)
    return bool(one == other)


def among(value: Any, items: list[Any] | dict[Any, Any]) -> bool:
    """Raises if the items are all of other types, for the same reason as `equal`."""
    if type(value) is str and type(items) is dict and type(next(iter(items), "")) is str:
        return value in items
    kind = KINDS[type(value)]
    alike = [item for item in items if KINDS[type(item)] == kind]
    return any(equal(value, item) for item in alike or items)
