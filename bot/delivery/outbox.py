"""Sorts the outbox's rows into lanes, and keeps each lane moving until it is empty."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from typing import Any

import structlog

from bot.core import jobs
from bot.delivery.after_commit import AfterCommit
from bot.delivery.callbacks import Callbacks
from bot.delivery.cards.posts import Posts
from bot.delivery.cards.renderer import CardRenderer
from bot.delivery.cards.updates import Updates
from bot.delivery.cards.uploads import Uploads
from bot.delivery.lanes import JobHandler, Lane, NotYet, Queued, finish, handlers_of
from bot.delivery.notices import Notices
from bot.delivery.pagerduty import PagerDuty
from bot.delivery.retries import GiveUp, give_up, pause_after
from bot.delivery.without_kafka import WithoutKafka
from bot.errors import SlackFault, Unavailable
from bot.policy.names import is_person
from bot.request_store.change_feed import ChangeFeed
from bot.request_store.serialization import from_job_row
from bot.request_store.store import RequestStore
from bot.settings import Settings
from bot.slack.api import SlackApi
from bot.slack.directory import Directory
from storage.queries.outbox import JOBS_AT_ONCE, jobs_after
from storage.rows import JobRow

_DRAIN_SECONDS = 3
_DMS_AT_ONCE = 8  # so that a route of many DMs leaves turns for the channels

log = structlog.get_logger()


class Outbox:
    def __init__(
        self,
        store: RequestStore,
        directory: Directory,
        slack: SlackApi,
        feed: ChangeFeed,
        settings: Settings,
        publisher: object = None,  # it sends records to Kafka, and is imported only where it does
    ) -> None:
        self._store, self._feed = store, feed
        renderer = CardRenderer(store, directory, slack)
        self._handlers = handlers_of(
            Posts(store, slack, renderer),
            Updates(store, directory, slack, renderer, self._add),
            Notices(store, directory, slack),
            Callbacks(store, feed, slack.http),
            PagerDuty(store, slack, settings),
            publisher or WithoutKafka(store),
            Uploads(store, slack),
            AfterCommit(store, directory),
        )
        self._dms = asyncio.Semaphore(_DMS_AT_ONCE)
        self._lanes: dict[tuple[JobHandler, str], Lane[Any]] = {}
        self._draining = False

    async def run(self, *beside: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Deliver while this process holds the lease, so that pacing stays in one place.

        `beside` is other work that only one replica may do at a time.
        """
        while True:
            acquired = asyncio.Event()
            try:
                async with asyncio.TaskGroup() as self._tasks:
                    self._tasks.create_task(self._store.database.hold_lease(acquired))
                    await acquired.wait()
                    for work in beside:
                        self._tasks.create_task(work())
                    await self._sort()
            except* Unavailable:
                await asyncio.sleep(1)

    async def drain(self) -> None:
        """Start no more jobs. Let the cards on their way be noted, or they would be sent twice."""
        self._draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                for lane in list(self._lanes.values()):
                    if any(isinstance(each.job, jobs.PostCard) for each in lane.taken):
                        await lane.at_rest.wait()

    async def _sort(self) -> None:
        """Read new rows, unless the feed has them at hand."""
        self._lanes = {}
        last = 0
        rows: Sequence[JobRow] = ()
        while True:
            self._feed.jobs_waiting.clear()
            if not rows or rows[0].id != last + 1:
                try:
                    rows = await jobs_after(self._store.database, last)
                except Unavailable:
                    rows = ()
                    await asyncio.sleep(1)
                    continue
            for row in rows:
                try:
                    self._add(Queued(row, from_job_row(row)))
                except (KeyError, ValueError) as error:  # a damaged row must not stop the rest
                    await give_up(self._store, row, error)
                last = row.id
            if len(rows) < JOBS_AT_ONCE:
                await self._feed.jobs_waiting.wait()
                rows = self._feed.newest_jobs

    def _add(self, queued: Queued[Any]) -> None:
        handler, lane_name = self._handlers[type(queued.job)]
        key = handler, lane_name(queued)
        if key not in self._lanes:
            self._lanes[key] = Lane(self._store.clock, lambda: self._draining)
            self._tasks.create_task(self._drive(key), name=f"lane {queued.row.kind}")
        self._lanes[key].add(queued)

    async def _drive(self, key: tuple[JobHandler, str]) -> None:
        handler, lane, pause = key[0], self._lanes[key], 0.0
        while lane and not self._draining:
            try:
                async with self._slot(lane.next.job):
                    await handler(lane)
                await finish(self._store, lane, lane.taken)
                pause = 0
            except (SlackFault, NotYet, Unavailable) as error:
                lane.release(done=False)
                await self._store.clock.sleep(pause := pause_after(error, pause))
            except GiveUp as error:
                for queued in lane.taken:
                    await give_up(self._store, queued.row, error)
            except Exception as error:  # it would fail again after a restart, and stop all others
                await self._set_aside(lane, error)
            lane.release(done=True)
        del self._lanes[key]

    async def _set_aside(self, lane: Lane[Any], error: Exception) -> None:
        """Give up the job at fault. If that may be any of several, try each alone."""
        if not lane.taken and not self._draining:
            lane.take()
        if len(lane.taken) == 1:
            await give_up(self._store, lane.taken[0].row, error)
        else:
            lane.alone = len(lane.taken)
            lane.release(done=False)

    def _slot(self, job: jobs.Job) -> AbstractAsyncContextManager[None]:
        return self._dms if isinstance(job, jobs.PostCard) and is_person(job.to) else nullcontext()
