"""The calls that people have rejected, and the pending requests for the same calls."""

from sqlalchemy import bindparam, delete, exists, or_, select

from storage.database import Database
from storage.prepared import Query
from storage.queries.requests import LAST_SEAL, OF
from storage.tables import queue, rejections, requests

SEALED_BY_CALL = Query(
    select(rejections.c.call, requests, LAST_SEAL)
    .join_from(rejections, requests, requests.c.id == rejections.c.request_id)
    .where(rejections.c.call.in_(OF), rejections.c.until > bindparam("now"))
)
_PENDING = Query(select(queue.c.request_id).where(queue.c.call.in_(OF)).distinct())


async def last_rejected(database: Database, call: str, now: float) -> str | None:
    query = select(rejections.c.request_id).filter_by(call=call).where(rejections.c.until > now)
    return next(iter(await database.values(query)), None)


async def pending_for(database: Database, call: str) -> list[str]:
    return [request_id for (request_id,) in await database.fetch(_PENDING(of=[call]))]


async def forget(database: Database, now: float) -> None:
    """Delete the rows that have run out, and those of erased requests."""
    is_erased = exists().where(requests.c.id == rejections.c.request_id, requests.c.erased)
    async with database.transaction() as connection:
        await connection.execute(delete(rejections).where(or_(rejections.c.until < now, is_erased)))
