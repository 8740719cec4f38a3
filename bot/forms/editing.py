"""The form in which a reviewer changes a request's arguments."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from bot.display.values import lay_out
from bot.forms.fields import (
    EMPTIED,
    Entry,
    Field,
    FormError,
    cut,
    fits,
    label,
    make_field,
    obstacle,
    to_entry,
)
from bot.forms.parsing import is_blank, parse
from bot.forms.schemas import MAX_FORM_BYTES, InputKind, Shape, flatten, form_bytes, shape_of
from bot.forms.validation import Checker, Schema
from bot.redaction import has_crlf, redact_value

MAX_EDITABLE = 45
_MAX_LOOKED_AT = 200
_MAX_FIXED = 300
_KINDS: dict[type, InputKind] = {str: "text", int: "integer", float: "number", bool: "boolean"}
_ACROSS_FIELDS = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")

Args = dict[str, Any]
Editable = tuple[str, ...] | None
_ONLY_SPACES = (
    "Only outer spaces differ, and Slack can change those by itself. Cancel, then approve it as "
    "it is, or reject it and say what to change."
)


@dataclass(frozen=True, slots=True)
class _Input:
    name: str
    field: Field
    shape: Shape
    node: Any  # its part of the schema


@dataclass(frozen=True, slots=True)
class _Fixed:
    """An argument that is shown and cannot be changed."""

    name: str
    redacted: Any
    why: str


def edit_names(args: Args, schema: Schema | None) -> list[str]:
    """The arguments, and then those of the schema that the agent left out."""
    return list(args | flatten(schema or {}, schema).get("properties", {}))


def edit_form(args: Args, schema: Schema | None, editable: Editable) -> list[Field]:
    """A field for each argument, in order, and then for each that a reviewer may add."""
    return [
        row.field if isinstance(row, _Input) else _fixed_field(row)
        for row in _rows(args, schema or {}, editable)
    ]


def can_edit(args: Args, schema: Schema | None, editable: Editable) -> bool:
    """Whether the form would have any input."""
    return editable != () and any(
        isinstance(row, _Input) for row in _rows(args, schema or {}, editable)
    )


def read_edit(
    args: Args, schema: Schema | None, editable: Editable, entries: Mapping[str, Entry]
) -> Args:
    """All the arguments after the edit, or FormError. An input with no entry is unchanged."""
    schema = schema or {}
    checker = Checker(schema)
    changes: Args = {}
    errors: dict[str, str] = {}
    respaced: list[str] = []
    for row in _rows(args, schema, editable):
        if row.name not in entries:
            continue
        name, entry = row.name, entries[row.name]
        if isinstance(row, _Fixed):  # the rules have changed since the form was drawn
            errors[name] = f"{row.why}. Cancel, and look at the card again."
        elif _normalised(entry) != _normalised(row.field.initial):
            try:
                changes[name] = _read(row, entry, args.get(name), checker)
            except ValueError as error:
                errors[name] = str(error)
        elif entry is not None and _lines(entry) != _lines(row.field.initial):
            respaced.append(name)
    if errors:
        raise FormError(errors)
    if respaced and not changes:
        raise FormError({respaced[0]: _ONLY_SPACES})
    if changes and (problem := _problem_together(args, changes, schema, checker)):
        raise FormError({next(iter(changes)): problem})
    return args | changes


def _problem_together(args: Args, changes: Args, schema: Schema, checker: Checker) -> str | None:
    """What is wrong with the edited arguments as a whole, though each is valid by itself."""
    edited = args | changes
    if _masks(edited, changes) != _masks(args, changes):
        return "This would change what is masked in another argument."
    across = {key: schema[key] for key in _ACROSS_FIELDS if key in schema}
    problem = checker.problem(across, edited) if across else None
    return problem and f"The arguments do not go together. {problem}"


def _masks(args: Args, skipped: Args) -> list[Any]:
    """The other arguments, masked. One such as `name: PASSWORD` makes another a secret."""
    shown = redact_value(args, personal=False).values()
    return [value for name, value in zip(args, shown, strict=True) if name not in skipped]


def _rows(args: Args, schema: Schema, editable: Editable) -> Iterator[_Input | _Fixed]:
    form = flatten(schema, schema)
    properties = form.get("properties", {})
    # What is left of each bound on a form: inputs, schema look-ups and bytes.
    inputs, looks, room = MAX_EDITABLE, _MAX_LOOKED_AT, MAX_FORM_BYTES
    redacted_args = redact_value(args, personal=False)
    for (name, value), redacted in zip(args.items(), redacted_args.values(), strict=True):
        if editable is not None and name not in editable:
            yield _Fixed(name, redacted, "The policy does not let this change")
            continue
        if min(inputs, looks, room) <= 0:
            yield _Fixed(name, redacted, "The form has no room for more inputs")
            continue
        looks -= 1
        node = properties.get(name, form.get("additionalProperties"))
        shape = _fitting(shape_of(schema, node), value)
        entry = to_entry(shape, value)
        if editable is None and shape.keywords.get("readOnly"):
            yield _Fixed(name, redacted, "The agent does not let this change")
        elif why := obstacle(value, redacted, entry):
            yield _Fixed(name, redacted, why)
        else:
            has_value = not is_blank(entry)
            can_empty = has_value and _may_be_empty(name, shape, form)
            field = make_field(name, name, shape, entry, has_value and not can_empty)
            field = replace(field, can_empty=can_empty)
            inputs -= 1
            room -= form_bytes([field.label, field.hint, entry], shape.values)
            yield _Input(name, field, shape, node)
    for name in islice((name for name in properties if name not in args), looks):
        if min(inputs, room) <= 0:
            break
        if row := _left_out(name, schema, properties[name], editable):
            inputs -= 1
            room -= form_bytes([row.field.label, row.field.hint], row.shape.values)
            yield row


def _left_out(name: str, schema: Schema, node: Any, editable: Editable) -> _Input | None:
    """An empty input for an argument that the agent did not give, if a reviewer may add it."""
    shape = shape_of(schema, node)
    is_allowed = not shape.keywords.get("readOnly") if editable is None else name in editable
    if node is False or not is_allowed:
        return None
    # What is typed into a secret's input would be masked, so that nobody else could read it.
    if shape.kind == "text" and _is_secret(name):
        return None
    return _Input(name, make_field(name, name, shape, None, required=False), shape, node)


def _is_secret(name: str) -> bool:
    sample = {name: "k7Qp2xWm"}
    return bool(redact_value(sample, personal=False) != sample)


def _may_be_empty(name: str, shape: Shape, form: Schema) -> bool:
    """Whether a reviewer may empty it. Text is required unless the schema says otherwise."""
    is_optional = "default" in shape.keywords or name not in form.get("required", [name])
    return shape.nullable or shape.kind == "choices" or (shape.kind == "text" and is_optional)


def _fitting(shape: Shape, value: Any) -> Shape:
    """The schema's shape if the value fits it. Otherwise, a shape for the value's own type."""
    if fits(shape, value) or (value is None and shape.nullable and shape.kind):
        return shape
    return replace(shape, kind=_KINDS.get(type(value), "json"), values=())


def _fixed_field(row: _Fixed) -> Field:
    shown = cut(lay_out(row.redacted), _MAX_FIXED)
    return Field(row.name, label(row.name), "fixed", hint=f"{row.why}.", initial=shown)


def _normalised(entry: Entry) -> list[str] | list[int]:
    """An entry without what Slack may change by itself: outer spaces, line ends and order."""
    if isinstance(entry, str):
        return [line.rstrip() for line in entry.strip().splitlines()]
    return sorted(entry or ())


def _lines(entry: Entry) -> list[str]:
    return entry.splitlines() if isinstance(entry, str) else []


def _read(row: _Input, entry: Entry, old: Any, checker: Checker) -> Any:
    shape = row.shape
    value: Any
    if entry is not None and not is_blank(entry):
        value = parse(shape, entry, like=old)
        if isinstance(old, str) and isinstance(value, str) and has_crlf(old):
            value = value.replace("\n", "\r\n")
    elif not row.field.can_empty:
        raise ValueError("This cannot be blank. Enter a value.")
    elif entry != EMPTIED:
        raise ValueError("Enter a value, or tick this argument under “Leave empty”.")
    elif shape.nullable:
        value = None
    else:
        value = "" if shape.kind == "text" else []
    if isinstance(old, dict | list) and not shape.keywords and type(value) is not type(old):
        raise ValueError(f"Keep this {'a list, in [ ]' if type(old) is list else 'in { }'}.")
    problem = checker.problem(row.node, value)
    if shape.kind == "number" and isinstance(value, str):
        # A Decimal travels as text, and its bounds are on the number.
        problem = problem or checker.problem(row.node, float(value))
    if problem:
        raise ValueError(problem)
    return value
