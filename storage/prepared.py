"""The statements of the hot paths. Building and compiling one costs more than running it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    Boolean,
    ColumnElement,
    Delete,
    Dialect,
    Double,
    Insert,
    Integer,
    LargeBinary,
    Select,
    Text,
    Update,
)
from sqlalchemy.sql.compiler import ExpandedState, SQLCompiler

Rows = Sequence[Sequence[Any]]


class Query:
    """A select that lives as long as the process."""

    def __init__(self, statement: Select[*tuple[Any, ...]]) -> None:
        self._statement = statement
        _check_types(statement.selected_columns)
        flags = (column.type.python_type is bool for column in statement.selected_columns)
        self._flags = [at for at, is_flag in enumerate(flags) if is_flag]

    def __call__(self, **values: Any) -> "Read":
        return Read(self, values)

    def bound(self, dialect: Dialect, values: Mapping[str, Any]) -> tuple[str, tuple[Any, ...]]:
        shape = tuple((k, len(v) if isinstance(v, list) else None) for k, v in values.items())
        state = _expanded(self._statement, dialect, shape)
        given = {**state.parameters, **values}
        for name, items in state.parameter_expansion.items():
            given.update(zip(items, values[name], strict=True))
        return state.statement, tuple(map(given.__getitem__, state.positiontup or ()))

    def typed(self, rows: Iterable[Sequence[Any]]) -> Rows:
        """SQLite gives 0 and 1 for a boolean, and a seal tells them apart."""
        found = [list(row) for row in rows]
        for at in self._flags:
            for row in found:
                row[at] = bool(row[at])
        return found


class Read(NamedTuple):
    query: Query
    values: Mapping[str, Any]


class Write:
    """A statement to run for many rows. Each parameter is the row's attribute of that name."""

    def __init__(self, statement: Insert | Update | Delete) -> None:
        _check_types(statement.table.columns)
        self._statement = statement

    def bound(self, dialect: Dialect, rows: Iterable[object]) -> tuple[str, list[tuple[Any, ...]]]:
        compiled = _compiled(self._statement, dialect)
        names = compiled.positiontup or ()
        values = map(attrgetter(*names), rows)
        return compiled.string, list(values if len(names) > 1 else zip(values))


def _check_types(columns: Iterable[ColumnElement[Any]]) -> None:
    """Values go straight to the driver, so a type that SQLAlchemy would convert is not safe."""
    for column in columns:
        if type(column.type) not in (BigInteger, Boolean, Double, Integer, LargeBinary, Text):
            raise TypeError(f"A prepared statement cannot bind {column}, of type {column.type}")


@lru_cache(maxsize=256)
def _compiled(statement: Select[Any] | Insert | Update | Delete, dialect: Dialect) -> SQLCompiler:
    return statement.compile(dialect=dialect)


@lru_cache(maxsize=256)
def _expanded(
    statement: Select[Any], dialect: Dialect, shape: tuple[tuple[str, int | None], ...]
) -> ExpandedState:
    """The SQL depends on no value, but on the length of each list."""
    blanks = {name: None if length is None else [None] * length for name, length in shape}
    return _compiled(statement, dialect).construct_expanded_state(blanks)
