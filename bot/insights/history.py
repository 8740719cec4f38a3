"""Stored requests, read a page at a time, beside a running server or within it."""

import asyncio
import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from math import inf
from weakref import WeakKeyDictionary

from pydantic import ValidationError

from bot.core.request import DOCTOR, POLICY, Request
from bot.insights.stats.counting import Stats
from bot.insights.time_range import Span, Window
from bot.request_store.serialization import from_row
from storage.database import Database
from storage.errors import Tampered
from storage.queries import time_ranges as stored
from storage.queries.history import Progress

_OWN = (DOCTOR, POLICY)
_LITERAL = re.compile(r"[\w.:/ -]+", re.ASCII)  # no glob, and the same once it is JSON

# One count at a time, or a few impatient admins would hold every connection that reads.
_turns: WeakKeyDictionary[Database, asyncio.Lock] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The history within a window."""

    database: Database
    time_range: stored.TimeRange | None
    span: Span

    async def requests(
        self,
        routed: bool = False,
        action: str = "*",
        progress: Progress | None = None,
    ) -> AsyncIterator[Request]:
        """Oldest first. With `routed`, only those that people were shown.

        Naming an action skips most of the others unread, but not all.
        """
        if self.time_range is None:
            return
        first, last = self.time_range.first_number, self.time_range.last_number
        reported, holding = first, f'"{action}"' if _LITERAL.fullmatch(action) else ""
        async for row in stored.rows(self.database, self.time_range, routed, holding):
            try:
                request = from_row(row)
            except ValidationError:
                raise Tampered(row.id) from None
            if progress and row.number > reported + 1000:
                reported = row.number
                progress(reported - first, last - first)
            yield request


async def open_excerpt(database: Database, window: Window) -> Excerpt:
    """The doctor's tests and changes of policy are left out: they say nothing about the gate."""
    time_range = await stored.find_range(database, window.since, window.until, without=_OWN)
    end = min(window.until, window.now)
    if time_range is None:
        return Excerpt(
            database, None, Span(end if window.since == -inf else window.since, end, end)
        )
    # Days before the first request of all were not quiet days: Signoff was not there.
    is_older = await stored.began_before(database, window.since, without=_OWN)
    start = window.since if is_older else time_range.first_at
    return Excerpt(
        database, time_range, Span(start, max(end, time_range.last_at), time_range.last_at)
    )


async def gather_stats(database: Database, window: Window) -> Stats:
    """The database counts what nobody was shown, so that only the rest is read one by one."""
    async with _turns.setdefault(database, asyncio.Lock()):
        excerpt = await open_excerpt(database, window)
        stats = Stats(excerpt.span)
        if excerpt.time_range:
            for counted in await stored.count_unrouted(database, excerpt.time_range, stats.step):
                stats.add_unrouted(*counted)
        async for request in excerpt.requests(routed=True):
            stats.add(request)
    return stats
