"""What the running server reads."""

from collections.abc import Collection, Mapping

from sqlalchemy import BindParameter, ColumnElement, bindparam, distinct, func, or_, select

from storage.database import Database
from storage.errors import Tampered
from storage.prepared import Query
from storage.rows import CardRow, Head, JobRow, RequestRow
from storage.tables import cards, events, head, outbox, queue, registry, requests

JOBS_AT_ONCE = 2000

Pools = Mapping[str, Collection[str]]  # by the seat that a person would take in them

LAST_SEAL = (
    select(events.c.seal)
    .where(events.c.request_id == requests.c.id)
    .order_by(events.c.seq.desc())
    .limit(1)
    .scalar_subquery()
)
_OF: BindParameter[list[str]] = bindparam("of", expanding=True)
SEALED_BY_ID = Query(select(requests, LAST_SEAL).where(requests.c.id.in_(_OF)))
SEALED_BY_KEY = Query(select(requests, LAST_SEAL).where(requests.c.key_hash.in_(_OF)))
REGISTRY = Query(select(registry))
_HEAD = Query(select(head))
_CARDS = Query(select(cards).where(cards.c.request_id.in_(_OF)).order_by(cards.c.ts))
_MESSAGE = Query(select(cards).filter_by(channel=bindparam("c"), ts=bindparam("t")))
_JOBS = Query(
    select(outbox)
    .where(outbox.c.id > bindparam("after"), outbox.c.failure.is_(None))
    .order_by(outbox.c.id)
    .limit(JOBS_AT_ONCE)
)
_DUE = Query(
    select(requests.c.id, requests.c.due_at)
    .where(requests.c.due_at.is_not(None))
    .order_by(requests.c.due_at)
    .limit(bindparam("limit"))
)


async def read_head(database: Database) -> Head:
    return Head(*(await database.fetch(_HEAD()))[0])


async def read_registry(database: Database) -> dict[tuple[str, str], str]:
    return {(kind, name): value for kind, name, value in await database.fetch(REGISTRY())}


async def get_requests(database: Database, ids: Collection[str]) -> list[RequestRow]:
    """Those that exist, oldest first. Raises Tampered for one that its events do not vouch for."""
    rows = []
    for *columns, seal in await database.fetch(SEALED_BY_ID(of=list(ids))):
        rows.append(row := RequestRow(*columns))
        if row.seal != seal:
            raise Tampered(row.id)
    return sorted(rows)


async def next_due(database: Database, limit: int) -> list[tuple[str, float]]:
    return [(request_id, at) for request_id, at in await database.fetch(_DUE(limit=limit))]


async def changed_since(database: Database, seq: int, until: int) -> list[tuple[str, float | None]]:
    """The requests that have events in this stretch of the log, each with its next due time."""
    changed = select(events.c.request_id).where(events.c.seq > seq, events.c.seq <= until)
    query = select(requests.c.id, requests.c.due_at).where(requests.c.id.in_(changed))
    return [(request_id, at) for request_id, at in await database.read(query)]


async def cards_of(database: Database, ids: Collection[str]) -> list[CardRow]:
    return [CardRow(*row) for row in await database.fetch(_CARDS(of=list(ids)))]


async def cards_in(database: Database, channel: str, ts: str) -> list[CardRow]:
    return [CardRow(*row) for row in await database.fetch(_MESSAGE(c=channel, t=ts))]


async def jobs_after(database: Database, job_id: int) -> list[JobRow]:
    return [JobRow(*row) for row in await database.fetch(_JOBS(after=job_id))]


async def outbox_by_kind(database: Database) -> list[tuple[str, bool, int, float]]:
    """(kind, given up, how many, the oldest's time)"""
    failed = outbox.c.failure.is_not(None)
    query = select(outbox.c.kind, failed, func.count(), func.min(outbox.c.created_at))
    return [tuple(row) for row in await database.read(query.group_by(outbox.c.kind, failed))]


async def queue_by_route(database: Database) -> list[tuple[str, int, float]]:
    """(route, how many requests wait on it, the oldest's time)"""
    query = select(
        queue.c.route, func.count(distinct(queue.c.request_id)), func.min(queue.c.created_at)
    )
    return [tuple(row) for row in await database.read(query.group_by(queue.c.route))]


async def queue_pools(database: Database) -> dict[str, str]:
    """Each pool of reviewers that something waits for, with one request that does."""
    query = select(queue.c.pool, func.min(queue.c.request_id)).group_by(queue.c.pool)
    return {row[0]: row[1] for row in await database.read(query)}


async def queue_for(
    database: Database, user: str, pools: Pools, limit: int, escalated: bool = False
) -> list[str]:
    """The ids of what waits for a person in these pools, most urgent first."""
    query = select(queue.c.request_id).where(*_waits_for(user, pools))
    if escalated:
        query = query.where(queue.c.escalated)
    rows = await database.read(query.order_by(queue.c.deadline).limit(limit))
    return list(dict.fromkeys(request_id for (request_id,) in rows))


async def queue_length(database: Database, user: str, pools: Pools) -> int:
    query = select(func.count(distinct(queue.c.request_id))).where(*_waits_for(user, pools))
    return int((await database.read(query))[0][0])


def _waits_for(user: str, pools: Pools) -> tuple[ColumnElement[bool], ...]:
    def is_needed(seat: str) -> ColumnElement[bool]:
        return ~queue.c.excused.contains(f" {seat} ", autoescape=True)

    seats = (queue.c.pool.in_(names) & is_needed(seat) for seat, names in pools.items())
    return or_(*seats), is_needed(user)


async def last_voted_on(database: Database, user: str, limit: int) -> list[str]:
    query = select(events.c.request_id).filter_by(actor=user, type="voted")
    rows = await database.read(query.order_by(events.c.seq.desc()).limit(limit))
    return list(dict.fromkeys(request_id for (request_id,) in rows))
