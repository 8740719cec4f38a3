"""Reads the stored requests of a time range for a report, a page at a time."""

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

# The doctor's tests and changes of policy say nothing about agents, so no report has them.
_OWN_AGENTS = (DOCTOR, POLICY)
_LITERAL = re.compile(r"[\w.:/ -]+", re.ASCII)  # no glob, and nothing that JSON would escape
_PROGRESS_EVERY = 1000  # requests

# One count at a time, or a few impatient admins would hold every connection that reads.
_stats_locks: WeakKeyDictionary[Database, asyncio.Lock] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class HistorySlice:
    """The stored requests within a window."""

    database: Database
    time_range: stored.TimeRange | None  # None if there is no request
    span: Span

    async def requests(
        self, routed: bool = False, action: str = "*", progress: Progress | None = None
    ) -> AsyncIterator[Request]:
        """Oldest first. With `routed`, only those that people were shown.

        `action` only saves time: it skips most other actions, and the caller must still filter.
        """
        if self.time_range is None:
            return
        first, last = self.time_range.first_number, self.time_range.last_number
        containing = f'"{action}"' if _LITERAL.fullmatch(action) else ""
        reported = first
        async for row in stored.rows(self.database, self.time_range, routed, containing):
            try:
                request = from_row(row)
            except ValidationError:
                raise Tampered(row.id) from None
            if progress and row.number > reported + _PROGRESS_EVERY:
                reported = row.number
                progress(reported - first, last - first)
            yield request


async def open_slice(database: Database, window: Window) -> HistorySlice:
    found = await stored.find_range(database, window.since, window.until, without=_OWN_AGENTS)
    end = min(window.until, window.now)
    if found is None:
        start = end if window.since == -inf else window.since
        return HistorySlice(database, None, Span(start, end, end))
    # Days before the first request of all were not quiet days: Signoff was not there.
    is_older = await stored.began_before(database, window.since, without=_OWN_AGENTS)
    start = window.since if is_older else found.first_at
    return HistorySlice(database, found, Span(start, max(end, found.last_at), found.last_at))


async def gather_stats(database: Database, window: Window) -> Stats:
    """The database counts what nobody was shown, so that only the rest is read one by one."""
    async with _stats_locks.setdefault(database, asyncio.Lock()):
        history = await open_slice(database, window)
        stats = Stats(history.span)
        if history.time_range:
            for counted in await stored.count_unrouted(database, history.time_range, stats.step):
                stats.add_unrouted(*counted)
        async for request in history.requests(routed=True):
            stats.add(request)
    return stats
