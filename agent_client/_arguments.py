"""A function's arguments: frozen, shown as JSON, and rebuilt from a reviewer's edit."""

import copy
import inspect
import json
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache, lru_cache
from inspect import Parameter
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from agent_client._json import SCALARS, Schemas, to_json
from agent_client.errors import InvalidRequest, first_fault


class Signature:
    """What is known about a function before it is called."""

    def __init__(self, function: Callable[..., Any], exclude: Collection[str]) -> None:
        self.signature = inspect.signature(function)
        parameters = self.signature.parameters
        self.hidden = {exclude} if isinstance(exclude, str) else set(exclude)
        self.keywords = next((n for n, p in parameters.items() if p.kind is p.VAR_KEYWORD), None)
        if (unknown := self.hidden - parameters.keys()) and not self.keywords:
            raise TypeError(f"`exclude` names {min(unknown)!r}, which is not a parameter")
        self.hidden |= {"self", "cls"}.intersection(list(parameters)[:1])
        self._globals = getattr(inspect.unwrap(function), "__globals__", {})
        # Resolved at the first call: an annotation may name a class that is defined later.
        self.declared = cache(self._declared)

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
    home: dict[str, Any]  # where the value that will run is kept
    shown: Any
    adapter: TypeAdapter[Any] | None  # None if an edit could not be turned back into a value


class Call:
    """One call. Later changes to the caller's objects reach neither the card nor the function."""

    def __init__(self, of: Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.bound = of.signature.bind(*args, **kwargs)
        self.bound.apply_defaults()
        self._arguments: dict[str, _Argument] = {}
        values = self.bound.arguments
        for name in values:
            if name not in of.hidden and name != of.keywords:
                self._freeze(values, name, of.declared(name))
        if of.keywords and of.keywords not in of.hidden:
            for name in values[of.keywords]:
                if name not in of.hidden:
                    self._freeze(values[of.keywords], name, None)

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
            if json.dumps(edited[name], sort_keys=True) != json.dumps(
                argument.shown, sort_keys=True
            ):
                argument.home[name] = _rebuild(name, argument.adapter, edited[name])

    def _freeze(self, home: dict[str, Any], name: str, declared: TypeAdapter[Any] | None) -> None:
        if name in self._arguments:
            raise InvalidRequest(f"Two arguments are named {name!r}: rename one", field="args")
        value = shown = home[name]
        if type(value) not in SCALARS:
            try:
                value = home[name] = copy.deepcopy(value)
                shown = to_json(value)
            except (TypeError, ValueError, RecursionError, copy.Error) as error:
                raise InvalidRequest(
                    f"The argument {name!r} cannot be shown to a reviewer ({error}). "
                    f"If they need not see it, add exclude=[{name!r}].",
                    field="args",
                ) from None
        kind: Any = Any if value is None else type(value)
        candidates = (declared, _inferred(kind))
        adapter = next((a for a in candidates if a and _survives(a, value, shown)), None)
        self._arguments[name] = _Argument(home, shown, adapter)


def _survives(adapter: TypeAdapter[Any], value: Any, shown: Any) -> bool:
    """Whether the JSON holds the whole value. That of a model with a secret in it does not."""
    try:
        return bool(_load(adapter, shown) == value)
    except Exception:  # validators and `==` are the caller's code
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
    # A validator may have changed it. Only another spelling, as of a time, is the same value.
    kind: Any = type(value)
    bare = None if isinstance(edited, dict) else _inferred(kind)
    if to_json(value) != edited and not (bare and _survives(bare, value, edited)):
        raise ValueError(f"{name} would not keep the value that was approved")
    return value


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
