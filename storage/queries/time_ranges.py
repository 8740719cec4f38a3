"""Reading a time range's requests for reports, in short queries that hold no transaction open."""

from collections.abc import AsyncIterator
from typing import NamedTuple

from sqlalchemy import ColumnElement, Integer, case, cast, func, select

from storage.database import Database
from storage.rows import RequestRow
from storage.tables import requests

_PAGE = 300  # rows: few enough that reading a page keeps no click waiting
_SMALL = 10_000  # characters. A larger body is read by itself, so that no page is large.

_at, _number = requests.c.created_at, requests.c.number


class TimeRange(NamedTuple):
    """The requests made between two times. Any that arrive while it is being read are left out."""

    first_number: int
    last_number: int
    first_at: float
    last_at: float
    without: tuple[str, ...]  # agents whose requests are no part of it


async def find_range(
    database: Database, since: float, until: float, without: tuple[str, ...]
) -> TimeRange | None:
    # Asking by number keeps to the indexes, where asking for the agent would read every row.
    theirs = select(_number).where(requests.c.agent.in_(without)).correlate(None)
    query = select(func.min(_number), func.max(_number), func.min(_at), func.max(_at))
    [found] = await database.read(query.where(_at >= since, _at < until, _number.not_in(theirs)))
    return None if found[0] is None else TimeRange._make((*found, without))


async def began_before(database: Database, moment: float, without: tuple[str, ...]) -> bool:
    query = select(_at).where(requests.c.agent.not_in(without)).order_by(_number).limit(1)
    return any(at < moment for (at,) in await database.read(query))


async def rows(
    database: Database, time_range: TimeRange, routed: bool, containing: str
) -> AsyncIterator[RequestRow]:
    """Oldest first. With `routed`, only those that people were shown.

    Bodies that lack the text `containing` are skipped. SQLite ignores its letter case.
    """
    *others, body = requests.c
    small_body = case((func.length(body) <= _SMALL, body))
    query = select(*others, small_body).order_by(_number).limit(_PAGE)
    if routed:
        query = query.where(requests.c.route.is_not(None))
    if containing:
        query = query.where(body.contains(containing, autoescape=True))
    while page := await database.read(query.where(*_within(time_range))):
        for row in page:
            if row[-1] is None:
                [row] = await database.read(select(requests).where(_number == row[0]))
            yield RequestRow._make(row)
        time_range = time_range._replace(first_number=page[-1][0] + 1)


async def count_unrouted(
    database: Database, time_range: TimeRange, step: int
) -> list[tuple[int, str, str | None, str, int]]:
    """The requests that nobody was shown: (time // step, agent, rule, status, how many)."""
    # A cast cuts the fraction off on SQLite, and rounds it on PostgreSQL.
    steps = _at / float(step)
    period = cast(steps if database.path else func.floor(steps), Integer).label("period")
    groups = period, requests.c.agent, requests.c.rule, requests.c.status
    query = select(*groups, func.count()).where(requests.c.route.is_(None), *_within(time_range))
    return [tuple(row) for row in await database.read(query.group_by(*groups))]


def _within(time_range: TimeRange) -> tuple[ColumnElement[bool], ...]:
    # Adding zero keeps the planner on the primary key, which gives the order too.
    return (
        _number.between(time_range.first_number, time_range.last_number),
        (_at + 0.0).between(time_range.first_at, time_range.last_at),
        requests.c.agent.not_in(time_range.without),
    )
