"""A lane is the jobs for one destination, so that a slow one holds up no other."""

import asyncio
import heapq
from collections.abc import Awaitable, Callable, Collection
from typing import TypeVar

from bot.errors import Unavailable
from bot.store.requests import RequestStore
from storage.batch import Batch
from storage.rows import JobRow

T = TypeVar("T")


class NotYet(Exception):
    """The destination has not taken a job, and may later."""


class Lane:
    def __init__(self, is_closed: Callable[[], bool]) -> None:
        self.folding = False  # a burst of cards is going out as digests
        self.alone = 0  # how many jobs are still to be taken one at a time
        self.taken: list[JobRow] = []  # put back if the courier raises
        self.at_rest = asyncio.Event()  # set when what was taken has been let go
        self._is_closed = is_closed
        self._heap: list[tuple[bool, JobRow]] = []

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def next(self) -> JobRow:
        return self._heap[0][1]

    def add(self, job: JobRow) -> None:
        # chat.update is scarce, so a final state goes before news of a vote.
        heapq.heappush(self._heap, (job.kind == "refresh" and job.detail != "final", job))

    def take(self, most: int = 1) -> list[JobRow]:
        if self._is_closed():
            raise NotYet
        self.at_rest.clear()
        if self.alone:
            most, self.alone = 1, self.alone - 1
        self.taken = [heapq.heappop(self._heap)[1] for _ in range(min(most, len(self)))]
        return self.taken

    def let_go(self, done: bool) -> None:
        for job in () if done else self.taken:
            self.add(job)
        self.taken = []
        self.at_rest.set()


# It takes some jobs from a lane and sees them through, or raises to have them tried again.
JobHandler = Callable[[Lane], Awaitable[None]]


async def record(store: RequestStore, work: Callable[[Batch], T], ids: Collection[str] = ()) -> T:
    """Write down what was sent, however long that takes, so that it is not sent again."""
    while True:
        try:
            return await store.writer.write(work, ids)
        except Unavailable:
            await asyncio.sleep(0.5)


async def finish(store: RequestStore, jobs: list[JobRow]) -> None:
    await record(store, lambda batch: batch.finish(jobs))
