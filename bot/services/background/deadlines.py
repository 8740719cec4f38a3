"""Deadlines are rows. APScheduler only wakes the sweep, so its jobs hold no state."""

import asyncio
import math
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bot.errors import Unavailable
from bot.request_store.bulk import AT_ONCE, bring_up_to_date
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.store import RequestStore
from storage.queries.requests import next_due

_SAFETY_SECONDS = 15


class Deadlines:
    def __init__(self, store: RequestStore, feed: ChangeFeed) -> None:
        self._store = store
        feed.listeners.append(lambda _, due_at, __: self.expect(due_at))
        # By its defaults, APScheduler skips a job that is late or whose last run is not tidied up.
        never_skip = {"misfire_grace_time": None, "max_instances": 100}
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults=never_skip)
        self._alarm = asyncio.Event()
        self._next = math.inf
        self._stuck: set[str] = set()

    async def run(self) -> None:
        self._scheduler.start()
        self._scheduler.add_job(self._start_over, "interval", seconds=_SAFETY_SECONDS)
        try:
            while True:
                self._alarm.clear()
                try:
                    await self.sweep()
                except Unavailable:
                    self.expect(self._store.clock.now() + 1)
                await self._alarm.wait()
        finally:
            self._scheduler.shutdown(wait=False)

    def expect(self, due_at: float | None) -> None:
        """See that the sweep runs by this time."""
        if due_at is not None and due_at < self._next:
            self._next = due_at
            at = datetime.now(UTC) + timedelta(seconds=due_at - self._store.clock.now())
            self._scheduler.add_job(
                self._ring, "date", run_date=at, id="next", replace_existing=True
            )

    async def sweep(self) -> None:
        """Apply every deadline that has passed. Two sweeps at once still fire each only once."""
        store = self._store
        self._next = math.inf
        while True:
            rows = await next_due(store.database, AT_ONCE + len(self._stuck))
            upcoming = {each: at for each, at in rows if each not in self._stuck}
            due = [each for each, at in upcoming.items() if at <= store.clock.now()]
            if not due:
                self.expect(min(upcoming.values(), default=None))
                return
            self._stuck.update(await bring_up_to_date(store, due))

    async def _start_over(self) -> None:
        self._stuck.clear()  # its cause may have been mended
        self._alarm.set()

    async def _ring(self) -> None:
        self._alarm.set()
