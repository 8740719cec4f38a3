"""A lane is the jobs for one destination, so that a slow one holds up no other."""

import asyncio
import heapq
import inspect
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bot.clock import Clock
from bot.core.jobs import Job
from bot.errors import Unavailable
from bot.request_store.store import RequestStore
from storage.batch import Batch
from storage.rows import JobRow

T = TypeVar("T")
J = TypeVar("J", bound=Job)
F = TypeVar("F", bound=Callable[..., Awaitable[None]])

URGENT_SECONDS = 300  # a job that is due within these goes first
_LONGEST_REST = 10  # turns


class NotYet(Exception):
    """A job cannot be done just now, and goes back in its lane."""


@dataclass(frozen=True, slots=True)
class Queued(Generic[J]):
    """A job, with its row in the outbox."""

    row: JobRow
    job: J

    @property
    def request_id(self) -> str:
        return self.row.request_id


class Lane(Generic[J]):
    """Agents take turns, and one that had several jobs done at once sits out as many turns.

    An urgent job goes out of turn, but not twice running.
    """

    def __init__(self, clock: Clock, is_closed: Callable[[], bool]) -> None:
        self.folding: set[str] = set()  # the agents whose cards are going out as batch messages
        self.has_turn = False  # Slack's pace allows a post, and nothing has used that yet
        self.alone = 0  # how many jobs are still to be taken one at a time
        self.taken: list[Queued[J]] = []  # done if the handler returns, put back if it raises
        self.at_rest = asyncio.Event()  # set while nothing is taken
        self._clock, self._is_closed = clock, is_closed
        self._heaps: dict[str, list[tuple[float, int, Queued[J]]]] = {}  # by agent
        self._turn = 0
        self._next_turns: dict[str, int] = {}
        self._just_served: Counter[str] = Counter()

    def __bool__(self) -> bool:
        return bool(self._heaps)

    @property
    def next(self) -> Queued[J]:
        return self._heaps[self._agents()[0]][0][-1]

    def lengths(self) -> dict[str, int]:
        return {agent: len(heap) for agent, heap in self._heaps.items()}

    def jobs_of(self, agent: str) -> Iterator[Queued[J]]:
        return (queued for _, _, queued in self._heaps.get(agent, ()))

    def add(self, queued: Queued[J]) -> None:
        heap = self._heaps.setdefault(queued.row.agent, [])
        heapq.heappush(heap, (queued.job.due_at, queued.row.id, queued))

    def take(
        self, most: int = 1, fits: Callable[[Queued[J]], bool] = lambda _: True
    ) -> list[Queued[J]]:
        """One job of each agent in turn, for as long as an agent's next one fits."""
        if self._is_closed():
            raise NotYet
        self.at_rest.clear()
        if self.alone:
            most, self.alone = 1, self.alone - 1
        agents, self.taken = deque(self._agents()), []
        while agents and len(self.taken) < most:
            heap = self._heaps[agent := agents.popleft()]
            if fits(heap[0][-1]):
                self.taken.append(heapq.heappop(heap)[-1])
                if heap:
                    agents.append(agent)
                else:
                    del self._heaps[agent]
        self._turn += 1
        self._just_served = Counter(queued.row.agent for queued in self.taken)
        for agent, jobs in self._just_served.items():
            self._next_turns[agent] = self._turn + min(jobs, _LONGEST_REST)
        return self.taken

    def _agents(self) -> list[str]:
        """In the order of their turns."""
        soon = self._clock.now() + URGENT_SECONDS

        def place(agent: str) -> tuple[bool, int, float, int]:
            due_at, job_id, _ = self._heaps[agent][0]
            keeps_to_turns = due_at > soon or agent in self._just_served
            return keeps_to_turns, self._next_turns.get(agent, 0), due_at, job_id

        return sorted(self._heaps, key=place)

    def release(self, done: bool) -> None:
        """End the work on what was taken. Unless it is done, it goes back in the lane."""
        for queued in () if done else self.taken:
            self.add(queued)
        self.taken = []
        self.at_rest.set()


# It takes some jobs from a lane. They are done if it returns, and tried again if it raises.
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


async def finish(store: RequestStore, lane: Lane[Any], done: Collection[Queued[Any]]) -> None:
    """Strike jobs that were taken off the outbox."""
    rows = {queued.row.id: queued.row for queued in done}
    if rows:
        await record(store, lambda batch: batch.finish(rows.values()))
    lane.taken = [queued for queued in lane.taken if queued.row.id not in rows]
