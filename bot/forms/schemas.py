"""Reads an agent's JSON Schema: whether it is accepted, and what input each property needs.

Nothing here follows a reference outside the schema, or follows one without a bound.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from agent_client.models import FORM_KINDS, Kind
from bot.display.values import show_text
from bot.forms.validation import (
    LISTS_OF_SCHEMAS,
    MAPS_OF_SCHEMAS,
    SINGLE_SCHEMAS,
    Schema,
    compile_pattern,
    is_well_formed,
    look_up,
)
from bot.redaction import visible

MAX_PARTS = 10_000
MAX_FIELDS = 50
MAX_OPTIONS = 100
# The most JSON that a form's inputs may take. Slack allows 250 kB for a whole modal.
MAX_FORM_BYTES = 150_000
_OPTION_BYTES = 80
_LONGEST_OPTION = 300
_MAX_HOPS = 8

_OF_A_FORM = ("type", "properties", "additionalProperties", "required")
_OF_A_FIELD = (
    *("type", "enum", "const", "format", "items", "anyOf", "oneOf", "pattern"),
    *("description", "default", "readOnly"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "maxLength"),
)

InputKind = Literal["text", "integer", "number", "boolean", "choice", "choices", "date", "json"]
_SCALARS: dict[str, InputKind] = {
    "string": "text",
    "integer": "integer",
    "number": "number",
    "boolean": "boolean",
}


class SchemaError(ValueError):
    """A schema that is refused. The message gives the cause and the remedy."""


@dataclass(frozen=True, slots=True)
class Shape:
    """What a schema says about one value. `kind` is None where it names no type."""

    keywords: Schema
    kind: InputKind | None
    nullable: bool = False
    values: tuple[Any, ...] = ()


def check_schema(kind: Kind, schema: Schema | None) -> None:
    """Raise SchemaError for a schema that a request of this kind cannot carry."""
    for count, part in enumerate(_parts(schema) if schema else ()):
        if count >= MAX_PARTS:
            raise SchemaError(f"The schema has over {MAX_PARTS:,} parts. Send a simpler one.")
        reference = part.get("$ref") if isinstance(part, dict) else None
        if isinstance(reference, str) and not reference.startswith("#"):
            raise SchemaError(
                "The schema has a `$ref` to another document, and none is ever fetched. "
                "Copy that part into `$defs`."
            )
    if kind in FORM_KINDS:
        _check_form(schema or {})


def flatten(root: Schema, node: Any, wanted: tuple[str, ...] = _OF_A_FORM) -> Schema:
    """A node's keywords, merged with those behind its `$ref` or a lone `allOf`."""
    merged: Schema = {}
    for _ in range(_MAX_HOPS):
        if not isinstance(node, dict):
            break
        merged = {key: node[key] for key in wanted if key in node} | merged
        wrapped = node.get("allOf")
        if isinstance(wrapped, list) and len(wrapped) == 1:
            node = wrapped[0]
        else:
            node = look_up(root, node.get("$ref"))
    return {key: value for key, value in merged.items() if is_well_formed(key, value)}


def shape_of(root: Schema, node: Any, nested: bool = False) -> Shape:
    """The input that suits a property."""
    keywords = flatten(root, node, _OF_A_FIELD)
    branches = keywords.get("anyOf") or keywords.get("oneOf") or []
    if len(branches) > MAX_OPTIONS + 1:
        return Shape(keywords, "json")
    # Many branches can only be a list of constants, so their references are not followed.
    scope = root if len(branches) <= 3 else {}
    branches = [flatten(scope, branch, _OF_A_FIELD) for branch in branches]
    others = [branch for branch in branches if branch.get("type") != "null"]
    nullable = len(others) < len(branches)
    if len(others) == 1:
        keywords = others[0] | keywords
    elif others and all("const" in branch for branch in others):
        keywords["enum"] = [branch["const"] for branch in others]
    elif [branch.get("type") for branch in others] == ["number", "string"]:
        # This is how pydantic describes a Decimal.
        return Shape(others[0] | keywords, "number", nullable)
    elif others:
        return Shape(keywords, "json", nullable)
    return _single_shape(root, keywords, nullable, nested)


