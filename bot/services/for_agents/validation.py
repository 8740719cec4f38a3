"""From what an agent sent to a model: exactly as it was written, or not at all.

A refusal quotes no value, since a value may be a secret.
"""

import json
from collections import Counter
from collections.abc import Collection
from decimal import Context, Decimal, InvalidOperation
from difflib import get_close_matches
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from pydantic import BaseModel, ValidationError
from pydantic_core import PydanticSerializationError, to_json

from agent_client.models import MAX_NESTING
from bot.core.change import Refusal

M = TypeVar("M", bound=BaseModel)

MAX_DIGITS = 100
_TOO_DEEP = f"is nested more than {MAX_NESTING} levels deep: flatten it"
_HALF = "holds half of a surrogate pair: cut text between characters, not inside one"


class _Unfit:
    """Stands where a value cannot be taken. No dataclass, since `to_json` has to fail on it."""

    def __init__(self, why: str, key: str | None = None) -> None:
        self.why, self.key = why, key


def parse_body(body: bytes, model: type[M]) -> M:
    try:
        fields = _DECODER.decode(body.decode("utf-8-sig") or "{}")
    except UnicodeDecodeError as error:
        message = f"The body is not UTF-8 at byte {error.start:,}. Send JSON in UTF-8."
        raise Refusal("bad_json", message) from None
    except json.JSONDecodeError as error:
        raise Refusal("bad_json", f"The body is not JSON. {error}. Send one object.") from None
    except RecursionError:
        raise Refusal("invalid", f"The body {_TOO_DEEP}.") from None
    if isinstance(fields, _Unfit) and fields.key is not None:
        raise invalid(fields.key, "is given twice: give it once")
    if not isinstance(fields, dict):
        raise Refusal("invalid", "The body has to be a JSON object.")
    _check_names(fields, model)
    try:
        to_json(fields)  # much quicker than the search below
    except PydanticSerializationError:
        for name, value in fields.items():
            if why := _unfit(value):
                raise invalid(name, why) from None
        raise
    return _validate(fields, model)


def parse_query(query: str, model: type[M]) -> M:
    fields: dict[str, str] = {}
    for name, value in parse_qsl(query, keep_blank_values=True, errors="surrogateescape"):
        if name in fields:
            raise invalid(name, "is given twice: give it once")
        if not is_text(value):
            raise invalid(name, "is not UTF-8: percent-encode its UTF-8 bytes")
        fields[name] = value
    _check_names(fields, model)
    return _validate(fields, model)


def invalid(field: str, why: str) -> Refusal:
    field = _quotable(field)
    return Refusal("invalid", f"{field}: {why}.", field)


def is_text(text: str) -> bool:
    """False where a lone surrogate stands for itself, or for a byte that is not UTF-8."""
    return text.encode(errors="replace").decode() == text


def _check_names(names: Collection[str], model: type[BaseModel]) -> None:
    known = _names(model)
    for name in names:
        if name not in known:
            close = get_close_matches(name[:100].lower(), known, n=1)
            remedy = f"Did you mean `{close[0]}`? If not, leave it out" if close else "Leave it out"
            elsewhere = ", or move it into `context`" if "context" in known else ""
            raise invalid(name, f"there is no such field. {remedy}{elsewhere}")


@cache
def _names(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(field.alias or name for name, field in model.model_fields.items())


def _validate(fields: dict[str, Any], model: type[M]) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        errors = error.errors(include_input=False, include_url=False, include_context=False)
    field = str(errors[0]["loc"][0])
    if errors[0]["type"] == "missing":
        raise invalid(field, "this field is required")
    if errors[0]["type"] == "string_pattern_mismatch":  # its description says more than a pattern
        raise invalid(field, f"is not valid. {model.model_fields[field].description}".rstrip("."))
    # A field of several types has an error for each, and the one that the value came nearest to
    # says most.
    own = [each for each in errors if each["loc"][0] == field]
    nearest = [e for e in own if not e["type"].endswith("_type") or type(e["loc"][-1]) is int]
    reasons = dict.fromkeys(
        (f"item {each['loc'][-1]} " if type(each["loc"][-1]) is int else "")
        + each["msg"].removeprefix("Value error, ").removeprefix("Input ")
        for each in nearest[:1] or own
    )
    raise invalid(field, ", or ".join(reasons).replace("valid dictionary", "JSON object"))


def _unfit(value: Any, depth: int = 1) -> str | None:
    if isinstance(value, _Unfit):
        return value.why
    if isinstance(value, str):
        return None if is_text(value) else _HALF
    if not isinstance(value, dict | list):
        return None
    if depth > MAX_NESTING:
        return _TOO_DEEP
    items = [*value, *value.values()] if isinstance(value, dict) else value
    return next(filter(None, (_unfit(item, depth + 1) for item in items)), None)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any] | _Unfit:
    """Parsers differ on which of two equal keys counts, so a reviewer might see the wrong one."""
    if len(fields := dict(pairs)) == len(pairs):
        return fields
    ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
    return _Unfit(f"has the key `{_quotable(key)}` twice: give it once", key)


def _integer(text: str) -> int | _Unfit:
    return int(text) if len(text.lstrip("-")) <= MAX_DIGITS else _TOO_EXACT


def _fraction(text: str) -> float | _Unfit:
    """A double, if the text is that double: in its shortest form, or to any number of digits."""
    number = float(text)
    if repr(number) == text:
        return number
    try:
        written = Decimal(text)
    except InvalidOperation:  # an exponent of many digits
        return _TOO_EXACT
    digits = Context(prec=len(written.as_tuple().digits))
    is_kept = written in (Decimal(repr(number)), digits.create_decimal_from_float(number))
    return number if is_kept else _TOO_EXACT


def _quotable(name: str) -> str:
    return name[:100].encode(errors="replace").decode()


_TOO_EXACT = _Unfit("holds a number that cannot be kept exactly: round it, or send it as a string")
_NOT_A_NUMBER = _Unfit("holds NaN or an infinite number: send it as a string or null")
_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_int=_integer,
    parse_float=_fraction,
    parse_constant=lambda _: _NOT_A_NUMBER,
)
