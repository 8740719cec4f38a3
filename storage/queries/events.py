"""The head of the log, the registry, and what recent events say."""

from sqlalchemy import select

from storage.database import Database
from storage.prepared import Query
from storage.rows import Head
from storage.tables import events, head, registry, requests

REGISTRY = Query(select(registry))
_HEAD = Query(select(head))


async def read_head(database: Database) -> Head:
    return Head(*(await database.fetch(_HEAD()))[0])


async def read_registry(database: Database) -> dict[tuple[str, str], str]:
    return {(kind, name): value for kind, name, value in await database.fetch(REGISTRY())}


async def changed_since(database: Database, seq: int, until: int) -> list[tuple[str, float | None]]:
    """The requests that have events in this range of the log, each with its next due time."""
    changed = select(events.c.request_id).where(events.c.seq > seq, events.c.seq <= until)
    query = select(requests.c.id, requests.c.due_at).where(requests.c.id.in_(changed))
    return [(request_id, at) for request_id, at in await database.read(query)]


async def last_voted_on(database: Database, user: str, limit: int) -> list[str]:
    query = select(events.c.request_id).filter_by(actor=user, type="voted")
    ids = await database.values(query.order_by(events.c.seq.desc()).limit(limit))
    return list(dict.fromkeys(ids))
