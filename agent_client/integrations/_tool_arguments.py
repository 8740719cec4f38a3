"""A model's arguments as the tool will get them: validated, converted and with their defaults."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from agent_client._function_arguments import is_as_edited
from agent_client._json import json_text, to_json
from agent_client.errors import first_fault
from agent_client.integrations._schema_defaults import missing, with_defaults

# The tool's own validation, from a model's arguments to the values that the tool is called with.
Parse = Callable[[dict[str, Any]], Mapping[str, Any]]

_ABSENT: Any = object()
_SECRET = "**********"  # how pydantic writes a SecretStr


class Unfit(ValueError):
    """The tool could not be called with these arguments."""


class ToolArguments:
    """`given` is what the framework is handed, and `shown` what rules and reviewers see."""

    def __init__(
        self,
        given: dict[str, Any],
        schema: Mapping[str, Any] | None,
        parse: Parse | None,
        parsed: Mapping[str, Any] | None,
    ) -> None:
        self.given = given
        self._schema = schema or {}
        self._parse = parse
        self._varying: set[tuple[Any, ...]] = set()
        self._opaque: set[str] = set()
        try:
            self._own = self._view(given, self._values(given))
        except Unfit:
            if parsed is None:
                raise
            # The host has mended what the model sent, so its values are the ones to start from.
            given = self.given = self._view({}, parsed)
            self._own = self._view(given, self._values(given))
        if parse and self._own != given:
            # A default such as a new id or the time cannot be known before the tool runs.
            _compare(self._own, self._view(given, self._values(given)), (), self._varying)
        self._own = _without(self._own, self._varying)
        self.shown: dict[str, Any] = self._own
        if parsed is not None:
            self.shown = _without(self._view(given, parsed), self._varying)

    @property
    def uncovered(self) -> list[str]:
        paths = {".".join(str(s) for s in path if not isinstance(s, int)) for path in self._varying}
        return sorted(paths | self._opaque)

    def changed(self, given: dict[str, Any] | None = None) -> str | None:
        """An argument that the tool would now get with another value, from these or `self.given`.

        A default may be today's date, and code that runs after the gate may have made changes.
        """
        try:
            now = self._steady(self.given if given is None else given)
        except ValueError:
            return "an argument"
        return first_difference(self._own, now)

    def adopt(self, edited: dict[str, Any]) -> None:
        """Take a reviewer's values, unless the tool's validation would make others of them."""
        changed = {k: v for k, v in edited.items() if json_text(v) != json_text(self.shown.get(k))}
        removed = self.shown.keys() - edited.keys()
        given = {k: v for k, v in self.given.items() if k not in removed} | changed
        values = self._values(given)
        own = _without(self._view(given, values), self._varying)
        for name in {*own, *changed}:
            if name not in changed:
                is_kept = name not in removed and own[name] == self._own.get(name, _ABSENT)
            else:
                is_kept = name in own and (
                    own[name] == changed[name] or is_as_edited(values[name], changed[name])
                )
            if not is_kept:
                raise ValueError(f"{name} would not keep the value that was approved")
        self.given, self._own = given, own

    def _steady(self, given: dict[str, Any]) -> Any:
        """What the tool would get, less the defaults that differ at each call."""
        return _without(self._view(given, self._values(given)), self._varying)

    def _values(self, given: dict[str, Any]) -> Mapping[str, Any]:
        if not self._parse:
            if absent := missing(given, self._schema):
                raise Unfit(f"{', '.join(absent)}: Field required")
            return with_defaults(given, self._schema)
        try:
            return self._parse(to_json(given))  # a copy, since a validator may change it
        except ValidationError as error:
            raise Unfit(": ".join(filter(None, first_fault(error)))) from None

    def _view(self, given: dict[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
        """The values as JSON. One that has no JSON form is shown as the model sent it."""
        view = {}
        for name in [*(name for name in given if name in values), *values]:
            if name in view:
                continue
            try:
                view[name] = _as_sent(to_json(values[name], whole=True), given.get(name, _ABSENT))
            except ValueError:
                if not self._parse:
                    raise
                self._opaque.add(name)
                if name in given:
                    view[name] = to_json(given[name])
        return view


def first_difference(one: Mapping[str, Any], other: Mapping[str, Any]) -> str | None:
    return next((n for n in {**one, **other} if one.get(n, _ABSENT) != other.get(n, _ABSENT)), None)


def values_of(model: BaseModel) -> dict[str, Any]:
    """A tool's validated parameters, under the names that the model calls them by."""
    fields = type(model).model_fields
    return {getattr(fields.get(name), "alias", None) or name: value for name, value in model}


def _as_sent(value: Any, sent: Any) -> Any:
    """The value, in the model's spelling where it is the same: 5 for 5.0, and a secret's text."""
    if isinstance(value, dict) and isinstance(sent, dict):
        return {key: _as_sent(item, sent.get(key, _ABSENT)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(sent, list) and len(value) == len(sent):
        return list(map(_as_sent, value, sent))
    if type(value) is float and type(sent) is int and value == sent:
        return sent
    return sent if value == _SECRET and isinstance(sent, str) else value


def _compare(one: Any, other: Any, path: tuple[Any, ...], differing: set[tuple[Any, ...]]) -> None:
    if one == other:
        return
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        for key in one:
            _compare(one[key], other[key], (*path, key), differing)
    elif isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        for index, pair in enumerate(zip(one, other, strict=True)):
            _compare(*pair, (*path, index), differing)
    else:
        differing.add(path)


def _without(value: Any, paths: set[tuple[Any, ...]], path: tuple[Any, ...] = ()) -> Any:
    if paths and isinstance(value, dict):
        kept = (key for key in value if (*path, key) not in paths)
        return {key: _without(value[key], paths, (*path, key)) for key in kept}
    if paths and isinstance(value, list):
        kept = (index for index in range(len(value)) if (*path, index) not in paths)
        return [_without(value[index], paths, (*path, index)) for index in kept]
    return value