def _single_shape(root: Schema, keywords: Schema, nullable: bool, nested: bool) -> Shape:
    """The input for a property whose `anyOf` or `oneOf`, if it had one, is resolved."""
    declared = keywords.get("type", [])
    types = {declared} if isinstance(declared, str) else set(declared)
    nullable = nullable or "null" in types
    types.discard("null")
    values = [keywords["const"]] if "const" in keywords else keywords.get("enum", [])
    if len(values) <= MAX_OPTIONS + 1:  # one more, for null
        options = tuple(value for value in values if value is not None)
        if 0 < len(options) <= MAX_OPTIONS and all(map(_is_option, options)):
            return Shape(keywords, "choice", nullable or None in values, options)
    if types == {"array"} and not nested:
        item = shape_of(root, keywords.get("items"), nested=True)
        if item.kind == "choice":
            return Shape(keywords, "choices", nullable, item.values)
    if types == {"string"} and keywords.get("format") == "date":
        return Shape(keywords, "date", nullable)
    if len(types) == 1:
        return Shape(keywords, _SCALARS.get(types.pop(), "json"), nullable)
    return Shape(keywords, "json" if types else None, nullable)


def title_of(name: str, node: Schema) -> str:
    """The field's own title. One behind a `$ref` would name the type instead."""
    title = node.get("title")
    return title if isinstance(title, str) and title.strip() else name


def form_bytes(texts: list[Any], options: tuple[Any, ...]) -> int:
    """About how much of a modal one input takes."""
    shown = visible(json.dumps([texts, options], ensure_ascii=False))
    return len(json.dumps(shown)) + _OPTION_BYTES * len(options)


def _is_option(value: Any) -> bool:
    return not isinstance(value, dict | list) and len(str(value)) <= _LONGEST_OPTION


def _parts(schema: Schema) -> Iterator[Any]:
    """The schema and every schema inside it."""
    waiting: list[Any] = [schema]
    while waiting:
        part = waiting.pop()
        yield part
        if isinstance(part, dict):
            for key, inner in part.items():
                if key in MAPS_OF_SCHEMAS and isinstance(inner, dict):
                    waiting += inner.values()
                elif key in LISTS_OF_SCHEMAS and isinstance(inner, list):
                    waiting += inner
                elif key in SINGLE_SCHEMAS:
                    waiting.append(inner)


def _check_form(schema: Schema) -> None:
    for part in _parts(schema):
        for key, value in part.items() if isinstance(part, dict) else ():
            if not is_well_formed(key, value):
                raise SchemaError(f"The schema has a `{key}` that is not valid. Correct it.")
    form = flatten(schema, schema)
    properties = form.get("properties")
    if not properties or form.get("type", "object") != "object":
        raise SchemaError(
            "A request for information needs a `schema` of type object. "
            "List what you ask for under `properties`."
        )
    if len(properties) > MAX_FIELDS:
        raise SchemaError(
            f"The schema has {len(properties)} properties, and a form holds {MAX_FIELDS}. "
            "Ask in several requests."
        )
    for name in form.get("required", ()):
        if name not in properties:
            raise _refusal(name, "is required but is not in `properties`. Add it there.")
    room = MAX_FORM_BYTES
    for name, node in properties.items():
        shape = shape_of(schema, node)
        _check_field(name, shape)
        texts = [title_of(name, node), *map(shape.keywords.get, ("description", "default"))]
        room -= form_bytes(texts, shape.values)
        if room < 0:
            raise SchemaError(
                "The schema's options and descriptions are more than one form holds. "
                "Shorten them, or ask in several requests."
            )


def _check_field(name: str, shape: Shape) -> None:
    if "enum" in shape.keywords and shape.kind != "choice":
        raise _refusal(
            name,
            f"needs 1 to {MAX_OPTIONS} options, each of at most {_LONGEST_OPTION} characters. "
            "Offer fewer or shorter ones, or ask for text.",
        )
    if shape.kind in (None, "json"):
        raise _refusal(
            name,
            "cannot be drawn in Slack. Make it a string, integer, number, boolean, date, "
            f"an enum of up to {MAX_OPTIONS} short options or an array of such an enum.",
        )
    pattern = shape.keywords.get("pattern")
    if pattern is not None and compile_pattern(pattern) is None:
        raise _refusal(
            name,
            "has a `pattern` that cannot be checked quickly. "
            "Write a short one, with no look-around or back-reference.",
        )


def _refusal(name: str, why: str) -> SchemaError:
    return SchemaError(f"The schema's property `{show_text(name)[:80]}` {why}")
