"""Reading the audit log and the requests that it seals, a page at a time to bound memory."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Executable, Select, exists, func, select

from storage.database import Database
from storage.queries.requests import LAST_SEAL
from storage.rows import GENESIS, EventRow, Head, RequestRow
from storage.tables import attachments, events, head, policies, registry, requests

Read = Callable[[Executable], Awaitable[Sequence[Any]]]
# Called with how much is done, and the total.
Progress = Callable[[int, int], None]

EVENTS_A_PAGE = 2000
REQUESTS_A_PAGE = 100  # each may hold a megabyte


class Scope(NamedTuple):
    """Which part of the history. None matches anything."""

    since: float | None = None
    until: float | None = None
    agent: str | None = None


class History:
    """Each page is its own query, so a slow reader holds up nothing."""

    def __init__(self, read: Read) -> None:
        self._read = read

    async def head(self) -> Head | None:
        return next((Head(*row) for row in await self._read(select(head))), None)

    async def last(self) -> tuple[int, str]:
        """The last event's seq and hash."""
        query = select(events.c.seq, events.c.hash).order_by(events.c.seq.desc()).limit(1)
        return next(((seq, hash) for seq, hash in await self._read(query)), (0, GENESIS))

    async def registry(self) -> dict[tuple[str, str], str]:
        return {(kind, name): value for kind, name, value in await self._read(select(registry))}

    def policies(self) -> AsyncIterator[Sequence[Any]]:
        """In the columns of a PolicyRow."""
        return pages(self._read, select(policies), policies.c.seq, REQUESTS_A_PAGE)

    async def attachment(self, request_id: str, position: int) -> Any:
        query = select(attachments.c.content).filter_by(request_id=request_id, position=position)
        return next((content for (content,) in await self._read(query)), None)

    async def attachment_counts(self) -> dict[str, int]:
        """How many are stored, by request."""
        owner = attachments.c.request_id
        return dict(await self._read(select(owner, func.count()).group_by(owner)))

    async def count(self) -> tuple[int, int]:
        """How many events, and how many requests."""
        counts = (select(func.count()).select_from(t).scalar_subquery() for t in (events, requests))
        ((event_count, request_count),) = await self._read(select(*counts))
        return event_count, request_count

    def events(self) -> AsyncIterator[Sequence[Any]]:
        """Every row as it is stored, in the columns of an EventRow."""
        return pages(self._read, select(events), events.c.seq, EVENTS_A_PAGE)

    async def linked_events(
        self, scope: Scope, last: int, request_id: str | None = None
    ) -> AsyncIterator[list[tuple[EventRow, str]]]:
        """The events up to `last`, each with the hash of the one before it."""
        before = events.alias()
        previous = select(before.c.hash).where(before.c.seq == events.c.seq - 1).scalar_subquery()
        query = select(events, func.coalesce(previous, GENESIS))
        query = query.where(events.c.seq <= last, *_within(scope, events.c.at, events.c.agent))
        if request_id is not None:
            query = query.where(events.c.request_id == request_id)
        async for rows in pages(self._read, query, events.c.seq, EVENTS_A_PAGE):
            yield [(EventRow._make(row[:-1]), row[-1]) for row in rows]

    async def requests(
        self, scope: Scope, statuses: Collection[str] = (), erased: bool | None = None
    ) -> AsyncIterator[list[tuple[RequestRow, str | None]]]:
        """Newest first, each with the seal that its last event holds."""
        query = select(requests, LAST_SEAL)
        query = query.where(*_within(scope, requests.c.created_at, requests.c.agent))
        if statuses:
            query = query.where(requests.c.status.in_(statuses))
        if erased is not None:
            query = query.where(requests.c.erased == erased)
        async for rows in pages(self._read, query, requests.c.number, REQUESTS_A_PAGE, True):
            yield [(RequestRow._make(row[:-1]), row[-1]) for row in rows]

    async def lost_requests(self) -> AsyncIterator[str]:
        """The ids that events name and no stored request has."""
        named = events.c.request_id
        query = select(named).where(named.is_not(None), ~exists().where(requests.c.id == named))
        async for rows in pages(self._read, query.distinct(), named, EVENTS_A_PAGE):
            for (request_id,) in rows:
                yield request_id


@asynccontextmanager
async def snapshot(database: Database) -> AsyncIterator[History]:
    """A History whose every page sees the same moment of the database."""
    async with database.snapshot() as connection:

        async def read(query: Executable) -> Sequence[Any]:
            return (await connection.execute(query)).all()

        yield History(read)


def is_sealed(row: RequestRow, seal: str | None) -> bool:
    """Whether a row is still what its last event recorded."""
    try:
        return row.seal == seal
    except TypeError:  # SQLite lets any column hold bytes
        return False


async def pages(
    read: Read, query: Select[Any], key: Column[Any], size: int, descending: bool = False
) -> AsyncIterator[Sequence[Any]]:
    """A query's rows in the order of a unique key, which is its first column."""
    page = query = query.order_by(key.desc() if descending else key).limit(size)
    while rows := await read(page):
        yield rows
        if len(rows) < size:
            return
        page = query.where(key < rows[-1][0] if descending else key > rows[-1][0])


def _within(scope: Scope, at: Column[Any], agent: Column[Any]) -> list[ColumnElement[bool]]:
    conditions = []
    if scope.since is not None:
        conditions.append(at >= scope.since)
    if scope.until is not None:
        conditions.append(at < scope.until)
    if scope.agent is not None:
        conditions.append(agent == scope.agent)
    return conditions
