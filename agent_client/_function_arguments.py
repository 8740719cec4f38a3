"""The arguments of a decorated function: copied, shown as JSON, and rebuilt after an edit."""

import copy
import dataclasses
import inspect
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from inspect import Parameter
from typing import Any

from pydantic import BaseModel, PydanticUserError, TypeAdapter, ValidationError

from agent_client._json import SCALARS, Schemas, fields_of, json_text, to_json
from agent_client.errors import InvalidRequest, first_fault

# How pydantic's names begin for a value of the right type that breaks a constraint.
_BOUNDS = ("greater_than", "less_than", "multiple_of", "string_too", "string_pattern")


class Signature:
    """What is known about a function before it is called."""

    def __init__(self, function: Callable[..., Any], exclude: Collection[str]) -> None:
        self.signature = inspect.signature(function)
        parameters = self.signature.parameters
        self.hidden = {exclude} if isinstance(exclude, str) else set(exclude)
        self.keywords = next((n for n, p in parameters.items() if p.kind is p.VAR_KEYWORD), None)
        unknown = {
            name.partition(".")[0] if name.startswith("self.") else name for name in self.hidden
        }
        if (unknown := unknown - parameters.keys()) and not self.keywords:
            raise TypeError(f"`exclude` names {min(unknown)!r}, which is not a parameter")
        self.may_show_self = list(parameters)[:1] == ["self"] and "self" not in self.hidden
        self.hidden |= {"self", "cls"}.intersection(list(parameters)[:1])
        self._globals = getattr(inspect.unwrap(function), "__globals__", {})
        # Resolved at the first call: an annotation may name a class that is defined later.
        self.declared = cache(self._declared)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        bound = self.signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound

    def replaced(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], changes: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """A call's arguments, with some of them replaced by name."""
        bound = self.bind(args, kwargs)
        for name, value in changes.items():
            if name in bound.arguments and name != self.keywords:
                bound.arguments[name] = value
            elif self.keywords:
                bound.arguments[self.keywords][name] = value
            else:
                raise TypeError(f"`on_question` changes {name!r}, which is not a parameter")
        return bound.args, bound.kwargs

    def _declared(self, name: str) -> TypeAdapter[Any] | None:
        parameter = self.signature.parameters[name]
        annotation = parameter.annotation
        if annotation in (Parameter.empty, Any) or parameter.kind is Parameter.VAR_KEYWORD:
            return None
        try:
            while isinstance(annotation, str):
                annotation = eval(annotation, self._globals)  # as typing.get_type_hints does
        except (NameError, AttributeError, SyntaxError, TypeError):
            return None
        variadic = parameter.kind is Parameter.VAR_POSITIONAL
        return _adapter(tuple[annotation, ...] if variadic else annotation)  # type: ignore[valid-type]


@dataclass
class _Argument:
    home: dict[str, Any]  # the dict that holds the value which the function will get
    shown: Any
    adapter: TypeAdapter[Any] | None  # None if an edit could not be turned back into a value


