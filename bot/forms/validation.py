"""Checks what a person typed against an agent's JSON Schema, within a fixed amount of work."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from fractions import Fraction
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import re2
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators

from bot.display.values import show_text

Schema = dict[str, Any]

MAPS_OF_SCHEMAS = frozenset({"properties", "$defs", "definitions"})
LISTS_OF_SCHEMAS = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
SINGLE_SCHEMAS = frozenset(
    {"items", "contains", "additionalProperties", "propertyNames", "not", "if", "then", "else"}
)

_BUDGET = 30_000  # Steps for one form. A step is about the work of one keyword on one value.
_LONGEST_PATTERN = 1000
_LONGEST_QUOTED = 20_000
_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_REMEDIES = {
    "minimum": "Enter {} or more.",
    "maximum": "Enter {} or less.",
    "exclusiveMinimum": "Enter more than {}.",
    "exclusiveMaximum": "Enter less than {}.",
    "multipleOf": "Enter a multiple of {}.",
    "minLength": "Enter at least {} characters.",
    "maxLength": "Enter at most {} characters.",
    "minItems": "Give at least {}.",
    "maxItems": "Give at most {}.",
    "minProperties": "Give at least {} fields.",
    "maxProperties": "Give at most {} fields.",
    "uniqueItems": "Remove the repeated items.",
    "pattern": "Enter text that matches the pattern {}",
    "format": "Enter a valid {}.",
    "type": "Enter a value of type {}.",
    "enum": "Enter one of {}.",
    "const": "Enter {}.",
    "required": "Include all of {}.",
    "additionalProperties": "Remove the fields that the agent does not expect.",
}
_NUMERIC = {key for key in _REMEDIES if key.startswith(("min", "max", "multiple", "exclusive"))}
_EXPECTED: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(MAPS_OF_SCHEMAS, dict),
    **dict.fromkeys(LISTS_OF_SCHEMAS | {"enum"}, list),
    **dict.fromkeys(SINGLE_SCHEMAS, (dict, bool)),
    **dict.fromkeys(("$ref", "pattern", "format", "title", "description"), str),
    **dict.fromkeys(("uniqueItems", "readOnly"), bool),
}
_CHECKED = {"$ref", "properties", *_REMEDIES, *LISTS_OF_SCHEMAS, *SINGLE_SCHEMAS}

_FORMATS = FormatChecker(["date", "email", "uuid", "ipv4", "ipv6"])
_FORMATS.checks("date-time", ValueError)(
    lambda value: not isinstance(value, str) or bool(datetime.fromisoformat(value))
)


def is_well_formed(keyword: str, value: Any) -> bool:
    """Whether a keyword has the kind of value that it takes. Unknown keywords take any."""
    if keyword in _NUMERIC:
        return type(value) in (int, float) and (keyword != "multipleOf" or value > 0)
    if keyword == "type":
        names = value if isinstance(value, list) else [value]
        return 0 < len(names) <= len(_TYPES) and all(name in _TYPES for name in names)
    if keyword == "required":
        return isinstance(value, list) and set(map(type, value)) <= {str}
    return isinstance(value, _EXPECTED.get(keyword, object))


def look_up(root: Schema, reference: Any) -> Any:
    """What a `$ref` points to inside the schema itself, or None."""
    if not isinstance(reference, str) or len(reference) > 500:
        return None
    start, *steps = unquote(reference).split("/")
    node: Any = root if start == "#" else None
    for step in steps:
        if isinstance(node, list) and step.isdecimal() and int(step) < len(node):
            node = node[int(step)]
        elif isinstance(node, dict):
            node = node.get(step.replace("~1", "/").replace("~0", "~"))
        else:
            return None
    return node


def compile_pattern(pattern: str) -> Any:
    """The pattern for RE2, which matches in linear time, or None if it is beyond RE2."""
    return _compile(pattern) if len(pattern) <= _LONGEST_PATTERN else None


@lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    options = re2.Options()
    options.max_mem, options.log_errors, options.never_capture = 256 * 1024, False, True
    try:
        return re2.compile(re.sub(r"\\u([0-9A-Fa-f]{4})", r"\\x{\1}", pattern), options)
    except (re2.error, UnicodeError):
        return None


class _TooMuchWork(Exception):
    pass


class Checker:
    """Checks the values of one form, which share one budget of work."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._left = _BUDGET
        self._cleaned: dict[int, tuple[Any, Any]] = {}
        self._patterns: dict[str, Any] = {}
        keywords: dict[str, Any] = Draft202012Validator.VALIDATORS | {
            "$ref": self._follow,
            "pattern": self._match,
            "uniqueItems": _unique,
            "multipleOf": _multiple,
        }
        metered = {name: self._meter(keywords[name]) for name in _CHECKED & keywords.keys()}
        self._validator = validators.create({}, metered)

    def problem(self, node: Any, value: Any) -> str | None:
        """What is wrong with the value and how to mend it, never quoting the value."""
        try:
            validator = self._validator(self._clean(node), format_checker=_FORMATS)
            error = next(validator.iter_errors(value), None)
        except (_TooMuchWork, RecursionError):
            return "The agent's schema is too involved to check this. Undo it, or make it shorter."
        return None if error is None else _explain(error)

    def _spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise _TooMuchWork

    def _meter(self, check: Callable[..., Any]) -> Callable[..., Any]:
        def metered(validator: Any, expected: Any, value: Any, node: Schema) -> Any:
            self._spend(1 + _weight(value) + _weight(expected))
            return check(validator, expected, value, node)

        return metered

    def _clean(self, node: Any) -> Any:
        """A copy with only the keywords that are metered. `$schema` would switch the meter off."""
        if not isinstance(node, dict):
            return node is not False
        if id(node) not in self._cleaned:
            self._spend(1 + _weight(node) // 4)
            clean: Schema = {}
            for key in _CHECKED.intersection(node):
                value = node[key]
                if not is_well_formed(key, value):
                    continue
                if key == "properties":
                    value = {name: self._clean(inner) for name, inner in value.items()}
                elif key in LISTS_OF_SCHEMAS:
                    value = [self._clean(inner) for inner in value]
                elif key in SINGLE_SCHEMAS:
                    value = self._clean(value)
                clean[key] = value
            if "patternProperties" in node:
                clean.pop("additionalProperties", None)
            # Keeping the node stops its id from being reused. Reverse order checks `type` early,
            # and its error is the most helpful.
            self._cleaned[id(node)] = node, dict(sorted(clean.items(), reverse=True))
        return self._cleaned[id(node)][1]

    def _follow(self, validator: Any, reference: str, value: Any, _: Schema) -> Any:
        return validator.descend(value, self._clean(look_up(self._root, reference)))

    def _match(self, _: Any, pattern: str, value: Any, __: Schema) -> Iterator[ValidationError]:
        if isinstance(value, str):
            if pattern not in self._patterns:
                self._spend(200)
                self._patterns[pattern] = compile_pattern(pattern)
            if compiled := self._patterns[pattern]:
                self._spend(compiled.programsize * len(value) // 2000)
                if not compiled.search(value):
                    yield ValidationError("no match")


def _weight(value: Any) -> int:
    """The steps that a value costs: jsonschema visits its items and copies it into errors."""
    return len(repr(value)) // 200 + (len(value) // 2 if isinstance(value, list | dict) else 0)


def _unique(_: Any, wanted: bool, value: Any, __: Schema) -> Iterator[ValidationError]:
    if wanted and isinstance(value, list):
        distinct = {json.dumps(item, sort_keys=True) for item in value}
        if len(distinct) < len(value):
            yield ValidationError("repeats")


def _multiple(validator: Any, step: float, value: Any, _: Schema) -> Iterator[ValidationError]:
    # In decimal, where 19.99 is a multiple of 0.01.
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError("no multiple")


def _explain(error: ValidationError) -> str:
    while error.context:
        # Among the alternatives, report one whose type matched.
        error = min(error.context, key=lambda inner: inner.validator == "type")
    expected = error.validator_value
    text = expected if isinstance(expected, str) else json.dumps(expected, ensure_ascii=False)
    remedy = _REMEDIES.get(str(error.validator))
    if remedy is None or len(text) > _LONGEST_QUOTED:
        remedy, text = "The agent does not accept this value. Enter another.", ""
    place = f"At {error.json_path.lstrip('$.')}: " if error.absolute_path else ""
    return show_text(place)[:80] + remedy.format(show_text(text)[:200])
