"""The totals of limits, over sliding windows.

Each row holds a running total before and after one transaction. What a window holds is the newest
row's total less the total before its oldest row: two look-ups, however long the history is.
"""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from decimal import Context, Decimal
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import JSON, ColumnElement, Text, bindparam, cast, column, delete, func, select

from storage.database import Database
from storage.prepared import Query, Read, Rows
from storage.rows import UsageRow
from storage.tables import usage

_EXACT = Context(prec=80)
_ZERO = Decimal(0)

Window = tuple[str, float]  # a total's key, and how many seconds back to count


class Total(NamedTuple):
    at: float  # of the newest row
    running: Decimal
    used: Decimal  # within the window


_UNUSED = Total(0, _ZERO, _ZERO)


class Usage:
    """Totals as one transaction has read them, and what it adds."""

    def __init__(self, totals: Mapping[Window, Total]) -> None:
        self._totals = totals
        self._added: dict[str, tuple[Window, str | None, Decimal, float]] = {}

    def used(self, window: Window) -> Decimal:
        used, added = self._totals[window].used, self._added.get(window[0])
        return _EXACT.add(used, added[2]) if added else used

    def add(self, window: Window, limit_id: str | None, amount: Decimal, now: float) -> None:
        if earlier := self._added.get(window[0]):
            amount = _EXACT.add(amount, earlier[2])
        self._added[window[0]] = window, limit_id, amount, now

    def rows(self) -> Iterator[UsageRow]:
        for window, limit_id, amount, now in self._added.values():
            total = self._totals[window]
            at = max(now, math.nextafter(total.at, math.inf))  # even if the clock has gone back
            after = _EXACT.add(total.running, amount)
            yield UsageRow(window[0], at, limit_id, str(total.running), str(after))


def reads(database: Database, windows: Iterable[Window], now: float) -> dict[float, Read]:
    """One query for each length of window."""
    keys: dict[float, list[str]] = defaultdict(list)
    for key, seconds in windows:
        keys[seconds].append(key)
    query = _totals(bool(database.path))
    return {each: query(keys=json.dumps(sorted(keys[each])), since=now - each) for each in keys}


def totals(lengths: Iterable[float], results: Iterable[Rows]) -> dict[Window, Total]:
    """From the results of `reads`."""
    return {
        (key, seconds): _total(*columns)
        for seconds, rows in zip(lengths, results, strict=True)
        for key, *columns in rows
    }


async def fullest(
    database: Database, limit_id: str, seconds: float, now: float, among: int
) -> Decimal:
    """A limit's use. If it has a total for each value, the highest of the `among` last added to."""
    latest = select(usage.c.key).where(usage.c.limit_id == limit_id, usage.c.at > now - seconds)
    found = await database.values(latest.order_by(usage.c.at.desc()).limit(among))
    windows = {(key, seconds) for key in (limit_id, *found)}
    rows = await database.fetch(reads(database, windows, now)[seconds])
    return max(total.used for total in totals([seconds], [rows]).values())


async def forget(database: Database, before: float) -> None:
    """Delete rows that no window can reach."""
    async with database.transaction() as connection:
        await connection.execute(delete(usage).where(usage.c.at < before))


def _total(at: float | None, running: str, before_window: str | None) -> Total:
    if at is None:
        return _UNUSED
    total = Decimal(running)
    used = _ZERO if before_window is None else _EXACT.subtract(total, Decimal(before_window))
    return Total(at, total, used)


@cache
def _totals(is_sqlite: bool) -> Query:
    given = bindparam("keys", type_=Text)
    each = func.json_each(given) if is_sqlite else func.json_array_elements_text(cast(given, JSON))
    key = each.table_valued(column("value", Text)).c.value

    def first(wanted: ColumnElement[Any], order: Any, *more: ColumnElement[bool]) -> Any:
        query = select(wanted).where(usage.c.key == key, *more)
        return query.order_by(order).limit(1).scalar_subquery()

    newest = usage.c.at.desc()
    before_window = first(usage.c.before, usage.c.at, usage.c.at > bindparam("since"))
    return Query(
        select(key, first(usage.c.at, newest), first(usage.c.after, newest), before_window)
    )
