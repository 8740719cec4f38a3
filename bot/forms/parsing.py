"""Turns what a person entered into a value, exactly or not at all.

Each refusal is a ValueError that gives the remedy and does not repeat the entry.
"""

import json
import re
from datetime import date
from decimal import Decimal
from typing import Any

from agent_client.models import MAX_NESTING, check_json
from bot.forms.schemas import Shape

NUMBER = re.compile(r"[-+]?(?:\d{1,300}(?:\.\d{0,300})?|\.\d{1,300})(?:[eE][-+]?\d{1,3})?")
_INTEGER = re.compile(r"([-+]?\d{1,300})(?:\.0{0,2})?")  # "1.000" is a thousand to many people.
_LONGEST = 12_000


def is_blank(entry: str | list[int] | None) -> bool:
    return not (entry.strip() if isinstance(entry, str) else entry)


def parse(shape: Shape, entry: str | list[int], like: Any = None) -> Any:
    """The value of an entry that is not blank. A number takes the type of `like`."""
    if shape.kind in ("boolean", "choice", "choices"):
        return _chosen(shape, entry)
    if not isinstance(entry, str) or len(entry) > _LONGEST:
        raise ValueError(f"Enter text of at most {_LONGEST:,} characters.")
    if shape.kind == "text":
        return _encodable(entry.replace("\r\n", "\n").replace("\r", "\n"))
    text = entry.strip()
    if shape.kind == "date":
        return _date(text)
    if shape.kind in ("integer", "number"):
        text = text.replace("\N{MINUS SIGN}", "-")
        return _integer(text) if shape.kind == "integer" else _number(text, like)
    return _json(text)


def _chosen(shape: Shape, entry: str | list[int]) -> Any:
    values = (True, False) if shape.kind == "boolean" else shape.values
    if isinstance(entry, str) or not all(0 <= index < len(values) for index in entry):
        raise ValueError("Choose from the list.")
    chosen = [values[index] for index in dict.fromkeys(entry)]
    if shape.kind == "choices":
        return chosen
    if len(chosen) > 1:
        raise ValueError("Choose only one.")
    return chosen[0]


def _date(text: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError:
        raise ValueError("Enter a date as year-month-day, such as 2030-01-31.") from None


def _integer(text: str) -> int:
    if found := _INTEGER.fullmatch(text):
        return int(found[1])
    raise ValueError("Enter a whole number in digits alone, such as 1200.")


def _number(text: str, like: Any) -> int | float | str:
    if not NUMBER.fullmatch(text):
        raise ValueError("Enter a number with a point for decimals and no commas, such as 1200.50.")
    if isinstance(like, str):
        return str(Decimal(text))
    if not isinstance(like, float) and text.lstrip("+-").isdecimal():
        return int(text)
    return _float(text)


def _float(text: str) -> float:
    number = float(text)
    if not NUMBER.fullmatch(text) or Decimal(repr(number)) != Decimal(text):
        raise ValueError("A number here cannot be kept exactly. Use at most 15 digits.")
    return number


def _json(text: str) -> Any:
    too_deep = ValueError(f"This is nested more than {MAX_NESTING - 1} levels deep. Flatten it.")
    try:
        value = json.loads(
            text,
            parse_float=_float,
            parse_int=_integer,
            parse_constant=_no_constant,
            object_pairs_hook=_object,
        )
    except json.JSONDecodeError as error:
        raise ValueError(
            f"This is not valid JSON at line {error.lineno}, column {error.colno}. "
            'Check the commas and brackets, and put text in straight quotes, as in "text".'
        ) from None
    except RecursionError:
        raise too_deep from None
    try:
        check_json(value, depth=2)
    except ValueError:
        raise too_deep from None
    _encodable(json.dumps(value, ensure_ascii=False))
    return value


def _no_constant(_: str) -> None:
    raise ValueError("JSON has no NaN or Infinity. Enter a number or null.")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("A name appears twice in one object. Remove one of them.")
    return fields


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeError:
        raise ValueError("This holds half of a Unicode character. Remove it.") from None
    return text
