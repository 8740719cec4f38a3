"""Sorts the outbox's rows into lanes, and keeps each lane moving until it is empty."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from functools import partial

import structlog

from bot.core import flow
from bot.core.receipts import is_person
from bot.delivery.lanes import JobHandler, Lane, NotYet, finish, record
from bot.delivery.notices import Notices
from bot.delivery.posts import Posts
from bot.delivery.renderer import CardRenderer
from bot.delivery.updates import Updates
from bot.delivery.webhooks import Webhooks
from bot.errors import SlackFault, Unavailable
from bot.services.service import Service
from bot.settings import Settings
from bot.slack.api import SlackApi
from storage.queries.outbox import JOBS_AT_ONCE, jobs_after
from storage.rows import JobRow

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 8
_LONGEST_WEBHOOK_PAUSE = 600
_DRAIN_SECONDS = 3
_SEATED_AT_ONCE = 50
_DMS_AT_ONCE = 8  # so that a route of many DMs leaves turns for the channels

log = structlog.get_logger()


class Outbox:
    def __init__(self, service: Service, slack: SlackApi, settings: Settings) -> None:
        self._service, self._store = service, service.store
        renderer = CardRenderer(service, slack)
        updates, notices = Updates(service, slack, renderer), Notices(service, slack)
        webhooks = Webhooks(self._store, slack, settings)
        # For each kind of job: its courier, and the column that says which lane it takes.
        self._couriers: dict[str, tuple[JobHandler, str]] = {
            "seat": (self._seat, "route"),
            "card": (Posts(self._store, slack, renderer).deliver, "place"),
            "refresh": (updates.refresh, "kind"),
            "redraw": (updates.redraw, "request_id"),
            "look": (updates.look, "request_id"),
            "nudge": (notices.nudge, "route"),
            "tell": (notices.tell, "place"),
            "audit_head": (notices.audit_head, "kind"),
            "callback": (webhooks.callback, "request_id"),
            "page": (webhooks.page, "request_id"),
            "unpage": (webhooks.page, "request_id"),
        }
        self._dms = asyncio.Semaphore(_DMS_AT_ONCE)
        self._lanes: dict[tuple[JobHandler, str], Lane] = {}
        self._draining = False

    async def run(self) -> None:
        """Deliver while this process holds the lease, so that pacing stays in one place."""
        while True:
            acquired = asyncio.Event()
            try:
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._store.database.hold_lease(acquired))
                    await acquired.wait()
                    await self._sort(tasks)
            except* Unavailable:
                await asyncio.sleep(1)

    async def drain(self) -> None:
        """Start no more jobs. Let the cards on their way be noted, or they would be sent twice."""
        self._draining = True
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_SECONDS):
                for lane in list(self._lanes.values()):
                    if any(job.kind == "card" for job in lane.taken):
                        await lane.at_rest.wait()

    async def _sort(self, tasks: asyncio.TaskGroup) -> None:
        lanes = self._lanes = {}
        last = 0
        jobs: Sequence[JobRow] = ()
        while True:
            self._service.jobs_waiting.clear()
            if not jobs or jobs[0].id != last + 1:
                try:
                    jobs = await jobs_after(self._store.database, last)
                except Unavailable:
                    jobs = ()
                    await asyncio.sleep(1)
                    continue
            for job in jobs:
                courier, column = self._couriers[job.kind]
                key = courier, getattr(job, column)
                if key not in lanes:
                    lanes[key] = Lane(lambda: self._draining)
                    tasks.create_task(self._drive(key), name=f"lane {job.kind}")
                lanes[key].add(job)
                last = job.id
            if len(jobs) < JOBS_AT_ONCE:
                await self._service.jobs_waiting.wait()
                jobs = self._service.newest_jobs

    async def _drive(self, key: tuple[JobHandler, str]) -> None:
        lane, pause = self._lanes[key], _FIRST_PAUSE
        while lane:
            job = lane.next
            try:
                async with self._slot(job):
                    await key[0](lane)
                pause = _FIRST_PAUSE
            except (SlackFault, NotYet, Unavailable) as error:
                lane.let_go(done=False)
                if isinstance(error, SlackFault) and error.code == "ratelimited":
                    pause = _FIRST_PAUSE  # its turn waits as long as Slack has asked
                await self._store.clock.sleep(pause)
                longest = _LONGEST_WEBHOOK_PAUSE if isinstance(error, NotYet) else _LONGEST_PAUSE
                pause = min(2 * pause, longest)
            except Exception as error:  # it would fail again after a restart, and stop all others
                await self._set_aside(lane, job, error)
            lane.let_go(done=True)
        del self._lanes[key]

    async def _set_aside(self, lane: Lane, first: JobRow, error: Exception) -> None:
        """Give up the job at fault. If that may be any of several, try each alone."""
        jobs = lane.taken or lane.take()
        if len(jobs) > 1:
            lane.alone = len(jobs)
            lane.let_go(done=False)
            return
        log.error(
            "A job cannot be done", kind=first.kind, request=jobs[0].request_id, exc_info=error
        )
        await record(self._store, lambda batch: batch.give_up(jobs[0], type(error).__name__))

    def _slot(self, job: JobRow) -> AbstractAsyncContextManager[None]:
        return self._dms if job.kind == "card" and is_person(job.place) else nullcontext()

    async def _seat(self, lane: Lane) -> None:
        """Go on with requests that came, or moved on, while Slack could not say who is who."""
        jobs = lane.take(_SEATED_AT_ONCE)
        informed = self._service.directory.informed
        runs = (informed(partial(self._store.run, job.request_id, flow.seat)) for job in jobs)
        for result in await asyncio.gather(*runs, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
        await finish(self._store, jobs)
