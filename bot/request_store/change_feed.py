"""Telling this process what has been committed: by itself, another replica or the command line."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress

from bot.core import timeouts
from bot.core.change import Change
from bot.core.request import Request
from bot.errors import Unavailable
from bot.request_store.single_flight import SingleFlight
from bot.request_store.store import RequestStore
from storage.batch import Batch
from storage.queries.events import changed_since, read_head
from storage.rows import JobRow

# Called with a request's id, its next due time, and the request if its latest state is at hand.
Listener = Callable[[str, float | None, Request | None], None]


class ChangeFeed:
    def __init__(self, store: RequestStore) -> None:
        self._store = store
        self.listeners: list[Listener] = []
        self.jobs_waiting = asyncio.Event()
        self.newest_jobs: Sequence[JobRow] = ()  # the outbox's last rows, if they were made here
        self.catch_up = SingleFlight(self._catch_up)
        self._seen: int | None = None  # the last event that the listeners know of
        self._last_job = 0
        store.on_change.append(self._changed)
        store.on_commit.append(self._committed)

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(1 if self._store.database.path else 0.1)
            with suppress(Unavailable):
                await self.catch_up()

    async def _catch_up(self) -> None:
        database = self._store.database
        head = await read_head(database)
        await self._store.read_registry(head.registry)
        if self._seen is not None and head.seq > self._seen:
            for request_id, due_at in await changed_since(database, self._seen, head.seq):
                for listen in self.listeners:
                    listen(request_id, due_at, None)
        self._seen = max(self._seen or 0, head.seq)
        self._note_jobs(head.job)

    def _changed(self, change: Change, batch: Batch) -> None:
        request, is_latest = change.request, batch.seq > (self._seen or 0)
        for listen in self.listeners:
            listen(request.id, timeouts.due_at(request), request if is_latest else None)

    def _committed(self, batch: Batch) -> None:
        if batch.start.seq == self._seen:
            self._seen = batch.seq
        self._note_jobs(batch.job, batch.jobs)

    def _note_jobs(self, last_job: int, jobs: Sequence[JobRow] = ()) -> None:
        if last_job > self._last_job:
            self._last_job, self.newest_jobs = last_job, jobs
            self.jobs_waiting.set()
