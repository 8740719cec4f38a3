"""What waits for whom."""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, distinct, func, or_, select

from storage.database import Database
from storage.tables import queue

Pools = Mapping[str, Collection[str]]  # by the seat that a person would take in them


async def queue_by_route(database: Database) -> list[tuple[str, int, float]]:
    """(route, how many requests wait on it, the oldest's time)"""
    query = select(
        queue.c.route, func.count(distinct(queue.c.request_id)), func.min(queue.c.created_at)
    )
    return [tuple(row) for row in await database.read(query.group_by(queue.c.route))]


async def queue_pools(database: Database) -> list[str]:
    """Each pool of reviewers that something waits for."""
    return await database.values(select(queue.c.pool).distinct())


async def queued_in(database: Database, pool: str) -> list[str]:
    """The ids of all that waits for a pool, most urgent first."""
    query = select(queue.c.request_id).where(queue.c.pool == pool).order_by(queue.c.deadline)
    return await database.values(query)


async def queue_for(
    database: Database, user: str, pools: Pools, limit: int, escalated: bool = False
) -> list[str]:
    """The ids of what waits for a person in these pools, most urgent first."""
    query = select(queue.c.request_id).where(*_waits_for(user, pools))
    if escalated:
        query = query.where(queue.c.escalated)
    ids = await database.values(query.order_by(queue.c.deadline).limit(limit))
    return list(dict.fromkeys(ids))


async def queue_length(database: Database, user: str, pools: Pools) -> int:
    query = select(func.count(distinct(queue.c.request_id))).where(*_waits_for(user, pools))
    return int((await database.read(query))[0][0])


def _waits_for(user: str, pools: Pools) -> tuple[ColumnElement[bool], ...]:
    def is_needed(seat: str) -> ColumnElement[bool]:
        return ~queue.c.excused.contains(f" {seat} ", autoescape=True)

    seats = (queue.c.pool.in_(names) & is_needed(seat) for seat, names in pools.items())
    return or_(*seats), is_needed(user)
