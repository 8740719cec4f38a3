"""The type of each kind of value for pydantic: how it is read, and its JSON Schema for editors.

The validation context holds the names of the file's own routes and roles.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, PlainValidator, ValidationInfo, WithJsonSchema

from agent_client.durations import to_seconds
from bot.policy import model
from bot.policy.conditions import condition
from bot.policy.limits import amount_program, group_program
from bot.policy.links import read_host
from bot.policy.loading import values
from bot.policy.names import normalise_channel
from bot.policy.owners import owners_program
from bot.policy.working_hours import Hours

_TEXT = {"type": "string", "minLength": 1}
_WHOLE = {"type": "integer", "minimum": 1}
_STRING = WithJsonSchema(_TEXT)
_STRINGS = WithJsonSchema({"anyOf": [_TEXT, {"type": "array", "items": _TEXT}]})
_DURATION = WithJsonSchema({"type": "string", "pattern": "[A-Za-z]"})
_AMOUNT = WithJsonSchema({"type": "number", "exclusiveMinimum": 0})
_SHARE = WithJsonSchema({"type": "number", "minimum": 0, "maximum": 1})
_QUORUM = WithJsonSchema({"anyOf": [{"enum": ["any", "all", "majority"]}, _WHOLE]})


def _scalar(read: Callable[[str], Any]) -> PlainValidator:
    return PlainValidator(lambda value: read(values.read_text(value)))


def _cel(compile: Callable[[str], object]) -> PlainValidator:
    """An expression is kept as its text, once it is known to compile."""

    def read(text: str) -> str:
        compile(text)
        return text

    return _scalar(read)


def _route(value: Any, info: ValidationInfo[Any]) -> str:
    return values.read_reference("route", values.read_text(value), info.context["routes"])


def _person(value: Any, info: ValidationInfo[Any]) -> str:
    return values.read_person(value, info.context["roles"])


def one_of(literal: Any) -> PlainValidator:
    """One of a Literal's words, in any letter case."""
    return _scalar(lambda text: values.read_choice(text, get_args(literal)))


def enum_of(literal: Any) -> WithJsonSchema:
    return WithJsonSchema({"enum": list(get_args(literal))})


def keys_like(sample: str) -> BeforeValidator:
    return BeforeValidator(lambda value: values.read_keys(value, sample))


Text = Annotated[str, _scalar(str), _STRING]
Name = Annotated[str, _scalar(values.read_name), _STRING]
Glob = Annotated[str, _scalar(values.read_glob), _STRING]
Variable = Annotated[str, _scalar(values.read_variable), _STRING]
Channel = Annotated[str, _scalar(normalise_channel), _STRING]
RouteName = Annotated[str, PlainValidator(_route), _STRING]
Flag = Annotated[bool, _scalar(values.read_flag), WithJsonSchema({"type": "boolean"})]
Effect = Annotated[model.Effect, one_of(model.Effect), enum_of(model.Effect)]

Amount = Annotated[Decimal, _scalar(values.read_amount), _AMOUNT]
Count = Annotated[int, _scalar(values.read_count), WithJsonSchema(_WHOLE)]
Share = Annotated[float, _scalar(values.read_share), _SHARE]
Quorum = Annotated[model.Quorum, _scalar(values.read_quorum), _QUORUM]
Duration = Annotated[float, _scalar(to_seconds), _DURATION]
Window = Annotated[float, _scalar(values.read_window), _DURATION]

Condition = Annotated[str, _cel(condition), WithJsonSchema({"type": ["string", "boolean"]})]
Sum = Annotated[str, _cel(amount_program), _STRING]
By = Annotated[str, _cel(group_program), _STRING]
Owners = Annotated[str, _cel(owners_program), _STRING]

# In each of these, one value may stand for a list of one.
_LIST = BeforeValidator(values.as_list)
People = Annotated[list[Annotated[str, PlainValidator(_person)]], _LIST, _STRINGS]
Hosts = Annotated[list[Annotated[str, _scalar(read_host)]], _LIST, _STRINGS]
Arguments = Annotated[tuple[str, ...], PlainValidator(values.read_arguments), _STRINGS]
Vary = Annotated[tuple[str, ...], PlainValidator(values.read_vary), _STRINGS]
WorkingHours = Annotated[Hours, PlainValidator(values.read_hours_list), _STRINGS]
