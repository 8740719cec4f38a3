"""The one writer: it commits whatever work is queued in one transaction, then answers."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from storage import maintenance
from storage.batch import Batch, Needs, RegistryCopy, Statements, load
from storage.database import Database
from storage.errors import Busy, Unavailable

T = TypeVar("T")

MAX_QUEUED = 2000
MAX_BATCH = 200


@dataclass(slots=True)
class _Work:
    run: Callable[[Batch], Any]
    needs: Needs
    done: asyncio.Future[Any]


class Writer:
    def __init__(
        self, database: Database, now: Callable[[], float], on_commit: Callable[[Batch], None]
    ) -> None:
        self.database = database
        self.registry = RegistryCopy(-1, {})
        self._now, self._on_commit = now, on_commit
        self._sql = Statements(database)
        self._urgent: deque[_Work] = deque()
        self._queued: deque[_Work] = deque()
        self._task: asyncio.Task[None] | None = None
        self._in_doubt = False

    def write(self, run: Callable[[Batch], T], needs: Needs, urgent: bool) -> asyncio.Future[T]:
        """Queue work for the next transaction.

        If `run` raises, nothing that it added to the batch is written. It may be called more than
        once. What is not urgent waits its turn, and raises Busy if too much is waiting already.
        """
        if not urgent and len(self._queued) >= MAX_QUEUED:
            raise Busy("Too many writes are waiting.")
        work = _Work(run, needs, asyncio.get_running_loop().create_future())
        (self._urgent if urgent else self._queued).append(work)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._work(), name="writer")
        return work.done

    async def check(self) -> None:
        """Raises Unavailable from a failed write until the database takes writes again."""
        if self._in_doubt:
            await maintenance.try_writing(self.database)
            self._in_doubt = False

    async def drain(self) -> None:
        if self._task:
            await self._task

    async def _work(self) -> None:
        while self._urgent or self._queued:
            count = min(MAX_BATCH, len(self._urgent) + len(self._queued))
            await self._commit([(self._urgent or self._queued).popleft() for _ in range(count)])

    async def _commit(self, works: list[_Work]) -> None:
        results: list[Any]
        try:
            batch, results = await self._apply(works)
        except Exception as error:
            self._in_doubt |= isinstance(error, Unavailable)
            if len(works) > 1 and not isinstance(error, Unavailable):
                for work in works:  # so that the one at fault fails alone
                    await self._commit([work])
                return
            results = [error] * len(works)
        else:
            self.registry = batch.registry
            # These run before any caller wakes, and one that fails cannot stop the writer.
            batch.on_commit.append(partial(self._on_commit, batch))
            for callback in batch.on_commit:
                asyncio.get_running_loop().call_soon(callback)
            batch.on_commit.clear()  # they hold the batch, which would then wait for the collector
        for work, result in zip(works, results, strict=True):
            if work.done.cancelled():
                continue
            if isinstance(result, Exception):
                work.done.set_exception(result)
            else:
                work.done.set_result(result)

    async def _apply(self, works: list[_Work]) -> tuple[Batch, list[Any]]:
        needs = [work.needs for work in works]
        async with self.database.session() as session:
            loaded = await load(self.database, session, self.registry, needs, self._now())
            batch, results = _run_all(works, partial(Batch, self._sql, loaded))
            await batch.flush(session)
        return batch, results


def _run_all(works: list[_Work], new_batch: Callable[[], Batch]) -> tuple[Batch, list[Any]]:
    """Each work's result or error. If one fails after writing, the rest start over without it."""
    failed: dict[int, Exception] = {}
    while True:
        batch, results = new_batch(), []
        for index, work in enumerate(works):
            position = batch.position
            try:
                results.append(failed.get(index) or work.run(batch))
            except Exception as error:
                results.append(failed.setdefault(index, error))
                if batch.position != position:
                    break
        else:
            return batch, results
