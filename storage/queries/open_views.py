"""The Homes and private cards that people may still be looking at."""

from collections.abc import Collection

from sqlalchemy import bindparam, delete, func, select, update

from storage.database import Database
from storage.prepared import Query
from storage.queries.requests import OF
from storage.rows import ViewRow
from storage.tables import events, views

_NEWEST = Query(select(views).order_by(views.c.until.desc()).limit(bindparam("limit")))
_LAST_EVENTS = Query(
    select(events.c.request_id, func.max(events.c.seq))
    .where(events.c.request_id.in_(OF))
    .group_by(events.c.request_id)
)


async def newest_views(database: Database, limit: int) -> list[ViewRow]:
    return [ViewRow(*row) for row in await database.fetch(_NEWEST(limit=limit))]


async def last_events(database: Database, ids: Collection[str]) -> dict[str, int]:
    """The seq of each request's latest event."""
    rows = await database.fetch(_LAST_EVENTS(of=list(ids)))
    return {row[0]: row[1] for row in rows}


async def put_view(database: Database, row: ViewRow, now: float) -> None:
    """Store a view in place of the person's earlier one, and forget those whose time is up."""
    async with database.transaction() as connection:
        await connection.execute(database.upsert(views), row._asdict())
        await connection.execute(delete(views).where(views.c.until < now))


async def replace_view(database: Database, old: ViewRow, new: ViewRow | None) -> None:
    """Update or forget a view, unless the person has opened it anew in the meantime."""
    change = update(views).values(new._asdict()) if new else delete(views)
    async with database.transaction() as connection:
        await connection.execute(
            change.filter_by(person=old.person, request_id=old.request_id, address=old.address)
        )
