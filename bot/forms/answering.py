"""The form that answers a request for information. Its schema has passed `check_schema`."""

from collections.abc import Iterator, Mapping
from typing import Any

from agent_client.models import FORM_KINDS, Packet
from bot.forms.fields import Entry, Field, FormError, fits, make_field, obstacle, to_entry
from bot.forms.parsing import is_blank, parse
from bot.forms.schemas import Shape, flatten, shape_of, title_of
from bot.forms.validation import Checker, Schema
from bot.redaction import redact_value


def answer_schema(packet: Packet) -> Schema | None:
    """None if the answer is free text."""
    return packet.json_schema if packet.kind in FORM_KINDS else None


def answer_form(schema: Schema | None) -> list[Field]:
    """A field for each property, in order, filled with its default."""
    return [field for field, _, _ in _inputs(schema or {})]


def read_answer(schema: Schema | None, entries: Mapping[str, Entry]) -> dict[str, Any]:
    """The answer, without the optional fields that were left blank, or FormError."""
    schema = schema or {}
    checker = Checker(schema)
    answer: dict[str, Any] = {}
    errors: dict[str, str] = {}
    needed = set(flatten(schema, schema).get("required", ()))
    for field, shape, node in _inputs(schema):
        entry = entries.get(field.name)
        try:
            if entry is not None and not is_blank(entry):
                answer[field.name] = parse(shape, entry)
            elif field.required:
                raise ValueError("Choose an answer." if field.options else "Enter an answer.")
            elif field.name in needed:
                answer[field.name] = None if shape.nullable else []
            else:
                continue
            if problem := checker.problem(node, answer[field.name]):
                raise ValueError(problem)
        except ValueError as error:
            errors[field.name] = str(error)
    if errors:
        raise FormError(errors)
    return answer


def _inputs(schema: Schema) -> Iterator[tuple[Field, Shape, Any]]:
    form = flatten(schema, schema)
    needed = set(form.get("required", ()))
    for name, node in form.get("properties", {}).items():
        shape = shape_of(schema, node)
        title = title_of(name, node)
        required = name in needed and not shape.nullable
        yield make_field(name, title, shape, _default(name, shape), required), shape, node


def _default(name: str, shape: Shape) -> Entry:
    value = shape.keywords.get("default")
    if not fits(shape, value):
        return None
    entry = to_entry(shape, value)
    [redacted] = redact_value({name: value}, personal=False).values()
    return None if obstacle(value, redacted, entry) else entry
