"""The ids of the requests that a change outside them concerns."""

import math
from collections.abc import AsyncIterator

from sqlalchemy import exists, select

from storage.database import Database
from storage.queries.events import read_head
from storage.tables import events, queue, requests

_SLICE_SECONDS = 120
_SLICE_EVENTS = 50_000
# Joining "" to a column keeps the planner off the index of all of an agent's history.
_UNCLAIMED = select(requests.c.id).where(
    requests.c.status + "" == "approved",
    ~exists().where(events.c.request_id == requests.c.id, events.c.type == "claimed"),
)


async def awaiting_silence(database: Database) -> list[str]:
    """Those that wait on a card which promises approval by silence, the most urgent first."""
    later = events.alias()
    is_interrupted = exists().where(
        later.c.request_id == events.c.request_id,
        later.c.seq > events.c.seq,
        later.c.type == "interrupted",
    )
    is_shown = exists().where(
        events.c.request_id == queue.c.request_id, events.c.type == "shown", ~is_interrupted
    )
    ids = await database.values(
        select(queue.c.request_id).where(is_shown).order_by(queue.c.deadline)
    )
    return list(dict.fromkeys(ids))


async def open_requests(
    database: Database, agent: str, now: float, valid_for: float
) -> AsyncIterator[list[str]]:
    """An agent's pending requests and unused or standing approvals, in slices quick to read.

    `valid_for` is how long an approval lasts that has no due time: one that a rule alone gave.
    """
    is_agents, created_at = requests.c.agent + "" == agent, requests.c.created_at
    unclaimed, is_approved = _UNCLAIMED.where(is_agents), requests.c.status + "" == "approved"
    queries = [
        select(requests.c.id).filter_by(agent=agent, status="pending"),
        select(requests.c.id).where(is_agents, is_approved, requests.c.due_at.is_not(None)),
        unclaimed.where(created_at.between(now, math.inf)),
    ]
    for age in range(0, int(valid_for), _SLICE_SECONDS):
        queries.append(unclaimed.where(created_at.between(now - age - _SLICE_SECONDS, now - age)))
    for query in queries:
        yield await database.values(query)


async def unclaimed_with_route(database: Database) -> AsyncIterator[list[str]]:
    """The approvals that have a card and no due time, and were never claimed. Newest first."""
    query = _UNCLAIMED.where(requests.c.route.is_not(None), requests.c.due_at.is_(None))
    for last in range((await read_head(database)).seq, 0, -_SLICE_EVENTS):
        numbers = requests.c.number.between(last - _SLICE_EVENTS + 1, last)
        yield await database.values(query.where(numbers).order_by(requests.c.number.desc()))