class Call:
    """One call. Later changes to the caller's objects reach neither the card nor the function."""

    def __init__(self, of: Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.bound = of.bind(args, kwargs)
        self._arguments: dict[str, _Argument] = {}
        values = self.bound.arguments
        keywords = values[of.keywords] if of.keywords and of.keywords not in of.hidden else {}
        self.uncovered = [name for name in (*values, *keywords) if name in of.hidden]
        self.subject: Any = None  # a method's object, if its fields are shown as the arguments
        for name in values:
            if name not in of.hidden and name != of.keywords:
                self._freeze(values, name, of.declared(name))
        for name in keywords:
            if name not in of.hidden:
                self._freeze(keywords, name, None)
        if of.may_show_self and not self._arguments:
            self._show_fields(values["self"], of.hidden)

    @property
    def args(self) -> dict[str, Any]:
        return {name: argument.shown for name, argument in self._arguments.items()}

    @property
    def schema(self) -> dict[str, Any]:
        return _schema(tuple((name, each.adapter) for name, each in self._arguments.items()))

    def adopt(self, edited: dict[str, Any]) -> None:
        """Run with these values, as the types that the function takes."""
        if edited.keys() != self._arguments.keys():
            raise ValueError("it adds or removes an argument")
        for name, argument in self._arguments.items():
            if json_text(edited[name]) != json_text(argument.shown):
                argument.home[name] = _rebuild(name, argument.adapter, edited[name])

    def changed_field(self) -> str | None:
        """A field of the object that has changed since it was shown. The object is not copied."""
        if self.subject is None:
            return None
        now = fields_of(self.subject) or {}
        for name, argument in self._arguments.items():
            try:
                if json_text(to_json(now[name], whole=True)) != json_text(argument.shown):
                    return name
            except (KeyError, ValueError):
                return name
        return None

    def _show_fields(self, subject: Any, hidden: set[str]) -> None:
        if not (fields := fields_of(subject)):
            return
        self.subject = subject
        self.uncovered.remove("self")
        private = _fields_without_repr(subject)
        for name, value in fields.items():
            if not (name.startswith("_") or name in private or f"self.{name}" in hidden):
                with suppress(ValueError):  # a connection, say
                    self._arguments[name] = _Argument(fields, to_json(value, whole=True), None)
        underscored = getattr(subject, "__pydantic_private__", None) or ()
        others = (*fields, *getattr(subject, "__dict__", ()), *underscored)
        self.uncovered += [f"self.{n}" for n in dict.fromkeys(others) if n not in self._arguments]

    def _freeze(self, home: dict[str, Any], name: str, declared: TypeAdapter[Any] | None) -> None:
        if name in self._arguments:
            raise InvalidRequest(f"Two arguments are named {name!r}: rename one", field="args")
        value = shown = home[name]
        if type(value) not in SCALARS:
            try:
                value = home[name] = copy.deepcopy(value)
                shown = to_json(value, whole=True)
            except (TypeError, ValueError, RecursionError, copy.Error) as error:
                raise InvalidRequest(
                    f"The argument {name!r} cannot be shown to a reviewer ({error}). "
                    f"If they need not see it, add exclude=[{name!r}].",
                    field="args",
                ) from None
        kind: Any = Any if value is None else type(value)
        candidates = (declared, _inferred(kind))
        adapter = next((a for a in candidates if a and _round_trips(a, value, shown)), None)
        if declared and adapter is not declared and _is_out_of_bounds(declared, shown):
            adapter = declared  # an edit must keep to the bounds, even if the caller did not
        self._arguments[name] = _Argument(home, shown, adapter)


def _fields_without_repr(subject: Any) -> set[str]:
    """A field that is kept out of `repr` is often a credential."""
    if isinstance(subject, BaseModel):
        return {name for name, field in type(subject).model_fields.items() if not field.repr}
    return {field.name for field in dataclasses.fields(subject) if not field.repr}


def _round_trips(adapter: TypeAdapter[Any], value: Any, shown: Any) -> bool:
    """Whether the JSON loads back as the same value. A model with a secret in it does not."""
    try:
        return bool(_load(adapter, shown) == value)
    except Exception:  # validators and `==` are the caller's code
        return False


def _is_out_of_bounds(adapter: TypeAdapter[Any], shown: Any) -> bool:
    try:
        _load(adapter, shown)
    except ValidationError as error:
        return all(
            fault["type"].startswith(_BOUNDS) and not fault["loc"] for fault in error.errors()
        )
    except Exception:  # validators are the caller's code
        return False
    return False


def _load(adapter: TypeAdapter[Any], shown: Any) -> Any:
    return adapter.validate_json(json.dumps(shown), strict=True)


def _rebuild(name: str, adapter: TypeAdapter[Any] | None, edited: Any) -> Any:
    if adapter is None:
        raise ValueError(f"{name} is read-only")
    try:
        value = _load(adapter, edited)
    except ValidationError as error:
        where, why = first_fault(error)
        raise ValueError(f"{f'{name}.{where}'.rstrip('.')}: {why}") from None
    if not is_as_edited(value, edited):
        raise ValueError(f"{name} would not keep the value that was approved")
    return value


def is_as_edited(value: Any, edited: Any) -> bool:
    """Whether validation left an edit as it was. Another spelling, as of a time, is the same."""
    kind: Any = type(value)
    bare = None if isinstance(edited, dict) else _inferred(kind)
    return to_json(value, whole=True) == edited or bool(bare and _round_trips(bare, value, edited))


def _adapter(annotation: Any) -> TypeAdapter[Any] | None:
    try:
        adapter = TypeAdapter(annotation)
        adapter.json_schema(schema_generator=Schemas)
    except (PydanticUserError, NameError):
        return None
    return adapter


_inferred = lru_cache(maxsize=256)(_adapter)


@lru_cache(maxsize=1024)
def _schema(adapters: tuple[tuple[str, TypeAdapter[Any] | None], ...]) -> dict[str, Any]:
    schemas, definitions = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters if adapter],
        schema_generator=Schemas,
    )
    properties = {
        name: schemas.get((name, "validation"), {"readOnly": True}) for name, _ in adapters
    }
    return {"type": "object", "properties": properties, "required": list(properties), **definitions}
