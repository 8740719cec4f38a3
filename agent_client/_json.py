"""Python values as the JSON that reviewers see and rules test."""

import dataclasses
import json
from collections import deque
from collections.abc import Iterator, Mapping, Set
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema, to_jsonable_python

from agent_client.models import MAX_NESTING

SCALARS = frozenset({str, int, float, bool, type(None)})
_ROWS = (list, tuple, deque)


def to_json(value: Any, depth: int = 0, *, whole: bool = False) -> Any:
    """A copy made of JSON's types alone. Raises ValueError for what has no such form.

    `whole` includes the fields that a model keeps out of its dumps: a function gets those too.
    """
    if type(value) in SCALARS:
        return value
    if depth > MAX_NESTING:
        raise ValueError(f"is nested more than {MAX_NESTING} levels deep: flatten it")
    if type(value) is dict or isinstance(value, Mapping):
        copy = {
            key if type(key) is str else str(to_json(key)): (
                item if type(item) in SCALARS else to_json(item, depth + 1, whole=whole)
            )
            for key, item in value.items()
        }
        if len(copy) < len(value):
            raise ValueError("has two keys that JSON would spell the same")
        return copy
    if isinstance(value, _ROWS):
        return [to_json(item, depth + 1, whole=whole) for item in value]
    if isinstance(value, Set):
        # A set's order differs between processes, and a replay must be the same request.
        return sorted((to_json(item, depth + 1, whole=whole) for item in value), key=repr)
    if isinstance(value, Decimal):
        return _number(value)
    if isinstance(value, Iterator):
        raise ValueError("is an iterator, which showing it would use up: pass a list")
    if isinstance(value, BaseModel):  # as any, or the fields that a subclass adds would be hidden
        dump = value.model_dump(by_alias=True, serialize_as_any=True)
        return to_json(_completed(dump, value) if whole else dump, depth, whole=whole)
    if (fields := fields_of(value)) is not None:
        return to_json(fields, depth, whole=whole)
    try:
        return to_jsonable_python(value)
    except ValueError:
        raise ValueError(f"holds a {type(value).__name__} that JSON cannot carry") from None


def json_text(value: Any) -> str:
    """For showing and comparing JSON values. Unlike `==`, it tells 1 from 1.0 and from true."""
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def fields_of(value: Any) -> dict[str, Any] | None:
    """The fields of a model or a dataclass by name, or None for any other value."""
    if isinstance(value, BaseModel):
        return dict(iter(value))  # or a field named `keys` would make it pass for a mapping
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = (field.name for field in dataclasses.fields(value))
        return {name: getattr(value, name) for name in names if hasattr(value, name)}
    return None


def _completed(dump: Any, value: Any) -> Any:
    """A dump with the fields put back that it left out, at any depth."""
    if type(value) in SCALARS:
        return dump
    if isinstance(value, RootModel):
        return _completed(dump, value.root)
    if isinstance(dump, dict) and (fields := fields_of(value)) is not None:
        declared = getattr(type(value), "__pydantic_fields__", {})
        for name, item in fields.items():
            if name in dump and type(item) in SCALARS:
                continue
            alias = getattr(declared.get(name), "serialization_alias", None)
            key = alias if alias and name not in dump else name
            dump[key] = _completed(dump[key], item) if key in dump else item
    elif isinstance(dump, dict) and isinstance(value, Mapping) and len(dump) == len(value):
        return dict(zip(dump, map(_completed, dump.values(), value.values()), strict=True))
    elif isinstance(dump, _ROWS) and isinstance(value, _ROWS) and len(dump) == len(value):
        return list(map(_completed, dump, value))
    return dump


def _number(value: Decimal) -> int | float | str:
    """A number where that loses nothing, so that a rule can compare an amount of money."""
    if not value.is_finite():
        return str(value)
    if value.as_tuple().exponent == 0:
        return int(value)
    return float(value) if Decimal(repr(float(value))) == value else str(value)


class Schemas(GenerateJsonSchema):
    """Describes values as `to_json` writes them."""

    def decimal_schema(self, schema: core_schema.DecimalSchema) -> JsonSchemaValue:
        number: JsonSchemaValue = super().decimal_schema(schema)["anyOf"][0]
        return number
