"""Jobs that wait to be sent."""

from sqlalchemy import bindparam, func, select

from storage.database import Database
from storage.prepared import Query
from storage.rows import JobRow
from storage.tables import outbox

JOBS_AT_ONCE = 2000
_JOBS = Query(
    select(outbox)
    .where(outbox.c.id > bindparam("after"), outbox.c.failure.is_(None))
    .order_by(outbox.c.id)
    .limit(JOBS_AT_ONCE)
)


async def jobs_after(database: Database, job_id: int) -> list[JobRow]:
    return [JobRow(*row) for row in await database.fetch(_JOBS(after=job_id))]


async def outbox_by_kind(database: Database) -> list[tuple[str, bool, int, float]]:
    """(kind, given up, how many, the oldest's time)"""
    failed = outbox.c.failure.is_not(None)
    query = select(outbox.c.kind, failed, func.count(), func.min(outbox.c.created_at))
    return [tuple(row) for row in await database.read(query.group_by(outbox.c.kind, failed))]
