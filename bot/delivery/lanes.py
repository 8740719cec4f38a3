"""A lane is the jobs for one destination, so that a slow one holds up no other."""

import asyncio
import heapq
import inspect
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bot.core.jobs import Job, UpdateCards
from bot.errors import Unavailable
from bot.store.requests import RequestStore
from storage.batch import Batch
from storage.rows import JobRow

T = TypeVar("T")
J = TypeVar("J", bound=Job)
F = TypeVar("F", bound=Callable[..., Awaitable[None]])


class NotYet(Exception):
    """The destination has not taken a job, and may later."""


@dataclass(frozen=True, slots=True)
class Queued(Generic[J]):
    """A job, with its row in the outbox."""

    row: JobRow
    job: J

    @property
    def request_id(self) -> str:
        return self.row.request_id

    @property
    def can_wait(self) -> bool:
        """chat.update is scarce, so a request's end goes before news of a vote."""
        return isinstance(self.job, UpdateCards) and not self.job.final


class Lane(Generic[J]):
    def __init__(self, is_closed: Callable[[], bool]) -> None:
        self.folding = False  # a burst of cards is going out as batch messages
        self.alone = 0  # how many jobs are still to be taken one at a time
        self.taken: list[Queued[J]] = []  # put back if the handler raises
        self.at_rest = asyncio.Event()  # set while nothing is taken
        self._is_closed = is_closed
        self._heap: list[tuple[bool, int, Queued[J]]] = []

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def next(self) -> Queued[J]:
        return self._heap[0][-1]

    def add(self, queued: Queued[J]) -> None:
        heapq.heappush(self._heap, (queued.can_wait, queued.row.id, queued))

    def take(self, most: int = 1) -> list[Queued[J]]:
        """The oldest jobs, all equally urgent."""
        if self._is_closed():
            raise NotYet
        self.at_rest.clear()
        if self.alone:
            most, self.alone = 1, self.alone - 1
        can_wait, self.taken = self.next.can_wait, []
        while self._heap and len(self.taken) < most and self.next.can_wait == can_wait:
            self.taken.append(heapq.heappop(self._heap)[-1])
        return self.taken

    def release(self, done: bool) -> None:
        """End the work on what was taken. Unless it is done, it goes back in the lane."""
        for queued in () if done else self.taken:
            self.add(queued)
        self.taken = []
        self.at_rest.set()


# It takes some jobs from a lane and sees them through, or raises to have them tried again.
JobHandler = Callable[[Lane[Any]], Awaitable[None]]
LaneName = Callable[[Queued[Any]], str]


def handles(*kinds: type[Job], lane: LaneName = lambda _: "") -> Callable[[F], F]:
    """Mark a method as the handler of some kinds of job. `lane` names a job's destination."""

    def mark(method: F) -> F:
        vars(method)["handles"] = dict.fromkeys(kinds, lane)
        return method

    return mark


def handlers_of(*owners: object) -> dict[type[Job], tuple[JobHandler, LaneName]]:
    """The marked methods of some objects, by the kind of job."""
    return {
        kind: (method, lane)
        for owner in owners
        for _, method in inspect.getmembers(owner, inspect.ismethod)
        for kind, lane in getattr(method, "handles", {}).items()
    }


async def record(store: RequestStore, work: Callable[[Batch], T], ids: Collection[str] = ()) -> T:
    """Write down what was sent, however long that takes, so that it is not sent again."""
    while True:
        try:
            return await store.write(work, ids)
        except Unavailable:
            await asyncio.sleep(0.5)


async def finish(store: RequestStore, jobs: Iterable[Queued[Any]]) -> None:
    rows = [queued.row for queued in jobs]
    await record(store, lambda batch: batch.finish(rows))
