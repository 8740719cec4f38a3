"""Reading many requests, each of which may be a megabyte, without holding them all at once."""

from collections.abc import AsyncIterator, Collection, Iterable, Iterator

from sqlalchemy import bindparam, func, select

from storage.database import Database
from storage.queries.requests import get_requests
from storage.rows import RequestRow
from storage.tables import requests

PAGE_SIZE = 1_000_000  # characters. A page ends with the request that takes it past this.
_FEW = 4  # so few are read without being measured

_SIZES = select(requests.c.id, func.length(requests.c.body), requests.c.number)
_SIZES_BY_ID = _SIZES.where(requests.c.id.in_(bindparam("of", expanding=True)))


async def newest(
    database: Database, limit: int, before: int | None, **equal: str | None
) -> tuple[list[RequestRow], int | None]:
    """One page of the newest requests whose columns have these values, and where the next
    starts. None matches anything."""
    wanted = {column: value for column, value in equal.items() if value is not None}
    query = _SIZES.filter_by(**wanted).order_by(requests.c.number.desc()).limit(limit + 1)
    if before is not None:
        query = query.where(requests.c.number < before)
    found = await database.read(query)
    ids = next(_pages((each, size) for each, size, _ in found[:limit]))
    rows = reversed(await get_requests(database, ids))
    return (
        # One may have changed between the two reads.
        [row for row in rows if wanted.items() <= row._asdict().items()],
        found[len(ids) - 1].number if len(found) > len(ids) else None,
    )


async def each_of(database: Database, ids: Collection[str]) -> AsyncIterator[RequestRow]:
    """Those that exist."""
    pages: Iterable[Collection[str]] = [ids]
    if len(ids) > _FEW:
        found = await database.read(_SIZES_BY_ID, of=list(ids))
        pages = _pages((each, size) for each, size, _ in found)
    for page in pages:
        for row in await get_requests(database, page):
            yield row


def _pages(sizes: Iterable[tuple[str, int]]) -> Iterator[list[str]]:
    ids: list[str] = []
    total = 0
    for request_id, size in sizes:
        if total >= PAGE_SIZE:
            yield ids
            ids, total = [], 0
        ids.append(request_id)
        total += size
    yield ids
