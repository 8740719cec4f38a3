"""Going back through the requests that people were shown, in steps that each take little time."""

import time
from collections.abc import AsyncGenerator, Collection

from sqlalchemy import func, select

from storage.database import Database
from storage.queries.history import Scope
from storage.tables import requests

_FEWEST, _MOST = 100, 6400  # requests a step. Each may hold a megabyte, so it starts small.
_STEP_SECONDS = 0.03

_at = requests.c.created_at


async def candidates(
    database: Database, scope: Scope, statuses: Collection[str], texts: Collection[str]
) -> AsyncGenerator[tuple[list[str], float | None]]:
    """Newest first, the ids of those that hold all of some ASCII texts, in any letter case.

    Each step says how far back it has looked, or None if that is all the way.
    """
    # SQLite's LIKE ignores case already. Joining "" keeps the planner on the index of times.
    contains = requests.c.body.contains if database.path else requests.c.body.icontains
    query = select(requests.c.id).where(requests.c.route.is_not(None)).order_by(_at.desc())
    if scope.agent is not None:
        query = query.where(func.lower(requests.c.agent) == scope.agent.lower())
    if statuses:
        query = query.where((requests.c.status + "").in_(statuses))
    query = query.where(*map(contains, texts))
    since, size = scope.since or 0.0, _FEWEST
    until: float | None = float("inf") if scope.until is None else scope.until
    while until is not None:
        started = time.monotonic()
        times = select(_at).where(_at >= since, _at < until).order_by(_at.desc())
        edge = next(iter(await database.values(times.offset(size).limit(1))), None)
        ids = await database.values(query.where(_at >= (edge or since), _at < until))
        is_quick = time.monotonic() - started < _STEP_SECONDS
        size, until = min(2 * size, _MOST) if is_quick else max(size // 2, _FEWEST), edge
        yield ids, edge
