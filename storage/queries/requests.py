"""Requests by id, and those that are due."""

from collections.abc import Collection

from sqlalchemy import BindParameter, bindparam, select

from storage.database import Database
from storage.errors import Tampered
from storage.prepared import Query
from storage.rows import RequestRow
from storage.tables import events, repeats, requests

LAST_SEAL = (
    select(events.c.seal)
    .where(events.c.request_id == requests.c.id)
    .order_by(events.c.seq.desc())
    .limit(1)
    .scalar_subquery()
)
OF: BindParameter[list[str]] = bindparam("of", expanding=True)
SEALED_BY_ID = Query(select(requests, LAST_SEAL).where(requests.c.id.in_(OF)))
SEALED_BY_KEY = Query(select(requests, LAST_SEAL).where(requests.c.key_hash.in_(OF)))
_REPEATED = select(repeats.c.request_id).where(repeats.c.key.in_(OF))
REPEATS = Query(select(repeats).where(repeats.c.key.in_(OF)))
SEALED_BY_REPEAT = Query(select(requests, LAST_SEAL).where(requests.c.id.in_(_REPEATED)))
_DUE = Query(
    select(requests.c.id, requests.c.due_at)
    .where(requests.c.due_at.is_not(None))
    .order_by(requests.c.due_at)
    .limit(bindparam("limit"))
)


async def get_requests(database: Database, ids: Collection[str]) -> list[RequestRow]:
    """Those that exist, oldest first. Raises Tampered for one that its events do not vouch for."""
    rows, tampered = await sift_requests(database, ids)
    if tampered:
        raise Tampered(tampered[0])
    return rows


async def sift_requests(
    database: Database, ids: Collection[str]
) -> tuple[list[RequestRow], list[str]]:
    """The rows that their events vouch for, and the ids of the others."""
    rows, tampered = [], []
    for *columns, seal in await database.fetch(SEALED_BY_ID(of=list(ids))):
        if (row := RequestRow(*columns)).seal == seal:
            rows.append(row)
        else:
            tampered.append(row.id)
    return sorted(rows), tampered


async def repeatable_ids(database: Database) -> list[str]:
    """The requests whose approval stands for further ones."""
    return await database.values(select(repeats.c.request_id))


async def next_due(database: Database, limit: int) -> list[tuple[str, float]]:
    return [(request_id, at) for request_id, at in await database.fetch(_DUE(limit=limit))]
