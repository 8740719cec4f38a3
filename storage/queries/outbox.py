"""Jobs that wait to be sent."""

from typing import NamedTuple

from sqlalchemy import JSON, ColumnElement, bindparam, cast, distinct, func, select, type_coerce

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
_IS_CARD = outbox.c.kind == "card", outbox.c.failure.is_(None)


class Unposted(NamedTuple):
    agent: str
    route: str
    cards: int
    since: float


async def jobs_after(database: Database, job_id: int) -> list[JobRow]:
    return [JobRow(*row) for row in await database.fetch(_JOBS(after=job_id))]


async def outbox_by_kind(database: Database) -> list[tuple[str, bool, int, float]]:
    """(kind, given up, how many, the oldest's time)"""
    failed = outbox.c.failure.is_not(None)
    query = select(outbox.c.kind, failed, func.count(), func.min(outbox.c.created_at))
    return [tuple(row) for row in await database.read(query.group_by(outbox.c.kind, failed))]


async def unposted_cards(database: Database) -> list[Unposted]:
    """Those that have waited longest come first."""
    route = _field(database, "route").label("route")
    cards = select(outbox.c.agent, route, outbox.c.created_at).where(*_IS_CARD).subquery()
    groups, since = (cards.c.agent, cards.c.route), func.min(cards.c.created_at)
    query = select(*groups, func.count(), since).group_by(*groups).order_by(since)
    return [Unposted(*row) for row in await database.read(query)]


async def unposted_notices(database: Database, agent: str) -> int:
    query = select(func.count(distinct(outbox.c.request_id))).where(
        *_IS_CARD, outbox.c.agent == agent, _field(database, "notice").is_not(None)
    )
    return int((await database.read(query))[0][0])


def _field(database: Database, name: str) -> ColumnElement[str]:
    data = (type_coerce if database.path else cast)(outbox.c.data, JSON)
    field: ColumnElement[str] = data[name].as_string()
    return field
